"""A table of word vectors, and the common operations on it (Sutor et al., Eq. 5-9)."""

from __future__ import annotations

import difflib
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mmsense import cache, neighbours
from mmsense.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


class UnknownWord(InputError, KeyError):
    __str__ = InputError.__str__  # KeyError would put the message in quotes


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length one along the last axis. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def cosine(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Cosine similarity along the last axis (Eq. 5-6, with the usual sign); 0 beside a zero vector."""
    return np.sum(unit(u) * unit(v), axis=-1)


def write_words(folder: Path, words: Sequence[str], aliases: Mapping[str, int] | None = None) -> None:
    """Complete a folder that holds `matrix.npy`, so that `Vectors.open` reads it."""
    cache.write_json(folder / "words.json", {"format": FORMAT, "words": list(words), "aliases": aliases or {}})


class Vectors:
    """`words[i]` names row i of `matrix`; `aliases` are further names for rows. It acts like a read-only dict."""

    def __init__(
        self, words: Sequence[str], matrix: np.ndarray, name: str = "", aliases: Mapping[str, int] | None = None
    ) -> None:
        self.words, self.matrix, self.name = list(words), np.asarray(matrix, dtype=np.float32), name
        self.aliases = aliases or {}
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words):
            raise InputError(f"{len(self.words)} words need a matrix with as many rows, not {self.matrix.shape}.")
        # Backwards, so that a word listed twice means its first row.
        self._rows = dict(zip(reversed(self.words), range(len(self.words) - 1, -1, -1), strict=True))

    @classmethod
    def open(cls, folder: Path, name: str = "") -> Vectors:
        """Memory-map a sealed folder of `matrix.npy` and `words.json`."""
        stored = cache.read_json(folder / "words.json")
        vectors = cls(stored["words"], cache.open_array(folder / "matrix.npy"), name, stored["aliases"])
        if (folder / cache.MANIFEST).exists():
            vectors.key = cache.read_json(folder / cache.MANIFEST)["matrix.npy"][2][:24]
        return vectors

    def write(self, folder: Path) -> None:
        np.save(folder / "matrix.npy", self.matrix)
        write_words(folder, self.words, self.aliases)

    @cached_property
    def key(self) -> str:
        """A digest of the matrix, for cache keys."""
        return cache.key(self.matrix.shape, hashlib.sha256(np.ascontiguousarray(self.matrix).data).hexdigest())

    @property
    def dimensions(self) -> int:
        return self.matrix.shape[1]

    def row(self, word: str) -> int:
        """The word's row, trying it as given, in lower case, and with underscores for spaces; -1 if it has none."""
        for spelling in (word, word.lower(), word.replace(" ", "_")):
            row = self._rows.get(spelling, self.aliases.get(spelling))
            if row is not None:
                return row
        return -1

    def rows(self, words: Iterable[str]) -> np.ndarray:
        return np.array([self.row(word) for word in words], dtype=np.int64)

    def require(self, word: str) -> int:
        """The word's row, or an error that suggests near spellings."""
        if (row := self.row(word)) < 0:
            alike = [
                w for w in self.words if abs(len(w) - len(word)) < 2 and (w[:1] == word[:1] or w[-2:] == word[-2:])
            ]
            near = difflib.get_close_matches(word, alike, cutoff=0.75)
            hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
            raise UnknownWord(f"{word!r} is not in these vectors.{hint}")
        return row

    def get(self, words: Iterable[str]) -> np.ndarray:
        """One row a word, zero for an unknown one."""
        rows = self.rows(words)
        return self.matrix[rows] * (rows >= 0)[:, None]

    def __getitem__(self, word: str) -> np.ndarray:
        return self.matrix[self.require(word)].copy()

    def __contains__(self, word: str) -> bool:
        return self.row(word) >= 0

    def __iter__(self) -> Iterable[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<Vectors {self.name}: {len(self):,} words, {self.dimensions} dimensions>"

    @cached_property
    def table(self) -> neighbours.Table:
        return neighbours.Table(self.matrix, self.key)

    def neighbours(self, words: str | Sequence[str], k: int = 10) -> pd.DataFrame:
        """The exact k nearest other words of each word: word, neighbour, cosine."""
        import pandas as pd

        words = [words] if isinstance(words, str) else list(words)
        rows, cosines = self.table.lookup(np.array([self.require(word) for word in words], dtype=np.int64), k)
        found = [self.words[row] for row in rows.ravel()]
        return pd.DataFrame({"word": np.repeat(words, rows.shape[1]), "neighbour": found, "cosine": cosines.ravel()})

    def nearest(self, vector: np.ndarray, k: int = 10, without: Iterable[str] = ()) -> pd.DataFrame:
        """The k words nearest to any vector: word, cosine."""
        import pandas as pd

        left_out = set(self.rows(without).tolist())
        rows, cosines = self.table.search(np.asarray(vector, dtype=np.float32)[None], k + len(left_out))
        found = [(self.words[row], c) for row, c in zip(rows[0], cosines[0], strict=True) if row not in left_out]
        return pd.DataFrame(found[:k], columns=["word", "cosine"])

    def analogy(self, a: str, b: str, c: str, k: int = 5) -> pd.DataFrame:
        """a is to b as c is to what? The words nearest to b - a + c (Eq. 7, with its signs mended)."""
        return self.nearest(unit(self[b]) - unit(self[a]) + unit(self[c]), k, without=(a, b, c))

    def analogy_strength(self, a: str, b: str, c: str, d: str) -> float:
        """How parallel a - c and b - d are (Eq. 8, with its signs mended): 1 for a perfect analogy."""
        return float(cosine(self[a] - self[c], self[b] - self[d]))

    def average(self, words: str | Iterable[str]) -> np.ndarray:
        """The mean vector of the known words (Eq. 9); zero if there are none."""
        rows = self.rows(words.split() if isinstance(words, str) else words)
        known = self.matrix[rows[rows >= 0]]
        return known.sum(axis=0) / np.float32(max(len(known), 1))
