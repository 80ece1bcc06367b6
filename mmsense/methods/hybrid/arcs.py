"""Typed links between words, and how often a corpus has each. A slot is a word and a relation; words fill it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm.auto import tqdm

from mmsense import cache
from mmsense.corpus.lexicon import Lexicon
from mmsense.corpus.store import Corpus
from mmsense.parsing import Parsed

# Relation 2r leads from a head to its dependent, and 2r + 1 leads back. Numbers past these names are prepositions.
RELATIONS = (
    "next", "other", "nsubj", "dobj", "amod", "advmod", "compound", "conj", "prep", "pobj", "det", "poss", "aux",
    "auxpass", "prt", "neg", "mark", "xcomp", "ccomp", "advcl", "acl", "relcl", "appos", "attr", "acomp", "dative",
    "nummod", "npadvmod", "pcomp", "cc", "case", "nmod", "punct",
)  # fmt: skip
_SAME_AS = {
    "nsubjpass": "dobj", "nsubj:pass": "dobj", "obj": "dobj", "agent": "prep", "iobj": "dative", "nmod:poss": "poss",
    "aux:pass": "auxpass", "compound:prt": "prt", "acl:relcl": "relcl", "obl": "nmod",
}  # fmt: skip
_ID = {name: i for i, name in enumerate(RELATIONS)}
_ID |= {name: _ID[same] for name, same in _SAME_AS.items()}
N_RELATIONS = 2**12
_WORD_BITS = 25


class Arcs(NamedTuple):
    source: np.ndarray
    relation: np.ndarray
    target: np.ndarray

    def both_ways(self) -> Arcs:
        return Arcs(*map(np.concatenate, zip(self, (self.target, self.relation ^ 1, self.source), strict=True)))


def arcs(parsed: Parsed, words: np.ndarray) -> Arcs:
    """The links between positions: dependencies, with prepositions collapsed, and each token to the next."""
    label = np.zeros(len(parsed.strings), dtype=np.int64)
    for i in np.flatnonzero(np.bincount(parsed.relation)).tolist():
        label[i] = _ID.get(parsed.strings[i], _ID.get(parsed.strings[i].split(":")[0], _ID["other"]))
    here = np.arange(len(words))
    label, head = label[parsed.relation], here + parsed.head
    through = len(RELATIONS) + np.where(words < N_RELATIONS // 2 - len(RELATIONS), words, 0)

    plain = here[(head != here) & (label != _ID["punct"])]
    objects = here[(label == _ID["pobj"]) & (label[head] == _ID["prep"])]  # bank -of-> river, in spaCy's scheme
    cases = here[(label == _ID["case"]) & (label[head] == _ID["nmod"])]  # and in Universal Dependencies
    subject = np.full(len(words), -1)
    subject[head[label == _ID["nsubj"]]] = here[label == _ID["nsubj"]]
    said = here[(label == _ID["acomp"]) & (subject[head] >= 0)]  # "the cheese is soft" counts as "soft cheese"
    followed = np.delete(here, parsed.sentences[1:] - 1)
    groups = [
        (head[plain], label[plain], plain),
        (head[head[objects]], through[head[objects]], objects),
        (head[head[cases]], through[cases], head[cases]),
        (subject[head[said]], np.full(len(said), _ID["amod"]), said),
        (followed, np.full(len(followed), _ID["next"]), followed + 1),
    ]
    source, relation, target = map(np.concatenate, zip(*groups, strict=True))
    return Arcs(source, 2 * relation, target)


def slot(word: np.ndarray, relation: np.ndarray) -> np.ndarray:
    return word.astype(np.int64) * N_RELATIONS + relation


def _merged(tallies: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    keys, counts = map(np.concatenate, zip(*tallies, strict=True))
    order = np.argsort(keys, kind="stable")  # quick on runs that are sorted already
    keys = keys[order]
    first = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    return keys[first], np.add.reduceat(counts[order], first, dtype=np.uint32)


class Counts(NamedTuple):
    """For each of the sorted `slots`, its total and, from `starts[i]` to `starts[i + 1]`, its sorted fillers."""

    slots: np.ndarray
    totals: np.ndarray
    starts: np.ndarray
    fillers: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, lexicon: Lexicon) -> Counts:
        def pack(links: Arcs) -> np.ndarray:
            return slot(links.source, links.relation) << _WORD_BITS | links.target

        tallies: list[tuple[np.ndarray, np.ndarray]] = []
        for shard in tqdm(corpus, desc="Counting dependencies", total=len(corpus.shards), leave=False, delay=2):
            words = lexicon.encode(shard)
            source, relation, target = arcs(shard, words)
            keys, counts = np.unique(pack(Arcs(words[source], relation, words[target])), return_counts=True)
            tallies.append((keys, counts.astype(np.uint32)))
            if sum(len(keys) for keys, _ in tallies[1:]) > len(tallies[0][0]):  # so memory follows the distinct links
                tallies = [_merged(tallies)]
        keys, counts = _merged(tallies)
        mask = 2**_WORD_BITS - 1
        back = pack(Arcs(keys & mask, (keys >> _WORD_BITS) % N_RELATIONS ^ 1, (keys >> _WORD_BITS) // N_RELATIONS))
        order = np.argsort(back)
        tallies = [(keys, counts), (back[order], counts[order])]
        del back, order
        keys, counts = _merged(tallies)
        fillers = (keys & mask).astype(np.int32)
        keys >>= _WORD_BITS
        first = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        totals = np.add.reduceat(counts, first, dtype=np.int64)
        return cls(keys[first], totals, np.append(first, len(keys)), fillers, counts)

    @classmethod
    def open(cls, folder: Path) -> Counts:
        return cls(*(cache.open_array(folder / f"{name}.npy") for name in cls._fields))

    def write(self, folder: Path) -> None:
        for name, array in zip(self._fields, self, strict=True):
            np.save(folder / f"{name}.npy", array)

    def at_least(self, count: int) -> Counts:
        """Without the links seen fewer times than this. Totals stay as they were."""
        kept = np.flatnonzero(self.counts >= count)
        return self._replace(
            starts=np.searchsorted(kept, self.starts), fillers=self.fillers[kept], counts=self.counts[kept]
        )

    def find(self, word: np.ndarray, relation: np.ndarray) -> np.ndarray:
        """The place of each slot in `slots`, or -1."""
        wanted = slot(word, relation)
        place = np.minimum(np.searchsorted(self.slots, wanted), len(self.slots) - 1)
        return np.where((self.slots[place] == wanted) & (word > 0), place, -1)

    def total(self, place: np.ndarray) -> np.ndarray:
        return np.where(place >= 0, self.totals[place], 0)

    def count_of(self, place: np.ndarray, filler: np.ndarray) -> np.ndarray:
        """How often each word fills each slot: a binary search of all the slots at once."""
        low, end = self.starts[place], np.where(place >= 0, self.starts[place + 1], self.starts[place])
        high = end.copy()
        while len(left := np.flatnonzero(low < high)):
            middle = (low[left] + high[left]) // 2
            above = self.fillers[middle] < filler[left]
            low[left[above]], high[left[~above]] = middle[above] + 1, middle[~above]
        inside = np.flatnonzero((low < end) & (filler > 0))
        found = inside[self.fillers[low[inside]] == filler[inside]]
        counts = np.zeros(len(place), dtype=np.int64)
        counts[found] = self.counts[low[found]]
        return counts
