"""A method's answers on a benchmark, the gain of one method over another, and the verdict on a paper's claim."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mmsense import papers
from mmsense.benchmarks.statistics import Mean, Metric, bootstrap, interval
from mmsense.errors import InputError

KEY = ["benchmark", "split", "method", "setting", "corpus", "vectors", "seed", "metric"]
COLUMNS = [*KEY, "value", "ci_low", "ci_high", "n", "coverage", "paper"]


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """`items` has one row an item: what the benchmark gave, and how the method did. `labels` start each row."""

    items: pd.DataFrame
    metrics: Mapping[str, Metric]
    labels: Mapping[str, Any]

    @cached_property
    def resampled(self) -> dict[str, np.ndarray]:
        return bootstrap(self.items, self.metrics)

    @property
    def metric(self) -> str:
        """The name of the headline metric."""
        return next(iter(self.metrics))

    @property
    def value(self) -> float:
        return self[self.metric]

    def __getitem__(self, metric: str) -> float:
        return self.row(metric)["value"]

    def __repr__(self) -> str:
        return "<Scores of {method} on {benchmark} ({split}): {metric} {value:.3f}>".format(**self.row(self.metric))

    def row(self, metric: str) -> dict[str, Any]:
        if metric not in self.metrics:
            raise InputError(f"{self.labels['benchmark']} has no metric {metric!r}. It has: {', '.join(self.metrics)}.")
        measure, values, known = self.metrics[metric], self.resampled[metric], self.items["known"].to_numpy(float)
        known = known[measure.weights(self.items) > 0] if isinstance(measure, Mean) else known
        coverage = known.mean().round(10) if len(known) else np.nan
        figures = (
            metric,
            float(values[0]),
            *interval(values),
            len(known),
            coverage,
            papers.beside(self.labels, metric),
        )
        return {**self.labels, **dict(zip(COLUMNS[len(KEY) - 1 :], figures, strict=True))}

    def rows(self) -> pd.DataFrame:
        """Rows of metrics.csv, the headline first. A metric that these items do not define has none."""
        rows = pd.DataFrame([self.row(metric) for metric in self.metrics], columns=COLUMNS)
        return rows.dropna(subset="value", ignore_index=True)

    def where(self, mask: Any, label: str) -> Scores:
        """The scores of some of the items. The label joins the split, as in "test: nouns"."""
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != (len(self.items),) or not mask.any():
            raise InputError(f"{label!r} needs True or False for each of {len(self.items):,} items, and a True.")
        labels = {**self.labels, "split": f"{self.labels['split']}: {label}"}
        return replace(self, items=self.items[mask].reset_index(drop=True), labels=labels)


@dataclass(frozen=True, eq=False)
class Gain:
    """A difference, its paired 95% interval, and the two-sided p of there being none."""

    value: float
    ci_low: float
    ci_high: float
    p: float
    row: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"<Gain {self.value:+.3f} [{self.ci_low:+.3f}, {self.ci_high:+.3f}], p = {self.p:.3f}>"

    def rows(self) -> pd.DataFrame:
        return pd.DataFrame([self.row], columns=COLUMNS)


def gain(a: Scores, b: Scores, metric: str | None = None) -> Gain:
    """How much better `a` is than `b`, with both measured on the same resamples of the target words."""
    if a.labels["benchmark"] != b.labels["benchmark"] or not a.items[["id", "word"]].equals(b.items[["id", "word"]]):
        raise InputError("A paired test needs the same items: score both with one benchmark, split and limit.")
    metric = metric or a.metric
    ours, theirs = a.row(metric), b.row(metric)
    values = (a.resampled[metric] - b.resampled[metric]).round(10)
    drawn = values[1:][~np.isnan(values[1:])]
    p = min(1.0, 2 * (1 + min(np.sum(drawn <= 0), np.sum(drawn >= 0))) / (1 + len(drawn)))
    apart = [f"{key} {theirs[key]}" for key in ("corpus", "vectors", "seed") if theirs[key] not in ("", ours[key])]
    other = ", ".join(filter(None, [theirs["method"], theirs["setting"], *apart]))
    value, (low, high), paper = float(values[0]), interval(values), round(ours["paper"] - theirs["paper"], 10)
    changed = {"metric": f"{metric} gain over {other}", "value": value, "ci_low": low, "ci_high": high, "paper": paper}
    return Gain(value, low, high, float(p), ours | changed)


def verdict(gain: Gain, paper_gain: float | None) -> str:
    """Is the interval above zero, and does it reach the paper's gain? A claim with no figure needs only the first."""
    if np.isnan(gain.ci_low):
        return "inconclusive"
    reaches = gain.ci_high >= (paper_gain if paper_gain is not None and paper_gain > 0 else 0)
    if gain.ci_low > 0:
        return "reproduced" if reaches else "weaker"
    return "inconclusive" if reaches else "not reproduced"


def claims(rows: Iterable[tuple[str, float | None, Gain]]) -> pd.DataFrame:
    """From (claim, the paper's gain, ours): a table to show, in the units that the paper prints."""
    table = []
    for claim, paper, ours in rows:
        printed, value, low, high = (
            papers.printed(number, ours.row["metric"], sign=True)
            for number in (paper, ours.value, ours.ci_low, ours.ci_high)
        )
        table.append((claim, printed or "no figure", value, f"{low} to {high}", verdict(ours, paper)))
    return pd.DataFrame(table, columns=["claim", "paper", "ours", "95% interval", "verdict"]).set_index("claim")
