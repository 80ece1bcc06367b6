"""The inner loop of a neighbour search: keep the best of each block of products while it is still in the CPU cache."""

import numpy as np
from numba import njit

_RUN = 64


@njit(cache=True, nogil=True)
def _replace_worst(best: np.ndarray, rows: np.ndarray, score: float, row: int) -> None:
    """`best` is a heap with its lowest score first. Of equal scores, the later row is the worse."""
    at = 0
    while 2 * at + 1 < len(best):
        left, right = 2 * at + 1, min(2 * at + 2, len(best) - 1)
        worse = best[right] < best[left] or (best[right] == best[left] and rows[right] > rows[left])
        child = right if worse else left
        if best[child] >= score:
            break
        best[at], rows[at], at = best[child], rows[child], child
    best[at], rows[at] = score, row


@njit(cache=True, nogil=True)
def keep_best(products: np.ndarray, scales: np.ndarray, first_row: int, best: np.ndarray, rows: np.ndarray) -> None:
    """Offer `products[i] * scales`, the cosines of query i with the rows from `first_row` on, to heap i."""
    for i in range(len(products)):
        for start in range(0, len(scales), _RUN):
            run, scale, worst = products[i, start : start + _RUN], scales[start : start + _RUN], best[i, 0]
            better = False
            for j in range(len(run)):  # no branch, so it is vectorised; few runs hold anything better
                better |= run[j] * scale[j] > worst
            if better:
                for j in range(len(run)):
                    if run[j] * scale[j] > best[i, 0]:
                        _replace_worst(best[i], rows[i], run[j] * scale[j], first_row + start + j)
