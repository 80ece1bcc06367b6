"""Where post-training takes a word's vector (Ashihara et al., Figures 1 and 2)."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from mmsense import style
from mmsense.errors import InputError
from mmsense.methods.context_words import ContextWords
from mmsense.vectors import unit


def pair_map(model: ContextWords, pairs: Sequence[tuple[str, str]]) -> Figure:
    """Words as circles and their pairs as triangles, on the first two principal components of their directions."""
    if not pairs:
        raise InputError("Give at least one (word, context word) pair to draw.")
    words = list(dict.fromkeys(word for word, _ in pairs))
    vectors, counts = model.pair_vectors(pairs)
    points = unit(np.vstack([model.vectors.get(words), vectors]))
    u, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    points = u[:, :2] * lengths[:2] * np.copysign(1, u[0, :2])
    figure, ax = plt.subplots(figsize=(7.5, 5))
    (x, y), n = points.T, len(words)
    ax.scatter(x[:n], y[:n], s=50, color=style.colour("cbow"), label="word, pre-trained", zorder=2)
    ax.scatter(x[n:], y[n:], s=50, marker="^", color=style.colour(model.name), label="pair (its count)")
    for (word, _), end in zip(pairs, points[len(words) :], strict=True):
        ax.plot(*np.array([points[words.index(word)], end]).T, color=style.GREY, linewidth=0.8, zorder=0)
    labels = [*words, *(f"{word}_{context} ({k:,})" for (word, context), k in zip(pairs, counts, strict=True))]
    ax.margins(0.2, 0.12)
    ax.autoscale_view()
    taken: list[np.ndarray] = []  # a label that would cover another moves down a line
    for i in np.argsort(-points[:, 1], kind="stable"):
        at = ax.transLimits.transform(points[i]) + (0.012, 0.012)
        while any((np.abs(at - other) < (0.19, 0.039)).all() for other in taken):
            at[1] -= 0.01
        taken.append(at)
        ax.text(at[0], at[1], labels[i], transform=ax.transAxes, size=9)
    shares = lengths**2 / max(np.sum(lengths**2), 1e-12)
    ax.set(xlabel=f"first component ({shares[0]:.0%} of the variance)", ylabel=f"second ({shares[1]:.0%})")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
