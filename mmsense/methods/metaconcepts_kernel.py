"""Sutor et al.'s Eq. 10-12 and their recursive merging, compiled.

A concept carries the weighted sum over its own context, so an average over a joint context reads only the other half.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

_ROUNDING = 1e-10  # a squared difference this small, beside its vector's squared length, is no difference
compiled = njit(cache=True, fastmath=True, nogil=True)


class Space(NamedTuple):
    """Row i stands at `scale[i] * matrix[i] - shift[i] * centre`, which saves a copy. The rest is from `Reading`."""

    matrix: np.ndarray
    scale: np.ndarray
    shift: np.ndarray
    centre: np.ndarray
    soft: bool
    anchor: bool
    multiset: bool
    printed_eq11: bool
    v_joint_from_eq11: bool
    sign: float


class Node(NamedTuple):
    """A concept. `context` holds sorted rows. Each sum ends with one more number, its total weight."""

    vector: np.ndarray
    context: np.ndarray
    context_sums: np.ndarray
    word_sums: np.ndarray


@compiled
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = np.float32(0)
    for j in range(len(a)):
        total += a[j] * b[j]
    return total  # type: ignore[return-value]


@compiled
def cosine(a: np.ndarray, b: np.ndarray) -> float:
    return _dot(a, b) / max(np.sqrt(_dot(a, a)) * np.sqrt(_dot(b, b)), 1e-30)


@compiled
def departure(v: np.ndarray, word: np.ndarray) -> np.ndarray:
    """The word at length one, plus, at length one, the part of v that is at right angles to it."""
    word = word / np.float32(max(np.sqrt(_dot(word, word)), 1e-30))
    rest = v - _dot(v, word) * word
    return word if _dot(rest, rest) <= _ROUNDING * _dot(v, v) else word + rest / np.sqrt(_dot(rest, rest))


@compiled
def _sums(space: Space, v: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The weighted sum of those rows that have a positive cosine with v, followed by the sum of the weights.

    Nearly all the time goes here. Both loops take four rows at once, so that v and the sum are read a quarter as often.
    """
    matrix, d, last = space.matrix, len(v), len(rows) - 1
    sums, centres = np.zeros(d + 1, dtype=np.float32), np.float32(0)
    passed, factors, n = np.zeros(len(rows) + 4, dtype=np.int64), np.zeros(len(rows) + 4, dtype=np.float32), 0
    towards_centre, length = _dot(v, space.centre), np.float32(max(np.sqrt(_dot(v, v)), 1e-30))
    for i in range(0, len(rows), 4):
        r0, r1, r2, r3 = rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)], rows[min(i + 3, last)]
        p0 = p1 = p2 = p3 = np.float32(0)
        for j in range(d):
            p0, p1 = p0 + matrix[r0, j] * v[j], p1 + matrix[r1, j] * v[j]
            p2, p3 = p2 + matrix[r2, j] * v[j], p3 + matrix[r3, j] * v[j]
        for at in range(min(4, len(rows) - i)):
            row = rows[i + at]
            along = space.scale[row] * (p0, p1, p2, p3)[at] - space.shift[row] * towards_centre
            weight = max(along, np.float32(0)) / length if space.soft else np.float32(along > 0)
            passed[n], factors[n], n = row, weight * space.scale[row], n + (along > 0)
            sums[d], centres = sums[d] + weight, centres + weight * space.shift[row]
    for i in range(0, n, 4):
        r0, r1, r2, r3 = passed[i], passed[i + 1], passed[i + 2], passed[i + 3]
        f0, f1, f2, f3 = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for j in range(d):
            sums[j] += f0 * matrix[r0, j] + f1 * matrix[r1, j] + f2 * matrix[r2, j] + f3 * matrix[r3, j]
    for j in range(d):
        sums[j] -= centres * space.centre[j]
    return sums


@compiled
def _mean(sums: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """A vector that no neighbour agrees with stays where it is."""
    return sums[:-1] / sums[-1] if sums[-1] > 0 else otherwise


@compiled
def _added(space: Space, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The rows that another context adds to one's own."""
    if space.multiset:
        return other
    added, n, i = np.empty_like(other), 0, 0
    for row in other:
        while i < len(own) and own[i] < row:
            i += 1
        added[n] = row
        n += i == len(own) or own[i] != row
    return added[:n]


@compiled
def _joint_sums(space: Space, v: Node, u: Node) -> np.ndarray:
    return v.context_sums + _sums(space, v.vector, _added(space, v.context, u.context))


@compiled
def context_average(space: Space, v: np.ndarray, context: np.ndarray) -> np.ndarray:
    """Eq. 10."""
    return _mean(_sums(space, v, context), v)


@compiled
def joint_average(space: Space, v: Node, u: Node) -> np.ndarray:
    """Eq. 11. In print v filters each context; in the prose u and v each filter the joint context."""
    if space.printed_eq11:
        return _mean(v.context_sums + _sums(space, v.vector, u.context), v.vector)
    return _mean(_joint_sums(space, v, u) + _joint_sums(space, u, v), v.vector)


@compiled
def association(space: Space, v: Node, u: Node) -> float:
    """Eq. 12, or 0 where a vector does not move."""
    v_joint = joint_average(space, v, u) if space.v_joint_from_eq11 else _mean(_joint_sums(space, v, u), v.vector)
    a, b = v.vector - v_joint, _mean(_joint_sums(space, u, v), u.vector) - u.vector
    if _dot(a, a) <= _ROUNDING * _dot(v.vector, v.vector) or _dot(b, b) <= _ROUNDING * _dot(u.vector, u.vector):
        return 0.0
    return space.sign * cosine(a, b)


@compiled
def join(space: Space, v: Node, u: Node) -> Node:
    """One concept from two: Eq. 11, with the joint context."""
    vector, own, added = joint_average(space, v, u), v.context, _added(space, v.context, u.context)
    context, i = np.empty(len(own) + len(added), dtype=own.dtype), 0
    for at in range(len(context)):  # both are sorted
        from_own = at - i == len(added) or (i < len(own) and own[i] < added[at - i])
        context[at] = own[i] if from_own else added[at - i]
        i += from_own
    words = v.word_sums + u.word_sums
    if space.anchor:
        vector = (vector + _mean(words, vector)) / np.float32(2)
    return Node(vector, context, _sums(space, vector, context), words)


@compiled
def merge(space: Space, rows: np.ndarray, contexts: np.ndarray) -> tuple[Node, np.ndarray]:
    """Section IV-B: join the most associated pair until one concept is left.

    Each step is listed as (a, b, association): the concepts at places a < b became one, at place a.
    """
    n, nodes = len(rows), []
    for i, row in enumerate(rows):
        vector, context = space.scale[row] * space.matrix[row] - space.shift[row] * space.centre, contexts[i]
        nodes.append(Node(vector, context, _sums(space, vector, context), np.append(vector, np.float32(1))))
    scores, steps = np.full((n, n), -2.0), np.empty((n - 1, 3))
    live, changed = np.ones(n, dtype=np.bool_), np.ones(n, dtype=np.bool_)
    for step in range(n - 1):
        for a in range(n):
            for b in range(a + 1, n):
                if live[a] and live[b] and (changed[a] or changed[b]):
                    scores[a, b] = association(space, nodes[a], nodes[b])
        a, b = divmod(np.argmax(scores), n)
        steps[step, 0], steps[step, 1], steps[step, 2] = a, b, scores[a, b]
        nodes[a] = join(space, nodes[a], nodes[b])
        scores[b], scores[:, b], changed[:] = -2.0, -2.0, False
        live[b], changed[a] = False, True
    return nodes[0], steps
