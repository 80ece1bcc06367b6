"""The built-in corpus: the running English text of nltk_data, without the Brown documents that SemCor's tasks use."""

import html
import re
from collections.abc import Iterator

from mmsense import cache, resources, semcor
from mmsense.corpus import read

NAME = "nltk"
FORMAT = 1
_DOCUMENT_CHARACTERS = 12_000  # books and sittings are cut into documents of about 2,000 words
_BLANK_LINE = r"\n\s*\n"
# Each corpus's files, and what ends a paragraph in them. MASC and the Wall Street Journal would overlap the benchmarks.
SOURCES = {
    "abc": ("*.txt", r"\n"),
    "brown": ("c[a-r][0-9][0-9]", _BLANK_LINE),
    "europarl_raw": ("english/*.en", r"\n"),
    "gutenberg": ("[!s]*.txt", _BLANK_LINE),  # not Shakespeare, who comes in the spelling of 1623
    "inaugural": ("*.txt", r"\n"),
    "movie_reviews": ("*/*.txt", r"\n"),
    "reuters": ("t*/*", r"\n {4,}"),
    "state_union": ("*.txt", r"\n"),
}
_JOINS = [
    (r"([;?!]) \1", r"\1"),  # Brown doubles these
    (r"`` ?| ?''", '"'),
    (r'" (.*?) "', r'"\1"'),
    (r" ' ?(s|t|ll|re|ve|d|m)\b", r"'\1"),
    (r"(?<=s) '(?= )", "'"),
    (r" (?=[.,;:?!%)\]](?!\d))|(?<=[(\[]) ", ""),
]


def detokenize(text: str) -> str:
    """Tokens with spaces between them, as people write them."""
    for pattern, replacement in _JOINS:
        text = re.sub(pattern, replacement, text)
    return text


def _prose(source: str, paragraph: str) -> str:
    """A paragraph without its corpus's mark-up; empty if it is not running text."""
    text = " ".join(paragraph.split())
    if source == "brown":
        return detokenize(" ".join(token.rpartition("/")[0] for token in text.split()))
    if source in ("europarl_raw", "movie_reviews"):
        return detokenize(text)
    if source == "reuters":  # "vs" marks the tables of earnings
        return "" if " vs " in text else re.sub(r"[<>]", "", html.unescape(text))
    if source == "gutenberg":  # verse numbers, and underscores for italics
        return " ".join(re.sub(r"\b\d+:\d+\b|_", "", text).split())
    if source in ("inaugural", "state_union"):  # quotation marks and dashes, garbled at the source
        return re.sub(r"[^ -~]+", " ", text.replace("¡¦", "'"))
    return text


def documents() -> list[tuple[str, str, list[str]]]:
    """(corpus, file, raw paragraphs), in a fixed shuffled order, so that any leading part is a fair sample."""
    held_out, found = semcor.held_out_brown(), {}
    for source, (pattern, separator) in SOURCES.items():
        for path in sorted(resources.nltk_path(f"corpora/{source}").glob(pattern)):
            if source == "brown" and path.name in held_out:
                continue
            text = path.read_text(encoding="utf-8" if source == "europarl_raw" else "latin-1")
            if source == "reuters":
                text = text.partition("\n")[2]  # the headline is in capitals
            for article in re.split(_BLANK_LINE, text) if source == "abc" else [text]:
                for paragraphs in read.batches(re.split(separator, article), len, _DOCUMENT_CHARACTERS):
                    found[cache.key(paragraphs)] = (source, path.name, paragraphs)  # repeated stories fall together
    return [found[key] for key in sorted(found)]


def passages() -> Iterator[read.Passage]:
    for source, _, paragraphs in documents():
        yield from read.document(_prose(source, paragraph) for paragraph in paragraphs)
