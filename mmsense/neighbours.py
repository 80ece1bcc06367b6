"""Exact nearest neighbours by cosine, and a table of them whose rows are computed and cached on demand."""

import shutil
from functools import cached_property
from numbers import Integral

import numpy as np
from filelock import FileLock

from mmsense import cache
from mmsense.errors import InputError

FORMAT = 1
MAX_K = 1_000
DEPTH = 200  # neighbours stored for a word, as in Sutor et al.; a larger k is searched afresh
_QUERIES, _ROWS = 1_024, 1_024  # a block of products
_FEW = 8  # so few queries are answered sooner than Numba starts
_SPARE = 4  # further candidates, lest rounding in the matrix product decide the last place
_SAVE_EVERY = 64  # new rows wait in memory until there are this many


def check_k(k: int) -> None:
    if not isinstance(k, Integral) or not 1 <= k <= MAX_K:
        raise InputError(f"k, the number of neighbours, must be a whole number from 1 to {MAX_K:,}, not {k!r}.")


def _scales(matrix: np.ndarray) -> np.ndarray:
    """One over each row's length, without a copy of the matrix; 0 for a zero row, whose cosines are all 0."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return 1 / np.where(lengths > 0, lengths, np.inf)


class _Entries:
    """Rows of the table, in order."""

    def __init__(self, entries: np.ndarray) -> None:
        self.entries, self.rows = entries, entries["row"].astype(np.int64)

    def holds(self, rows: np.ndarray) -> np.ndarray:
        return self.rows.searchsorted(rows) < self.rows.searchsorted(rows, side="right")

    def joined(self, new: np.ndarray) -> np.ndarray:
        new = new[~self.holds(new["row"])]
        return np.insert(self.entries, self.rows.searchsorted(new["row"]), new)


class Table:
    """The neighbours among the rows of a float32 matrix. `key` names its contents in the cache."""

    def __init__(self, matrix: np.ndarray, key: str) -> None:
        self.matrix, self.key = matrix, key
        self._depth = max(0, min(DEPTH, len(matrix) - 1))
        self._entry = np.dtype([("row", "<i4"), ("rows", "<i4", self._depth), ("cosines", "<f4", self._depth)])
        self._stored = self._unsaved = _Entries(np.empty(0, self._entry))

    @cached_property
    def scales(self) -> np.ndarray:
        return _scales(self.matrix)

    def search(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows and cosines of the k rows nearest to each query, best first. Of equals, the earlier row is first."""
        check_k(k)
        queries = np.asarray(queries, dtype=np.float32)
        if queries.shape[1:] != self.matrix.shape[1:] or not np.isfinite(queries).all():
            raise InputError(f"Each query must be a vector of {self.matrix.shape[1]} finite numbers.")
        return self._search(queries, min(k, len(self.matrix)))

    def lookup(self, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The same for rows of the matrix, leaving out each row itself."""
        check_k(k)
        rows = np.asarray(rows, dtype=np.int64)
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self.matrix):
            raise InputError(f"Rows are numbered from 0 to {len(self.matrix) - 1}; -1 stands for an unknown word.")
        if k > DEPTH:
            return self._others(rows, min(k, len(self.matrix) - 1))
        if len(self._missing(rows)):
            self._sync(save=False)  # another process may have them by now
        if len(missing := self._missing(rows)):
            new = np.empty(len(missing), self._entry)
            new["row"], (new["rows"], new["cosines"]) = missing, self._others(missing, self._depth)
            self._unsaved = _Entries(self._unsaved.joined(new))
        found = np.empty((len(rows), min(k, self._depth)), dtype=np.int64)
        cosines = np.empty(found.shape, dtype=np.float32)
        for part in (self._stored, self._unsaved):
            held = part.holds(rows)
            at = part.rows.searchsorted(rows[held])
            found[held], cosines[held] = part.entries["rows"][at, :k], part.entries["cosines"][at, :k]
        if len(self._unsaved.rows) >= _SAVE_EVERY:
            self._sync(save=True)
        return found, cosines

    def _missing(self, rows: np.ndarray) -> np.ndarray:
        return np.unique(rows[~self._stored.holds(rows) & ~self._unsaved.holds(rows)])

    def _others(self, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        found, cosines = self._search(self.matrix[rows], k + 1)
        kept = np.argsort(found == rows[:, None], axis=1, kind="stable")[:, :k]  # a twin may precede the row itself
        return np.take_along_axis(found, kept, axis=1), np.take_along_axis(cosines, kept, axis=1)

    def _search(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        found, cosines = np.empty((len(queries), k), dtype=np.int64), np.empty((len(queries), k), dtype=np.float32)
        for start in range(0, len(queries), _QUERIES):
            block = queries[start : start + _QUERIES]
            block = block * _scales(block)[:, None]
            for i, rows in enumerate(self._candidates(block, min(k + _SPARE, len(self.matrix)))):
                # BLAS rounds differently in each shape of batch. This does not, so a cached row is always the same.
                exact = np.einsum("ij,j->i", self.matrix[rows], block[i]) * self.scales[rows]
                order = np.lexsort((rows, -exact))[:k]
                found[start + i], cosines[start + i] = rows[order], exact[order]
        return found, cosines

    def _candidates(self, queries: np.ndarray, k: int) -> np.ndarray:
        """The k best rows for each query, in no order."""
        rows = np.zeros((len(queries), k), dtype=np.int64)
        if len(queries) <= _FEW:
            for i, query in enumerate(queries):
                cosines = self.matrix @ query * self.scales
                good = np.flatnonzero(cosines >= np.partition(cosines, -k)[-k])
                rows[i] = good[np.argsort(-cosines[good], kind="stable")[:k]]
            return rows
        from mmsense.selection import keep_best

        best = np.full(rows.shape, -np.inf, dtype=np.float32)
        for start in range(0, len(self.matrix), _ROWS):
            products = queries @ self.matrix[start : start + _ROWS].T
            keep_best(products, self.scales[start : start + _ROWS], start, best, rows)
        return rows

    def _sync(self, save: bool) -> None:
        """Open the one stored file, having first added the unsaved rows if asked. A damaged file counts as empty."""
        folder = cache.home() / "neighbours" / cache.key(FORMAT, self.key, self._depth)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if cache.is_whole(folder):
                self._stored = _Entries(cache.open_array(folder / "table.npy"))
            if save:
                draft = folder.with_suffix(".draft")
                shutil.rmtree(draft, ignore_errors=True)  # left by a killed run
                draft.mkdir()
                np.save(draft / "table.npy", self._stored.joined(self._unsaved.entries))
                cache.seal(draft)
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
                self._stored = _Entries(cache.open_array(folder / "table.npy"))
                self._unsaved = _Entries(np.empty(0, self._entry))
