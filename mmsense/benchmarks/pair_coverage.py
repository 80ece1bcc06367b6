"""The share of the (word, context word) pairs that a benchmark needs and a model has seen (Ashihara et al.)."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mmsense import benchmarks
from mmsense.benchmarks.scores import Scores
from mmsense.benchmarks.statistics import Mean

METRICS = {"pair coverage": Mean("seen", lambda items: items["needed"])}


def _count(model: Any, items: pd.DataFrame, seed: int) -> dict[str, Any]:
    sides = [model.pair_counts(items["usage"], items.get("candidates"))]
    if "other" in items:
        sides.append(model.pair_counts(items["other"]))
    seen, needed = (np.sum([[*map(how, side)] for side in sides], axis=0) for how in (np.count_nonzero, np.size))
    return {"seen": seen / np.maximum(needed, 1), "needed": needed, "known": 1.0}


def pair_coverage(model: Any, benchmark: str, split: str = "test", limit: int | None = None) -> Scores:
    """For a model with `pair_counts`. Targets and candidates both count, once for each context word."""
    task = replace(benchmarks.BENCHMARKS[benchmark], run=_count, metrics=METRICS)
    return benchmarks.score(model, task, split, limit)
