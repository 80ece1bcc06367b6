"""What the hybrid makes of a batch of usages, before any candidate or definition is in sight."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mmsense.methods.hybrid.contexts import Contexts, dots, matches, sums
from mmsense.methods.hybrid.sense_model import N_LINKS, SenseModel, Senses
from mmsense.methods.hybrid.tables import Tables
from mmsense.parsing import CONTENT
from mmsense.usage import Usage
from mmsense.vectors import unit


class Reading(Contexts):
    def __init__(self, usages: Sequence[Usage], tables: Tables, sense_model: SenseModel | None) -> None:
        super().__init__(usages, tables.space)
        self.tables, self.sense_model = tables, sense_model
        self.meaning = self.vectors[self.word]
        self.token_id = tables.ids(zip(self.lemmas, map(CONTENT.get, self.tags), strict=True))
        self.arcs = self.links(self.token_id)
        # The slot that the target fills, seen from the word at the arc's other end.
        self.slot = tables.counts.find(self.token_id[self.arcs.target], self.arcs.relation ^ 1)

    @cached_property
    def arc_weight(self) -> np.ndarray:
        """Content words count most. Many arcs of one kind share their say."""
        item, relation, position = self.arcs
        kind = np.where(relation < 2, 2, ~self.is_content[position])
        return np.array([1, 0.5, 0.7])[kind] / np.sqrt(np.bincount(3 * item + kind)[3 * item + kind])

    def fit(self, item: np.ndarray, word: np.ndarray) -> np.ndarray:
        """How well each word fills the target's slots in its item: smoothed PMI, summed over the arcs."""
        counts = self.tables.counts
        i, arc = matches(item, self.arcs.source)
        relation = self.arcs.relation[arc]
        expected = counts.total(counts.find(word[i], relation)) * counts.total(self.slot)[arc].astype(float)
        expected /= np.maximum(self.tables.of_relation[relation], 1)
        pmi = np.log((counts.count_of(self.slot[arc], word[i]) + 0.5) / (expected + 0.5))
        return np.bincount(i, pmi * self.arc_weight[arc], len(item))

    @cached_property
    def neighbourhood(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Item and word of each of the targets' neighbours, with its weight out of context, and in it.

        This is the first paper's filter made soft, with the second paper's context words as the judges.
        """
        words, plain = self.tables.neighbours([(usage.word, usage.pos) for usage in self.usages])
        item, words, plain = np.repeat(np.arange(self.n), words.shape[1]), words.ravel(), plain.ravel()
        topical = dots(self.tables.meaning, words, self.topic, item)
        return item, words, plain, plain * np.exp(np.minimum(0.5 * self.fit(item, words) + 4 * topical, 30))

    def centre(self, view: np.ndarray, in_context: bool = True) -> np.ndarray:
        """The neighbourhood's mean direction in the meaning view or the syntax view."""
        item, words, plain, seen = self.neighbourhood
        return unit(sums(item, words, seen if in_context else plain, view, self.n))

    @cached_property
    def senses(self) -> Senses:
        assert self.sense_model
        return self.sense_model(self)

    @cached_property
    def soft_senses(self) -> Senses:
        """With flatter chances, since WordNet's senses are finer than paraphrase needs."""
        item, synset, chance, prior = self.senses
        return Senses(item, synset, chance**0.7 / np.bincount(item, chance**0.7)[item], prior)

    def gloss(self, in_context: bool = True) -> np.ndarray:
        """The mean gloss vector of each target's senses, weighted by their chances here, or evenly."""
        assert self.sense_model
        senses = self.soft_senses if in_context else self.senses._replace(chance=np.ones(len(self.senses.item)))
        return self.sense_model.mean_gloss(senses, self.n)

    def embedding(self) -> dict[str, np.ndarray]:
        """The parts of each usage's vector. Each has unit length, or is zero if nothing is known."""
        roles = np.zeros((self.n, N_LINKS), dtype=np.float32)
        roles[self.arcs.source, np.minimum(self.arcs.relation, N_LINKS - 2 + self.arcs.relation % 2)] = 1
        roles *= (self.meaning.any(axis=1) | self.topic.any(axis=1))[:, None]
        parts = {"meaning": self.meaning, "neighbourhood": self.centre(self.tables.syntax)}
        parts |= {"topic": self.topic, "roles": unit(roles)}
        if self.sense_model:
            item, synset, chance, prior = self.senses
            gloss, sense = self.gloss(), np.zeros((self.n, 127), dtype=np.float32)
            # Most of the prior is divided out, or any two usages would agree on the commonest sense.
            np.add.at(sense, (item, synset % sense.shape[1]), chance / prior**0.7)
            parts |= {"gloss": np.where(gloss.any(axis=1)[:, None], gloss, self.meaning), "sense": unit(sense)}
        return parts
