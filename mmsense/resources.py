"""Where outside data comes from: spaCy's models, NLTK's corpora and the public benchmarks."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from functools import cache as once
from importlib import metadata
from pathlib import Path
from typing import Any

from mmsense import cache
from mmsense.errors import Unavailable


def spacy_pipeline(name: str, exclude: Sequence[str] = ()) -> Any:
    import spacy

    return spacy.load(name, exclude=list(exclude))


def spacy_version(name: str) -> str:
    """What identifies a pipeline's weights, for cache keys, without loading spaCy."""
    return metadata.version(name)


def nltk_path(name: str) -> Path:
    """A folder of nltk_data, such as "corpora/wordnet". It is a copy, since NLTK refuses conda's hard links."""
    source = Path(sys.prefix) / "lib" / "nltk_data" / name
    if source.name not in ("wordnet", "omw-1.4"):
        return source
    return cache.cached("nltk", source.name, lambda folder: shutil.copytree(source, folder / name)) / name


def nltk_corpus(name: str) -> Any:
    """NLTK's reader of a corpus, such as "wordnet" or "brown"."""
    import nltk

    for needed in [name, "omw-1.4"] if name == "wordnet" else [name]:
        root = str(nltk_path(f"corpora/{needed}").parents[1])
        if root not in nltk.data.path:
            nltk.data.path.insert(0, root)
    return getattr(nltk.corpus, name)


def fetch(name: str) -> Path:
    """A public benchmark file, such as "scws/ratings.txt"."""
    path = Path(os.environ.get("MMSENSE_MIRROR", "")) / name
    if not path.exists():
        raise Unavailable(name)
    return path


@once
def stop_words() -> frozenset[str]:
    """NLTK's English stop words."""
    return frozenset((nltk_path("corpora/stopwords") / "english").read_text(encoding="utf-8").split())
