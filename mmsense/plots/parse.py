"""A usage's dependency parse, with its target and context words picked out."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Arc

from mmsense import parsing, style
from mmsense.errors import InputError
from mmsense.methods.context_words import context_places
from mmsense.usage import analysed, as_usages

MOST_TOKENS = 40


def parse(usages: Any, pipeline: str = parsing.DEFAULT_PIPELINE) -> Figure:
    """A panel for each usage. Arrows run from head to dependent; the target is red and its context words are blue."""
    usages = analysed(as_usages(usages, pipeline), pipeline)
    if not 1 <= len(usages) <= 10 or not all(0 < len(usage.tokens) <= MOST_TOKENS for usage in usages):
        raise InputError(f"A drawing holds 1 to 10 usages, each of 1 to {MOST_TOKENS} tokens.")
    width = max(len(usage.tokens) for usage in usages)
    figure, axes = plt.subplots(len(usages), squeeze=False, figsize=(max(7.5, 0.8 * width), 1.8 * len(usages)))
    for ax, usage in zip(axes[:, 0], usages, strict=True):
        assert usage.parse
        colours = {**dict.fromkeys(context_places(usage), style.BLUE), usage.index: style.RED}
        spans = np.abs(np.arange(len(usage.tokens)) - usage.parse.heads)
        heights = np.searchsorted(np.unique([0, *spans]), spans)
        for i, (token, _, tag, head, relation) in enumerate(zip(usage.tokens, *usage.parse, strict=True)):
            weight = "bold" if i in colours else "normal"
            ax.annotate(token, (i, 0), (0, -14), textcoords="offset points", ha="center", weight=weight,
                        color=colours.get(i, style.INK))  # fmt: skip
            ax.annotate(tag, (i, 0), (0, -26), textcoords="offset points", ha="center", size=8, color="#666666")
            if head != i:
                tail = head + 0.1 * np.sign(i - head)
                ax.add_patch(Arc(((i + tail) / 2, 0), abs(i - tail), 2 * heights[i], theta2=180, color=style.GREY))
                ax.plot(i, 0.05, "v", color=style.GREY, markersize=5, clip_on=False)
                ax.text((i + tail) / 2, heights[i], relation, ha="center", va="center", size=8,
                        bbox={"color": "white", "pad": 1})  # fmt: skip
        ax.set(xlim=(-0.5, width - 0.5), ylim=(0, heights.max() + 0.6))
        ax.axis("off")
    return figure
