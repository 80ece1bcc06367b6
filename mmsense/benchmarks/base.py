"""What a benchmark is: items, a way to put them to a method, and metrics over the answers."""

from __future__ import annotations

import hashlib
import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from mmsense import cache, parsing, resources
from mmsense.benchmarks.statistics import Metric
from mmsense.corpus import store
from mmsense.errors import InputError
from mmsense.methods.base import Method
from mmsense.usage import Usage, parse_of

_USAGE_COLUMNS = ["usage", "other", "definition"]
_ESCAPES = {
    "-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}", "``": '"', "''": '"',
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Benchmark:
    """`read()` gives one row an item, with its `split`, its target `word` and a whole number as `id`.

    `run(model, items, tie_seed)` gives the columns that the `metrics` read, and `known`: the share of the item that
    the method could score. The first metric is the headline.
    """

    name: str
    read: Callable[[], pd.DataFrame]
    run: Callable[[Method, pd.DataFrame, int], Mapping[str, Any]]
    metrics: Mapping[str, Metric]
    from_wordnet: bool = False  # its gold is WordNet's own, so methods that use WordNet are flagged

    def load(self, split: str = "test", limit: int | None = None) -> pd.DataFrame:
        if limit is not None and not (isinstance(limit, Integral) and limit > 0):
            raise InputError(f"limit is a number of items, at least 1, not {limit!r}.")
        return _slice(self.name, self.read, split, limit).copy()


@lru_cache(maxsize=64)
def _slice(name: str, read: Callable[[], pd.DataFrame], split: str, limit: int | None) -> pd.DataFrame:
    items = read()
    splits = set(items["split"]) | {"all"}
    if split == "all" or (split == "test" and splits == {"all"}):
        items = items[items["split"] != "train"]
    elif split in splits:
        items = items[items["split"] == split]
    else:
        raise InputError(f"{name} has no split {split!r}. It has: {', '.join(sorted(splits))}.")
    return _with_usages(sample(items, limit).reset_index(drop=True))


def lot(text: str) -> int:
    """A random number that depends on the text alone."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])


def split_of(word: str) -> str:
    """Dev is a fixed fifth of the words."""
    return "dev" if lot(f"split {word}") % 5 == 0 else "test"


def sample(items: pd.DataFrame, limit: int | None) -> pd.DataFrame:
    """Whole words, in a fixed random order, until there are `limit` items."""
    if limit is None:
        return items
    sizes = items["word"].value_counts()
    sizes = sizes[sorted(sizes.index, key=lot)]
    return items[items["word"].isin(sizes.index[sizes.cumsum() - sizes < limit])]


def _with_usages(items: pd.DataFrame) -> pd.DataFrame:
    """Turn cells of (tokens, index, lemma, pos) into parsed usages. The parse is done once, and kept on disk."""
    columns = [name for name in _USAGE_COLUMNS if name in items and not isinstance(items[name][0], Usage)]
    texts = list(dict.fromkeys(tuple(cell[0]) for name in columns for cell in items[name]))
    if not texts:
        return items
    key = cache.key(store.FORMAT, resources.spacy_version(parsing.DEFAULT_PIPELINE), texts)
    parsed = store.read_shard(
        cache.cached("benchmarks", key, lambda to: store.write_shard(parsing.parser()(texts), to))
    )
    starts = parsed.documents.tolist()
    parses = {text: parse_of(parsed, at, at + len(text)) for text, at in zip(texts, starts, strict=True)}
    for name in columns:
        items[name] = [Usage(tokens, i, lemma, pos, parses[tuple(tokens)]) for tokens, i, lemma, pos in items[name]]
    return items


def stored(name: str, version: int, build: Callable[[], list[dict[str, Any]]]) -> pd.DataFrame:
    """Items that are slow to gather, kept on disk."""
    folder = cache.cached(
        "benchmarks", cache.key(name, version), lambda to: cache.write_json(to / "items.json", build())
    )
    return pd.DataFrame(cache.read_json(folder / "items.json")).assign(id=lambda items: items.index)


def lines(name: str) -> list[str]:
    """The lines of a public file. A few hold a stray byte that is not UTF-8."""
    return resources.fetch(name).read_text(encoding="utf-8", errors="replace").rstrip("\n").split("\n")


def unescaped(tokens: Sequence[str]) -> tuple[str, ...]:
    """Tokens as they were written, before a treebank or a web page escaped them."""
    return tuple(_ESCAPES.get(token.lower()) or html.unescape(token) for token in tokens)


def checked(scores: Sequence[Any], pools: Sequence[Sequence[Any]], what: str) -> list[np.ndarray]:
    """A method's scores, which must be one for each choice of each item."""
    arrays = [np.asarray(row, dtype=float) for row in scores]
    if [row.shape for row in arrays] != [(len(pool),) for pool in pools]:
        raise InputError(f"{what} must return one score for each of the things that it is asked about.")
    return arrays


def known(scores: Sequence[np.ndarray]) -> list[float]:
    return [1 - np.count_nonzero(np.isnan(row)) / len(row) for row in scores]
