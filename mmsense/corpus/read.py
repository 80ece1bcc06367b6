"""The user's text as a stream of passages."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import smart_open

FORMAT = 1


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
