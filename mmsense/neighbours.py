"""Exact nearest neighbours by cosine."""

import numpy as np


class Table:
    def __init__(self, matrix: np.ndarray, key: str) -> None:
        self.matrix, self.key = matrix, key

    def search(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows and cosines of the k rows nearest to each query, best first."""
        lengths = np.maximum(np.linalg.norm(self.matrix, axis=1), 1e-30)
        cosines = queries @ self.matrix.T / lengths / np.maximum(np.linalg.norm(queries, axis=1), 1e-30)[:, None]
        rows = np.argsort(-cosines, axis=1, kind="stable")[:, :k]
        return rows, np.take_along_axis(cosines, rows, axis=1)

    def lookup(self, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The same for rows of the matrix, leaving out each row itself."""
        found, cosines = self.search(self.matrix[rows], k + 1)
        return found[:, 1:], cosines[:, 1:]
