"""`load_corpus`: find the text, parse it once, then open it from the cache."""

import codecs
import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mmsense import cache, files, parsing, resources
from mmsense.corpus import builtin, formats, read, shard, store
from mmsense.corpus.store import Corpus
from mmsense.errors import InputError

QUICK_CHARACTERS, QUICK_SHARDS = 1_440_000, 12
# Files about a corpus, not part of it: hidden ones, bare names in capitals (SOURCES), and README.md and its kin.
_NOTE = re.compile(r"\..*|__MACOSX|[A-Z]{4,}|(?i:readme|licen[cs]e)(\.\w+)?")


def _text_files(place: Path) -> list[Path]:
    """The files that a file, a folder or a glob stands for."""
    if files.exists(place) and not place.is_dir():
        if not (place.is_file() or files.archive(place)):
            raise InputError(f"{place} is a pipe or a device. Save the text to a file, or pass its lines from Python.")
        return [place]
    matches = [place] if files.exists(place) else sorted(map(Path, glob.glob(str(place), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(f"No file or folder matches {str(place)!r:.200}. To pass text itself, put it in a list.")
    wanted = {match: not _NOTE.fullmatch(match.name) for match in matches if match.is_file()}
    for folder in filter(Path.is_dir, matches):
        for path in filter(Path.is_file, folder.rglob("*")):
            if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts[:-1]):
                suffix = files.plain(path).suffix.lower()
                is_text = suffix in formats.SUFFIXES or suffix.startswith(".xml-")  # the parts of a dump
                wanted.setdefault(path, is_text and not _NOTE.fullmatch(path.name))
    if skipped := sorted(path.name for path in wanted if not wanted[path]):
        listed = ", ".join(skipped[:5]) + f" and {len(skipped) - 5} more" * (len(skipped) > 5)
        print(f"Passed over as notes or other kinds of file: {listed}. To read one, name it.", file=sys.stderr)
    if not any(wanted.values()):
        raise InputError(f"{place} holds no text files ({', '.join(filter(None, formats.SUFFIXES))}).")
    return sorted(path for path in wanted if wanted[path])


def _name(places: list[Path]) -> str:
    """After the one file, or else the folder that holds them all."""
    common = Path(os.path.commonpath([os.path.abspath(place) for place in places]))  # noqa: PTH100
    if common.is_file() or files.archive(common):
        return files.plain(common).stem
    return next(folder for folder in [common, *common.parents] if folder.is_dir()).name or "corpus"


def _is_path(item: Any) -> bool:
    """Whether an item of a list is meant as a path, even a mistyped one, and not as a document."""
    if isinstance(item, str) and item:
        return files.exists(Path(item)) or bool(
            re.fullmatch(r"\S+(/\*|\.(txt|jsonl?|csv|conllu|parquet|gz|bz2))", item)
        )
    return isinstance(item, os.PathLike)


def _sorted_out(source: Any, column: str) -> tuple[list[Path], Iterable[Any]]:
    """A source as paths, or else as documents."""
    if isinstance(source, str | os.PathLike):
        if not str(source).strip():
            raise InputError("The corpus path is empty. Give a path, or None for the built-in corpus.")
        return [Path(source).expanduser()], ()
    if hasattr(source, "columns"):
        source = source[formats.find_column(source.columns, column)]
    if hasattr(source, "dropna"):
        return [], source.dropna()
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
        raise InputError(
            f"A corpus is a path, a glob, a DataFrame or an iterable of texts, not {type(source).__name__}."
        )
    items = iter(source)
    first = list(islice(items, 1))
    if first and _is_path(first[0]):
        return sorted(Path(path).expanduser() for path in chain(first, items)), ()
    return [], chain(first, items)


def load_corpus(
    source: Any = None,
    *,
    quick: bool = False,
    pipeline: str | Path = parsing.DEFAULT_PIPELINE,
    text_column: str = "text",
    encoding: str = "utf-8",
    n_jobs: int = -1,
) -> Corpus:
    """A parsed corpus, from the built-in text (None), files, folders, globs, a DataFrame or an iterable of documents.

    `quick` takes about the first 300,000 tokens. `pipeline` is the name or folder of a spaCy pipeline. `text_column`
    says where tables and JSON hold their text. `n_jobs` counts processes as joblib does, and a joblib context applies.
    """
    if isinstance(source, Corpus):
        return source.head(min(1, 300_000 / source.n_tokens)) if quick else source
    if not isinstance(n_jobs, int) or n_jobs == 0:
        raise InputError(f"n_jobs is a number of processes, or -1 for one a core, not {n_jobs!r}.")
    try:
        encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try 'utf-8', 'cp1252' or 'utf-16'.") from None
    folder = Path(pipeline).expanduser()
    model = str(folder.resolve() if (folder / "config.cfg").is_file() else pipeline)
    places, documents = ([], ()) if source is None else _sorted_out(source, text_column)
    paths = list(dict.fromkeys(path for place in places for path in _text_files(place)))
    name = builtin.NAME if source is None else _name(places) if places else "text"

    def passages() -> Iterator[read.Passage | read.Sentence]:
        if source is None:
            yield from builtin.passages()
        for path in paths[1:]:  # a file of the wrong kind should show now, not after hours
            next(formats.passages(path, text_column, encoding), None)
        for path in paths:
            yield from formats.passages(path, text_column, encoding)
        yield from formats.records(documents, text_column)

    def parse() -> list[str]:
        if quick:
            head = next(read.batches(passages(), lambda passage: len(passage.text), QUICK_CHARACTERS), [])
            shards = shard.parse_shards(head, model, n_jobs, QUICK_CHARACTERS // QUICK_SHARDS)
        else:
            shards = shard.parse_shards(passages(), model, n_jobs)
        if not shards:
            raise InputError(f"There is no text in {places[0] if places else 'these documents'}.")
        return [path.name for path in shards]

    def listed() -> list[str]:
        """The shards of these files, remembered so that they need not be read again."""
        text = builtin.FORMAT if source is None else [text_column, encoding, *map(files.stamp, paths)]
        key = cache.key(read.FORMAT, store.FORMAT, model, resources.spacy_version(model), bool(quick), text)
        index = cache.cached("corpus", key, lambda folder: cache.write_json(folder / "shards.json", parse()))
        names = cache.read_json(index / "shards.json")
        return names if all(cache.is_whole(cache.home() / "shards" / name) for name in names) else parse()

    names = listed() if source is None or paths else parse()
    return Corpus(name, [cache.home() / "shards" / name for name in names], model)
