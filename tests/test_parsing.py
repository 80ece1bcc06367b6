"""The fast parser against spaCy's own, and usages as people write them."""

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

import mmsense as mm
from mmsense import parsing, resources
from mmsense.usage import MAX_TOKENS, analysed, as_usage, parse_of


@pytest.fixture(scope="module")
def nlp():
    return resources.spacy_pipeline(parsing.DEFAULT_PIPELINE, exclude=["ner"])


@pytest.fixture(scope="module")
def texts(corpus):
    shard = next(iter(corpus))
    words = [shard.strings[form] + " " * int(space) for form, space in zip(shard.form, shard.space, strict=True)]
    passages = ["".join(words[start : start + 150]).strip() for start in range(0, 6_000, 150)]
    return [*passages, "There is a cat. I'm gonna go, so let's. It ain't so.", "na gon is there", "x"]


def test_the_fast_parser_agrees_with_spacy(nlp, texts):
    parsed = parsing.parser()(texts)
    ours = parse_of(parsed, 0, len(parsed.form))
    tokens = [token for doc in nlp.pipe(texts) for token in doc]
    assert [parsed.strings[i] for i in parsed.form] == [token.text for token in tokens]
    theirs = [(t.lemma_.lower(), t.pos_, i + t.head.i - t.i, t.dep_.lower()) for i, t in enumerate(tokens)]
    same = [a == b for a, b in zip(zip(*ours, strict=True), theirs, strict=True)]
    assert np.mean(same) >= 0.999
    assert all(same[-25:])  # the rules that span two tokens
    assert len(parsed.sentences) - 1 == sum(token.is_sent_start for token in tokens)


def test_the_encoder_gives_spacys_numbers(nlp, texts):
    docs = [nlp.make_doc(text) for text in texts]
    for ours, theirs in zip(parsing.parser().encoder(docs), nlp.get_pipe("tok2vec").model.predict(docs), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


@pytest.mark.parametrize(
    ("text", "tokens", "index"),
    [
        ("the river [bank].", ["the", "river", "bank", "."], 2),
        ("[Bank] on\tit\n", ["Bank", "on", "it"], 0),
        ("a [bank] [1]", ["a", "bank", "[", "1", "]"], 1),
        ("thier [sic] [bank]", ["thier", "[", "sic", "]", "bank"], 4),
        ("in [1984]", ["in", "1984"], 1),
    ],
)
def test_marked_text(text, tokens, index):
    assert as_usage(text) == mm.Usage(tokens, index)


def test_a_target_of_several_words_is_one_token_with_its_own_lemma():
    assert as_usage("I like [ice  cream] too") == mm.Usage(["I", "like", "ice cream", "too"], 2, "ice cream", "n")
    assert as_usage("He [gave up] quickly") == mm.Usage(["He", "gave up", "quickly"], 1, "give up", "v")


@pytest.mark.parametrize("text", ["", "no target", "a [] b", "[two] of [them]", 7, None])
def test_unmarked_text_says_how_to_mark_it(text):
    with pytest.raises(mm.InputError, match="square brackets"):
        as_usage(text)


@pytest.mark.parametrize(
    "arguments",
    [
        ("a b", 0),
        (["a"], 1),
        (["a"], -1),
        (["a"], None),
        ([""], 0),
        (["a"], 0, None, "z"),
        (["a"] * (MAX_TOKENS + 1), 0),
    ],
)
def test_impossible_usages_are_refused(arguments):
    with pytest.raises(mm.InputError):
        mm.Usage(*arguments)


def test_a_spacy_token_keeps_its_own_sentence_and_parse(nlp):
    usage = as_usage(nlp("It rained. The banks closed early.")[4])
    assert (usage.tokens, usage.index) == (("The", "banks", "closed", "early", "."), 1)
    assert usage.parse.heads[1] == 2
    assert analysed([usage])[0].word == "bank"
    assert analysed([as_usage(spacy.blank("en")("The banks closed")[1])])[0].pos == "n"


@given(st.text(alphabet="ab []$<\n1é", max_size=20))
def test_any_text_is_a_usage_or_a_clear_error(text):
    try:
        [usage] = analysed([as_usage(text)])
    except mm.InputError:
        return
    assert len(usage.parse.heads) == len(usage.tokens)
    assert usage.tokens[usage.index] in " ".join(text.split())
