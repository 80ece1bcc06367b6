"""The hybrid's two views of a word: what it means (static vectors, whitened) and where it can stand (syntax)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import linalg, sparse

from mmsense.methods.hybrid.arcs import Counts
from mmsense.vectors import Vectors, unit

SYNTAX_DIMENSIONS = 200


class Whitened:
    """Static vectors, centred and half whitened as they are read, with the widest directions first.

    Raw vectors share a large mean and a few dominant directions, which make every pair of texts look alike.
    """

    def __init__(self, vectors: Vectors, transform: np.ndarray) -> None:
        self.vectors, self.transform = vectors, transform  # the mean, then the matrix

    @classmethod
    def fit(cls, vectors: Vectors, words: Iterable[str]) -> Whitened:
        """Fitted to these ordinary words or, if the vectors hold few of them, to their own first rows."""
        rows = np.unique(vectors.rows(words))
        rows = rows[rows >= 0] if len(rows) > 1_000 else np.arange(min(len(vectors), 30_000))
        sample = unit(vectors.matrix[rows]).astype(np.float64)
        mean = sample.mean(axis=0)
        variances, directions = np.linalg.eigh((sample - mean).T @ (sample - mean))
        directions *= np.sign(
            directions[np.abs(directions).argmax(axis=0), np.arange(len(mean))]
        )  # LAPACK's is arbitrary
        scaled = directions * (variances + 0.1 * variances.mean() + 1e-12) ** -0.25
        return cls(vectors, np.vstack([mean, scaled[:, ::-1]]).astype(np.float32))

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """Unit vectors, zero for unknown words. A phrase that has no vector takes the mean of its words'."""
        raw = self.vectors.get(words)
        for i in np.flatnonzero(~raw.any(axis=1)).tolist():
            raw[i] = self.vectors.average(words[i].replace("-", " "))
        return unit((unit(raw) - self.transform[0]) @ self.transform[1:]) * raw.any(axis=1, keepdims=True)


def syntax_vectors(counts: Counts, n_words: int, seed: int) -> np.ndarray:
    """A randomised SVD of the positive PMI of words and slots: words that fill the same slots end up close."""
    table = sparse.csr_array((counts.counts, counts.fillers, counts.starts), shape=(len(counts.slots), n_words))
    kept = np.flatnonzero(np.diff(counts.starts) >= 8)  # a slot with few fillers relates few words
    table = table[kept].astype(np.float32)
    of_slot, of_word = counts.totals[kept] ** 0.75, table.sum(axis=0)
    table.data /= (
        np.repeat((of_slot / of_slot.sum()).astype(np.float32), np.diff(table.indptr)) * of_word[table.indices]
    )
    table.data = np.maximum(np.log(table.data), 0)
    table.eliminate_zeros()
    lengths = np.sqrt(np.bincount(table.indices, table.data**2, n_words), dtype=np.float32)
    table.data /= np.sqrt(lengths)[table.indices]  # or frequent words would take all the dimensions

    def gram(block: np.ndarray) -> np.ndarray:
        parts = (table[start : start + 100_000] for start in range(0, table.shape[0], 100_000))
        return sum((part.T @ (part @ block) for part in parts), np.zeros_like(block))

    basis = np.random.default_rng(seed).standard_normal((n_words, min(SYNTAX_DIMENSIONS + 40, n_words)), np.float32)
    for _ in range(3):
        basis = linalg.qr(gram(basis), mode="economic")[0]
    projected = gram(basis)
    values, directions = np.linalg.eigh((basis.T @ projected).astype(np.float64))
    values, directions = np.maximum(values[::-1], 1e-6), directions[:, ::-1]
    vectors = unit((projected @ (directions / values).astype(np.float32))[:, :SYNTAX_DIMENSIONS])
    vectors[0] = 0  # <unk>
    return vectors
