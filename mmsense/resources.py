"""Outside data: spaCy's models, NLTK's corpora, gensim-data's vectors and the public benchmarks.

Each has a name, which is its path in a mirror, such as "scws/ratings.txt". It is sought among the installed packages,
in the folder MMSENSE_MIRROR, in the cache, and last at its makers' address. Nothing downloaded is run.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import sys
import zipfile
from collections.abc import Iterable, Sequence
from functools import cache as once
from importlib import metadata
from pathlib import Path
from typing import Any

from mmsense import cache, files
from mmsense.errors import InputError, Unavailable

SPACY_RELEASE = "3.8.0"
_SPACY_NAME = re.compile(r"[a-z]{2,3}_(core|dep|ent|sent)_[a-z]+_(sm|md|lg)")
# The addresses of files that are not pinned: NLTK revises its archives in place, and spaCy has a model a language.
ADDRESSES = {
    "nltk_data": "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/{path}",
    "spacy": "https://github.com/explosion/spacy-models/releases/download/{release}/{path}",
}
TIMEOUT = (3, 60)  # seconds to connect, and between bytes
_ROWS = Path(__file__).with_name("downloads.tsv").read_text(encoding="utf-8").splitlines()[1:]
PINNED = {name: (digest, url) for name, digest, url in map(str.split, _ROWS)}
_CORPORA = "wordnet semcor stopwords abc brown europarl_raw gutenberg inaugural movie_reviews reuters state_union"

# What a default run cannot do without, and what it marks as unavailable.
ESSENTIAL = (
    *(name for name in PINNED if name.startswith("spacy/")),
    *(f"nltk_data/corpora/{name}.zip" for name in _CORPORA.split()),
    "nltk_data/models/word2vec_sample.zip",
)
BENCHMARKS = tuple(name for name in PINNED if name.startswith(("lexsub/", "scws/", "wic/", "wsd/")))


def address(name: str) -> str:
    folder, _, path = name.partition("/")
    if name in PINNED:
        return PINNED[name][1]
    if folder not in ADDRESSES:
        raise InputError(f"{name!r} is not a file that mmsense downloads. `mmsense data` lists those.")
    return ADDRESSES[folder].format(path=path, release=path.partition("-py3")[0])


def _nltk_roots() -> Iterable[Path]:
    yield Path(sys.prefix, "lib", "nltk_data")  # conda's, which saves importing NLTK
    import nltk

    yield from map(Path, nltk.data.path)


def _installed(name: str) -> Path | None:
    folder, _, path = name.partition("/")
    places: Iterable[Path] = ()
    if folder == "nltk_data":
        places = (root / form for root in _nltk_roots() for form in (path.removesuffix(".zip"), path))
    elif folder == "spacy":
        model = path.partition("-")[0]
        packages = metadata.distributions(name=model)
        places = (Path(str(package.locate_file(f"{model}/{model}-{SPACY_RELEASE}"))) for package in packages)
    return next((place for place in places if place.exists()), None)


def _mirrored(name: str) -> Path | None:
    mirror = os.environ.get("MMSENSE_MIRROR")
    return path if mirror and (path := Path(mirror, name).expanduser()).is_file() else None


def _key(name: str) -> str:
    return cache.key(name, PINNED[name][0] if name in PINNED else None)


def status(name: str) -> str:
    """Where it is: "installed", "mirror", "cache" or "missing". This downloads nothing."""
    if _installed(name):
        return "installed"
    if _mirrored(name):
        return "mirror"
    return "cache" if cache.is_whole(cache.home() / "downloads" / _key(name)) else "missing"


def missing(names: Iterable[str] = ESSENTIAL) -> list[str]:
    return [name for name in names if status(name) == "missing"]


def _download(name: str, wanted: Iterable[str], folder: Path) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    url, digest = address(name), PINNED[name][0] if name in PINNED else None
    downloader = pooch.HTTPDownloader(progressbar=name not in BENCHMARKS, timeout=TIMEOUT, chunk_size=1 << 16)
    try:
        path = pooch.retrieve(url, digest, Path(name).name, folder, downloader=downloader)
        if name.endswith((".zip", ".whl")) and not zipfile.is_zipfile(path):
            raise ValueError
        return
    except ValueError:
        cause = "what arrived is not the expected file"
    except OSError as error:
        response = getattr(error, "response", None)
        cause = f"HTTP {response.status_code}" if response is not None else error.strerror or type(error).__name__
    listed = "".join(f"\n  {other}  from  {address(other)}" for other in missing(dict.fromkeys([name, *wanted])))
    raise Unavailable(
        f"Could not download {name} ({cause}). Try again when online, or save these files under these names in a "
        f"folder, and set MMSENSE_MIRROR to it:{listed}"
    )


def fetch(name: str, wanted: Iterable[str] = ()) -> Path:
    """The file or installed folder. If it cannot be had, the error also lists what is missing of `wanted`."""
    if path := _installed(name):
        return path
    if path := _mirrored(name):
        if name in PINNED:
            algorithm, digest = PINNED[name][0].split(":")
            with path.open("rb") as file:
                found = hashlib.file_digest(file, algorithm).hexdigest()
            if found != digest:
                raise Unavailable(f"{name} in MMSENSE_MIRROR has the wrong hash. Replace it with {address(name)}.")
        return path
    related = (
        ESSENTIAL if name in ESSENTIAL else [other for other in BENCHMARKS if Path(other).parent == Path(name).parent]
    )
    folder = cache.cached("downloads", _key(name), lambda folder: _download(name, [*related, *wanted], folder))
    return folder / Path(name).name


def require(names: Sequence[str] = ESSENTIAL) -> None:
    """Fetch all of these. The first failure raises one error that lists all that is missing and how to get it."""
    for name in names:
        fetch(name, names)


def _unpacked(name: str, inner: str) -> Path:
    """The folder `inner` of an archive, or the same folder as it was installed."""
    path = fetch(name)
    if path.is_dir():
        return path

    def build(folder: Path) -> None:
        try:
            with zipfile.ZipFile(path) as zipped:
                zipped.extractall(folder, [item for item in zipped.namelist() if item.startswith(f"{inner}/")])
        except zipfile.BadZipFile:
            raise Unavailable(f"{path} is damaged. Replace it with {address(name)}.") from None

    return cache.cached("unpacked", cache.key(files.stamp(path)), build) / inner


def is_pipeline(name: str) -> bool:
    """Whether this is a spaCy pipeline: a folder, an installed package, or one that spaCy's makers publish."""
    return bool(_SPACY_NAME.fullmatch(name) or _spacy_package(name)) or (
        files.exists(Path(name)) and Path(name, "config.cfg").is_file()
    )


def _spacy_package(name: str) -> metadata.Distribution | None:
    found = metadata.distributions(name=name) if name.isidentifier() else ()
    return next((package for package in found if package.entry_points.select(group="spacy_models")), None)


def spacy_version(name: str) -> str:
    """What identifies a pipeline's weights, for cache keys, without loading spaCy."""
    if package := _spacy_package(name):
        return package.version
    if not is_pipeline(name):
        raise InputError(
            f"{name!r} is not a spaCy pipeline. Give a name from spacy.io/models, such as 'de_core_news_sm', an "
            "installed package, or the folder that holds a pipeline's config.cfg."
        )
    if Path(name).is_dir():
        return cache.key([files.stamp(path) for path in sorted(Path(name).rglob("*")) if path.is_file()])
    return SPACY_RELEASE


def spacy_pipeline(name: str, exclude: Sequence[str] = ()) -> Any:
    spacy_version(name)  # refuses what is no pipeline
    wheel, source = f"spacy/{name}-{SPACY_RELEASE}-py3-none-any.whl", Path(name)
    if wheel in PINNED or not (_spacy_package(name) or source.is_dir()):  # other releases hold other vectors
        source = _unpacked(wheel, f"{name}/{name}-{SPACY_RELEASE}")
    import spacy

    return spacy.load(source if source.is_dir() else name, exclude=list(exclude))


def nltk_path(name: str) -> Path:
    """A folder of nltk_data, such as "corpora/semcor"."""
    return _unpacked(f"nltk_data/{name}.zip", Path(name).name)


def nltk_corpus(name: str) -> Any:
    """NLTK's reader of a corpus, such as "wordnet". It reads a copy, since NLTK refuses conda's hard links."""
    import nltk

    root = cache.cached(
        "nltk", cache.key(name), lambda folder: shutil.copytree(nltk_path(f"corpora/{name}"), folder / "corpora" / name)
    )
    if str(root) not in nltk.data.path:
        nltk.data.path.insert(0, str(root))
    return getattr(nltk.corpus, name)


@once
def stop_words() -> frozenset[str]:
    """NLTK's English stop words."""
    return frozenset((nltk_path("corpora/stopwords") / "english").read_text(encoding="utf-8").split())


def _entries() -> list[Path]:
    """The cache's own folders, known by their keys, since MMSENSE_HOME may hold other things too."""
    return [path for path in cache.home().glob("*/*") if re.fullmatch(r"[0-9a-f]{24}(\.draft)?", path.name)]


def cache_sizes() -> dict[str, int]:
    """The bytes that each kind of entry takes in the cache, such as "shards" or "downloads"."""
    sizes: dict[str, int] = {}
    for entry in sorted(_entries()):
        size = sum(path.stat().st_size for path in entry.rglob("*") if path.is_file())
        sizes[entry.parent.name] = sizes.get(entry.parent.name, 0) + size
    return sizes


def clear_cache(kinds: Sequence[str] = ()) -> int:
    """Delete these kinds of entry, or all of them, and return the bytes freed."""
    sizes = cache_sizes()
    if unknown := [kind for kind in kinds if kind not in sizes]:
        raise InputError(f"The cache holds no {unknown[0]!r}. It holds: {', '.join(sizes) or 'nothing'}.")
    for entry in _entries():
        if entry.is_dir() and entry.parent.name in (kinds or sizes):
            shutil.rmtree(entry)
    return sum(sizes[kind] for kind in set(kinds or sizes))
