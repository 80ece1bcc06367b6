"""Text in every form that people bring, and the built-in corpus."""

import bz2
import gzip
import io
import json
import shutil
import textwrap
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import mmsense as mm
from mmsense import parsing, resources, semcor
from mmsense.corpus import builtin, formats, read

fuzz = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

DOCUMENTS = [['She said, "the café; it is shut".', "We sat on the bank."], ["The bank lent money."]]
TEXTS = ["\n".join(document) for document in DOCUMENTS]
PASSAGES = [(text, i == 0) for document in DOCUMENTS for i, text in enumerate(document)]
PLAIN = "\n\n".join(TEXTS) + "\n"
TABLE = pd.DataFrame({"id": [1, 2, 3], "text": [TEXTS[0], None, TEXTS[1]]})
PAGE = "<page><title>T</title><ns>{}</ns><id>1</id><revision><text>{}</text></revision></page>"
SAME = {
    "plain.txt": PLAIN.encode(),
    "windows.txt": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "spaces.txt": PLAIN.replace(" ", " \xa0\t").replace(".", ".\0").encode(),
    "plain.txt.gz": gzip.compress(PLAIN.encode()),
    "plain.bz2": bz2.compress(PLAIN.encode()),
    "lines.jsonl": TABLE.to_json(orient="records", lines=True).encode(),
    "array.json": TABLE.to_json(orient="records", indent=2).encode(),
    "commas.csv": TABLE.to_csv(index=False).encode(),
    "one-column.csv": TABLE[["text"]].to_csv(index=False).encode(),
    "tabs.tsv.gz": gzip.compress(TABLE.to_csv(sep="\t").encode()),
    "excel.CSV": ("sep=;\r\nMy notes;\r\n;\r\n" + TABLE.to_csv(sep=";", header=["Id", " Text"])).encode("utf-8-sig"),
    "table.parquet": TABLE.to_parquet(),
    "wiki_00": "".join(f'<doc id="1" title="A &amp; B">\nA &amp; B\n\n{text}\n\n</doc>\n' for text in TEXTS).encode(),
    "wiki_01": "\n".join(json.dumps({"url": "?curid=1", "title": "A", "text": f"A\n\n{t}"}) for t in TEXTS).encode(),
    "dump.xml-p1p3.bz2": bz2.compress(
        (
            '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo/>'
            + PAGE.format(0, "{{Infobox|a=b}}\n" + TEXTS[0].replace("\n", "\n== Part ==\n* item\n"))
            + PAGE.format(0, "#REDIRECT [[Bank]]")
            + PAGE.format(1, "Talk about the article.")
            + PAGE.format(0, "The '''bank''' [[Loan|lent]] money.&lt;ref>Source&lt;/ref>\n{|\n|a\nb\n|}")
            + "</mediawiki>"
        ).encode()
    ),
}
CONLLU = """\
# newdoc id = a
1-2 Don't _ _ _ _ _ _ _ _
1 Do do AUX _ _ 3 aux _ _
2 n't not PART _ _ 3 advmod _ _
2.1 you you PRON _ _ _ _ 3:nsubj _
3 go go VERB _ _ 0 root _ SpaceAfter=No
4 ! ! PUNCT _ _ 3 punct _ _

1 Banks _ NOUN _ _ 0 root _ _

# newdoc
1 Ja ja INTJ _ _ _ _ _ _
""".replace(" ", "\t").replace("#\tnewdoc\tid\t=\ta", "# newdoc id = a")


@pytest.fixture
def write(tmp_path, empty_cache):
    def write(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def passages(path):
    return list(formats.passages(path, "text", "utf-8-sig"))


def forms(corpus):
    return [shard.strings[i] for shard in corpus for i in shard.form]


@pytest.mark.parametrize("name", SAME)
def test_every_format_gives_the_same_passages(write, name):
    assert passages(write(name, SAME[name])) == PASSAGES


def test_every_kind_of_source_gives_the_same_corpus(write, tmp_path):
    paths = [write("notes/a.txt", TEXTS[0]), write("notes/deep/b.txt", TEXTS[1])]
    with zipfile.ZipFile(tmp_path / "one.zip", "w") as zipped:
        zipped.writestr("inner.csv", SAME["commas.csv"])
    corpus = mm.load_corpus(tmp_path / "notes")
    assert (corpus.name, corpus.n_documents, corpus.n_sentences) == ("notes", 2, 3)
    assert forms(corpus)[-5:] == ["The", "bank", "lent", "money", "."]
    sources = [
        f"{tmp_path}/notes/**/*.txt", paths, [str(path) for path in paths], reversed(paths), [f"{tmp_path}/notes/*"],
        tmp_path / "one.zip",
        write("odd [name].txt", PLAIN), TEXTS, iter(TEXTS), TABLE, TABLE["text"], TABLE.to_dict("records"),
        [TEXTS[0], TEXTS[1].split()], corpus,
    ]  # fmt: skip
    assert [mm.load_corpus(source).key for source in sources] == [corpus.key] * len(sources)
    assert mm.load_corpus(write("old.txt", PLAIN.encode("utf-16")), encoding="utf-16").key == corpus.key


def test_a_folder_passes_over_notes_and_says_so(write, tmp_path, capsys):
    for name in ("SOURCES", "README.md", "photo.jpg", ".git/HEAD.txt"):
        write(f"wiki/{name}", "Not to be read.")
    write("wiki/part-0.txt.bz2", SAME["plain.bz2"])
    folder, pattern = mm.load_corpus(tmp_path / "wiki"), mm.load_corpus(tmp_path / "wiki/part-*")
    assert (folder.key, folder.name) == (pattern.key, pattern.name) == (mm.load_corpus(TEXTS).key, "wiki")
    assert "README.md, SOURCES, photo.jpg" in capsys.readouterr().err


def test_no_text_is_said_before_any_parsing(write, tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "parser", None)
    (tmp_path / "empty").mkdir()
    write("mixed/a.txt", PLAIN * 100_000)
    write("mixed/b.csv", "id,body\n1,Text.")
    cases = {
        "holds no text files": tmp_path / "empty",
        "No file or folder matches": tmp_path / "*.absent",
        "put it in a list": "A sentence, not a path. " * 50,
        "no text in .*blank.txt": write("blank.txt", " \n\n"),
        "no text in these documents": [],
        "matches 'absent.txt'": ["absent.txt"],
        "Record 2 holds int": ["Text.", 3],
        "not int": 3,
        "path is empty": "",
        "b.csv: There is no column 'text' among 'id', 'body'": tmp_path / "mixed",
    }
    for message, source in cases.items():
        with pytest.raises(mm.InputError, match=message):
            mm.load_corpus(source)


@pytest.mark.parametrize("option", [{"pipeline": "german"}, {"encoding": "ansi2"}, {"n_jobs": 0}])
def test_a_wrong_option_is_named(option):
    with pytest.raises(mm.InputError, match=repr(*option.values())):
        mm.load_corpus(TEXTS, **option)


FAULTS = [
    ("a.txt", PLAIN.encode("cp1252"), "encoding='cp1252'"),
    ("a.txt", "Plain words".encode("utf-16-le"), "encoding='utf-16'"),
    ("a.txt", b"<!DOCTYPE html><p>Not found", "HTML page"),
    ("a.txt.gz", SAME["plain.txt.gz"][:-9], "cut short"),
    ("a.jsonl", SAME["lines.jsonl"][:-9], "Line 3 is not a whole JSON record"),
    ("a.jsonl", b'{"body": "Text."}', "among 'body'.*text_column"),
    ("a.csv", b"id,text\n1,Yes, and no\n", "Line 2 .*3 fields under a header of 2"),
    ("a.csv", b'id,text\n1,"Never closed\n2,Lost\n', "Line 3 .*end of data"),
    ("a.parquet", SAME["table.parquet"][:-9], "not a whole Parquet file"),
    ("a.xml", bz2.decompress(SAME["dump.xml-p1p3.bz2"])[:-9], "not a whole MediaWiki dump"),
    ("a.conllu", CONLLU.replace("3\taux", "9\taux"), "Sentence 1 .*head lies outside"),
    ("a.conllu", CONLLU[:-12], "Sentence 3 .*ten columns"),
]


@pytest.mark.parametrize(("name", "content", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_names_the_file_and_the_cause(write, name, content, message):
    with pytest.raises(mm.InputError, match=f"{name}.*{message}"):
        passages(write(name, content))


def test_conllu_skips_the_parser_ranges_and_empty_nodes(write, monkeypatch):
    monkeypatch.setattr(parsing, "parser", None)
    [shard] = corpus = mm.load_corpus(write("a.conllu", CONLLU.replace("\n", "\r\n")))
    assert forms(corpus) == ["Do", "n't", "go", "!", "Banks", "Ja"]
    assert [shard.strings[i] for i in shard.lemma] == ["do", "not", "go", "!", "banks", "ja"]
    assert [parsing.TAGS[i] for i in shard.tag] == ["AUX", "PART", "VERB", "PUNCT", "NOUN", "INTJ"]
    assert shard.head.tolist() == [2, 1, 0, -1, 0, 0]
    assert shard.space.tolist() == [False, True, False, True, True, True]
    assert (shard.sentences.tolist(), shard.documents.tolist()) == ([0, 4, 5, 6], [0, 5])


def test_published_treebank_and_extracts(public):
    treebank = passages(public(resources.fetch, "ud/en_ewt-ud-dev.conllu"))
    assert len(treebank) == 2001
    assert all(sum(row[4] == 0 for row in sentence.rows) == 1 for sentence in treebank)
    for name in ("wiki_00", "wiki_00.json"):
        found = passages(public(resources.fetch, f"wikiextractor/{name}"))
        assert found[0].text.startswith("Anarchism is a")
        assert not any("<doc" in passage.text or "curid" in passage.text for passage in found)


@pytest.mark.parametrize("width", [30, 72, 120])
def test_wrapped_sentences_stay_whole(write, width):
    paragraph = "The old man sat on the bank of the river and watched the boats. Nobody came, so he went home. " * 4
    wrapped = "\n\n".join([textwrap.fill(paragraph, width)] * 3)
    expected = [(paragraph.strip(), True), (paragraph.strip(), False), (paragraph.strip(), False)]
    assert passages(write("a.txt", wrapped)) == list(formats.records([wrapped], "text")) == expected


@pytest.mark.parametrize("end", ["", "."])
def test_a_sentence_a_line_is_not_taken_for_wrapping(write, end):
    lines = [f"sentence number {i} stands on a line of its own{end}" for i in range(20)]
    assert [passage.text for passage in passages(write("a.txt", "\n".join(lines)))] == lines


@pytest.mark.parametrize("unit", ["The bank lent the money to him. ", "word ", "x"])
def test_a_line_of_ten_million_characters_streams(write, unit):
    path, length = write("a.txt", unit * (10_000_000 // len(unit))), 0
    tracemalloc.start()
    for passage in formats.passages(path, "text", "utf-8"):
        assert len(passage.text) <= read.LONGEST_PASSAGE and passage.text.endswith(unit.strip())
        length += len(passage.text) + unit.endswith(" ")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 10_000_000 and peak < 10_000_000


def test_endless_punctuation_reaches_the_tokenizer_in_short_runs():
    [passage] = read.document(["Stop" + "!" * 20_000])
    assert max(map(len, passage.text.split())) == 204 and passage.text.count("!") == 20_000


def test_the_longest_passage_keeps_its_heads_in_range():
    assert np.iinfo(np.int16).max > max(read.LONGEST_PASSAGE, formats.LONGEST_SENTENCE)


def test_another_language_by_folder_and_after_it_changes(write, tmp_path):
    import spacy

    nlp, path = spacy.blank("de"), write("a.txt", "Das ist z.B. eine Bank. Sie ist alt.")
    nlp.to_disk(tmp_path / "de")
    assert mm.load_corpus(path, pipeline=tmp_path / "de").n_sentences == 1
    nlp.add_pipe("sentencizer")
    nlp.to_disk(tmp_path / "de")
    corpus = mm.load_corpus(path, pipeline=tmp_path / "de")
    assert (corpus.n_sentences, forms(corpus)[2], parsing.language(corpus.pipeline)) == (2, "z.B.", "de")


def test_a_cached_corpus_is_not_read_again_unless_something_changed(write, monkeypatch):
    path = write("a.csv", "text,other\nOne.,Two.\n")
    corpus = mm.load_corpus(path)
    with monkeypatch.context() as patch:
        patch.setattr(formats, "passages", None)
        assert mm.load_corpus(path).key == corpus.key
    (corpus.shards[0] / "form.npy").write_bytes(b"damaged")
    assert forms(mm.load_corpus(path)) == ["One", "."]
    shutil.rmtree(corpus.shards[0])
    assert forms(mm.load_corpus(path)) == ["One", "."]
    assert forms(mm.load_corpus(path, text_column="other")) == ["Two", "."]
    assert forms(mm.load_corpus(write("a.csv", "text,other\nSix.,Two.\n"))) == ["Six", "."]


@given(st.text("ab .\n\r\t\xa0。", max_size=300))
def test_cutting_and_unwrapping_lose_nothing(text):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"LONGEST_PASSAGE": 20, "_PIECE": 8, "_BLOCK": 30, "_SAMPLE": 40}.items():
            patch.setattr(read, name, value)
        found = list(read.prose(read.lines(io.StringIO(text, newline=None)), one_document=False))
    assert "".join(passage.text for passage in found).replace(" ", "") == "".join(text.split())
    assert all(0 < len(passage.text) <= 20 for passage in found)


@settings(fuzz, max_examples=200)
@given(
    st.sampled_from([*SAME, "a.conllu"]),
    st.integers(0, 300),
    st.integers(0, 9),
    st.text('\t\n\r",-.01{[_<', max_size=4),
)
def test_any_damage_gives_passages_or_a_sentence(write, name, at, removed, added):
    content = SAME.get(name, CONLLU.encode())
    try:
        found = passages(write(name, content[:at] + added.encode() + content[at + removed :]))
    except mm.InputError as error:
        assert name in str(error)
    else:
        assert all(isinstance(passage.text, str) for passage in found)


def test_tokens_are_joined_as_people_write():
    tokens = "`` It ' s ( nearly ) 5 % , is n't it ? ? '' he said of the boys ' .5 score ."
    assert (
        builtin.detokenize(tokens.replace(" n't", "n't"))
        == "\"It's (nearly) 5%, isn't it?\" he said of the boys' .5 score."
    )


def test_the_built_in_corpus_is_a_fair_shuffle_without_the_held_out_documents():
    documents = builtin.documents()
    brown = {file for source, file, _ in documents if source == "brown"}
    assert len(semcor.held_out_brown()) == 71 and not brown & semcor.held_out_brown() and len(brown) == 500 - 71
    sizes = pd.DataFrame([(source, sum(map(len, text))) for source, _, text in documents], columns=["source", "size"])
    whole, head = (
        part.groupby("source")["size"].sum() / part["size"].sum() for part in (sizes, sizes[: len(sizes) // 12])
    )
    assert set(head.index) == set(builtin.SOURCES) and (whole - head).abs().max() < 0.06


def test_the_quick_corpus(corpus):
    assert corpus.name == "nltk" and len(corpus.shards) == 12 and 250_000 < corpus.n_tokens < 350_000
