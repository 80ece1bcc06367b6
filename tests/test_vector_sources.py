"""Vector files and objects: every form gives the same table, and every fault a sentence."""

import bz2
import gzip
import os
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mmsense as mm

pytestmark = pytest.mark.usefixtures("empty_cache")
fuzz = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

WORDS = ["the", "café", "bank"]
MATRIX = np.array([[0.1, 0.2], [-1.5, 3e-5], [1, 0]], dtype=np.float32)
GLOVE = "the 0.1 0.2\ncafé -1.5 3e-05\nbank 1 0\n".encode()
TEXT = b"3 2\n" + GLOVE


def binary(words=WORDS, matrix=MATRIX, end=b"\n"):
    rows = (word.encode() + b" " + row.tobytes() + end for word, row in zip(words, matrix, strict=True))
    return b"%d %d\n" % matrix.shape + b"".join(rows)


@pytest.fixture
def load(tmp_path):
    def load(content, name="mine.txt", **options):
        (tmp_path / name).write_bytes(content)
        return mm.load_vectors(tmp_path / name, **options)

    return load


SAME = {
    "header.txt": TEXT,
    "no-header.txt": GLOVE,
    "fasttext.vec": TEXT.replace(b"\n", b" \n"),
    "windows.txt": b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"),
    "windows-no-header.txt": b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n"),
    "tabs.tsv": GLOVE.replace(b" ", b"\t"),
    "blank-lines.txt": b"\n" + TEXT.replace(b"\n", b"\n\n"),
    "no-last-newline.txt": GLOVE.rstrip(),
    "text.txt.gz": gzip.compress(TEXT),
    "text.BZ2": bz2.compress(GLOVE),
    "binary.bin": binary(),
    "binary-without-newlines": binary(end=b""),
    "binary.gz": gzip.compress(binary()),
}


@pytest.mark.parametrize("name", SAME)
def test_every_form_of_a_file_gives_the_same_table(load, name):
    vectors = load(SAME[name], name)
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX)


@pytest.mark.parametrize("token", ["R$ 0,00", "R$\xa00,00", ". . .", "web 2.0", "1990", "\x85", "<html>", "</s>", " "])
@pytest.mark.parametrize("header", ["", "4 2\n"])
def test_odd_tokens_stay_whole(load, token, header):
    vectors = load(f"{header}{token} 0.5 0.25\n".encode() + GLOVE)
    assert vectors.words == [token, *WORDS]
    assert vectors[token].tolist() == [0.5, 0.25]


def test_a_zip_of_one_file_loads_and_one_of_several_says_how_to_choose(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "glove.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("glove.2d.txt", GLOVE)
        zipped.writestr("__MACOSX/._glove.2d.txt", b"\0")
    assert (mm.load_vectors(path).words, mm.load_vectors(path).name) == (WORDS, "glove.2d")
    with zipfile.ZipFile(path, "a") as zipped:
        zipped.writestr("other.txt", "river 1 2 3")
    for wrong in (path, path / "absent.txt"):
        with pytest.raises(mm.InputError, match=r"glove.2d.txt, other.txt.*choose one as .*glove.zip/glove.2d.txt"):
            mm.load_vectors(wrong)
    assert mm.load_vectors(f"{path}/other.txt").words == ["river"]


FAULTS = [
    (b"5 2\n" + GLOVE, "promises 5 rows, but it ends after row 3"),
    (b"2 2\n" + GLOVE, "promises 2 rows, but it ends after row 3"),
    (b"999999999999 300\n", "promises 999,999,999,999 rows"),
    (TEXT[:-3], "Row 3 of 3 has 1 numbers where 2 are expected"),
    (binary()[:-4], "Row 3 of 3 is cut short of its 2 numbers"),
    (GLOVE + b"river 0.1 0.2 0.3\n", "Row 4 has 3 numbers where 2"),
    (GLOVE + b"river 0.1 x\n", "Row 4 ends in 0 numbers where 2"),
    (TEXT.replace(b"-1.5", b"nan"), r"Row 2 of 3 \('café'\) holds NaN"),
    (TEXT.replace(b"-1.5", b"1e99"), "Row 2 of 3 .* infinite"),
    (binary(matrix=MATRIX * np.float32([[1], [1], [np.nan]])), "Row 3 of 3 .* NaN"),
    (TEXT.replace(b"\xc3\xa9", b"\xc3"), "row 2 of 3 is not UTF-8.*unicode_errors='replace'"),
    (b"1 20000\n", "from 1 to 10,000 dimensions"),
    (GLOVE + b"x" * 2_000_000, "Row 4 is over 1,000,000 bytes"),
    (GLOVE.replace(b".", b",").replace(b" 1 0", b" 1,0 0,0"), "points for decimals"),
    (b"", "does not start with word vectors"),
    (b"\n<!DOCTYPE html>\n<title>404</title>", "HTML.*Download the file again"),
    (b"\xba\x16\x4f\x2f\x0c\0\0\0", r"fastText model. Give the \.vec"),
    (gzip.compress(TEXT), "compressed. Give it the suffix"),
    (TEXT.decode().encode("utf-16"), "UTF-16"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named_and_nothing_is_kept(load, empty_cache, content, message):
    with pytest.raises(mm.InputError, match=f"mine.txt.*{message}"):
        load(content)
    assert not list(empty_cache.rglob("*.npy"))


def test_half_an_archive_is_refused(load):
    with pytest.raises(mm.InputError, match="cut short"):
        load(gzip.compress(TEXT)[:-12], "mine.gz")


def test_the_named_option_tolerates_a_cut_character(load):
    assert load(TEXT.replace(b"\xc3\xa9", b"\xc3"), unicode_errors="replace").words[1] == "caf\ufffd"


def test_a_pickle_is_never_opened(load, tmp_path):
    class Marks:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "opened"),)

    with pytest.raises(mm.InputError, match="pickle.*pass the object"):
        load(pickle.dumps(Marks()), "model.kv")
    assert not (tmp_path / "opened").exists()


def test_a_changed_file_is_read_again_and_a_damaged_entry_rebuilt(load, tmp_path, empty_cache):
    load(GLOVE)
    path, before = tmp_path / "mine.txt", (tmp_path / "mine.txt").stat()
    next(empty_cache.rglob("matrix.npy")).write_bytes(b"damaged")
    assert mm.load_vectors(path)["bank"].tolist() == [1, 0]
    path.write_bytes(GLOVE.replace(b"bank 1", b"bank 7"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert mm.load_vectors(path)["bank"].tolist() == [7, 0]


def test_the_matrix_is_never_in_memory(tmp_path):
    matrix = np.random.default_rng(0).random((20_000, 300), dtype=np.float32)
    (path := tmp_path / "large.bin").write_bytes(binary(map(str, range(len(matrix))), matrix))
    tracemalloc.start()
    vectors = mm.load_vectors(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(vectors.matrix, matrix)
    assert peak < matrix.nbytes / 2


@pytest.mark.parametrize("is_binary", [False, True])
def test_gensim_objects_share_their_matrix_and_their_files_agree(tmp_path, is_binary):
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(2)
    keyed.add_vectors(WORDS, MATRIX)
    assert np.shares_memory(mm.load_vectors(keyed).matrix, keyed.vectors)
    keyed.save_word2vec_format(str(tmp_path / "saved"), binary=is_binary)
    vectors = mm.load_vectors(tmp_path / "saved")
    np.testing.assert_array_equal(vectors.get(WORDS), MATRIX)


def test_a_spacy_pipeline_as_an_object_or_a_folder(tmp_path):
    import spacy

    nlp = spacy.blank("de")
    with pytest.raises(mm.InputError, match="no table of word vectors"):
        mm.load_vectors(nlp)
    for word, row in zip(WORDS, MATRIX, strict=True):
        nlp.vocab.set_vector(word, row)
    nlp.to_disk(tmp_path / "de")
    for vectors in map(mm.load_vectors, (nlp, tmp_path / "de")):
        assert vectors.words == WORDS
        np.testing.assert_array_equal(vectors.matrix, MATRIX)


def test_a_dict():
    assert mm.load_vectors({"a": [1, 2], "b": [3, 4]})["b"].tolist() == [3, 4]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("word2vec-google-news", "Did you mean 'word2vec-google-news-300'"),
        ("absent.txt", "not a vector file"),
        ("", "not a vector file"),
        (None, "not from this NoneType"),
        ({"a": [1, 2], "b": [3]}, "equally long"),
        ({"a": [1, np.nan]}, "'a' holds NaN"),
    ],
)
def test_what_is_not_vectors(source, message):
    with pytest.raises(mm.InputError, match=message):
        mm.load_vectors(source)


@st.composite
def tables(draw):
    token = st.text(st.characters(codec="utf-8", exclude_characters=" \t\n\r\v\f\ufeff"), min_size=1, max_size=8)
    words = draw(st.lists(token, min_size=1, max_size=6))
    numbers = st.floats(width=32, allow_nan=False, allow_infinity=False)
    return words, draw(arrays(np.float32, (len(words), draw(st.integers(2, 5))), elements=numbers))


@fuzz
@given(tables())
def test_any_table_survives_both_formats(load, table):
    words, matrix = table
    text = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, matrix, strict=True))
    for name, content in {"text": text.encode(), "binary": binary(words, matrix)}.items():
        vectors = load(content, name)
        assert vectors.words == words
        np.testing.assert_array_equal(vectors.matrix, matrix)


@fuzz
@given(st.sampled_from(sorted(SAME)), st.integers(0, 60), st.integers(0, 9), st.binary(max_size=6))
def test_any_damage_gives_a_finite_table_or_a_sentence(load, name, at, removed, added):
    try:
        vectors = load(SAME[name][:at] + added + SAME[name][at + removed :], name)
    except mm.InputError as error:
        assert name in str(error)
    else:
        assert len(vectors) and np.isfinite(vectors.matrix).all()
