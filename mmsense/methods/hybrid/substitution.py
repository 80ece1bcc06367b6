"""The signals that say whether a candidate can stand in for the target. Each gives one number a candidate."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mmsense import wordnet
from mmsense.methods.hybrid.contexts import dots, matches, numbered
from mmsense.methods.hybrid.reading import Reading
from mmsense.wordnet import WordNet


@lru_cache(maxsize=20_000)
def _relatives(lexicon: WordNet, number: int) -> dict[str, float]:
    """The words that WordNet ties to a sense, each with the strength of its tie."""
    synset = lexicon[number]
    sisters = (i for up in synset.broader + synset.similar for i in lexicon[up].narrower + lexicon[up].similar)
    near = lexicon.lemmas(synset.broader + synset.narrower + synset.similar) + wordnet.words(synset.definition)
    return dict.fromkeys(lexicon.lemmas(sisters), 0.1) | dict.fromkeys(near, 0.4) | dict.fromkeys(synset.lemmas, 1.0)


class Substitution:
    """Row i is the candidate `words[kind[i]]` for the usage `item[i]`."""

    def __init__(self, reading: Reading, candidates: Sequence[Sequence[str]]) -> None:
        self.reading, self.tables = reading, reading.tables
        self.item = np.repeat(np.arange(reading.n), [len(pool) for pool in candidates])
        pools = zip(reading.usages, candidates, strict=True)
        self.words, self.kind = numbered((word.lower(), usage.pos) for usage, pool in pools for word in pool)
        self.vectors = self.tables.space([word for word, _ in self.words])
        self.id = self.tables.ids(self.words)[self.kind]
        self.known = self.vectors.any(axis=1)[self.kind] | (self.id > 0)

    def _like(self, directions: np.ndarray) -> np.ndarray:
        return dots(self.vectors, self.kind, directions, self.item)

    def meaning(self) -> np.ndarray:
        """Its cosine with the target, whatever the context."""
        return self._like(self.reading.meaning)

    def itself(self) -> np.ndarray:
        """Whether it is the target: a word is no substitute for itself."""
        rows = zip(self.kind.tolist(), self.item.tolist(), strict=True)
        return np.array([self.words[kind][0] == self.reading.usages[item].word for kind, item in rows], dtype=float)

    def topic(self) -> np.ndarray:
        """Its cosine with the content words around the target."""
        return self._like(self.reading.topic)

    def dependencies(self) -> np.ndarray:
        """How much more often than by chance the corpus links it to the target's context words, in the same way."""
        return self.reading.fit(self.item, self.id)

    def neighbourhood(self) -> np.ndarray:
        """Whether it stands where those of the target's neighbours stand that suit this context."""
        return dots(self.tables.syntax, self.id, self.reading.centre(self.tables.syntax), self.item)

    def crowd(self) -> np.ndarray:
        """Its cosine with all the target's neighbours. Words of the same kind, such as other colours, score high."""
        return self._like(self.reading.centre(self.tables.meaning, in_context=False))

    def sense(self) -> np.ndarray:
        """How much nearer it is to the glosses of the senses likely here than to those of all the target's senses."""
        return self._like(self.reading.gloss() - self.reading.gloss(in_context=False))

    def relatives(self) -> np.ndarray:
        """Whether WordNet ties it to a sense that is likely here."""
        assert self.reading.sense_model
        item, synset, chance, _ = self.reading.soft_senses
        ties = [_relatives(self.reading.sense_model.wordnet, number) for number in synset.tolist()]
        i, sense = matches(self.item, item)
        tie = [ties[s].get(self.words[k][0], 0) for k, s in zip(self.kind[i].tolist(), sense.tolist(), strict=True)]
        return np.sqrt(np.bincount(i, tie * chance[sense], len(self.item)))
