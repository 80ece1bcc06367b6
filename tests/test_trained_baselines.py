"""CBOW, POS, SGNS, MSSG and TOPIC, on a made-up language in which "bank" has two senses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmsense as mm
from mmsense import cache, parsing
from mmsense.corpus import store
from mmsense.methods import kernels, pretraining, topic
from mmsense.usage import Parse

SUBJECTS = {name: [f"{name}{i}" for i in range(30)] for name in ("river", "money")}
METHODS = [mm.CBOW, mm.POS, mm.SGNS, mm.MSSG, mm.Topic]


@pytest.fixture(scope="module")
def language(tmp_path_factory):
    """Each document keeps to one subject's words, and both subjects use "bank"."""
    rng, shards = np.random.default_rng(0), []
    for number in range(4):
        words = [
            w for subject in [*SUBJECTS.values()] * 40 for w in rng.choice([*subject, "bank", "bank"], 100).tolist()
        ]
        rows = [(word, word, "root", "NOUN", 0, True, i % 10 == 0) for i, word in enumerate(words)]
        shards.append(tmp_path_factory.mktemp("shards") / cache.key(number, words))
        shards[-1].mkdir()
        store.write_shard(parsing.from_rows(rows, range(0, len(rows), 100)), shards[-1])
    return mm.Corpus("language", shards, parsing.DEFAULT_PIPELINE)


@pytest.fixture
def train(language, empty_cache, monkeypatch):
    monkeypatch.setattr(pretraining, "SAMPLE", 0.1)  # among sixty words, every one is frequent
    monkeypatch.setattr(topic, "TOPICS", 2)
    return lambda method, **settings: method.train(language, dimensions=16, **settings)


def among(subject, word="bank"):
    tokens = (*SUBJECTS[subject][:4], word, *SUBJECTS[subject][4:8])
    return mm.Usage(tokens, 4, parse=Parse(tokens, ("NOUN",) * 9, tuple(range(9)), ("root",) * 9))


@pytest.mark.parametrize("method", METHODS)
def test_words_of_one_subject_come_together(train, method):
    model = train(method)
    table = model.substitutes(among("river", "river20"), ["zzz", *SUBJECTS["money"][:5], *SUBJECTS["river"][10:15]])
    assert [word[:3] for word in table["substitute"]] == ["riv"] * 5 + ["mon"] * 5 + ["zzz"]
    assert table["score"].iloc[-1] == -np.inf
    assert model.embed(mm.Usage([], None, lemma="bank")).any()


@pytest.mark.parametrize("method", METHODS)
def test_only_the_multi_sense_methods_tell_the_banks_apart(train, method):
    model = train(method)
    scores = model.score_substitutes([among("river"), among("money")], [["river20", "money20"]] * 2)
    lead = np.subtract(*scores[0]) - np.subtract(*scores[1])
    assert lead > 0.2 if method in (mm.MSSG, mm.Topic) else lead == 0


@pytest.mark.parametrize("method", [mm.CBOW, mm.MSSG, mm.Topic])
def test_a_seed_fixes_the_vectors(train, method, tmp_path, monkeypatch):
    first = train(method, epochs=1).embed(among("river"))
    assert (train(method, epochs=1, seed=1).embed(among("river")) != first).any()
    monkeypatch.setenv("MMSENSE_HOME", str(tmp_path / "another"))
    assert (train(method, epochs=1).embed(among("river")) == first).all()


def test_baladdcos_is_melamuds_sum_over_the_sentence_length(train):
    model, usage = train(mm.CBOW).with_options(measure="baladdcos"), among("river")
    candidate, others = model.vectors["money3"], usage.context()
    total = len(others) * mm.cosine(model.vectors["bank"], candidate)
    total += sum(mm.cosine(candidate, model.vectors[word]) for word in others)
    assert model.score_substitutes([usage], [["money3"]])[0] == pytest.approx([total / len(others)], abs=1e-5)


def test_pos_has_a_vector_for_each_tag_and_falls_back_on_the_commonest(corpus):
    model = mm.POS.train(corpus)
    noun, verb, adverb = (model.id_of("work", pos) for pos in "nvr")
    assert [model.lexicon.words[i] for i in (noun, verb)] == ["work/n", "work/v"]
    assert adverb == min(noun, verb)


@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=6), min_size=1, max_size=4), st.integers(0, 99))
def test_skip_gram_matches_a_plain_loop(sentences, seed):
    rng = np.random.default_rng(seed)
    places = [(words, i) for words in sentences for i in range(len(words))]
    tokens = np.int32([words[i] if i else ~words[i] for words, i in places])
    senses = np.int32([words[i] + 5 * rng.integers(2) for words, i in places])
    windows, noise = rng.integers(1, 4, len(places)), rng.integers(5, size=500, dtype=np.int32)
    inputs, outputs = (rng.normal(0, 0.3, (n, 11)).astype(np.float32) for n in (10, 5))
    v, u = inputs.astype(float), outputs.astype(float)
    for at, (words, i) in enumerate(places):
        seen = words[max(i - windows[at], 0) : i] + words[i + 1 : i + 1 + windows[at]]
        steps = [(word, 1, 1) for word in seen] + [(word, 0, len(seen)) for word in noise[5 * at + 5 : 5 * at + 10]]
        for row in dict.fromkeys([words[i], senses[at]]):
            before = v[row].copy()
            for word, label, weight in steps:
                gradient = 0.1 * weight * (label - 1 / (1 + np.exp(-before @ u[word])))
                v[row] += gradient * u[word]
                u[word] += gradient * before
    kernels.skip_gram(inputs, outputs, tokens, senses, windows, np.full(len(places), 0.1, np.float32), noise, 0)
    np.testing.assert_allclose(np.vstack([inputs, outputs]), np.vstack([v, u]), atol=1e-4)


def test_contexts_fill_empty_clusters_and_then_join_the_nearest():
    contexts, sums = np.float32([[5, 0], [0, 1], [1, 2], [3, 1], [1, 1]]), np.zeros((4, 2), np.float32)
    assert kernels.cluster(contexts, np.int32([0, 0, 0, 0, 2]), sums, 2).tolist() == [0, 1, 1, 0, 2]
    assert sums.tolist() == [[8, 1], [1, 3], [1, 1], [0, 0]]
