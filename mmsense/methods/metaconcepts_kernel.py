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
    power: int
    multiset: bool
    printed_eq11: bool
    v_joint_from_eq11: bool
    sign: float


# A vector; its context as sorted rows; and the weighted sum of that context, followed by the sum of the weights.
Node = tuple[np.ndarray, np.ndarray, np.ndarray]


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
def _sums(space: Space, v: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The weighted sum of those rows that have a positive cosine with v, followed by the sum of the weights."""
    matrix, scale, shift, d = space.matrix, space.scale, space.shift, len(v)
    sums, weights = np.zeros(d + 1, dtype=np.float32), np.empty(len(rows), dtype=np.float32)
    towards_centre, length = _dot(v, space.centre), np.float32(max(np.sqrt(_dot(v, v)), 1e-30))
    for i, row in enumerate(rows):
        product = np.float32(0)
        for j in range(d):
            product += matrix[row, j] * v[j]
        weights[i] = (scale[row] * product - shift[row] * towards_centre) / length
    centres = np.float32(0)
    for i, row in enumerate(rows):
        if weights[i] > 0:
            weight = np.float32(1)
            for _ in range(space.power):
                weight *= weights[i]
            factor = weight * scale[row]
            for j in range(d):
                sums[j] += factor * matrix[row, j]
            sums[d] += weight
            centres += weight * shift[row]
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
    return v[2] + _sums(space, v[0], _added(space, v[1], u[1]))


@compiled
def context_average(space: Space, v: np.ndarray, context: np.ndarray) -> np.ndarray:
    """Eq. 10."""
    return _mean(_sums(space, v, context), v)


@compiled
def joint_average(space: Space, v: Node, u: Node) -> np.ndarray:
    """Eq. 11. In print v filters each context; in the prose u and v each filter the joint context."""
    if space.printed_eq11:
        return _mean(v[2] + _sums(space, v[0], u[1]), v[0])
    return _mean(_joint_sums(space, v, u) + _joint_sums(space, u, v), v[0])


@compiled
def association(space: Space, v: Node, u: Node) -> float:
    """Eq. 12, or 0 where a vector does not move."""
    v_joint = joint_average(space, v, u) if space.v_joint_from_eq11 else _mean(_joint_sums(space, v, u), v[0])
    a, b = v[0] - v_joint, _mean(_joint_sums(space, u, v), u[0]) - u[0]
    if _dot(a, a) <= _ROUNDING * _dot(v[0], v[0]) or _dot(b, b) <= _ROUNDING * _dot(u[0], u[0]):
        return 0.0
    return space.sign * cosine(a, b)


@compiled
def join(space: Space, v: Node, u: Node) -> Node:
    """One concept from two: Eq. 11, with the joint context."""
    vector, own, added = joint_average(space, v, u), v[1], _added(space, v[1], u[1])
    context, i = np.empty(len(own) + len(added), dtype=own.dtype), 0
    for at in range(len(context)):  # both are sorted
        from_own = at - i == len(added) or (i < len(own) and own[i] < added[at - i])
        context[at] = own[i] if from_own else added[at - i]
        i += from_own
    return vector, context, _sums(space, vector, context)


@compiled
def merge(space: Space, rows: np.ndarray, contexts: np.ndarray) -> tuple[Node, np.ndarray]:
    """Section IV-B: join the most associated pair until one concept is left.

    Each step is listed as (a, b, association): the concepts at places a < b became one, at place a.
    """
    n, nodes = len(rows), []
    for row, context in zip(rows, contexts):  # noqa: B905 (Numba's zip takes no `strict`)
        vector = space.scale[row] * space.matrix[row] - space.shift[row] * space.centre
        nodes.append((vector, context, _sums(space, vector, context)))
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
