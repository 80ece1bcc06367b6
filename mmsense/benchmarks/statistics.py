"""Metrics over items, and their bootstrap. Items of one target word are alike, so whole words are resampled."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

RESAMPLES = 1_000


class Mean(NamedTuple):
    """The mean of a column of the scored items. An item of weight zero is no part of it."""

    column: str
    weight: Callable[[pd.DataFrame], pd.Series] | None = None

    def weights(self, items: pd.DataFrame) -> np.ndarray:
        return np.ones(len(items)) if self.weight is None else self.weight(items).to_numpy(float)


# Any other metric gets the items and how often each is drawn in each resample, and gives a value for each resample.
Metric = Mean | Callable[[pd.DataFrame, np.ndarray], np.ndarray]


def ranking(scores: np.ndarray, *seed: int) -> np.ndarray:
    """Positions from best to worst. NaN comes last, and ties fall at random."""
    return np.lexsort((np.random.default_rng(seed).random(len(scores)), -scores))


def gap(ranked: np.ndarray, gold: np.ndarray) -> float:
    """Generalised average precision (Kishida, 2005), from the ranked candidates' weights and all the gold weights."""

    def precisions(weights: np.ndarray) -> float:
        return float((weights.cumsum() / np.arange(1, len(weights) + 1))[weights > 0].sum())

    return precisions(ranked) / precisions(np.sort(gold)[::-1])


def _centred_ranks(values: pd.Series, draws: np.ndarray) -> np.ndarray:
    """Each item's rank in each resample, less the mean rank. Ties share a rank, and NaN is lowest."""
    levels = np.unique(values.astype(float).fillna(-np.inf), return_inverse=True)[1]
    order = np.argsort(levels)
    sizes = np.add.reduceat(draws[:, order], np.flatnonzero(np.diff(levels[order], prepend=-1)), axis=1)
    upto = sizes.cumsum(axis=1)
    return (upto - sizes / 2 - upto[:, -1:] / 2)[:, levels]


def spearman(items: pd.DataFrame, draws: np.ndarray) -> np.ndarray:
    """Spearman's correlation of `score` with `gold`; 0 if either is constant."""
    x, y = _centred_ranks(items["score"], draws), _centred_ranks(items["gold"], draws)
    xy, xx, yy = (np.einsum("ij,ij,ij->i", draws, a, b) for a, b in ((x, y), (x, x), (y, y)))
    return np.where(xx * yy > 0, xy / np.sqrt(xx * yy), 0)


def auc(items: pd.DataFrame, draws: np.ndarray) -> np.ndarray:
    """The chance that an item whose `gold` is true has a higher `score` than one whose gold is false."""
    true = items["gold"].to_numpy(bool)
    lead = (draws * _centred_ranks(items["score"], draws))[:, true].sum(axis=1)
    return 0.5 + lead / (draws[:, true].sum(axis=1) * draws[:, ~true].sum(axis=1))


@lru_cache(maxsize=6)
def _draws(words: int) -> np.ndarray:
    """How often each resample draws each word. Every method gets the same draws, which is what pairs a comparison."""
    rng = np.random.default_rng(0)
    resamples = RESAMPLES if words > 1 else 0  # one word shows no spread, so it gets no interval
    drawn = (np.bincount(rng.integers(words, size=words), minlength=words) for _ in range(resamples))
    return np.array([np.ones(words), *drawn])


def bootstrap(items: pd.DataFrame, metrics: Mapping[str, Metric]) -> dict[str, np.ndarray]:
    """For each metric: its value on the items as they are, then on each resample. NaN where it is undefined."""
    codes, words = pd.factorize(items["word"], sort=True)
    draws = _draws(len(words))
    means = {name: metric for name, metric in metrics.items() if isinstance(metric, Mean)}
    with np.errstate(invalid="ignore", divide="ignore"):
        values = {name: m(items, draws[:, codes]) for name, m in metrics.items() if not isinstance(m, Mean)}
        if means:  # all from one matrix product
            weighed = [(m.weights(items), items[m.column].to_numpy(float)) for m in means.values()]
            totals = np.array([np.bincount(codes, part) for w, x in weighed for part in (w * x, w)]) @ draws.T
            values.update(zip(means, totals[::2] / totals[1::2], strict=True))
    return {name: values[name].round(10) for name in metrics}  # the last digits depend on the number of threads


def interval(values: np.ndarray) -> tuple[float, float]:
    """The central 95% of the resamples."""
    defined = values[1:][~np.isnan(values[1:])]
    low, high = np.percentile(defined, [2.5, 97.5]).round(10) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)
