"""The cache, the common operations on vectors, WordNet, and the interface that every method shares."""

import os

import numpy as np
import pytest

import mmsense as mm
from mmsense import cache, semcor, wordnet
from mmsense.methods import proposals
from mmsense.usage import analysed

TOY = mm.Vectors(
    ["man", "woman", "king", "queen", "zero"], np.array([[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1], [0, 0, 0]])
)


@pytest.mark.parametrize("damage", [b"", b"HELLO", None])
def test_a_damaged_cache_entry_is_rebuilt(empty_cache, damage):
    builds = []

    def build(folder):
        builds.append(folder)
        (folder / "file").write_bytes(b"hello")

    file = cache.cached("kind", "key", build) / "file"
    os.utime(file, (1, 1))  # touched, as by a copy, but whole
    cache.cached("kind", "key", build)
    assert len(builds) == 1
    file.unlink() if damage is None else file.write_bytes(damage)
    assert (cache.cached("kind", "key", build) / "file").read_bytes() == b"hello"


def test_a_failed_build_leaves_nothing(empty_cache):
    def build(folder):
        (folder / "half").write_text("x")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.cached("kind", "key", build)
    assert not [path for path in (empty_cache / "kind").iterdir() if path.is_dir()]


def test_the_common_operations_worked_on_paper():
    assert mm.cosine(TOY["man"], TOY["king"]) == pytest.approx(0.5**0.5)
    assert mm.cosine(TOY["man"], TOY["zero"]) == 0
    assert TOY.average("Man queen nobody").tolist() == [0.5, 0.5, 0.5]
    assert not TOY.average([]).any()
    assert TOY.analogy("man", "king", "woman").word[0] == "queen"
    assert TOY.analogy_strength("man", "king", "woman", "queen") == pytest.approx(1)


def test_an_unknown_word_suggests_near_spellings():
    with pytest.raises(KeyError, match="Did you mean 'queen'"):
        TOY["quean"]


def test_satellites_are_adjectives_and_examples_are_left_out():
    lexicon = wordnet.load()
    assert any(".s." in synset.name for synset in lexicon.synsets("soft", "a"))
    assert lexicon.synsets("bank", "n")[0].name == "bank.n.01"
    assert b"pulled the canoe up" not in (lexicon.folder / "wordnet.json").read_bytes()  # bank.n.01's example


def test_semcor_holds_out_every_fifth_document():
    held, kept = semcor.documents(held_out=True), semcor.documents(held_out=False)
    assert (len(held), len(kept)) == (71, 281)
    assert not set(held) & set(kept)
    assert "ca01" in semcor.held_out_brown()


class Letters(mm.Method):
    """All that a newcomer has to write."""

    def embed(self, usages):
        return [[usage.word.count(letter) for letter in "abkn"] for usage in usages]


def test_a_method_with_embed_alone_has_every_verb():
    model = Letters()
    assert model.embed("a [bank]").shape == (4,)
    assert model.embed(["a [bank]", "[nab]"]).dtype == np.float32
    assert model.embed([]).shape == (0, 4)
    assert model.similarity("a [bank]", "[nab] it") == pytest.approx(3 / 12**0.5)
    assert model.similarity("a [bank]", ["[knab]", "[xyz]"]).tolist() == pytest.approx([1, 0])
    ranked = model.substitutes("a [bank]", ["xyz", "b", "nab", "b"])
    assert list(ranked.substitute) == ["nab", "b", "xyz"]
    assert ranked.score.iloc[-1] == -np.inf
    assert [list(t.substitute) for t in model.substitutes(["[a]", "[b]"], [["a"], []])] == [["a"], []]
    assert "slope" in set(model.substitutes("the river [bank]", k=100).substitute)
    assert len(model.senses("the river [bank]")) == 10
    assert model.senses("the [qzxv]").empty


def test_ties_fall_by_seed_and_not_by_order():
    firsts = set()
    for seed in range(8):
        model = Letters()
        model.seed = seed
        firsts.add(model.substitutes("[a]", ["aa", "a", "aaaa"]).substitute[0])
    assert len(firsts) > 1


@pytest.mark.parametrize(
    ("text", "near", "wanted", "unwanted"),
    [
        ("The [colour] faded.", ["color", "colours", "hue", "brightly"], "hue", {"color", "colours", "brightly"}),
        ("She will [find] it.", ["found", "finding", "locate"], "locate", {"found", "finding", "find"}),
        ("A [good] film.", ["better", "best", "bad", "decent"], "decent", {"better", "best", "bad"}),
        ("Two [men] came.", ["men", "guy"], "guy", {"man", "men"}),
    ],
)
def test_proposals_leave_out_forms_of_the_target(text, near, wanted, unwanted):
    [pool] = proposals.propose(analysed(Letters().read(text)), [near], wordnet.load())
    assert wanted in pool
    assert not unwanted & set(pool)
