"""Stochastic gradient descent for a softmax whose classes differ from one example to the next."""

import numpy as np
from numba import njit


@njit(cache=True, fastmath=True)
def descend(
    weights: np.ndarray,
    inputs: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    gold: np.ndarray,
    order: np.ndarray,
    rates: np.ndarray,
) -> None:
    """Example i has the classes `starts[i]` to `starts[i + 1]`. Class c scores `offsets[c]` plus the example's input
    times each of `weights[rows[c]]`. Column j of `rows` learns at `rates[j]`, falling to zero over `order`."""
    scores = np.empty(np.diff(starts).max(), dtype=np.float32)
    for step, i in enumerate(order):
        x, first, n = inputs[i], starts[i], starts[i + 1] - starts[i]
        for c in range(n):
            total = np.float32(offsets[first + c])
            for row in rows[first + c]:
                for d in range(len(x)):
                    total += weights[row, d] * x[d]
            scores[c] = total
        chances = np.exp(scores[:n] - scores[:n].max())
        chances /= chances.sum()
        for c in range(n):
            error = (gold[first + c] - chances[c]) * (1 - step / len(order))
            for j, row in enumerate(rows[first + c]):
                size = np.float32(error * rates[j])
                for d in range(len(x)):
                    weights[row, d] += size * x[d]
