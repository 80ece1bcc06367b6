"""Sutor et al.'s Eq. 10-12 and their recursive merging, compiled.

A concept carries the weighted sum over its own context, so an average over a joint context reads only the other half.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

_ROUNDING = 1e-10  # a squared difference this small, beside its vector's squared length, is no difference
compiled = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")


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
    printed_sign: bool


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
def _add(out: np.ndarray, values: np.ndarray, factor: float = 1) -> np.ndarray:
    for j in range(len(out)):  # several times quicker than Numba's array expressions
        out[j] += np.float32(factor) * values[j]
    return out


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

    Nearly all the time goes here. It takes four rows at once, so that v and the sum are read a quarter as often.
    """
    matrix, d, last = space.matrix, len(v), len(rows) - 1
    sums, factors, centres = np.zeros(d + 1, dtype=np.float32), np.zeros(4, dtype=np.float32), np.float32(0)
    towards_centre, length = _dot(v, space.centre), np.float32(max(np.sqrt(_dot(v, v)), 1e-30))
    for i in range(0, len(rows), 4):
        r0, r1, r2, r3 = rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)], rows[min(i + 3, last)]
        p0 = p1 = p2 = p3 = np.float32(0)
        for j in range(d):
            p0, p1 = p0 + matrix[r0, j] * v[j], p1 + matrix[r1, j] * v[j]
            p2, p3 = p2 + matrix[r2, j] * v[j], p3 + matrix[r3, j] * v[j]
        for at, (row, product) in enumerate(((r0, p0), (r1, p1), (r2, p2), (r3, p3))):
            along = space.scale[row] * product - space.shift[row] * towards_centre
            weight = np.float32((along > 0) & (i + at <= last)) * (along / length if space.soft else np.float32(1))
            factors[at] = weight * space.scale[row]
            sums[d], centres = sums[d] + weight, centres + weight * space.shift[row]
        f0, f1, f2, f3 = factors[0], factors[1], factors[2], factors[3]
        for j in range(d):
            sums[j] += f0 * matrix[r0, j] + f1 * matrix[r1, j] + f2 * matrix[r2, j] + f3 * matrix[r3, j]
    _add(sums[:d], space.centre, -float(centres))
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
    return _add(_sums(space, v.vector, _added(space, v.context, u.context)), v.context_sums)


@compiled
def context_average(space: Space, v: np.ndarray, context: np.ndarray) -> np.ndarray:
    """Eq. 10."""
    return _mean(_sums(space, v, context), v)


@compiled
def _eq11(space: Space, v: Node, u: Node, v_sums: np.ndarray, u_sums: np.ndarray) -> np.ndarray:
    """In print v filters each context; in the prose u and v each filter the joint context, which gives these sums."""
    return _mean(
        v.context_sums + _sums(space, v.vector, u.context) if space.printed_eq11 else v_sums + u_sums, v.vector
    )


@compiled
def _eq12(space: Space, v: Node, u: Node, v_sums: np.ndarray, u_sums: np.ndarray) -> float:
    """0 where a vector does not move."""
    v_joint = _eq11(space, v, u, v_sums, u_sums) if space.v_joint_from_eq11 else _mean(v_sums, v.vector)
    a, b = v.vector - v_joint, _mean(u_sums, u.vector) - u.vector
    if _dot(a, a) <= _ROUNDING * _dot(v.vector, v.vector) or _dot(b, b) <= _ROUNDING * _dot(u.vector, u.vector):
        return 0.0
    return -cosine(a, b) if space.printed_sign else cosine(a, b)


@compiled
def _joined(space: Space, v: Node, u: Node, v_sums: np.ndarray, u_sums: np.ndarray, last: bool) -> Node:
    vector, words = _eq11(space, v, u, v_sums, u_sums), v.word_sums + u.word_sums
    if space.anchor:
        vector = (vector + _mean(words, vector)) / np.float32(2)
    own, added = v.context, _added(space, v.context, u.context)
    context, i = np.empty(len(own) + len(added), dtype=own.dtype), 0
    for at in range(len(context)):  # both are sorted
        from_own = at - i == len(added) or (i < len(own) and own[i] < added[at - i])
        context[at] = own[i] if from_own else added[at - i]
        i += from_own
    return Node(vector, context, _sums(space, vector, context[:0] if last else context), words)


@compiled
def association(space: Space, v: Node, u: Node) -> float:
    """Eq. 12."""
    return _eq12(space, v, u, _joint_sums(space, v, u), _joint_sums(space, u, v))


@compiled
def join(space: Space, v: Node, u: Node, last: bool) -> Node:
    """One concept from two, by Eq. 11. If that is the `last` use of its context, its sums are left at zero."""
    return _joined(space, v, u, _joint_sums(space, v, u), _joint_sums(space, u, v), last)


@compiled
def merge(space: Space, rows: np.ndarray, contexts: np.ndarray) -> tuple[Node, np.ndarray]:
    """Section IV-B: join the most associated pair until one concept is left.

    Each step is listed as (a, b, association): the concepts at places a < b became one, at place a.
    """
    n, nodes = len(rows), []
    for i, row in enumerate(rows):
        vector, context = space.scale[row] * space.matrix[row] - space.shift[row] * space.centre, contexts[i]
        nodes.append(Node(vector, context, _sums(space, vector, context), np.append(vector, np.float32(1))))
    sums = np.zeros((n, n, len(space.centre) + 1), dtype=np.float32)  # [a, b]: what a passes of their joint context
    scores, steps, live = np.full((n, n), -2.0), np.empty((n - 1, 3)), list(range(n))
    for b in range(n):
        for a in range(b):
            _add(sums[a, b], _joint_sums(space, nodes[a], nodes[b]))
            _add(sums[b, a], _joint_sums(space, nodes[b], nodes[a]))
            scores[a, b] = _eq12(space, nodes[a], nodes[b], sums[a, b], sums[b, a])
    for step in range(n - 1):
        a, b = divmod(int(np.argmax(scores)), n)
        steps[step, 0], steps[step, 1], steps[step, 2] = a, b, scores[a, b]
        second = nodes[b].context
        shared = second[:0] if space.multiset else _added(space, _added(space, nodes[a].context, second), second)
        nodes[a] = _joined(space, nodes[a], nodes[b], sums[a, b], sums[b, a], False)
        scores[b], scores[:, b] = -2.0, -2.0
        live.remove(b)
        for c in live:
            if c != a:  # c has already filtered both halves of the new context; take out what that counts twice
                twice = _sums(space, nodes[c].vector, _added(space, nodes[c].context, shared))
                _add(_add(sums[c, a], sums[c, b]), _add(twice, nodes[c].context_sums), -1)
                sums[a, c] = 0
                _add(sums[a, c], _joint_sums(space, nodes[a], nodes[c]))
                v, u = min(a, c), max(a, c)
                scores[v, u] = _eq12(space, nodes[v], nodes[u], sums[v, u], sums[u, v])
    return nodes[0], steps
