"""Weights for signals: the linear score whose softmax over each item's choices best matches the gold."""

import numpy as np
import pandas as pd


def fit(signals: pd.DataFrame, gold: np.ndarray, importance: np.ndarray | None = None) -> dict[str, float]:
    """`signals` has a row a choice, with each item's rows together and its number as the first level of the index.

    `gold` holds each choice's votes, and `importance` its item's weight. The loss is convex; Newton's method finds it.
    """
    item = pd.factorize(signals.index.get_level_values(0))[0]
    starts = np.flatnonzero(np.diff(item, prepend=-1))
    scale = np.nan_to_num(np.nanstd(signals.to_numpy(), axis=0)) + 1e-9
    x = np.nan_to_num(signals.to_numpy()) / scale
    importance = (np.ones(len(x)) if importance is None else importance) * (np.bincount(item, gold)[item] > 0)
    wanted = gold / np.maximum(np.bincount(item, gold), 1e-9)[item]
    weights, ridge = np.zeros(x.shape[1]), 3.0
    for step in range(8):
        scores = x @ weights
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[item])
        chances = odds / np.bincount(item, odds)[item]
        centred = x - np.add.reduceat(x * chances[:, None], starts)[item]
        curvature = (centred.T * (chances * importance)) @ centred + ridge * np.eye(len(weights))
        slope = x.T @ ((wanted - chances) * importance) - ridge * weights
        weights += np.linalg.solve(curvature, slope) * (0.5 if step < 2 else 1)  # short steps while far away
    return dict(zip(signals.columns, (weights / scale).tolist(), strict=True))
