"""Negative sampling in Numba: the post-training of pairs, and the skip-gram that SGNS, MSSG and TOPIC share."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from mmsense.methods.pretraining import NEGATIVES

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
inline = njit(inline="always", fastmath=True)


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Ask the processor for memory that is needed soon. Rows come in random order, so it cannot guess them."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), number(0), number(3), number(1)])

    return types.void(types.intp), emit


@inline
def fetch_row(matrix: np.ndarray, row: int) -> None:
    for byte in range(0, matrix.strides[0], 64):
        prefetch(np.intp(matrix.ctypes.data) + row * matrix.strides[0] + byte)  # type: ignore[call-arg]


@inline
def error(label: int, u: np.ndarray, i: int, v: np.ndarray, j: int) -> np.float32:
    """label - sigmoid(u[i] . v[j]): the gradient of the log-likelihood with respect to that product."""
    product = np.float32(0)
    for d in range(u.shape[1]):
        product += u[i, d] * v[j, d]
    return np.float32(label) - np.float32(1) / (np.float32(1) + np.exp(min(-product, np.float32(30))))


@inline
def add(u: np.ndarray, i: int, scale: float | np.floating, v: np.ndarray, j: int) -> None:
    for d in range(u.shape[1]):
        u[i, d] += np.float32(scale) * v[j, d]


@inline
def window_of(tokens: np.ndarray, at: int, window: int) -> tuple[int, int]:
    """The positions within `window` of `at` in its sentence, as a range. A negative token starts a sentence."""
    low, high = at, at + 1
    while at - low < window and low > 0 and tokens[low] >= 0:
        low -= 1
    while high - at <= window and high < len(tokens) and tokens[high] >= 0:
        high += 1
    return low, high


@kernel
def window_means(tokens: np.ndarray, places: np.ndarray, window: int, rows: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """For each place, the mean of the `rows` of the words around it, each weighted by `keep`."""
    means = np.zeros((len(places), rows.shape[1]), dtype=np.float32)
    for i, at in enumerate(places):
        low, high = window_of(tokens, at, window)
        total = np.float32(0)
        for j in range(low, high):
            if j != at:
                word = max(tokens[j], ~tokens[j])
                add(means, i, keep[word], rows, word)
                total += keep[word]
        for d in range(rows.shape[1]):
            means[i, d] *= np.float32(1) / max(total, np.float32(1e-9))
    return means


@kernel
def window_words(tokens: np.ndarray, places: np.ndarray, window: int, keep: np.ndarray) -> np.ndarray:
    """The words around all the places, thinned evenly so that about `keep` of each remains."""
    words, n, owed = np.empty(2 * window * len(places), dtype=np.int64), 0, 0.5
    for at in places:
        low, high = window_of(tokens, at, window)
        for j in range(low, high):
            if j != at:
                words[n] = max(tokens[j], ~tokens[j])
                owed += keep[words[n]]
                if owed >= 1:
                    n, owed = n + 1, owed - 1
    return words[:n]


@kernel
def post_train(
    vectors: np.ndarray, first: np.ndarray, counts: np.ndarray, seeds: np.ndarray, positions: np.ndarray,
    tokens: np.ndarray, rows: np.ndarray, keep: np.ndarray, noise: np.ndarray, window: int, each_word: bool,
    rate: float, passes: int, cap: int,
) -> None:  # fmt: skip
    """Algorithm 1, in place, one pair at a time. Nothing but the pair's own vector moves.

    Pair p learns to tell its windows, as means of `rows` or word by word, from `noise`, from row `seeds[p]` on.
    """
    for p in range(len(vectors)):
        n = min(counts[p], cap)
        places = positions[first[p] + np.arange(n) * counts[p] // max(n, 1)]
        for at in places:
            prefetch(np.intp(tokens.ctypes.data) + at * tokens.itemsize)  # type: ignore[call-arg]
        if each_word:
            targets = rows[window_words(tokens, places, window, keep)]
        else:
            targets = window_means(tokens, places, window, rows, keep)
        steps, drawn = passes * len(targets), seeds[p] % len(noise)
        for step in range(steps):
            alpha, target = rate * (1 - step / steps), step % len(targets)
            add(vectors, p, alpha * error(1, vectors, p, targets, target), targets, target)
            for _ in range(NEGATIVES):
                drawn = drawn + 1 if drawn + 1 < len(noise) else 0
                add(vectors, p, alpha * error(0, vectors, p, noise, drawn), noise, drawn)


@kernel
def skip_gram(
    inputs: np.ndarray, outputs: np.ndarray, tokens: np.ndarray, senses: np.ndarray, windows: np.ndarray,
    rates: np.ndarray, noise: np.ndarray, drawn: int,
) -> None:  # fmt: skip
    """One pass, in place. Each token's own row of `inputs`, and then its row in `senses` if other, predict its window.

    The words of a window share their negatives, each of which counts once for each word. That keeps skip-gram's
    expected gradient, for a third of the work.
    """
    change = np.zeros((1, inputs.shape[1]), dtype=np.float32)
    for at in range(len(tokens)):
        word, (low, high) = max(tokens[at], ~tokens[at]), window_of(tokens, at, windows[at])
        drawn = (drawn + NEGATIVES) % (len(noise) - 2 * NEGATIVES)
        for k in range(NEGATIVES):
            fetch_row(outputs, noise[drawn + NEGATIVES + k])
        for turn in range(1 if senses[at] == word else 2):
            row = senses[at] if turn else word
            change[:] = 0
            for j in range(low, high + NEGATIVES):
                if j != at:
                    target = max(tokens[j], ~tokens[j]) if j < high else noise[drawn + j - high]
                    weight = 1 if j < high else high - low - 1
                    step = rates[at] * weight * error(j < high, inputs, row, outputs, target)
                    add(change, 0, step, outputs, target)
                    add(outputs, target, step, inputs, row)
            add(inputs, row, 1, change, 0)


@kernel
def cluster(contexts: np.ndarray, first: np.ndarray, sums: np.ndarray, n_senses: int) -> np.ndarray:
    """Online k-means: each context joins the nearest by cosine of `sums[first : first + n_senses]`, or an empty one."""
    chosen = first.copy()
    for i in range(len(contexts)):
        best = -1e30
        for row in range(first[i], first[i] + n_senses):
            product, square = np.float32(0), np.float32(0)
            for d in range(sums.shape[1]):
                product += sums[row, d] * contexts[i, d]
                square += sums[row, d] * sums[row, d]
            nearness = product / np.sqrt(square) if square > 0 else 1e30
            if nearness > best:
                best, chosen[i] = nearness, row
        add(sums, chosen[i], 1, contexts, i)
    return chosen
