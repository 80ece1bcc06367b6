"""A batch of parsed usages as flat arrays, so that every signal is a few array operations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from mmsense.methods.hybrid.arcs import Arcs, arcs
from mmsense.methods.hybrid.spaces import Whitened
from mmsense.parsing import CONTENT, Parsed
from mmsense.usage import Usage
from mmsense.vectors import unit


def numbered(things: Iterable[Any]) -> tuple[list[Any], np.ndarray]:
    """The distinct things, and which of them each thing is."""
    number: dict[Any, int] = {}
    where = np.fromiter((number.setdefault(thing, len(number)) for thing in things), dtype=np.int64)
    return list(number), where


def ranges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every number in every range, after the range that it belongs to."""
    lengths = ends - starts
    which = np.repeat(np.arange(len(starts)), lengths)
    return which, np.arange(len(which)) + (starts - np.cumsum(lengths) + lengths)[which]


def matches(wanted: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) with wanted[i] == owners[j], where `owners` is sorted."""
    return ranges(np.searchsorted(owners, wanted), np.searchsorted(owners, wanted, side="right"))


def sums(groups: np.ndarray, rows: np.ndarray, weights: np.ndarray, matrix: np.ndarray, n: int) -> np.ndarray:
    """For each of n groups, the weighted sum of its rows of a matrix."""
    return sparse.csr_array((weights.astype(np.float32), (groups, rows)), shape=(n, len(matrix))) @ matrix


def dots(a: np.ndarray, i: np.ndarray, b: np.ndarray, j: np.ndarray) -> np.ndarray:
    """a[i] . b[j], row by row, in blocks that stay in the CPU cache."""
    blocks = (slice(start, start + 256) for start in range(0, len(i), 256))
    return np.concatenate([np.empty(0, np.float32), *(np.einsum("ij,ij->i", a[i[s]], b[j[s]]) for s in blocks)])


class Contexts:
    """A position is a token of the batch's distinct sentences; an item is a usage."""

    def __init__(self, usages: Sequence[Usage], space: Whitened) -> None:
        self.usages, self.n = usages, len(usages)
        sentences, which = numbered((usage.tokens, usage.parse) for usage in usages)
        parses = [parse for _, parse in sentences if parse]
        self.bounds = np.cumsum([0, *(len(parse.lemmas) for parse in parses)])
        self.start, self.end = self.bounds[which], self.bounds[which + 1]
        self.lemmas, self.tags, heads, relations = (list(chain(*column)) for column in zip(*parses, strict=True))
        self.forms = [token for tokens, _ in sentences for token in tokens]
        self.names, where = numbered(chain(self.lemmas, map(str.lower, self.forms), (u.word for u in usages)))
        self.lemma, self.form, self.word = np.split(where, [len(self.lemmas), 2 * len(self.lemmas)])
        self.vectors = space(self.names)
        self.target = np.array(
            [-1 if u.index is None else s + u.index for u, s in zip(usages, self.start, strict=True)]
        )
        self.is_content = np.array([tag in CONTENT for tag in self.tags], dtype=bool)
        self._relations = numbered(relations)
        self._heads = np.array(heads, dtype=np.int64) - ranges(np.zeros(len(parses), int), np.diff(self.bounds))[1]

    def links(self, words: np.ndarray) -> Arcs:
        """Each item's arcs, from its target to positions. `words` numbers the tokens, to tell prepositions apart."""
        (names, relation), none = self._relations, np.empty(0)
        sentences = np.unique(self.bounds)
        every = arcs(Parsed(names, none, none, none, none, self._heads, relation, sentences, none), words).both_ways()
        order = np.argsort(every.source, kind="stable")
        item, found = matches(self.target, every.source[order])
        return Arcs(item, every.relation[order[found]], every.target[order[found]])

    @cached_property
    def around(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Item, position and weight of each content word but the target itself. Nearer words weigh more."""
        item, position = ranges(self.start, self.end)
        kept = self.is_content[position] & (position != self.target[item]) & (self.lemma[position] != self.word[item])
        item, position = item[kept], position[kept]
        distance = np.where(self.target[item] < 0, 1, np.abs(position - self.target[item]))
        return item, position, 1 / (4 + distance)

    @cached_property
    def topic(self) -> np.ndarray:
        """What each item's context is about, as a unit vector."""
        item, position, weight = self.around
        return unit(sums(item, self.lemma[position], weight, self.vectors, self.n))
