"""One reader for each kind of file that holds text."""

import csv
import html
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TextIO
from xml.etree.ElementTree import ParseError

from mmsense import files
from mmsense.corpus import read
from mmsense.corpus.read import Passage, Sentence
from mmsense.errors import InputError

LONGEST_RECORD = 100_000_000  # characters in one JSON record or table cell
LONGEST_SENTENCE = 30_000  # tokens in CoNLL-U
SUFFIXES = (".txt", ".text", ".md", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".conllu", ".xml", "")


def find_column(names: Iterable[Any], wanted: str) -> Any:
    """The name that differs from the wanted one by at most case and padding."""
    names = list(names)
    for name in [wanted] * (wanted in names) + names:
        if str(name).strip().lower() == wanted.strip().lower():
            return name
    listed = ", ".join(map(repr, names[:20]))[:400]
    raise InputError(f"There is no column {wanted!r} among {listed}. Name the one that holds the text: text_column=...")


def _article(title: str, text: str) -> str:
    """WikiExtractor repeats the title as the first line, and escapes HTML."""
    return html.unescape(text).removeprefix(f"{html.unescape(title)}\n")


def records(items: Iterable[Any], column: str) -> Iterator[Passage]:
    """One document an item: a string, a list of tokens, or a mapping with a text column. Missing values are skipped."""
    for number, item in enumerate(items, 1):
        text = item[find_column(item, column)] if isinstance(item, Mapping) else item
        if isinstance(text, list | tuple) and all(isinstance(token, str) for token in text):
            text = " ".join(text)
        if text is None or (isinstance(text, float) and text != text):
            continue
        if not isinstance(text, str):
            raise InputError(f"Record {number} holds {type(text).__name__}, not text: {text!r:.60}.")
        if isinstance(item, Mapping) and "?curid=" in str(item.get("url")):
            text = _article(str(item.get("title")), text)
        text = text.encode("utf-8", "replace").decode()  # JSON can spell half of an emoji, which spaCy refuses
        yield from read.prose(text.splitlines(), one_document=True)


def _json(file: TextIO, column: str) -> Iterator[Passage]:
    def items() -> Iterator[Any]:
        for number, line in enumerate(iter(partial(file.readline, LONGEST_RECORD), ""), 1):
            if number == 1 and line.lstrip().startswith("["):
                line += file.read(LONGEST_RECORD - len(line))
            if len(line) >= LONGEST_RECORD:
                raise InputError(f"Line {number} is over {LONGEST_RECORD:,} characters. Write one document a line.")
            try:
                value = json.loads(line) if line.strip() else None
            except (ValueError, RecursionError) as error:
                raise InputError(f"Line {number} is not a whole JSON record ({error}).") from None
            yield from value if number == 1 and isinstance(value, list) else [value]

    return records(items(), column)


def _table(file: TextIO, column: str) -> Iterator[Passage]:
    """The header is the first row that names the column, with whichever of the usual separators makes it do so."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    lines = iter(partial(file.readline, LONGEST_RECORD), "")
    top = list(islice(lines, 20))
    splits = [(n, mark, next(csv.reader([line], delimiter=mark))) for n, line in enumerate(top) for mark in ",;\t|"]
    named = (split for split in splits if column.strip().lower() in (name.strip().lower() for name in split[2]))
    if not (splits := [split for split in splits if split[2]]):
        return
    skip, mark, header = next(named, max(splits[:4], key=lambda split: len(split[2])))
    place = header.index(find_column(header, column))
    rows = csv.reader(chain(top[skip + 1 :], lines), delimiter=mark, strict=True)

    def cells() -> Iterator[str]:
        for row in rows:
            if len(header) == 1:
                yield mark.join(row)
            elif any(map(str.strip, row[len(header) :])):
                raise csv.Error(f"{len(row)} fields under a header of {len(header)}")
            elif len(row) > place:
                yield row[place]

    try:
        yield from records(cells(), column)
    except csv.Error as error:
        raise InputError(
            f"Line {skip + 1 + rows.line_num} is not a row of the table ({error}). "
            f"Text that holds {mark!r} or starts with a quotation mark must be in quotes, with its own doubled."
        ) from None


def _parquet(file: IO[bytes], column: str) -> Iterator[Passage]:
    import pyarrow
    from pyarrow import parquet

    try:
        table = parquet.ParquetFile(file)
        batches = table.iter_batches(256, columns=[find_column(table.schema_arrow.names, column)])
        yield from records((text for batch in batches for text in batch.column(0).to_pylist()), column)
    except pyarrow.ArrowException as error:
        raise InputError(f"It is not a whole Parquet file ({error}).") from None


def _wikiextractor(file: TextIO, column: str) -> Iterator[Passage]:
    title = ""
    article: list[str] = []
    for line in chain(read.lines(file), ["</doc>"]):
        if line.startswith(("<doc ", "</doc>")):
            yield from read.document(_article(title, "".join(article)).splitlines())
            title, article = line.partition(' title="')[2].rpartition('"')[0], []
        else:
            article.append(line)


def _mediawiki(file: TextIO, column: str) -> Iterator[Passage]:
    """Articles only, without redirects, headings, lists and what is left of tables."""
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki

    try:
        for _, markup, _ in extract_pages(file, filter_namespaces=("0",)):
            lines = filter_wiki(re.sub(r"(?ms)^ *\{\|.*?^ *\|\}|'{2,}", "", markup)).splitlines()
            yield from read.document(line for line in lines if line[:1] not in "=*#:;!{}" and "|" not in line)
    except (ParseError, ValueError, AttributeError) as error:
        raise InputError(f"It is not a whole MediaWiki dump of articles ({error}).") from None


def _sentence(tokens: Any, starts: bool) -> Sentence:
    words = [token for token in tokens if isinstance(token["id"], int)]  # not ranges (1-2) or empty nodes (2.1)
    if len(words) > LONGEST_SENTENCE:
        raise ValueError(f"it has over {LONGEST_SENTENCE:,} tokens")
    spaces = [True] * len(words)
    for token in tokens:
        first, kind, last = token["id"] if isinstance(token["id"], tuple) else (token["id"], "-", token["id"])
        if "misc" not in token or (kind == "-" and not (first and 0 < first <= last <= len(words))):
            raise ValueError("each token needs its number and ten columns, with tabs between them")
        if kind == "-":
            spaces[first - 1 : last - 1] = [False] * (last - first)
            spaces[last - 1] &= (token["misc"] or {}).get("SpaceAfter") != "No"
    rows = []
    for i, (word, space) in enumerate(zip(words, spaces, strict=True), 1):
        if word["id"] != i or not 0 <= (word["head"] or 0) <= len(words):
            raise ValueError(f"token {word['id']} is out of order, or its head lies outside the sentence")
        lemma = word["form"] if word["lemma"] == "_" else word["lemma"]
        rows.append((word["form"], lemma, word["deprel"], word["upos"], (word["head"] or i) - i, space, i == 1))
    return Sentence(" ".join(row[0] for row in rows), starts, rows)


def _conllu(file: TextIO, column: str) -> Iterator[Sentence]:
    import conllu

    number, starts = 1, True
    try:
        for tokens in conllu.parse_incr(file, field_parsers={"feats": lambda *_: None, "deps": lambda *_: None}):
            sentence = _sentence(tokens, starts or any(key.startswith("newdoc") for key in tokens.metadata))
            if sentence.rows:
                yield sentence
            number, starts = number + 1, sentence.starts_document and not sentence.rows
    except UnicodeError:
        raise
    except (conllu.exceptions.ParseException, ValueError) as error:
        raise InputError(f"Sentence {number} is not CoNLL-U: {error}.") from None


def _plain(file: TextIO, column: str) -> Iterator[Passage]:
    return read.prose(read.lines(file), one_document=False)


def _reader(suffix: str, start: str) -> Callable[[TextIO, str], Iterator[Passage | Sentence]]:
    """By the suffix where there is a usual one. WikiExtractor's files have none, and those of dumps vary."""
    if start.count("\0") > len(start) / 10 or start.startswith("%PDF"):
        raise InputError("It is not plain text. Save it as text or, if it is UTF-16, pass encoding='utf-16'.")
    if start.startswith("<doc "):
        return _wikiextractor
    if start.startswith(("<mediawiki", "<?xml")) and "<mediawiki" in start:
        return _mediawiki
    if start.lower().startswith(("<!doctype", "<html", "<?xml")) or suffix == ".xml":
        raise InputError("It is an HTML page, or XML other than a MediaWiki dump. Give the text without its mark-up.")
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\{ ?"[^"]*" ?:', start):
        return _json
    if suffix == ".conllu" or re.match(r"(#.*\n)*1(-\d+)?(\t[^\t\n]+){9}\n", start):
        return _conllu
    return _table if suffix in (".csv", ".tsv") else _plain


def passages(path: Path, column: str, encoding: str) -> Iterator[Passage | Sentence]:
    suffix = files.plain(files.member(path)).suffix.lower()
    with files.opened(path) as raw:
        try:
            if suffix == ".parquet":
                yield from _parquet(raw, column)
                return
            file = io.TextIOWrapper(raw, encoding)
            reader = _reader(suffix, file.read(2_000).lstrip())
            file.seek(0)
            yield from reader(file, column)
        except UnicodeError:
            raise InputError(
                f"{path} is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or name its encoding, "
                "such as encoding='cp1252' or encoding='utf-16'."
            ) from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
