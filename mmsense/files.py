"""Opening a user's file, compressed or not, so that whatever goes wrong becomes a sentence that names it."""

import errno
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from mmsense.errors import InputError

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")


def archive(path: Path) -> Path | None:
    """The zip file that a path such as "glove.6B.zip/glove.6B.50d.txt" leads into."""
    return next((part for part in [path, *path.parents] if part.suffix.lower() == ".zip" and part.is_file()), None)


def exists(path: Path) -> bool:
    try:
        return path.exists() or archive(path) is not None
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:  # somebody's text, not a path
            return False
        raise


def stamp(path: Path) -> list[object]:
    """What changes whenever the file does, for cache keys. The second time also shows edits that restore the first."""
    status = (archive(path) or path).stat()
    return [os.fspath(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def plain(path: Path) -> Path:
    """The file's name without the suffix of its compression."""
    return Path(path.stem if path.suffix.lower() in _COMPRESSED else path.name)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:  # the fault of the cache's disk
            raise
        raise InputError(f"{path} cannot be read, or is damaged or cut short: {error}.") from None


def member(path: Path) -> Path:
    """The path itself or, for a zip of one file, the path of that file."""
    if (outer := archive(path)) is None:
        return path
    with _reading(outer), zipfile.ZipFile(outer) as zipped:
        found = [item for item in zipped.infolist() if not item.is_dir() and not item.filename.startswith("__MACOSX")]
    if any(item.flag_bits & 1 for item in found):
        raise InputError(f"{outer} has a password. Unpack it first.")
    names = [item.filename for item in found]
    if path == outer and len(names) == 1:
        return outer / names[0]
    if path.relative_to(outer).as_posix() not in names:
        listed = ", ".join(names[:20]) + ", ..." * (len(names) > 20)
        raise InputError(
            f"{outer} holds {len(names)} files: {listed}. Unpack it, or choose one as {outer}/{(names or ['NAME'])[0]}."
        )
    return path


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked as its suffix says."""
    from smart_open.compression import compression_wrapper

    path = member(path)
    with _reading(path), ExitStack() as stack:
        if outer := archive(path):
            raw = stack.enter_context(zipfile.ZipFile(outer)).open(path.relative_to(outer).as_posix())
        else:
            raw = path.open("rb")
        yield stack.enter_context(compression_wrapper(stack.enter_context(raw), "rb", filename=path.name.lower()))
