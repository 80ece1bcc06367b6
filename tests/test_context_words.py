"""The pair index, the post-training kernel and the paper's scores, against plain loops and cases worked on paper."""

from collections import defaultdict
from functools import partial

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmsense as mm
from mmsense import cache, parsing
from mmsense.benchmarks.pair_coverage import pair_coverage
from mmsense.corpus import store
from mmsense.corpus.lexicon import Lexicon
from mmsense.methods import kernels, pair_index
from mmsense.methods.context_words import Scoring
from mmsense.methods.pair_training import READINGS
from mmsense.usage import Parse, analysed
from mmsense.vectors import unit


def sentence(text):
    """From "lemma/TAG/head/relation ...": rows for `parsing.from_rows`."""
    words = [word.split("/") for word in text.split()]
    return [(w, w, relation, tag, int(head) - i, True, i == 0) for i, (w, tag, head, relation) in enumerate(words)]


def usage(text, index):
    lemmas, tags, heads, relations = zip(*(word.split("/") for word in text.split()), strict=True)
    return mm.Usage(
        lemmas, index, "word" if index is None else None, parse=Parse(lemmas, tags, (*map(int, heads),), relations)
    )


CHEESE = "i/PRON/1/nsubj eat/VERB/1/root the/DET/4/det soft/ADJ/4/amod cheese/NOUN/1/dobj ./PUNCT/1/punct"
DRINK = "i/PRON/1/nsubj drink/VERB/1/root soft/ADJ/3/amod drink/NOUN/1/dobj"
BANK = "bank/NOUN/3/nsubj of/ADP/0/prep river/NOUN/1/pobj be/AUX/3/root very/ADV/5/advmod soft/ADJ/3/acomp"


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """Two shards, in which "soft" goes with cheese 120 times, with drink 60 times and with bank 80 times."""
    shards = []
    for name, texts in {"first": [CHEESE, DRINK, CHEESE] * 60, "second": [BANK] * 80}.items():
        folder = tmp_path_factory.mktemp("shards") / cache.key(name, texts)
        folder.mkdir()
        store.write_shard(parsing.from_rows([row for text in texts for row in sentence(text)], [0]), folder)
        shards.append(folder)
    return mm.Corpus("toy", shards, parsing.DEFAULT_PIPELINE)


@pytest.fixture
def small(toy, empty_cache):
    return partial(mm.ContextWords.train, toy, dimensions=12, window=2)


@pytest.fixture(scope="module")
def model(corpus):
    return mm.ContextWords.train(corpus)


@pytest.mark.parametrize(
    ("text", "index", "expected"),
    [
        (CHEESE, 3, ["cheese"]),
        (CHEESE, 4, ["eat", "soft"]),  # a head and a dependent, but no determiner
        (CHEESE, 1, ["cheese"]),
        (CHEESE, None, ["eat", "soft", "cheese"]),
        (BANK, 0, ["river", "soft"]),  # through the preposition and the copula
        (BANK, 2, ["bank"]),
        (BANK, 5, ["bank", "very"]),
        ("hello/INTJ/0/root", 0, []),
    ],
)
def test_context_words_are_linked_content_words(model, text, index, expected):
    assert [lemma for lemma, _ in model.context_words(usage(text, index))] == expected


def test_counts_worked_by_hand(small):
    plain, tagged = small(), small(pos=True)
    assert [plain.count("soft", c) for c in ("cheese", "drink", "bank", "river", "zzz")] == [120, 60, 80, 0, 0]
    assert (plain.count("the", "cheese"), plain.count("cheese", "the"), plain.count(".", "eat")) == (120, 0, 0)
    assert (tagged.count("soft", ("drink", "n")), tagged.count("soft", ("drink", "v"))) == (60, 0)
    assert plain.most_frequent(2, "soft").to_numpy().tolist() == [["soft", "cheese", 120], ["soft", "bank", 80]]
    assert set(plain.most_frequent(100)["word"]) == {"eat", "soft", "cheese", "drink", "bank", "river", "very"}
    assert plain.pair_counts([usage(CHEESE, 4)], [["drink", "zzz"]])[0].tolist() == [[120, 120], [0, 60], [0, 0]]


def test_index_over_many_buckets_matches_a_dictionary(corpus, empty_cache, monkeypatch):
    monkeypatch.setattr(pair_index, "BUCKET_TOKENS", 20_000)
    corpus = mm.Corpus("two", corpus.shards[:2], corpus.pipeline)
    lexicon, expected = Lexicon(corpus, 5), defaultdict(list)
    for shard, offset in zip(corpus, corpus.offsets, strict=False):
        ids = lexicon.encode(shard).tolist()
        linked = pair_index.links(shard.tag, np.arange(len(ids)) + shard.head, shard.relation, shard.strings)
        for at, context in sorted(linked.T.tolist()):
            if ids[at] and ids[context]:
                expected[ids[at], ids[context]].append(offset + at)
    index = pair_index.PairIndex(corpus, lexicon)
    first, counts = index.find(*np.array([*expected]).T)
    assert len(index) == len(expected) > 1000
    assert [index.positions[a : a + n].tolist() for a, n in zip(first, counts, strict=True)] == [*expected.values()]
    words, contexts, top = index.most_frequent(50)
    assert top.tolist() == sorted((len(v) for (w, _), v in expected.items() if index.content[w]), reverse=True)[:50]
    assert top.tolist() == [len(expected[pair]) for pair in zip(words, contexts, strict=True)]


def test_positions_hold_past_two_to_the_31(small, toy, tmp_path):
    model, far = small(), mm.Corpus("far", toy.shards, toy.pipeline)
    near, expected = model.index.positions, model.vector("soft", "bank")
    far.offsets = toy.offsets + 2**31  # the gap is a hole in the file, and takes no space
    pair_index._build(far, model.lexicon, tmp_path)
    model.index.tokens, model.index.positions = (
        cache.open_array(tmp_path / f"{n}.npy") for n in ("tokens", "positions")
    )
    assert (model.index.positions - 2**31 == near).all()
    assert (model.vector("soft", "bank") == expected).all()
    (tmp_path / "tokens.npy").unlink()


def plain_post_training(vector, windows, rows, keep, noise, drawn, each_word, rate, passes):
    if each_word:
        words = [word for window in windows for word in window]
        owed = np.floor(0.5 + np.cumsum([0, *keep[words]]))
        targets = [rows[word] for word, step in zip(words, np.diff(owed), strict=True) if step]
    else:
        targets = [np.average(rows[w], axis=0, weights=keep[w]) if w else 0 * vector for w in windows]
    for step, target in enumerate(targets * passes):
        alpha = rate * (1 - step / (passes * len(targets)))
        for label, row in [(1, target), *((0, noise[(drawn + 5 * step + k) % len(noise)]) for k in range(1, 6))]:
            vector = vector + alpha * (label - 1 / (1 + np.exp(-vector @ row))) * row
    return vector


@given(
    sentences=st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=7), min_size=1, max_size=6),
    window=st.integers(1, 4), each_word=st.booleans(), passes=st.integers(1, 3), cap=st.integers(1, 6),
    seed=st.integers(0, 99),
)  # fmt: skip
def test_post_training_matches_a_plain_loop(sentences, window, each_word, passes, cap, seed):
    rng = np.random.default_rng(seed)
    vector, rows, noise = (rng.normal(0, 0.3, (n, 19)).astype(np.float32) for n in (1, 6, 7))
    keep = rng.choice(np.float32([0.25, 0.5, 1]), 6)
    tokens = np.int32([~word if i == 0 else word for words in sentences for i, word in enumerate(words)])
    windows = [s[max(i - window, 0) : i] + s[i + 1 : i + 1 + window] for s in sentences for i in range(len(s))]
    positions, n = np.arange(len(tokens)), min(cap, len(tokens))
    chosen = [windows[i * len(tokens) // n] for i in range(n)]
    expected = plain_post_training(vector[0].astype(float), chosen, rows, keep, noise, seed, each_word, 0.3, passes)
    pair = np.array([0]), np.array([len(tokens)]), np.array([seed])
    kernels.post_train(vector, *pair, positions, tokens, rows, keep, noise, window, each_word, 0.3, passes, cap)
    np.testing.assert_allclose(vector[0], expected, atol=1e-4)


@pytest.mark.parametrize("reading", READINGS)
def test_a_pair_starts_at_its_word_and_moves_only_if_seen(small, reading):
    model = small(reading=reading)
    start = (model.model.output if reading == "output" else model.vectors.matrix)[model.id_of("soft")]
    assert (model.vector("soft", "river") == start).all()
    assert (model.with_options(rate=0).vector("soft", "drink") == start).all()
    assert len({model.vector("soft", context).tobytes() for context in ("river", "drink", "cheese")}) == 3


def test_vectors_depend_on_neither_order_company_nor_threads(model, monkeypatch):
    pairs = [*model.most_frequent(1500)[["word", "context"]].itertuples(index=False, name=None)]
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    forwards, counts = model.pair_vectors(pairs)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    assert (model.pair_vectors(pairs[::-1])[0][::-1] == forwards).all()
    assert (model.vector(*pairs[700]) == forwards[700]).all()
    assert counts.min() > 0


# Rows: the target plain, then under two context words. Columns: the same for the candidate.
TABLE = np.array([[[0.1, 0.2, 0.3], [0.4, 0.5, 0.9], [0.7, 0.8, 0.6]]])


@pytest.mark.parametrize(
    ("options", "target", "candidate", "expected"),
    [
        (("avg", "cos", "skip"), [3, 3], [3, 3], (0.5 + 0.9 + 0.8 + 0.6) / 4),
        (("max", "cos", "skip"), [3, 3], [3, 3], 0.9),
        (("avgc", "cos", "skip"), [3, 3], [3, 3], (0.5 + 0.6) / 2),
        (("maxc", "cos", "skip"), [3, 3], [3, 3], 0.6),
        (("avg", "cos", "skip"), [3, 3], [3, 0], (0.5 + 0.8) / 2),
        (("avgc", "cos", "skip"), [3, 3], [3, 0], 0.5),
        (("avgc", "cos", "word"), [3, 3], [3, 0], (0.5 + 0.7) / 2),
        (("maxc", "cos", "skip"), [0, 3], [3, 0], 0.1),
        (("max", "cos", "skip"), [0, 3], [3, 0], 0.8),
        (("maxc", "cos", "word"), [0, 3], [3, 0], 0.7),
        (("maxc", "cos", "skip", (1, 5)), [5, 6], [5, 5], 0.5),
        (("avgc", "cos", "skip", (100, np.inf)), [99, 100], [100, 100], 0.6),
        (("avg", "cos", "skip"), [], [3, 3], 0.1),
        (("avg", "cos", "word"), [], [3, 3], (0.2 + 0.3) / 2),
        (("maxc", "cos", "word"), [], [], 0.1),
    ],
)
def test_scores_worked_by_hand(options, target, candidate, expected):
    scoring = Scoring(*options)
    assert scoring.combine(TABLE, np.array(target), np.array([candidate]), shared=True) == pytest.approx([expected])


def test_scores_are_the_papers_equations_of_the_vectors(small):
    model, cheese, bank = small().as_in_paper(), usage(CHEESE, 4), usage(BANK, 5)
    cos = [
        [mm.cosine(model.vector("cheese", a), model.vector("soft", b)) for a in ("eat", "soft")]
        for b in ("bank", "very")
    ]
    assert model.as_in_paper(score="avg").similarity(cheese, bank) == pytest.approx(np.mean(cos), abs=1e-5)
    assert np.dot(*model.as_in_paper().embed([cheese, bank])) == pytest.approx(np.mean(cos), abs=1e-5)
    assert model.with_options(score="max").similarity(cheese, bank) == pytest.approx(np.max(cos), abs=1e-5)
    model = model.with_options(back_off="word")
    word, moved = model.embed([mm.Usage([], None, lemma="cheese"), cheese])
    assert (word @ moved, np.linalg.norm(moved - word)) == pytest.approx((1, 0.5), abs=1e-4)
    assert model.similarity(cheese, bank) == pytest.approx(mm.cosine(*model.embed([cheese, bank])), abs=1e-5)

    target, candidate = model.vector("cheese", "soft"), model.vector("drink", "soft")  # drink_eat never occurs
    fit = np.mean([mm.cosine(candidate, model.vectors[word]) for word in ("i", "eat", "the", "soft", ".")])
    for measure, expected in {"cos": 0, "baladdcos": fit}.items():
        [[score, unknown]] = model.as_in_paper(measure=measure).score_substitutes([cheese], [["drink", "zzz"]])
        assert score == pytest.approx(mm.cosine(target, candidate) + expected, abs=1e-5)
        assert np.isnan(unknown)


def test_options_share_work_but_never_stale_vectors(small):
    model, question = small(), ([usage(CHEESE, 4)], [["drink"]])
    before = model.score_substitutes(*question)
    assert model.with_options(rate=0.01).score_substitutes(*question) != before
    assert model.score_substitutes(*question) == before
    assert model.setting == ""
    assert model.as_in_paper(measure="baladdcos", band=(1, 5)).setting == "maxc, baladdcos, 5 or less"
    assert model.as_in_paper(cap=7, back_off="word").setting == "maxc, cos, cap 7, back-off word"


def test_whitening_centres_and_takes_the_root_of_each_variance(model):
    (mean, matrix), words = model.trainer.whitening, model.vectors.matrix[1:]
    before, after = (np.linalg.eigvalsh(np.cov(x.T)) for x in (words, (words - mean) @ matrix))
    np.testing.assert_allclose(mean, words.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(after[-20:], np.sqrt(before[-20:] * before.mean()), rtol=1e-3)
    a, b = ((model.vector(word, "central") - mean) @ matrix for word in ("bank", "government"))
    question = [usage("central/ADJ/1/amod bank/NOUN/1/root", 1)], [["government"]]
    assert model.score_substitutes(*question)[0] == pytest.approx([mm.cosine(a, b)], abs=1e-5)
    assert model.with_options(whiten=False).score_substitutes(*question)[0] != pytest.approx([mm.cosine(a, b)])


def test_pair_coverage_counts_targets_and_candidates(model):
    scores = pair_coverage(model, "semcor-substitutes", "dev", limit=40)
    seen = [
        model.count(word, context) > 0
        for target, candidates in scores.items[["usage", "candidates"]].to_numpy()
        for word in (target.word, *candidates)
        for context in model.context_words(target)
    ]
    assert 0 < scores.value == pytest.approx(np.mean(seen))


def test_odd_usages(model):
    definition = mm.Usage(["money", "kept", "by", "a", "company"], None, lemma="bank")
    assert model.similarity(definition, "the [bank] raised its rate") > 0
    assert model.similarity("a [zzzz] drink", "a [soft] drink") == 0
    for bare in (mm.Usage([], None, lemma="bank"), *analysed([mm.Usage(["bank"], 0)])):
        np.testing.assert_allclose(model.as_in_paper().embed(bare), unit(model.vectors["bank"]), atol=1e-6)
    assert model.embed([]).shape == (0, 300)
    assert model.pair_vectors([])[0].shape == (0, 300)
    assert model.substitutes("the [bank] said", []).empty
    assert not {"bank", "<unk>"} & set(model.neighbours("bank", "central", k=20)["word"])
    with pytest.raises(mm.InputError, match="Did you mean 'company'"):
        model.vector("companny", "say")


def test_export_to_gensim(small):
    model = small()
    exported = model.to_keyed_vectors([("soft", "drink"), ("soft", "cheese"), ("soft", "drink")])
    assert exported.index_to_key == ["soft_drink", "soft_cheese"]
    assert (exported["soft_cheese"] == model.vector("soft", "cheese")).all()
    assert len(model.to_keyed_vectors(3)) == 3


@pytest.mark.parametrize(
    "options",
    [
        {"scoer": "avg"},
        {"score": "mean"},
        {"rate": np.nan},
        {"cap": 0},
        {"band": (5, 1)},
        {"seed": -1},
        {"epochs": 1.5},
    ],
)
def test_bad_options_are_refused_before_any_training(toy, empty_cache, options):
    with pytest.raises(mm.InputError, match=next(iter(options))):
        mm.ContextWords.train(toy, **options)
    assert not (empty_cache / "pretraining").exists()


def test_a_tiny_corpus_is_refused(toy, empty_cache):
    with pytest.raises(mm.InputError, match="this corpus has 480"):
        mm.ContextWords.train(mm.Corpus("tiny", toy.shards[1:], toy.pipeline))
    with pytest.raises(mm.InputError, match="lower min_count"):
        mm.CBOW.train(toy, min_count=1000)


def test_the_parse_is_drawn_with_its_context_words():
    from mmsense.plots.parse import parse

    [ax] = parse(usage(BANK, 0)).axes
    assert [text.get_text() for text in ax.texts if text.get_weight() == "bold"] == ["bank", "river", "soft"]
