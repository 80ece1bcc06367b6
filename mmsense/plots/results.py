"""Metric rows as a chart."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mmsense import papers, style
from mmsense.errors import InputError

_NAMES = {"gap": "GAP", "auc": "AUC", "f1": "F1", "spearman": "Spearman's ρ"}


def _joined(rows: pd.DataFrame, columns: str | Sequence[str]) -> list[str]:
    cells = rows[[columns] if isinstance(columns, str) else list(columns)].fillna("").astype(str)
    return [", ".join(filter(None, row)) for row in cells.itertuples(index=False)]


def intervals(
    rows: pd.DataFrame,
    label: str | Sequence[str] = ("method", "setting"),
    panels: str | Sequence[str] = "benchmark",
    title: str = "",
) -> Figure:
    """A dot and its 95% interval for each row, from the top down, with a cross at the paper's figure.

    The `label` columns name a line of the chart, and the `panels` columns a panel. Gains get a line at zero.
    """
    rows = rows.assign(line=_joined(rows, label), panel=_joined(rows, panels))
    if rows.empty or rows.duplicated(["line", "panel"]).any():
        raise InputError("Give one row for each label and panel: filter the rows, or name more columns.")
    lines, groups = list(rows["line"].unique()), rows.groupby("panel", sort=False)
    size = (max(7.5, 2.5 + 2 * len(groups)), 1.5 + 0.28 * len(lines))
    figure, axes = plt.subplots(1, len(groups), sharey=True, squeeze=False, figsize=size, layout="constrained")
    for ax, (panel, group) in zip(axes[0], groups, strict=True):
        metric, is_gain, _ = group["metric"].iloc[0].partition(" gain")
        scale, y = papers.scale(metric), [lines.index(line) for line in group["line"]]
        colours = [style.colour(method) for method in group["method"]]
        ax.hlines(y, scale * group["ci_low"], scale * group["ci_high"], colors=colours, linewidth=2)
        ax.scatter(scale * group["value"], y, c=colours, edgecolors=style.INK, linewidths=0.4, zorder=3)
        ax.scatter(scale * group["paper"], y, marker="x", color=style.colour("paper"), linewidths=1.2, zorder=4)
        if is_gain:
            ax.axvline(0, color=style.GREY, linewidth=1)
        ax.set(title=panel, xlabel=_NAMES.get(metric, metric.replace(">=", " ≥ ")) + is_gain)
        ax.grid()
    axes[0, 0].set(yticks=range(len(lines)), yticklabels=lines, ylim=(len(lines) - 0.5, -0.5))
    marks = [Line2D([], [], marker="o", color=style.GREY, label="measured here, with its 95% interval")]
    if rows["paper"].notna().any():
        marks.append(Line2D([], [], marker="x", linestyle="", color=style.colour("paper"), label="the paper's figure"))
    figure.legend(handles=marks, loc="outside lower center", ncols=2)
    if title:
        figure.suptitle(title, x=0.01, ha="left")
    return figure
