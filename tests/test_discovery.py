"""Sense discovery."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmsense as mm
from mmsense.methods.discovery import cluster, silhouette
from mmsense.vectors import unit

RIVER = [
    f"The {a} river ran past the {b} [bank]" for a in ("wide", "cold", "slow") for b in ("muddy", "steep", "sandy")
]
MONEY = [f"The [bank] {a} the loan to a {b}" for a in ("granted", "refused", "repaid") for b in ("client", "firm")]


class Proposing(mm.Average):
    def propose(self, usages):
        return [["shore" if "river" in usage.tokens else "lender", "thing"] for usage in usages]


def test_two_plain_senses_are_found_and_labelled(word2vec):
    found = mm.discover_senses(Proposing(word2vec, keep_stop_words=False), MONEY + RIVER + RIVER[:1], "bank")
    assert found.senses["usages"].tolist() == [9, 6]
    assert "river" in found.senses["context_words"][0][:2]
    assert found.senses["context_words"][1][0] == "loan"
    assert [words[0] for words in found.senses["substitutes"]] == ["shore", "lender"]
    assert all(
        ("river" in u.tokens) == (s == 1) for u, s in zip(found.usages["usage"], found.usages["sense"], strict=True)
    )


@pytest.mark.parametrize("k", [2, 3, 5])
def test_the_number_of_clusters_is_chosen(k):
    truth = np.arange(100) % k
    labels, _ = cluster(unit(np.eye(8)[truth] + np.random.default_rng(0).normal(0, 0.1, (100, 8))), None)
    assert len(set(labels)) == len(set(zip(labels, truth, strict=True))) == k


@given(st.lists(st.integers(0, 3), min_size=2, max_size=12).filter(lambda labels: len(set(labels)) > 1))
def test_silhouette_matches_a_plain_loop(labels):
    labels, points = np.array(labels), np.random.default_rng(0).random(len(labels))
    distances, widths = np.abs(points[:, None] - points), []
    for row, own in zip(distances, labels, strict=True):
        others = (labels == own).sum() - 1
        a, b = row[labels == own].sum() / max(others, 1), min(row[labels == c].mean() for c in set(labels) - {own})
        widths.append((b - a) / max(a, b) if others else 0)
    assert silhouette(distances, labels) == pytest.approx(np.mean(widths))


def test_a_corpus_gives_the_same_senses_again(corpus, word2vec):
    first, second = (mm.discover_senses(mm.Average(word2vec), corpus, "play", k=3, limit=60) for _ in range(2))
    pd.testing.assert_frame_equal(first.usages, second.usages)
    assert len(first.senses) == 3
    assert {usage.lemma for usage in first.usages["usage"]} == {"play"}


def test_a_method_that_ignores_context_finds_one_sense(word2vec):
    found = mm.discover_senses(mm.Static(word2vec), MONEY + RIVER, "bank")
    assert (found.senses["usages"].tolist(), found.silhouette) == ([15], 0)


def test_text_stays_text():
    usages = [mm.Usage(["<script>", "$\\x$", "<i>", str(i)], 2) for i in range(6)]
    found = mm.discover_senses(mm.Random(), usages, "$\\x$")
    html = found._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "<i>" not in html
    figure = found.plot()
    figure.canvas.draw()  # it would fail on this "formula"
    plt.close(figure)


@pytest.mark.parametrize(
    ("word", "options", "message"),
    [
        ("zyzzyva", {}, "0 different usages of the lemma 'zyzzyva'"),
        ("play", {"k": 0}, "k is"),
        ("play", {"limit": 10**6}, "limit is"),
    ],
)
def test_mistakes_are_named(corpus, word, options, message):
    with pytest.raises(mm.InputError, match=message):
        mm.discover_senses(mm.Random(), corpus, word, **options)
