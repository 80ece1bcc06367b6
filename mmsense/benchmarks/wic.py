"""Word in Context (Pilehvar and Camacho-Collados, 2019): does a word mean the same in two sentences?"""

from functools import cache as once
from typing import Any

import numpy as np
import pandas as pd

from mmsense.benchmarks.base import Benchmark, lines, unescaped
from mmsense.benchmarks.scws import compare
from mmsense.benchmarks.statistics import Mean, Metric, auc
from mmsense.methods.base import Method


@once
def read() -> pd.DataFrame:
    items: list[tuple[Any, ...]] = []
    for split in ("train", "dev", "test"):
        for row, label in zip(lines(f"wic/{split}.data.txt"), lines(f"wic/{split}.gold.txt"), strict=True):
            word, pos, indices, *texts = row.split("\t")
            marked = zip(texts, indices.split("-"), strict=True)
            usages = [(unescaped(text.split()), int(index), word, pos) for text, index in marked]
            items.append((len(items), split, word.lower(), *usages, label == "T"))
    return pd.DataFrame(items, columns=["id", "split", "word", "usage", "other", "gold"])


def best_threshold(scores: np.ndarray, same: np.ndarray) -> float:
    """The score above which it is most accurate to answer "same". An unknown pair is never above it."""
    levels, where = np.unique(scores[~np.isnan(scores)], return_inverse=True)
    gained = np.bincount(where, np.where(same[~np.isnan(scores)], -1, 1)).cumsum()  # by calling these "different"
    cuts = [-np.inf, *(levels[:-1] + levels[1:]) / 2, np.inf]
    return float(cuts[np.argmax([0, *gained])])


def decide(model: Method, items: pd.DataFrame, seed: int) -> dict[str, Any]:
    train = WIC.load("train", limit=10 * len(items))  # all of it, unless the items are a small sample
    threshold = best_threshold(compare(model, train, seed)["score"], train["gold"].to_numpy())
    answers = compare(model, items, seed)
    return {**answers, "correct": (answers["score"] > threshold) == items["gold"].to_numpy()}


METRICS: dict[str, Metric] = {"accuracy": Mean("correct"), "auc": auc}
WIC: Benchmark = Benchmark("wic", read, decide, METRICS)
