"""word2vec, GloVe and fastText files, streamed into a stored matrix, so that no copy of it is ever in memory."""

import codecs
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import IO

import numpy as np

from mmsense import files
from mmsense.errors import InputError
from mmsense.vectors import write_words

MOST_DIMENSIONS = 10_000
LONGEST_TOKEN = 10_000  # bytes
_LONGEST_LINE = 1_000_000
_NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_COMPONENT = re.compile(rb"\s([-+]\d+\.\d+|0\.\d+|\d+\.\d{3,})(\s|$|[eE])")  # unlike the end of "web 2.0"
_OTHER_FILES = {
    rb"\s*<(?i:!doctype|html|\?xml)": "an HTML or XML page, perhaps from a failed download. Download the file again",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
    rb"\xba\x16\x4f\x2f": "a fastText model. Give the .vec file that comes with it",
    rb"\x80[\x02-\x05]": "a pickle, which can run code when opened. If you trust it, load it yourself (with gensim's "
    "KeyedVectors.load, say) and pass the object",
    rb"\x93NUMPY": "a NumPy array, which has no words. Use mm.Vectors(words, numpy.load(path))",
    rb"\x1f\x8b|BZh\d1AY|PK\x03\x04|\xfd7zXZ": "compressed. Give it the suffix .gz, .bz2, .xz or .zip, or unpack it",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text. Save it as UTF-8",
}


def _numbers(line: bytes) -> int:
    """How many numbers follow the token."""
    return sum(1 for _ in takewhile(_NUMBER.fullmatch, reversed(line.split()[1:])))


def _layout(file: IO[bytes]) -> tuple[int | None, int, bool]:
    """The rows that a header promises, the dimensions, and whether rows are binary. Seeks to the first row."""
    sample = file.read(_LONGEST_LINE)
    start = len(codecs.BOM_UTF8) * sample.startswith(codecs.BOM_UTF8)
    header = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(\n|$)").match(sample, start)
    lines = list(islice(filter(bytes.strip, sample[header.end() if header else start :].split(b"\n")), 50))
    counts = [_numbers(line) for line in lines]
    if not header and not (counts and counts[0]):
        for signature, what in _OTHER_FILES.items():
            if re.match(signature, sample[start:]):
                raise InputError(f"It is {what}.")
        raise InputError(
            "It does not start with word vectors. Each row should be a token and its numbers, with spaces between "
            "them and points for decimals: the 0.1 0.2"
        )
    dimensions = int(header[2]) if header else Counter(filter(None, counts)).most_common(1)[0][0]
    if not 0 < dimensions <= MOST_DIMENSIONS:
        raise InputError(f"Vectors have from 1 to {MOST_DIMENSIONS:,} dimensions, not {dimensions:,}.")
    is_text = max(counts, default=0) >= min(dimensions, 2) or not re.search(rb"[^\t\n\r -~]", b"".join(lines))
    file.seek(header.end() if header else start)
    return int(header[1]) if header else None, dimensions, bool(header) and not is_text


def _text_rows(file: IO[bytes], dimensions: int) -> Iterator[tuple[bytes, bytes]]:
    """Split from the right and only at ASCII spaces, since a token may hold a space of any kind."""
    for line in filter(bytes.strip, iter(partial(file.readline, _LONGEST_LINE), b"")):
        if len(line) == _LONGEST_LINE:
            raise ValueError(f"is over {_LONGEST_LINE:,} bytes long")
        token, *numbers = line.rsplit(None, dimensions)
        if line[:1].isspace() and len(numbers) == dimensions - 1 and _NUMBER.fullmatch(token):  # the token is a space
            token, numbers = b"", [token, *numbers]
        if len(numbers) < dimensions or _COMPONENT.search(token):
            raise ValueError(f"has {max(len(line.split()) - 1, 0)} numbers where {dimensions} are expected")
        try:
            yield token.strip() or b" ", array("f", map(float, numbers)).tobytes()
        except ValueError:
            raise ValueError(f"ends in {_numbers(line)} numbers where {dimensions} are expected") from None


def _binary_rows(file: IO[bytes], dimensions: int) -> Iterator[tuple[bytes, bytes]]:
    row = re.compile(rb"\n?([^ ]{0,%d}) (.{%d})" % (LONGEST_TOKEN, 4 * dimensions), re.DOTALL)
    rest = b""
    while block := file.read(_LONGEST_LINE):
        rest, end = rest + block, 0
        while found := row.match(rest, end):
            yield found[1], found[2]
            end = found.end()
        if len(rest := rest[end:]) > LONGEST_TOKEN + 4 * dimensions + 2:
            raise ValueError(f"has a token of over {LONGEST_TOKEN:,} bytes")
    if rest.strip():
        raise ValueError(f"is cut short of its {dimensions} numbers")


def _copy(file: IO[bytes], matrix: IO[bytes], unicode_errors: str) -> list[str]:
    promised, dimensions, binary = _layout(file)
    rows = (_binary_rows if binary else _text_rows)(file, dimensions)
    words: list[str] = []
    of = "" if promised is None else f" of {promised:,}"

    def write_header() -> None:  # NumPy pads it, so its length does not depend on the number of rows
        matrix.seek(0)
        shape = (len(words), dimensions)
        np.lib.format.write_array_header_1_0(matrix, {"descr": "<f4", "fortran_order": False, "shape": shape})

    write_header()
    while True:
        block = bytearray()
        try:
            for token, numbers in islice(rows, 1024):
                if len(token) > LONGEST_TOKEN:
                    raise ValueError(f"has a token of over {LONGEST_TOKEN:,} bytes")
                words.append(token.decode("utf-8", unicode_errors))
                block += numbers
        except UnicodeDecodeError as error:
            raise InputError(
                f"The token of row {len(words) + 1:,}{of} is not UTF-8: {error.object!r:.80}. "
                "Pass unicode_errors='replace' to load_vectors to read it all the same."
            ) from None
        except ValueError as error:
            raise InputError(f"Row {len(words) + 1:,}{of} {error}.") from None
        if not block:
            break
        finite = np.isfinite(np.frombuffer(block, "<f4").reshape(-1, dimensions)).all(axis=1)
        if not finite.all():
            bad = len(words) - len(finite) + int(finite.argmin())
            raise InputError(f"Row {bad + 1:,}{of} ({words[bad]!r:.80}) holds NaN or an infinite number.")
        matrix.write(block)
    if promised not in (None, len(words)) or not words:
        raise InputError(f"Its header promises {promised:,} rows, but it ends after row {len(words):,}.")
    write_header()
    return words


def convert(path: Path, folder: Path, unicode_errors: str = "strict") -> None:
    """Fill a folder that `Vectors.open` reads."""
    with files.opened(path) as file, (folder / "matrix.npy").open("wb") as matrix:
        try:
            write_words(folder, _copy(file, matrix, unicode_errors))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
