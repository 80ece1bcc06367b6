"""The one interface that every method has and every benchmark uses."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from mmsense import parsing, wordnet
from mmsense.errors import InputError
from mmsense.methods import proposals
from mmsense.usage import Usage, analysed, as_usages, is_single
from mmsense.vectors import Vectors, cosine
from mmsense.wordnet import Synset

_BATCH = 20_000  # embeddings held at once


def known_cosine(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """The cosine, or NaN where either vector is zero: that is how a method says that it does not know."""
    return np.where(u.any(axis=-1) & v.any(axis=-1), cosine(u, v), np.nan)


def _for_any_usage(embed: Callable[..., Any]) -> Callable[..., np.ndarray]:
    @wraps(embed)
    def wrapped(self: Method, usages: Any) -> np.ndarray:
        batch = self.read(usages)
        embedded = np.asarray(embed(self, batch or [Usage(["the"], 0)]), dtype=np.float32)  # to learn the width
        if embedded.ndim != 2 or len(embedded) != max(len(batch), 1):
            raise InputError(f"embed must return one row for each of {len(batch)} usages, not shape {embedded.shape}.")
        return embedded[0] if is_single(usages) else embedded[: len(batch)]

    return wrapped


def _pools(candidates: Any, n: int) -> list[list[str]]:
    """A list of distinct words for each of n usages, from one list for all of them or one for each."""

    def listed(words: Any) -> list[Any]:
        return list(words) if isinstance(words, Iterable) and not isinstance(words, str) else [words]

    given = listed(candidates)
    pools = [given] * n if all(isinstance(word, str) for word in given) else [listed(pool) for pool in given]
    if len(pools) != n or not all(isinstance(word, str) and word.strip() for pool in pools for word in pool):
        raise InputError("Give one list of candidate words, none empty, or one such list for each usage.")
    return [list(dict.fromkeys(pool)) for pool in pools]


class Method:
    """Subclass this and write `embed`, which is always handed a list of `Usage`.

    People call `embed`, `similarity`, `substitutes` and `senses`. Benchmarks call the `score_*` methods, which take
    lists of `Usage` and give NaN for what the method cannot score. Override those to score in another way.
    """

    setting = ""  # the options that tell this row of a table from the method's other rows
    corpus_name = ""
    seed = 0
    uses: tuple[str, ...] = ()  # any of "vectors", "text", "wordnet", "labels"
    pipeline = parsing.DEFAULT_PIPELINE
    name: str
    vectors: Vectors | None = None

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__.lower()
        if "embed" in vars(cls):
            cls.embed = _for_any_usage(vars(cls)["embed"])  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.setting}".strip() + ">"

    def read(self, usages: Any) -> list[Usage]:
        return as_usages(usages, self.pipeline)

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        """Shape (n, d), or (d,) for one usage. A usage of which nothing is known gets a zero vector."""
        raise NotImplementedError(f"{type(self).__name__} must define embed.")

    def similarity(self, a: Any, b: Any) -> Any:
        """A float for two usages, or an array for two lists of them; 0 where nothing is known of one."""
        first, second = self.read(a), self.read(b)
        first, second = first * len(second) if is_single(a) else first, second * len(first) if is_single(b) else second
        if len(first) != len(second):
            raise InputError(f"similarity compares usages in pairs, but got {len(first)} and {len(second)}.")
        scores = np.nan_to_num(self.score_pairs(first, second)).astype(np.float32) if first else np.empty(0, np.float32)
        return float(scores[0]) if is_single(a) and is_single(b) else scores

    def substitutes(self, usage: Any, candidates: Any = None, k: int | None = None) -> Any:
        """A table of substitute and score, best first, or a list of tables for a list of usages.

        With no candidates it proposes its own and keeps ten. Candidates that it cannot score come last, at -inf.
        """
        usages = self.read(usage)
        if not usages:
            return []
        pools = self.propose(usages) if candidates is None else _pools(candidates, len(usages))
        k = 10 if k is None and candidates is None else k
        scores = self.score_substitutes(usages, pools)
        tables = [self._ranked({"substitute": pool}, s, k) for pool, s in zip(pools, scores, strict=True)]
        return tables[0] if is_single(usage) else tables

    def senses(self, usage: Any) -> Any:
        """A table of synset, definition and score, best first, or a list of tables. Empty for a word not in WordNet."""
        usages = self._in_english(self.read(usage), "senses")
        pools = [self.wordnet.synsets(u.word, u.pos) or self.wordnet.synsets(u.word) for u in usages]
        tables = [
            self._ranked({"synset": [s.name for s in pool], "definition": [s.definition for s in pool]}, scores)
            for pool, scores in zip(pools, self.score_senses(usages, pools) if usages else [], strict=True)
        ]
        return tables[0] if is_single(usage) else tables

    def score_pairs(self, a: Sequence[Usage], b: Sequence[Usage]) -> np.ndarray:
        return known_cosine(self.embed(a), self.embed(b))

    def score_substitutes(self, usages: Sequence[Usage], candidates: Sequence[Sequence[str]]) -> list[np.ndarray]:
        swapped = [[usage.substituted(word) for word in pool] for usage, pool in zip(usages, candidates, strict=True)]
        return self._against(usages, swapped)

    def score_definitions(self, usages: Sequence[Usage], definitions: Sequence[Sequence[Usage]]) -> list[np.ndarray]:
        """Each usage against its own list of definitions, whatever the other usages are."""
        return self._against(usages, definitions)

    def score_senses(self, usages: Sequence[Usage], synsets: Sequence[Sequence[Synset]]) -> list[np.ndarray]:
        definitions = [[wordnet.definition(s, u.word) for s in pool] for u, pool in zip(usages, synsets, strict=True)]
        return self.score_definitions(usages, definitions)

    def propose(self, usages: Sequence[Usage]) -> list[list[str]]:
        """Candidates for each usage: its part of speech, and none of its own inflections or spellings."""
        usages = analysed(usages, self.pipeline)
        return proposals.propose(usages, self.near_words(usages), self.wordnet if self.is_english else None)

    def near_words(self, usages: Sequence[Usage]) -> list[list[str]]:
        """Where proposals start from, beside WordNet."""
        return proposals.neighbours(usages, self.vectors)

    @property
    def wordnet(self) -> wordnet.WordNet:
        return wordnet.load()

    @property
    def is_english(self) -> bool:
        return parsing.language(self.pipeline) == "en"

    def _in_english(self, usages: Sequence[Usage], what: str) -> list[Usage]:
        if not self.is_english:
            raise InputError(f"{what} needs WordNet, so English, but this model reads text with {self.pipeline}.")
        return analysed(usages, self.pipeline)

    def _against(self, usages: Sequence[Usage], others: Sequence[Sequence[Usage]]) -> list[np.ndarray]:
        """`score_pairs` of each usage with each of its others, in batches of bounded size."""
        pairs = [(usage, other) for usage, pool in zip(usages, others, strict=True) for other in pool]
        scores = [np.empty(0)]
        for start in range(0, len(pairs), _BATCH):
            a, b = zip(*pairs[start : start + _BATCH], strict=True)
            if type(self).score_pairs is Method.score_pairs:  # embed a usage once, however often it is compared
                number = {usage: i for i, usage in enumerate(dict.fromkeys(a + b))}
                embedded = self.embed(list(number))
                scores.append(known_cosine(embedded[[number[u] for u in a]], embedded[[number[u] for u in b]]))
            else:
                scores.append(self.score_pairs(a, b))
        return np.split(np.concatenate(scores), np.cumsum([len(pool) for pool in others])[:-1])

    def _ranked(self, columns: dict[str, list[str]], scores: np.ndarray, k: int | None = None) -> pd.DataFrame:
        if k is not None and not (isinstance(k, Integral) and k > 0):
            raise InputError(f"k is a whole number from 1 up, not {k!r}.")
        scores = np.where(np.isnan(scores), -np.inf, scores)
        order = np.lexsort((np.random.default_rng(self.seed).random(len(scores)), -scores))[:k]  # ties fall at random
        return pd.DataFrame(
            {**{name: [cells[i] for i in order] for name, cells in columns.items()}, "score": scores[order]}
        )
