import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference_metaconcepts import Reference

import mmsense as mm
from mmsense.methods.metaconcepts import MAX_WORDS, NEAREST, Reading

SWITCHES = [name for name, default in vars(Reading()).items() if isinstance(default, bool)]


def table(**points):
    return mm.Vectors(list(points), np.array(list(points.values())))


@pytest.fixture
def plane(empty_cache):
    """The two neighbours of u are u1 and u2, and those of v are v1 and v2. Only u2 and v2 face away from the other."""
    return table(u=(4, 0), u1=(4, 2), u2=(4, -1), v=(0, 4), v1=(1, 3), v2=(-2, 6))


def test_the_equations_on_a_case_worked_by_hand(plane):
    meta = mm.Metaconcepts(plane, 2, "paper")
    assert meta.concept("u").context == ["u1", "u2"]
    assert meta.context_average("v", "u").tolist() == [4, 2]
    assert meta.context_average("u1", "u").tolist() == [4, 0.5]
    # u passes u1, u2 and v1, which sum to (9, 4); v passes u1, v1 and v2, which sum to (3, 11).
    assert meta.joint_context_average("v", "u") == pytest.approx([2, 2.5])
    assert meta.association("v", "u") == pytest.approx(mm.cosine(np.array([-2, 1.5]), np.array([-1, 4 / 3])))
    assert meta.concept("u v").tree.association == pytest.approx(mm.cosine(np.array([3, -4]), np.array([3, -1])))
    printed = mm.Metaconcepts(plane, 2, "paper", printed_eq11=True)
    assert printed.joint_context_average("v", "u") == pytest.approx([1, 11 / 3])
    anchored = mm.Metaconcepts(plane, 2, "paper", anchor=True)
    assert anchored.joint_context_average("v", "u") == pytest.approx([2, 2.25])


def test_an_empty_set_leaves_a_vector_in_place_and_no_movement_is_no_association(plane):
    assert mm.Metaconcepts(plane, 1, "paper").context_average("v", "u").tolist() == [0, 4]
    assert mm.Metaconcepts(plane, 1, "paper", own_neighbour=True).concept("u v").tree.association == 0


@given(
    st.integers(0, 999),
    st.integers(1, 11),
    st.fixed_dictionaries({name: st.booleans() for name in SWITCHES}),
    st.sampled_from(["association", "cosine", "departure"]),
)
def test_the_kernel_agrees_with_the_reference_in_every_reading(seed, k, switches, compare):
    rng = np.random.default_rng(seed)
    vectors = mm.Vectors([f"w{i}" for i in range(60)], rng.normal(0.2, 1, (60, 21)))
    texts = [rng.choice(vectors.words, rng.integers(1, 7), replace=False).tolist() for _ in range(12)]
    usages = [mm.Usage(text, 0) if i % 3 else mm.Usage(text, None, "w0") for i, text in enumerate(texts)]
    fast, plain = (kind(vectors, k, compare=compare, **switches) for kind in (mm.Metaconcepts, Reference))
    a, b = usages[:6], usages[6:]
    np.testing.assert_allclose(fast.score_pairs(a, b), plain.score_pairs(a, b), atol=1e-4)


@pytest.mark.parametrize("reading", ["paper", "mended"])
def test_the_kernel_agrees_with_the_reference_on_sense_matching(word2vec, reading):
    fast, plain = (
        mm.score(kind(word2vec, reading=reading), "sense-matching", "dev", 40) for kind in (mm.Metaconcepts, Reference)
    )
    np.testing.assert_allclose(np.concatenate(fast.items.scores), np.concatenate(plain.items.scores), atol=1e-4)


def test_bank_lands_among_different_words(word2vec):
    meta = mm.Metaconcepts(word2vec)
    river, money = (set(meta.contextualize("bank", word).nearest().word) for word in ("river", "money"))
    assert "creek" in river and "funds" in money and len(river & money) <= 2


def test_a_concept_is_a_vector_and_draws_itself(word2vec):
    concept = mm.Metaconcepts(word2vec).concept("The muddy bank of a river, zzzzq!")
    assert sorted(concept.words) == ["bank", "muddy", "river"]
    assert re.fullmatch(r"[(\w ]+\)[\w )]*", str(concept.tree))
    assert mm.cosine(np.asarray(concept), concept.vector) == pytest.approx(1)
    assert concept._repr_png_().startswith(b"\x89PNG")


def test_dollar_signs_stay_text():
    vectors = table(**{r"$\frac$": (1, 0), "$x^$": (1, 1), r"$\nope$": (0, 1)})
    assert mm.Metaconcepts(vectors, 1, "paper").concept([r"$\frac$", "$x^$"])._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("reading", ["paper", "mended"])
def test_a_long_context_keeps_the_content_words_nearest_the_target(word2vec, reading):
    meta = mm.Metaconcepts(word2vec, 5, reading)
    near = ["water", "the"] * NEAREST
    far, farther, close = (
        meta.embed(mm.Usage(tokens, 0))
        for tokens in (["bank", *near, "money"], ["bank", *near, *["loan"] * 400], ["bank", "money", *near])
    )
    assert np.array_equal(far, farther) and not np.allclose(far, close)


def test_the_verbs(word2vec):
    meta = mm.Metaconcepts(word2vec)
    shore, other_shore = mm.Usage(["muddy", "river", "bank"], 2), mm.Usage(["bank", "of", "the", "stream"], 0)
    lender, unknown = mm.Usage(["the", "bank", "lent", "money"], 1), mm.Usage(["zzzzq"], 0)
    assert meta.similarity(shore, other_shore) > meta.similarity(shore, lender)
    assert meta.similarity(shore, lender) == pytest.approx(mm.cosine(*meta.embed([shore, lender])), abs=1e-5)
    assert not meta.embed(unknown).any() and meta.similarity(shore, unknown) == 0
    ranked = meta.substitutes(lender, ["zzzzq", "slope", "company"])
    assert ranked.substitute.tolist() == ["company", "slope", "zzzzq"] and ranked.score.iloc[-1] == -np.inf
    definitions = [mm.Usage(["land", "beside", "water"], None, "bank"), mm.Usage(["money", "firm"], None, "bank")]
    assert [s.argmax() for s in meta.score_definitions([shore, lender], [definitions] * 2)] == [0, 1]


def test_bad_input_is_refused(plane, word2vec):
    meta = mm.Metaconcepts(word2vec)
    for cause, attempt in {
        "from 1 to": lambda: mm.Metaconcepts(plane, k=0),
        "load_vectors": lambda: mm.Metaconcepts("glove"),
        "'paper' or 'mended'": lambda: mm.Metaconcepts(plane, reading="best"),
        "no option 'center'": lambda: mm.Metaconcepts(plane, center=True),
        "True or False": lambda: mm.Metaconcepts(plane, soft="yes"),
        "Did you mean 'river'": lambda: meta.contextualize("bank", "rivver"),
        "No word": lambda: meta.concept(""),
        f"at most {MAX_WORDS}": lambda: meta.concept("river " * (MAX_WORDS + 1)),
    }.items():
        with pytest.raises(mm.InputError, match=cause):
            attempt()
