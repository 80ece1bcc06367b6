"""Text as a stream of passages that are short enough to parse, whatever its lines look like."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, pairwise
from typing import IO, NamedTuple, TypeVar

FORMAT = 2
LONGEST_PASSAGE = 30_000  # characters; a token's distance to its head must fit 16 bits
_PIECE = 2_000  # a longer paragraph is cut into pieces of at most this length
_BLOCK = 1_000_000
_SAMPLE = 50_000
_WIDEST_WRAP = 200
_ENDS = re.compile(r"[.?!…。？！।؟][\"'”’»)]*$")
_BREAKS = (re.compile(r".*(?:[.?!।؟][\"'”’»)]*\s|[。？！])", re.DOTALL), re.compile(r".*\s", re.DOTALL))
_PUNCTUATION = re.compile(r"(?:[^\w ]|_){200}(?=[^ ])")
T = TypeVar("T")


class Passage(NamedTuple):
    """A paragraph, or part of a very long one, with single spaces between its words."""

    text: str
    starts_document: bool


class Sentence(NamedTuple):
    """A sentence that comes parsed, as the rows that `parsing.from_rows` takes."""

    text: str
    starts_document: bool
    rows: list[tuple[str, str, str, str, int, bool, bool]]


def batches(items: Iterable[T], size_of: Callable[[T], int], size: int) -> Iterator[list[T]]:
    """Consecutive items, in lists that each end as soon as they reach this size."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size_of(item)
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _cut(text: str, start: int) -> int:
    """Where the piece that starts here should end: after a sentence or, failing that, a word."""
    matches = (pattern.match(text, start, start + _PIECE) for pattern in _BREAKS)
    return next((match.end() for match in matches if match), start + _PIECE)


def _pieces(paragraph: str) -> Iterator[str]:
    start, too_long = 0, len(paragraph) > LONGEST_PASSAGE
    while too_long and len(paragraph) - start > _PIECE:
        end = _cut(paragraph, start)
        yield paragraph[start:end]
        start = end
    yield paragraph[start:]


def _spaced(text: str) -> str:
    """With single spaces, also within endless punctuation, on which spaCy's tokenizer takes quadratic time."""
    words = text.replace("\0", " ").split()
    text = " ".join(words)
    return _PUNCTUATION.sub(r"\g<0> ", text) if max(map(len, words), default=0) > 200 else text


def document(paragraphs: Iterable[str]) -> Iterator[Passage]:
    texts = (_spaced(piece) for paragraph in paragraphs for piece in _pieces(paragraph))
    return (Passage(text, i == 0) for i, text in enumerate(filter(None, texts)))


def lines(file: IO[str]) -> Iterator[str]:
    """A file's lines. An enormous one comes in parts, so that it is never in memory whole."""
    rest = ""
    while block := file.readline(_BLOCK):
        line = rest + block
        end = len(line) if len(block) < _BLOCK or line.endswith("\n") else _cut(line, len(line) - _PIECE)
        yield line[:end]
        rest = line[end:]
    if rest:
        yield rest


def _wrap_width(sample: list[str]) -> int:
    """The width at which prose was wrapped, or 0. Wrapped lines are about equally long and end in mid-sentence."""
    sample = [line.strip() for line in sample]
    continued = [line for line, following in pairwise(sample) if line and following]
    if not continued or not any(_ENDS.search(word) for line in sample for word in line.split()):
        return 0
    width = sorted(map(len, continued))[len(continued) * 9 // 10]
    broken = sum(len(line) >= 0.7 * width and not _ENDS.search(line) for line in continued)
    return width if width <= _WIDEST_WRAP and broken > len(continued) / 2 else 0


def _unwrapped(text: Iterable[str], width: int) -> Iterator[str]:
    """Paragraphs, which end at a blank line or at a short one that ends a sentence."""
    paragraph = ""
    for line in map(str.strip, text):
        paragraph += f" {line}"
        if not line or (_ENDS.search(line[-10:]) and (len(line) < 0.7 * width or len(paragraph) > _PIECE)):
            yield paragraph
            paragraph = ""
        elif len(paragraph) > _BLOCK:
            end = _cut(paragraph, len(paragraph) - _PIECE)
            yield paragraph[:end]
            paragraph = paragraph[end:]
    yield paragraph


def prose(text: Iterable[str], one_document: bool) -> Iterator[Passage]:
    """Hard-wrapped lines are one document; otherwise a line is a paragraph and a blank one ends a document."""
    blocks = batches(text, len, _SAMPLE)
    sample = next(blocks, [])
    text = chain(sample, chain.from_iterable(blocks))
    if width := _wrap_width(sample):
        yield from document(_unwrapped(text, width))
    elif one_document:
        yield from document(text)
    else:
        for blank, paragraphs in groupby(text, key=lambda line: not line.strip()):
            if not blank:
                yield from document(paragraphs)
