"""The hybrid: its parts against plain loops and cases worked on paper, then its answers and its saved form."""

import shutil
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmsense as mm
from mmsense import cache, parsing, semcor
from mmsense.corpus.lexicon import Lexicon
from mmsense.methods import saved
from mmsense.methods.hybrid import arcs, contexts, ranker, softmax
from mmsense.methods.hybrid.spaces import Whitened
from mmsense.methods.hybrid.tables import Tables

RIVER, MONEY = "He sat on the [bank] of the river.", "The [bank] lent her the money."
CANDIDATES = ["lender", "shore", "xqzzyv"]


@pytest.fixture(scope="module")
def model(corpus):
    return mm.Hybrid.train(corpus, "glove")


@pytest.fixture(scope="module")
def small(model):
    """The same model with fewer vectors, which is quicker to save."""
    words = [
        word for word in dict.fromkeys(model.tables.lemmas + CANDIDATES + ["sat", "lent"]) if word in model.vectors
    ]
    space = Whitened(mm.Vectors(words, model.vectors.get(words), "few"), model.tables.space.transform)
    return mm.Hybrid(Tables(model.tables.folder, space), model.sense_model, model.about, model.corpus)


def named_arcs(words, labels, heads):
    rows = [(word, word, labels[i], "X", heads[i] - i, True, i == 0) for i, word in enumerate(words)]
    found = arcs.arcs(parsing.from_rows(rows, [0]), np.arange(len(words)))
    names = [*arcs.RELATIONS, *words]
    return {(words[s], names[r // 2], words[t]) for s, r, t in zip(*found, strict=True)}


def test_arcs_worked_on_paper():
    words = ["bank", "of", "river", "is", "soft", "."]
    found = named_arcs(words, ["nsubj", "prep", "pobj", "root", "acomp", "punct"], [3, 0, 1, 3, 3, 3])
    assert found == {
        ("is", "nsubj", "bank"), ("bank", "prep", "of"), ("of", "pobj", "river"), ("is", "acomp", "soft"),
        ("bank", "of", "river"), ("bank", "amod", "soft"), *((a, "next", b) for a, b in pairwise(words)),
    }  # fmt: skip
    assert ("bank", "of", "river") in named_arcs(words[:3], ["root", "case", "nmod"], [0, 2, 0])


def test_counts_match_a_plain_loop(corpus):
    corpus = corpus.head(0.25)
    lexicon, expected = Lexicon(corpus, 3, pos=True), Counter()
    for shard in corpus:
        words = lexicon.encode(shard)
        for s, r, t in zip(*arcs.arcs(shard, words), strict=True):
            expected.update([(words[s], r, words[t]), (words[t], r + 1, words[s])])
    counts = arcs.Counts.of(corpus, lexicon)
    assert counts.counts.sum() == expected.total()
    asked = [(w, r, f + shift) for w, r, f in expected for shift in (0, 1) if w and f]
    word, relation, filler = np.array(asked).T
    truth = np.array([expected[link] for link in asked])
    assert np.array_equal(counts.count_of(counts.find(word, relation), filler), truth)
    assert np.array_equal(counts.at_least(3).count_of(counts.find(word, relation), filler), truth * (truth >= 3))


@given(st.lists(st.integers(-1, 5)), st.lists(st.integers(0, 5)))
def test_matches_lists_every_equal_pair(wanted, owners):
    owners = sorted(owners)
    found = contexts.matches(np.array(wanted, dtype=int), np.array(owners, dtype=int))
    pairs = [(i, j) for i, a in enumerate(wanted) for j, b in enumerate(owners) if a == b]
    assert list(zip(*found, strict=True)) == pairs


def test_descent_matches_a_plain_loop():
    random = np.random.default_rng(0)
    inputs, rows = random.normal(size=(3, 4)).astype(np.float32), random.integers(5, size=(7, 2))
    starts, offsets, gold = np.array([0, 2, 5, 7]), random.normal(size=7), np.float32([1, 0, 0, 0, 1, 0, 1])
    order, rates = np.array([0, 2, 1, 1]), np.array([0.3, 0.1])
    weights, expected = np.zeros((5, 4), dtype=np.float32), np.zeros((5, 4))
    softmax.descend(weights, inputs, starts, rows, offsets, gold, order, rates)
    for step, i in enumerate(order):
        classes = range(starts[i], starts[i + 1])
        odds = np.exp([offsets[c] + expected[rows[c]].sum(axis=0) @ inputs[i] for c in classes])
        for c, chance in zip(classes, odds / odds.sum(), strict=True):
            for row, rate in zip(rows[c], rates, strict=True):
                expected[row] += rate * (1 - step / 4) * (gold[c] - chance) * inputs[i]
    np.testing.assert_allclose(weights, expected, atol=1e-5)


def test_the_ranker_recovers_known_weights():
    signals = pd.DataFrame(
        np.random.default_rng(0).normal(size=(20_000, 2)) * [1, 10], np.arange(20_000) // 5, ["a", "b"]
    )
    assert ranker.fit(signals, np.exp(signals.to_numpy() @ [1.5, -0.1])) == pytest.approx({"a": 1.5, "b": -0.1}, 0.01)


def test_dependency_fit_is_smoothed_pmi(model):
    reading, counts = model.reading(model.read("It took a [long] time")), model.tables.counts
    short = model.tables.ids([("short", "a")])
    expected = 0
    for relation, position, weight in zip(*reading.arcs[1:], reading.arc_weight, strict=True):
        own, other = counts.find(short, relation), counts.find(reading.token_id[[position]], relation ^ 1)
        total = counts.totals[counts.slots % arcs.N_RELATIONS == relation].sum()
        chance = counts.total(own) * counts.total(other) / total
        expected += weight * np.log((counts.count_of(own, reading.token_id[[position]]) + 0.5) / (chance + 0.5))
    assert expected > 0.5
    assert reading.fit(np.array([0]), short) == pytest.approx(expected)


def test_context_changes_every_answer(model):
    assert list(model.substitutes(RIVER, CANDIDATES).substitute) == ["shore", "lender", "xqzzyv"]
    assert list(model.substitutes(MONEY, CANDIDATES).substitute) == ["lender", "shore", "xqzzyv"]
    assert [table.synset[0] for table in model.senses([RIVER, MONEY])] == [
        "bank.n.01",
        "depository_financial_institution.n.01",
    ]
    assert model.similarity(MONEY, "The [bank] raised its rates.") > model.similarity(MONEY, RIVER)
    texts = [mm.Usage(text.split(), None, "bank") for text in ("land beside water", "a firm that gives loans")]
    scores = model.score_definitions(model.read([RIVER, MONEY]), [texts, texts])
    assert [row.argmax() for row in scores] == [0, 1]


def test_an_answer_does_not_depend_on_its_batch(model):
    usages = model.read([MONEY, "a [soft] drink", mm.Usage(["land", "by", "water"], None, "bank"), RIVER])
    np.testing.assert_allclose(model.embed(usages)[-1], model.embed(RIVER), atol=1e-5)
    for score, pool in ((model.score_substitutes, CANDIDATES), (model.score_definitions, usages[1:3])):
        np.testing.assert_allclose(score(usages, [pool] * 4)[-1], score(usages[-1:], [pool])[0], atol=1e-4)


@pytest.mark.parametrize(
    "usage", ["[xqzzyv]", "[.]", "[the] end", "qq [zzxq] wwq", mm.Usage([], None, "bank")], ids=str
)
def test_odd_usages_give_no_nan(model, usage):
    assert np.isfinite(model.embed(usage)).all()
    assert np.isfinite(model.similarity(usage, RIVER))
    for table in (model.substitutes(usage), model.substitutes(usage, CANDIDATES), model.senses(usage)):
        assert not table.score.isna().any()
    assert model.score_definitions(model.read(usage), [[]])[0].size == 0


def test_an_empty_batch_has_an_empty_answer(model):
    assert model.substitutes([]) == model.senses([]) == list(model.similarity([], [])) == list(model.embed([])) == []


def test_senses_are_learnt_without_the_held_out_documents(model):
    def tally(held_out):
        return Counter(f"{tagged.synset} {tagged.usage.word}" for tagged in semcor.tagged(held_out))

    assert model.sense_model.counts == tally(held_out=False)
    assert tally(held_out=True).keys() - model.sense_model.counts.keys()


def test_an_explanation_adds_up_and_keeps_text_as_text(model):
    text = "It was a [big] <script> house for $5 or $6"
    pool = ["large", "loud", "white", "<b>"]
    why, ranked = model.explain(text, pool), model.substitutes(text, pool).query("score > -inf")
    np.testing.assert_allclose(why.signals.total, ranked.score - ranked.score.mean(), atol=1e-4)
    assert "<script" not in why._repr_html_()
    assert "&lt;" in why._repr_html_()
    why = model.explain(RIVER, CANDIDATES)
    assert why.context["shore"].idxmax() == "river"
    evidence = model.explain("It took a [brief] time.", ["long", "short"]).evidence
    assert any("[long]" in sentence and "time" in sentence for sentence in evidence.sentence)


def test_another_language_does_without_wordnet(tmp_path):
    import spacy

    nlp = spacy.blank("de")
    nlp.add_pipe("sentencizer")
    nlp.to_disk(tmp_path / "de")
    lines = [f"Der {who} {does} {when}." for who in ("Hund", "Kater") for does in ("spielt", "frisst") for when in "ab"]
    corpus = mm.load_corpus(lines * 40, pipeline=str(tmp_path / "de"))
    vectors = mm.Vectors(["hund", "kater", "spielt", "frisst"], np.array([[1, 0.1], [1, 0], [0, 1], [0.1, 1]]))
    mm.Hybrid.train(corpus, vectors).save(tmp_path / "model")
    model = mm.load_model(tmp_path / "model")
    assert model.substitutes("Der [Hund] spielt.").substitute[0] == "kater"
    assert model.similarity("Der [Hund] spielt.", "Der [Hund] spielt.") == pytest.approx(1)
    with pytest.raises(mm.InputError, match="English"):
        model.senses("Der [Hund] spielt.")


def test_a_saved_model_answers_alike_with_no_cache_and_holds_no_text(small, tmp_path, monkeypatch):
    expected = small.substitutes(RIVER), small.senses(RIVER), small.embed(RIVER)
    assert small.save(tmp_path / "first").coverage == 1
    (tmp_path / "first").rename(tmp_path / "moved")
    monkeypatch.setenv("MMSENSE_HOME", str(tmp_path / "cache"))
    loaded = mm.load_model(tmp_path / "moved")
    pd.testing.assert_frame_equal(loaded.substitutes(RIVER), expected[0])
    pd.testing.assert_frame_equal(loaded.senses(RIVER), expected[1])
    assert np.array_equal(loaded.embed(RIVER), expected[2])
    assert not (tmp_path / "cache" / "wordnet").exists()
    assert loaded.corpus is None
    assert loaded.tables.counts.counts.min() > 1
    assert {path.suffix for path in (tmp_path / "moved").rglob("*.*")} == {".npy", ".json"}
    with pytest.raises(mm.InputError, match="without its corpus"):
        loaded.save(tmp_path / "again", with_corpus=True)


def test_saving_loses_nothing(small, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("mine")
    for target in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(mm.InputError, match="not a saved model"):
            small.save(target, overwrite=True)
    folder = tmp_path / "model"
    report = small.save(folder, with_corpus=True, pairs_mb=0.08)
    assert 0 < report.pairs <= 10_000
    assert 0.2 < report.coverage < 1
    with pytest.raises(mm.InputError, match="already holds"):
        small.save(folder)

    def full_disk(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(cache, "seal", full_disk)
        small.save(folder, overwrite=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "notes.txt"]
    loaded = mm.load_model(folder)
    assert loaded.corpus.n_tokens == small.corpus.n_tokens
    assert len(loaded.explain("It took a [brief] time.", ["long", "short"]).evidence)

    shutil.copy(tmp_path / "notes.txt", folder)
    with pytest.raises(mm.InputError, match="notes.txt"):
        small.save(folder, overwrite=True)
    (folder / "notes.txt").unlink()
    loaded.save(folder, overwrite=True)  # over the very files that it reads
    assert mm.load_model(folder).corpus is None

    monkeypatch.setattr(saved, "FORMAT", 0)
    with pytest.raises(mm.InputError, match="Upgrade"):
        mm.load_model(folder)
    (folder / "whitening.npy").write_bytes(b"")
    with pytest.raises(mm.InputError, match="damaged"):
        mm.load_model(folder)
