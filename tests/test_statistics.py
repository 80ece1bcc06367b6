"""Metrics and intervals, against cases worked on paper and plain loops."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu, spearmanr

from mmsense.benchmarks import Gain, Mean, Scores, claims, gain, statistics, verdict
from mmsense.benchmarks.statistics import auc, bootstrap, gap, ranking, spearman
from mmsense.benchmarks.wic import best_threshold

LABELS = {"benchmark": "toy", "split": "all", "method": "m", "setting": "", "corpus": "", "vectors": "", "seed": 0}


def scores(values, words=None):
    ids = np.arange(len(values))
    items = pd.DataFrame({"id": ids, "word": ids if words is None else words, "gap": values, "known": 1})
    return Scores(items, {"gap": Mean("gap")}, LABELS)


def test_gap_worked_on_paper():
    # Ours: 1/1 + (1 + 3)/3 + (1 + 3 + 2)/4 = 23/6. Ideal: 3/1 + 5/2 + 6/3 = 15/2.
    assert gap(np.array([1, 0, 3, 2]), np.array([1, 2, 3])) == pytest.approx(23 / 45)
    assert gap(np.array([0, 1, 0, 1]), np.array([1, 1])) == 0.5  # with equal weights it is average precision


@given(st.lists(st.integers(0, 5), min_size=1).filter(any))
def test_gap_is_one_for_the_ideal_order_alone(weights):
    ranked, ideal = np.array(weights), np.sort(weights)[::-1]
    value = gap(ranked, ranked[ranked > 0])
    assert 0 < value <= 1
    assert (value == 1) == (ranked == ideal).all()


def test_unknown_ranks_last_and_ties_fall_at_random():
    orders = [ranking(np.array([np.nan, 1, 1, -np.inf, 2]), seed).tolist() for seed in range(200)]
    assert {tuple(order) for order in orders} == {(4, 1, 2, 3, 0), (4, 2, 1, 3, 0)}
    assert 70 < orders.count([4, 1, 2, 3, 0]) < 130


def test_every_resample_matches_a_plain_loop():
    rng = np.random.default_rng(1)
    items = pd.DataFrame(
        {"word": np.arange(90) % 20, "score": rng.integers(6, size=90), "gold": rng.integers(3, size=90)}
    )
    items["score"] = items["score"].replace(0, np.nan)
    values = bootstrap(items, {"rho": spearman, "auc": auc, "mean": Mean("gold", lambda items: items["word"] % 3)})
    for i in range(6):
        drawn = items.loc[items.index.repeat(statistics._draws(20)[i, items["word"]].astype(int))].fillna(-1)
        true, false = drawn["score"][drawn["gold"] > 0], drawn["score"][drawn["gold"] == 0]
        assert values["rho"][i] == pytest.approx(spearmanr(drawn["score"], drawn["gold"]).statistic)
        assert values["auc"][i] == pytest.approx(mannwhitneyu(true, false).statistic / len(true) / len(false))
        assert values["mean"][i] == pytest.approx(np.average(drawn["gold"], weights=drawn["word"] % 3))


def test_the_interval_counts_words_and_not_items():
    values = np.random.default_rng(0).normal(size=400)
    once, tenfold = scores(values).row("gap"), scores(values.repeat(10), np.arange(400).repeat(10)).row("gap")
    assert once["ci_high"] - once["ci_low"] == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)
    assert tenfold["ci_high"] == pytest.approx(once["ci_high"])
    assert np.isnan(scores(values, "bank").row("gap")["ci_low"])


def test_a_gain_is_paired():
    noise = np.random.default_rng(0).normal(size=100)
    better = gain(scores(noise + 0.01), scores(noise))
    assert (better.value, better.ci_low, better.ci_high) == pytest.approx((0.01, 0.01, 0.01))
    assert better.p < 0.01
    assert better.rows()["metric"].tolist() == ["gap gain over m"]
    assert gain(scores(noise), scores(noise)).p == 1
    with pytest.raises(ValueError, match="same items"):
        gain(scores(noise), scores(noise[1:]))


@pytest.mark.parametrize(
    ("low", "high", "paper", "expected"),
    [
        (0.01, 0.06, 0.05, "reproduced"),
        (0.07, 0.09, 0.05, "reproduced"),
        (0.01, 0.04, 0.05, "weaker"),
        (-0.01, 0.06, 0.05, "inconclusive"),
        (0, 0.04, 0.05, "not reproduced"),
        (-0.05, -0.01, 0.05, "not reproduced"),
        (0.01, 0.02, None, "reproduced"),
        (-0.01, 0.02, None, "inconclusive"),
        (-0.02, -0.01, None, "not reproduced"),
    ],
)
def test_verdicts(low, high, paper, expected):
    assert verdict(Gain((low + high) / 2, low, high, 0.5, {}), paper) == expected


def test_claims_are_in_the_papers_units():
    table = claims([("pairs beat CBOW", 0.074, Gain(0.036, 0.02, 0.05, 0.002, {"metric": "gap gain over cbow"}))])
    assert table.loc["pairs beat CBOW"].tolist() == ["+7.4", "+3.6", "+2.0 to +5.0", "weaker"]


@given(st.lists(st.tuples(st.sampled_from([0.0, 1.0, 2.0, 3.0, np.nan]), st.booleans()), min_size=1))
def test_no_threshold_beats_the_chosen_one(pairs):
    values, same = map(np.array, zip(*pairs, strict=True))
    best = max(((values > cut) == same).sum() for cut in np.arange(-0.5, 4))
    assert ((values > best_threshold(values, same)) == same).sum() == best
