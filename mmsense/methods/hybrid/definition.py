"""The signals that say whether a definition describes a usage. They read the two texts, and look up neither."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmsense.methods.hybrid.contexts import Contexts, dots, matches, numbered, ranges, sums
from mmsense.methods.hybrid.reading import Reading
from mmsense.methods.hybrid.spaces import Whitened
from mmsense.parsing import CONTENT
from mmsense.usage import Usage
from mmsense.vectors import unit


def placed(usages: Sequence[Usage], space: Whitened) -> list[Usage]:
    """Where a usage has no position, the content word most like its own word stands in for it."""
    contexts, usages = Contexts(usages, space), list(usages)
    item, position, _ = contexts.around
    order = np.argsort(dots(contexts.vectors, contexts.lemma[position], contexts.vectors, contexts.word[item]))
    for i, best in dict(zip(item[order].tolist(), position[order].tolist(), strict=True)).items():
        if usages[i].index is None:
            pos = usages[i].pos or CONTENT[contexts.tags[best]]
            usages[i] = replace(usages[i], index=best - int(contexts.start[i]), pos=pos)
    return usages


class _Text:
    """Every word of each item but its target. The rarer a word, the more it weighs (Arora et al., 2017)."""

    def __init__(self, reading: Reading) -> None:
        item, position = ranges(reading.start, reading.end)
        kept = (position != reading.target[item]) & (reading.lemma[position] != reading.word[item])
        item, position, frequency = item[kept], position[kept], reading.tables.frequency
        share = frequency[reading.token_id[position]] * (reading.token_id[position] > 0) / frequency.sum()
        weight = 2e-4 / (2e-4 + share)
        self.vector = unit(sums(item, reading.form[position], weight, reading.vectors, reading.n))
        content = reading.is_content[position]
        self.reading, self.item, self.position, self.weight = reading, item[content], position[content], weight[content]

    def expanded(self) -> np.ndarray:
        """The same, with each content word's glosses in its place."""
        reading, model = self.reading, self.reading.sense_model
        assert model
        words, which = numbered((reading.lemmas[i], CONTENT[reading.tags[i]]) for i in self.position.tolist())
        glosses = model.mean_gloss(model.out_of_context(words), len(words))
        return unit(sums(self.item, which, self.weight, glosses, reading.n))


class Definition:
    """Row i compares the usage `item[i]` with the definition `other[i]`."""

    def __init__(self, usages: Reading, definitions: Reading, item: np.ndarray, other: np.ndarray) -> None:
        self.usages, self.definitions, self.item, self.other = usages, definitions, item, other
        self.context, self.text = _Text(usages), _Text(definitions)
        self.known = (definitions.end > definitions.start)[other] & (usages.end > usages.start)[item]

    def _like(self, directions: np.ndarray) -> np.ndarray:
        return dots(directions, self.item, self.text.vector, self.other)

    def words(self) -> np.ndarray:
        """The cosine of the two texts."""
        return self._like(self.context.vector)

    def glosses(self) -> np.ndarray:
        """Their cosine once every word but the target is replaced by its glosses."""
        return dots(self.context.expanded(), self.item, self.text.expanded(), self.other)

    def neighbourhood(self) -> np.ndarray:
        """Whether the context moves the target's neighbourhood toward the definition."""
        meaning = self.usages.tables.meaning
        return self._like(self.usages.centre(meaning) - self.usages.centre(meaning, in_context=False))

    def stand_in(self) -> np.ndarray:
        """Whether a synonym that stands in for the target points toward the definition."""
        usages = self.usages
        there = usages.meaning.copy()
        there[usages.target >= 0] = usages.vectors[usages.lemma[usages.target[usages.target >= 0]]]
        apart = there - usages.meaning * np.sum(there * usages.meaning, axis=1, keepdims=True)
        return self._like(unit(apart) * (np.linalg.norm(apart, axis=1, keepdims=True) > 1e-3))

    def dependencies(self) -> np.ndarray:
        """How well the definition's words, above all its first ones, would fill the target's slots."""
        i, word = matches(self.other, self.text.item)
        position = self.text.position[word]
        weight = self.text.weight[word] / (1 + position - self.definitions.start[self.other[i]])
        fit = self.usages.fit(self.item[i], self.definitions.token_id[position])
        return np.bincount(i, weight * fit, len(self.item)) / (np.bincount(i, weight, len(self.item)) + 1e-9)

    def part_of_speech(self) -> np.ndarray:
        """Whether it opens as definitions of the target's part of speech do."""
        assert self.usages.sense_model
        chances = np.array([self.usages.sense_model.part_of_speech(usage.tokens) for usage in self.definitions.usages])
        pos = np.array(["nvar".find(usage.pos or "?") for usage in self.usages.usages])[self.item]
        return np.log(np.where(pos < 0, 0.25, chances[self.other, pos]) + 0.05)

    def length(self) -> np.ndarray:
        """A long definition resembles everything a little."""
        return np.log(np.maximum(self.definitions.end - self.definitions.start, 1))[self.other]
