"""The printed figures, and how rows are shown beside them."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import mmsense as mm
from mmsense import papers

ROWS = pd.DataFrame(
    [
        ("ls-se", "static", "", "gap", 0.4134, 0.39, 0.44, np.nan),
        ("ls-se", "context-words", "maxc, cos", "gap", 0.453, 0.43, 0.47, 0.484),
        ("scws", "static", "", "spearman", 0.6248, 0.59, 0.65, np.nan),
    ],
    columns=["benchmark", "method", "setting", "metric", "value", "ci_low", "ci_high", "paper"],
)


def test_every_table_is_whole():
    table = papers.table()
    assert not table.duplicated(["benchmark", "method", "setting", "vectors", "metric"]).any()
    assert table["value"].between(0, 1).all()
    cells = {"I": 96, "2": 9, "3": 2, "4": 48, "6": 4, "7": 16}
    assert {n: table["source"].str.contains(rf"Tables? (?:4 and )?{n}\b").sum() for n in cells} == cells


def test_figures():
    assert papers.figure("sense-matching", "metaconcepts", "paper, k=50") == 0.590
    assert papers.figure("sense-matching", "average", metric="W S>=3", vectors="glove") == 0.205
    assert papers.figure("coinco", "context-words+pos", "maxc, baladdcos") == 0.482
    with pytest.raises(mm.InputError, match="No figure"):
        papers.figure("ls-se", "context-words")


def test_only_a_row_that_corresponds_gets_the_papers_figure(word2vec):
    def paper(model, split):
        return mm.evaluate(model, "sense-matching", split, limit=60)["paper"][0]

    assert paper(mm.Average(word2vec), "test") == 0.440
    assert np.isnan(paper(mm.Average(word2vec), "dev"))
    assert np.isnan(paper(mm.Average(word2vec, keep_stop_words=False), "test"))
    assert np.isnan(paper(mm.Average(mm.Vectors(["the"], np.ones((1, 2)), "mine")), "test"))


def test_rows_are_shown_as_the_papers_print_them():
    assert papers.show(ROWS).to_numpy().tolist() == [
        ["41.3 [39.0, 44.0]", "0.625 [0.590, 0.650]"],
        ["45.3 [43.0, 47.0] (paper 48.4)", ""],
    ]
    with pytest.raises(mm.InputError, match="Several rows"):
        papers.show(pd.concat([ROWS, ROWS]))


def test_the_chart_puts_each_figure_on_its_line():
    figure = mm.plots.intervals(ROWS)
    _, dots, crosses = figure.axes[0].collections
    assert dots.get_offsets().ravel().tolist() == pytest.approx([41.34, 0, 45.3, 1])
    assert crosses.get_offsets()[1].tolist() == pytest.approx([48.4, 1])
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["static", "context-words, maxc, cos"]
    plt.close(figure)
