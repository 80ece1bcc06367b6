"""Methods that learn nothing: chance, a word's one vector, the sentence average, and Lesk's overlap."""

import zlib
from collections.abc import Sequence

import numpy as np

from mmsense import resources
from mmsense.methods.base import Method
from mmsense.usage import Usage
from mmsense.vectors import Vectors
from mmsense.wordnet import Synset


class Random(Method):
    """A random vector for each usage."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        # Seeded from the usage, so that it does not matter which batch it comes in.
        digests = np.array([zlib.crc32(f"{self.seed} {usage}".encode()) for usage in usages], dtype=np.uint64)
        mixed: np.ndarray = digests[:, None] * np.uint64(16) + np.arange(16, dtype=np.uint64)
        mixed *= np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's scramble
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
        return (mixed >> np.uint64(40)) / 2**24 - 0.5


class Static(Method):
    """The target's own vector, whatever its context."""

    uses = ("vectors",)
    vectors: Vectors

    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        return self.vectors.get(
            usage.word.lower() if usage.word.lower() in self.vectors else usage.word for usage in usages
        )


class Average(Method):
    """The mean vector of the sentence's words (Eq. 9), with or without its stop words."""

    uses = ("vectors",)
    vectors: Vectors

    def __init__(self, vectors: Vectors, keep_stop_words: bool = True) -> None:
        self.vectors = vectors
        self.ignored = frozenset() if keep_stop_words else resources.stop_words()
        self.setting = "" if keep_stop_words else "no stop words"

    def words(self, usage: Usage) -> list[str]:
        return [token for token in usage.tokens if token.lower() not in self.ignored and any(map(str.isalnum, token))]

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        return np.array([self.vectors.average(self.words(usage)) for usage in usages])


class Lesk(Method):
    """The number of tokens that two texts share. Picking the sense with the highest count is NLTK's `lesk`."""

    uses = ("wordnet",)

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        bags = np.zeros((len(usages), 1024), dtype=np.float32)
        for bag, usage in zip(bags, usages, strict=True):
            bag[[zlib.crc32(token.encode()) % len(bag) for token in usage.tokens]] = 1
        return bags

    def score_pairs(self, a: Sequence[Usage], b: Sequence[Usage]) -> np.ndarray:
        return np.array([len(set(u.tokens) & set(v.tokens)) for u, v in zip(a, b, strict=True)], dtype=float)

    def score_senses(self, usages: Sequence[Usage], synsets: Sequence[Sequence[Synset]]) -> list[np.ndarray]:
        return [
            np.array([len(set(usage.tokens).intersection(s.definition.split())) for s in pool], dtype=float)
            for usage, pool in zip(usages, synsets, strict=True)
        ]
