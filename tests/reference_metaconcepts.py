"""Metaconcepts in plain NumPy, an equation to a function: what the compiled kernel is tested and timed against.

`Reference` takes the arguments of `mm.Metaconcepts`, and shares only its choice of words and its neighbour table.
It merges each text once, but measures every pair afresh at each merge, as section IV-B describes.
"""

from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

import mmsense as mm
from mmsense import resources
from mmsense.vectors import cosine, unit


class Concept(NamedTuple):
    vector: np.ndarray
    context: np.ndarray
    words: np.ndarray


class Reference(mm.Metaconcepts):
    name = "metaconcepts"

    @cached_property
    def matrix(self):
        """A prepared copy of the vectors. Read it once before timing, as `space` is for the kernel."""
        matrix = self.vectors.matrix
        if self.reading.centre:
            common = sorted({self.vectors.row(word) for word in resources.stop_words()} - {-1})
            centre = unit(unit(matrix[common] if len(common) >= 20 else matrix).mean(axis=0))
            matrix = matrix - np.outer(matrix @ centre, centre)
        return unit(matrix) if self.reading.normalise else matrix

    def union(self, v, u):
        return np.concatenate([v.context, u.context]) if self.reading.multiset else np.union1d(v.context, u.context)

    def average(self, *filters):
        """The mean of what passes each (vector, context); the first vector if nothing does."""
        total, weight = 0, 0
        for vector, context in filters:
            points = self.matrix[context]
            along = points @ unit(vector)
            weights = np.maximum(along, 0) if self.reading.soft else (along > 0).astype(np.float32)
            total, weight = total + weights @ points, weight + weights.sum()
        return total / weight if weight > 0 else filters[0][0]

    def eq10(self, v, u):
        return self.average((v.vector, self.union(v, u)))

    def eq11(self, v, u):
        if self.reading.printed_eq11:
            return self.average((v.vector, u.context), (v.vector, v.context))
        joint = self.union(v, u)
        return self.average((v.vector, joint), (u.vector, joint))

    def eq12(self, v, u):
        v_joint = self.eq11(v, u) if self.reading.v_joint_from_eq11 else self.eq10(v, u)
        a, b = v.vector - v_joint, self.eq10(u, v) - u.vector
        if a @ a <= 1e-10 * (v.vector @ v.vector) or b @ b <= 1e-10 * (u.vector @ u.vector):
            return 0.0
        return (-1 if self.reading.printed_sign else 1) * a @ b / np.sqrt((a @ a) * (b @ b))

    def joined(self, v, u):
        vector, words = self.eq11(v, u), np.concatenate([v.words, u.words])
        if self.reading.anchor:
            vector = (vector + self.matrix[words].mean(axis=0)) / 2
        return Concept(vector, self.union(v, u), words)

    def merged(self, parts):
        while len(parts) > 1:
            a, b = max(combinations(range(len(parts)), 2), key=lambda pair: self.eq12(parts[pair[0]], parts[pair[1]]))
            parts[a] = self.joined(parts[a], parts.pop(b))
        return parts[0]

    def score_pairs(self, a, b):
        texts = {usage: (self._sentence(usage), self._word(usage.word)) for usage in {*a, *b}}
        rows = np.array(sorted({row for sentence, word in texts.values() for row in sentence + word}), dtype=int)
        words = {
            row: Concept(self.matrix[row], context, np.array([row]))
            for row, context in zip(rows, self.contexts(rows), strict=True)
        }

        @cache
        def concept(usage):
            parts = [self.merged([words[row] for row in text]) for text in texts[usage] if text]
            if len(parts) < 2:
                return parts[0] if parts else None
            joint = self.joined(*parts)
            if self.reading.compare != "departure":
                return joint
            word = unit(parts[1].vector)
            rest = joint.vector - (joint.vector @ word) * word
            return joint._replace(vector=word + unit(rest) * (rest @ rest > 1e-10 * (joint.vector @ joint.vector)))

        def score(v, u):
            if v is None or u is None:
                return np.nan
            return self.eq12(v, u) if self.reading.compare == "association" else cosine(v.vector, u.vector)

        return np.array([score(concept(v), concept(u)) for v, u in zip(a, b, strict=True)])
