"""The built-in benchmarks: their items, reference values, and the rules of fair measurement."""

import numpy as np
import pandas as pd
import pytest

import mmsense as mm
from mmsense import semcor
from mmsense.benchmarks import BENCHMARKS, COLUMNS, KEY, sense_matching, wic
from mmsense.benchmarks.base import unescaped


class Constant(mm.Method):
    def embed(self, usages):
        return np.ones((len(usages), 2))


class Blank(mm.Method):
    def embed(self, usages):
        return np.zeros((len(usages), 2))


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("ls-se", {"dev": 298, "test": 1688}),
        ("coinco", {"dev": 5381, "test": 9984}),
        ("scws", {"all": 2003}),
        ("wic", {"train": 5428, "dev": 638, "test": 1400}),
        ("wsd", {"dev": 455, "test": 6798}),
        ("sense-matching", {"dev": 6715, "test": 26314}),
        ("semcor-pairs", {"dev": 558, "test": 2442}),
        ("semcor-substitutes", {"dev": 595, "test": 2405}),
    ],
)
def test_item_counts(public, name, sizes):
    items = public(BENCHMARKS[name].read)
    assert items["split"].value_counts().to_dict() == sizes
    assert items["id"].is_unique


@pytest.mark.parametrize("name", BENCHMARKS)
def test_rows_of_a_method_that_knows_nothing(public, name):
    scores = public(mm.score, Blank(), name, limit=60)
    rows = scores.rows()
    assert list(rows.columns) == COLUMNS
    assert not rows.duplicated(KEY).any()
    assert 60 <= rows["n"][0] == len(mm.benchmarks.load(name, limit=60))
    assert (rows["coverage"] == 0).all()
    assert rows["value"].between(0, 1).all()
    assert all(len(usage.parse.lemmas) == len(usage.tokens) for usage in scores.items["usage"])


def test_reference_values_on_ls_se_and_scws(public):
    static = mm.Static(mm.load_vectors("glove"))
    assert public(mm.score, static, "ls-se", "all").value == pytest.approx(0.413, abs=0.001)
    assert mm.score(mm.Random(), "ls-se", "all").value == pytest.approx(0.298, abs=0.01)
    assert mm.score(Constant(), "ls-se", "all").value == pytest.approx(0.298, abs=0.01)  # ties are worth chance
    items = BENCHMARKS["scws"].read()
    words = {side: [mm.Usage(*cell) for cell in items[side]] for side in ("usage", "other")}  # no parse is needed
    unparsed = mm.benchmarks.Benchmark(
        "scws", lambda: items.assign(**words), BENCHMARKS["scws"].run, BENCHMARKS["scws"].metrics
    )
    assert mm.score(static, unparsed).value == pytest.approx(0.626, abs=0.003)


def test_sense_matching_items_and_exact_chance():
    items = sense_matching.read()
    assert items["word"].nunique() == 9252
    assert (items.groupby("word")["split"].nunique() == 1).all()
    chance = items.assign(correct=1 / items["senses"])
    values = {n: np.average(chance[m.column], weights=m.weights(chance)) for n, m in sense_matching.METRICS.items()}
    expected = {"U S>=2": 0.380, "U S>=3": 0.246, "U S>=4": 0.181, "U S>=6": 0.118, "W S>=2": 0.280}
    expected |= {"U-prose S>=2": 0.280, "W-prose S>=2": 0.141}
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=0.001)
    assert all(index is None for _, index, *_ in items["usage"][~items["has_word"]])
    assert {"saw", "see"} <= {t[i] for t, i, *_ in items["usage"][items["has_word"] & (items["word"] == "see")]}


def test_averaging_beats_chance_at_sense_matching(word2vec):
    average = mm.score(mm.Average(word2vec), "sense-matching", "dev")
    tied = mm.score(Constant(), "sense-matching", "dev")
    assert average.value == pytest.approx(0.448, abs=0.012)  # its value on all words, within dev's sampling error
    assert tied.value == pytest.approx(0.380, abs=0.02)
    assert mm.gain(average, tied).ci_low > 0
    parts = [average.where(average.items["has_word"] == has, "part").row("W S>=2") for has in (True, False)]
    assert np.average([p["value"] for p in parts], weights=[p["n"] for p in parts]) == pytest.approx(average["W S>=2"])
    assert parts[0]["split"] == "dev: part"
    assert np.isnan(parts[0]["paper"])


def test_sense_matching_takes_the_top_n_of_the_whole_matrix():
    matrix = {"a": [9, 8, 0], "b": [0, 7, 0], "c": [0, 0, 6]}  # each row's best is right, but 8 crowds out 6

    class Given(mm.Method):
        def score_definitions(self, usages, definitions):
            return [matrix[usage.tokens[0]] for usage in usages]

    usages = [mm.Usage([name], 0) for name in matrix]
    items = pd.DataFrame({"id": range(3), "word": "w", "usage": usages, "definition": usages})
    assert sense_matching.match(Given(), items, 0)["correct"].tolist() == [True, True, False]


def test_sense_matching_gives_no_clue():
    class Spy(Constant):
        def score_definitions(self, usages, definitions):
            for usage in [*usages, *(definition for pool in definitions for definition in pool)]:
                assert usage.pos is None
            seen = pd.Series([usage.lemma for usage in usages]).to_frame("w").groupby("w").cumcount()
            return [np.arange(len(pool)) == turn for pool, turn in zip(definitions, seen, strict=True)]

    assert mm.score(Spy(), "sense-matching", "dev").value < 0.42  # the i-th example asked is not the i-th sense


def test_ties_depend_on_the_seed_and_not_on_the_sample():
    few, more = (mm.score(Constant(), "semcor-substitutes", limit=n).items.set_index("id") for n in (60, 120))
    assert few["ranked"].equals(more["ranked"][few.index])
    other = mm.score(Constant(), "semcor-substitutes", limit=60, tie_seed=1)
    assert other.items["ranked"].tolist() != few["ranked"].tolist()
    assert other.labels["setting"] == "tie seed 1"


def test_the_wic_threshold_ignores_the_gold_of_the_items(public):
    items = public(mm.benchmarks.load, "wic", limit=60)
    right, flipped = (wic.decide(mm.Random(), these, 0) for these in (items, items.assign(gold=~items["gold"])))
    assert (right["correct"] != flipped["correct"]).all()


def test_first_sense_scores_its_published_figure(public):
    items = public(BENCHMARKS["wsd"].read)

    class First(mm.Method):
        def score_senses(self, usages, synsets):
            return [-np.arange(len(pool)) for pool in synsets]

    answers = BENCHMARKS["wsd"].run(First(), items.assign(usage=[mm.Usage(*cell) for cell in items["usage"]]), 0)
    assert np.mean(answers["correct"]) == pytest.approx(mm.papers.figure("wsd", "first sense"), abs=0.001)


def test_generation_worked_on_paper():
    class Given(mm.Method):
        def substitutes(self, usages, candidates=None, k=None):
            return [
                pd.DataFrame({"substitute": words, "score": 1.0}) for words in (["Smart", "red"], ["red", "smart"], [])
            ]

    items = pd.DataFrame({"usage": [None] * 3, "gold": [{"smart": 1, "clever": 3}] * 3})
    answers = BENCHMARKS["ls-se-generation"].run(Given(), items, 0)
    assert (answers["precision"], answers["recall"], answers["known"]) == ([1, 0, 0], [0.5, 0.5, 0], [1, 1, 0])


def test_semcor_tasks_are_held_out_balanced_and_flagged():
    held_out = {unescaped(tokens) for tokens in {tagged.usage.tokens for tagged in semcor.tagged(held_out=True)}}
    pairs, substitutes = BENCHMARKS["semcor-pairs"].read(), BENCHMARKS["semcor-substitutes"].read()
    assert {tuple(cell[0]) for cell in [*pairs["usage"], *pairs["other"], *substitutes["usage"]]} <= held_out
    assert (pairs.groupby("word")["gold"].mean() == 0.5).all()
    assert mm.score(mm.Lesk(), "semcor-pairs", limit=60).labels["setting"] == "uses WordNet"
    assert mm.score(mm.Lesk(), "sense-matching", limit=60).labels["setting"] == ""


def test_rows_that_a_corpus_holds_verbatim_are_found(corpus):
    copied = next(u for u in corpus.usages("bank") if len(u.tokens) > 30 and "-" not in "".join(u.tokens))
    shuffled = mm.Usage(copied.tokens[::-1], copied.index)
    shouted = mm.Usage([token.upper() for token in copied.tokens], copied.index)
    items = pd.DataFrame({"usage": [copied, shuffled, shuffled], "other": [shuffled, shouted, mm.Usage(["bank"], 0)]})
    assert mm.benchmarks.occurs_in(items, corpus).tolist() == [True, True, False]


def test_escapes_become_text():
    assert unescaped(["-LRB-", "``", "p-&gt;y", "r&b", "-rrb-"]) == ("(", '"', "p->y", "r&b", ")")


def test_loaded_items_are_the_callers_own():
    items = mm.benchmarks.load("semcor-pairs", limit=60)
    items["gold"] = True
    assert not mm.benchmarks.load("semcor-pairs", limit=60)["gold"].all()


def test_mistakes_are_named():
    class Short(Constant):
        def score_substitutes(self, usages, candidates):
            return [np.zeros(1) for _ in usages]

    for arguments, message in [
        ((Constant(), "lsse"), "ls-se"),
        ((Constant, "wic"), "instance of mm.Method"),
        ((Constant(), "semcor-pairs", "trial"), "all, dev, test"),
        ((Constant(), "semcor-pairs", "test", 0), "at least 1"),
        ((Short(), "semcor-substitutes", "test", 60), "one score for each"),
    ]:
        with pytest.raises(mm.InputError, match=message):
            mm.evaluate(*arguments)
