"""The user's text as a stream of passages."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import smart_open

FORMAT = 1
LONGEST_PASSAGE = 30_000
_PIECE = 2_000
T = TypeVar("T")


class Passage(NamedTuple):
    """A paragraph, or part of a very long one, with single spaces between its words."""

    text: str
    starts_document: bool


def passages(path: Path) -> Iterator[Passage]:
    starts = True
    with smart_open.open(str(path), encoding="utf-8-sig") as file:
        for line in file:
            text = " ".join(line.split())
            if text:
                yield Passage(text, starts)
            starts = not text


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


def _pieces(text: str) -> Iterator[str]:
    """A paragraph whole or, past the limit, cut at the ends of sentences (failing that, of words)."""
    start = 0
    while len(text) > LONGEST_PASSAGE and len(text) - start > _PIECE:
        window = text[start : start + _PIECE]
        cut = max(map(window.rfind, (". ", "? ", "! ", '." ', "。"))) + 1 or window.rfind(" ") + 1 or _PIECE
        cut += window[cut : cut + 1] == '"'
        yield window[:cut].strip()
        start += cut
    yield text[start:].strip()


def document(paragraphs: Iterable[str]) -> Iterator[Passage]:
    pieces = (piece for paragraph in paragraphs for piece in _pieces(" ".join(paragraph.split())))
    return (Passage(piece, i == 0) for i, piece in enumerate(filter(None, pieces)))
