"""Sense discovery: cluster a word's usages by any method's embeddings, and say what marks each cluster."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from mmsense import parsing
from mmsense.corpus.store import Corpus
from mmsense.errors import InputError
from mmsense.methods.base import Method
from mmsense.usage import Usage, analysed
from mmsense.vectors import unit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_USAGES, MOST_USAGES, MOST_SENSES = 5, 5_000, 8
_COMPONENTS = 30  # the later ones are mostly noise, which blurs every distance
_WINDOW, _ASKED, _SHOWN = 10, 12, 6  # tokens on each side; usages asked for substitutes; words in a label


@dataclass(frozen=True, eq=False, repr=False)
class Discovery:
    """`senses` has a row a cluster, largest first. `usages` has each usage's sense and place, most typical first."""

    word: str
    senses: pd.DataFrame
    usages: pd.DataFrame
    silhouette: float  # near 1 for clusters that lie well apart, and near 0 for one cloud cut in pieces

    def __repr__(self) -> str:
        return f"<Senses of {self.word!r}: {len(self.senses)} among {len(self.usages)} usages>"

    def _repr_html_(self) -> str:
        rows = [["Sense", "Usages", "Context words", "Substitutes", "Typical examples"]]
        for sense, size, context, substitutes, examples in self.senses.itertuples(index=False):
            labels = (escape(", ".join(words)) for words in (context, substitutes))
            rows.append([sense, size, *labels, "<br>".join(map(_quoted, examples))])
        cell = '<{0} style="text-align: left; vertical-align: top">{1}</{0}>'
        body = (f"<tr>{''.join(cell.format('td' if i else 'th', c) for c in row)}</tr>" for i, row in enumerate(rows))
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(body)}</table>'

    def plot(self) -> Figure:
        """The usages on their first two principal components."""
        import matplotlib.pyplot as plt

        from mmsense import style

        figure, ax = plt.subplots(figsize=(8.5, 4.5), layout="constrained")
        for i, (sense, size, context, *_) in enumerate(self.senses.itertuples(index=False)):
            here, label = self.usages[self.usages["sense"] == sense], f"{sense}: {', '.join(context[:3])} ({size})"
            ax.scatter(here.x, here.y, 18, color=style.PALETTE[i], marker="os^Dv<>P"[i], alpha=0.75, label=label)
        ax.set(title=f"Usages of “{self.word}”", xlabel="first component", ylabel="second component")
        legend = figure.legend(title="Sense: context words (usages)", loc="outside right upper", alignment="left")
        for text in [ax.title, *legend.get_texts()]:
            text.set_parse_math(False)
        return figure


def _quoted(usage: Usage) -> str:
    if (i := usage.index) is None:
        return escape(str(usage))
    before, after = " ".join(usage.tokens[max(0, i - _WINDOW) : i]), " ".join(usage.tokens[i + 1 : i + 1 + _WINDOW])
    text = f"{escape(before)} <b>{escape(usage.tokens[i])}</b> {escape(after)}"
    return "… " * (i > _WINDOW) + text + " …" * (i + 1 + _WINDOW < len(usage.tokens))


def silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    """The mean of (b - a) / max(a, b), from a point's mean distances to its own cluster and to the nearest other."""
    member = labels[:, None] == np.unique(labels)
    if member.shape[1] < 2:
        return 0.0
    totals, sizes = distances @ member, member.sum(axis=0)
    others = member @ sizes - 1
    a, b = totals[member] / np.maximum(others, 1), np.where(member, np.inf, totals / sizes).min(axis=1)
    return float(np.mean((others > 0) * (b - a) / np.maximum(np.maximum(a, b), 1e-12)))


def cluster(directions: np.ndarray, k: int | None) -> tuple[np.ndarray, float]:
    """Labels and their silhouette. Ward's tree is cut into k, and then points move to their nearest centre."""
    distances = pdist(directions)
    tree, cuts = linkage(distances, "ward"), []
    for n in [k] if k else range(1, min(MOST_SENSES, len(directions) // 2) + 1):
        labels = fcluster(tree, n, "maxclust")
        for _ in range(10):
            labels = (directions @ unit((labels == np.unique(labels)[:, None]) @ directions).T).argmax(axis=1)
        cuts.append((labels, silhouette(squareform(distances), labels)))
    # The silhouette creeps up with k even in noise, so take the fewest clusters that come near the best.
    best = max(quality for _, quality in cuts)
    return next(cut for cut in cuts if cut[1] >= min(0.9 * best, best))


def _components(embedded: np.ndarray) -> np.ndarray:
    """Centring removes what all the usages share, which is mostly the word itself."""
    points = unit(embedded.astype(float))
    left, sizes, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.pad((left * sizes)[:, :_COMPONENTS], ((0, 0), (0, 1))).round(5)  # the map needs two columns


def _marks(counts: Sequence[Counter[str]], sizes: Sequence[int]) -> list[list[str]]:
    """For each cluster, the words with the highest p log(p / q): p is their rate in it, and q their rate in all."""
    overall: Counter[str] = sum(counts, Counter())

    def weight(word: str, p: float) -> tuple[float, float, str]:
        return -round(p * np.log(p * sum(sizes) / overall[word]), 9), -p, word

    return [
        [word for *_, word in sorted(weight(w, n / size) for w, n in count.items() if n > 1 or size < 5)[:_SHOWN]]
        for count, size in zip(counts, sizes, strict=True)
    ]


def _context_words(usages: Iterable[Usage]) -> Counter[str]:
    found: Counter[str] = Counter()
    for usage in usages:
        assert usage.parse
        tokens = enumerate(zip(usage.parse.lemmas, usage.parse.tags, strict=True))
        near = {w for i, (w, tag) in tokens if tag in parsing.CONTENT and abs(i - (usage.index or 0)) <= _WINDOW}
        found.update(word for word in near - {usage.word} if len(word) > 1)
    return found


def discover_senses(
    model: Method, corpus: Corpus | Iterable[Any], word: str, k: int | None = None, limit: int = 500, seed: int = 0
) -> Discovery:
    """Cluster up to `limit` usages of a lemma into `k` senses, or into as many as the silhouette suggests.

    `corpus` may also be a list of usages. Those of which the model knows nothing are left out.
    """
    if not isinstance(word, str) or isinstance(corpus, str):
        raise InputError("Give a model, a corpus from mm.load_corpus (or a list of usages), and a word.")
    if not (isinstance(limit, Integral) and FEWEST_USAGES <= limit <= MOST_USAGES):
        raise InputError(f"limit is {FEWEST_USAGES} to {MOST_USAGES:,} usages, not {limit!r}.")
    if k is not None and k not in range(1, MOST_SENSES + 1):
        raise InputError(f"k is 1 to {MOST_SENSES} clusters, or None to have it chosen, not {k!r}.")
    found = corpus.usages(word, limit, seed) if isinstance(corpus, Corpus) else model.read(corpus)[:limit]
    found = analysed(list(dict.fromkeys(found)), model.pipeline)  # a repeated sentence would be a cluster of its own
    if len(found) < FEWEST_USAGES:
        raise InputError(
            f"The corpus has {len(found)} different usages of the lemma {word!r}, and clustering needs "
            f"{FEWEST_USAGES}. Give the word's dictionary form, a commoner word, or more text."
        )
    embedded = model.embed(found)
    if (known := embedded.any(axis=1)).sum() < FEWEST_USAGES:
        raise InputError(f"The model knows too little of {word!r} and its contexts to embed {FEWEST_USAGES} usages.")
    points = _components(embedded[known])
    directions = unit(points)
    labels, quality = cluster(directions, k)

    usages = pd.DataFrame({"usage": [u for u, kept in zip(found, known, strict=True) if kept]})
    usages["sense"] = pd.Series(labels).map({old: i + 1 for i, (old, _) in enumerate(Counter(labels).most_common())})
    centres = unit(pd.DataFrame(directions).groupby(labels).transform("mean").to_numpy())
    usages = usages.assign(typicality=(directions * centres).sum(axis=1), x=points[:, 0], y=points[:, 1])
    usages = usages.sort_values(["sense", "typicality"], ascending=[True, False], ignore_index=True)
    groups = [list(group) for _, group in usages.groupby("sense")["usage"]]
    sizes, asked = [len(group) for group in groups], [group[:_ASKED] for group in groups]
    proposed = [Counter(w for table in model.substitutes(group) for w in table["substitute"]) for group in asked]
    senses = {
        "sense": range(1, len(groups) + 1),
        "usages": sizes,
        "context_words": _marks([_context_words(group) for group in groups], sizes),
        "substitutes": _marks(proposed, [len(group) for group in asked]),
        "examples": [group[:3] for group in groups],
    }
    return Discovery(word, pd.DataFrame(senses), usages, quality)
