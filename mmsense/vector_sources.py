"""`load_vectors`: from a name, a file or an object to a table of word vectors."""

import difflib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mmsense import cache, files, resources, vector_files
from mmsense.errors import InputError
from mmsense.vectors import FORMAT, Vectors

GLOVE = "en_core_web_lg"
GENSIM_DATA = {Path(name).stem: name for name in resources.PINNED if name.startswith("gensim-data/")}


def _checked(vectors: Vectors) -> Vectors:
    if not len(vectors) or not 0 < vectors.dimensions <= vector_files.MOST_DIMENSIONS:
        raise InputError(
            f"Vectors need a word or more, and from 1 to {vector_files.MOST_DIMENSIONS:,} dimensions, "
            f"not {len(vectors):,} and {vectors.dimensions:,}."
        )
    finite = np.isfinite(vectors.matrix.sum(axis=1))  # by sums, to make no second matrix
    if not finite.all():
        raise InputError(f"The vector of {vectors.words[finite.argmin()]!r} holds NaN or an infinite number.")
    return vectors


def _from_spacy(nlp: Any) -> Vectors:
    table, name = nlp.vocab.vectors, f"{nlp.lang}_{nlp.meta['name']}"
    keys = {nlp.vocab.strings[key]: int(row) for key, row in table.key2row.items()}
    if not keys:
        raise InputError(f"The spaCy pipeline {name} has no table of word vectors. Most whose names end in _lg do.")
    words: dict[int, str] = {}
    for word, row in keys.items():  # case variants share a row; its first key names it, in lower case if that is a key
        words.setdefault(row, word.lower() if keys.get(word.lower()) == row else word)
    place = {row: i for i, row in enumerate(sorted(words))}  # a table may have rows that no word uses
    aliases = {word: place[row] for word, row in keys.items() if words[row] not in (word, word.lower())}
    matrix = table.data if len(place) == len(table.data) else table.data[list(place)]
    return _checked(Vectors([words[row] for row in place], matrix, name, aliases))


def _from_object(source: Any) -> Vectors:
    source = getattr(source, "wv", source)  # a gensim model
    if hasattr(source, "index_to_key"):
        return _checked(Vectors([str(key) for key in source.index_to_key], source.vectors, "gensim"))
    if hasattr(source, "pipe_names"):
        return _from_spacy(source)
    if isinstance(source, Mapping) and len({np.shape(vector) for vector in source.values()}) == 1:
        return _checked(Vectors([str(word) for word in source], np.array(list(source.values())), "dict"))
    raise InputError(
        "Vectors come from a name, a path, gensim's KeyedVectors, a spaCy pipeline or a dict of equally long vectors, "
        f"not from this {type(source).__name__}."
    )


def load_vectors(source: Any = "glove", *, unicode_errors: str = "strict") -> Vectors:
    """Word vectors from "glove", "word2vec", a gensim-data name, a file, a spaCy pipeline, KeyedVectors or a dict.

    Names and files are converted once, then memory-mapped; objects share their matrix. With `unicode_errors` set to
    "replace" or "ignore", a file's tokens need not be valid UTF-8.
    """
    if isinstance(source, Vectors):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_object(source)
    if unicode_errors not in ("strict", "replace", "ignore"):
        raise InputError(f"unicode_errors is 'strict', 'replace' or 'ignore', not {unicode_errors!r}.")

    def stored(name: str, build: Callable[[Path], None], *key: object) -> Vectors:
        return Vectors.open(cache.cached("vectors", cache.key(FORMAT, *key), build), name)

    def file(find: Callable[[], Path]) -> Callable[[Path], None]:
        return lambda folder: vector_files.convert(find(), folder, unicode_errors)

    def pipeline(name: str) -> Callable[[Path], None]:
        unused = ["tok2vec", "tagger", "morphologizer", "parser", "lemmatizer", "ner", "senter"]
        return lambda folder: _from_spacy(resources.spacy_pipeline(name, unused)).write(folder)

    path = Path(source).expanduser()
    if source == "glove":
        return stored("glove", pipeline(GLOVE), source)
    if source == "word2vec":
        return stored(
            "word2vec", file(lambda: resources.nltk_path("models/word2vec_sample") / "pruned.word2vec.txt"), source
        )
    if source in GENSIM_DATA:
        return stored(path.name, file(lambda: resources.fetch(GENSIM_DATA[path.name])), source, unicode_errors)
    if files.exists(path) and not path.is_dir():
        name = files.plain(files.member(path))
        label = name.stem if name.suffix.lower() in (".txt", ".bin", ".vec") else name.name
        return stored(label, file(lambda: path), files.stamp(path), unicode_errors)
    if resources.is_pipeline(str(path)):
        return stored(path.name, pipeline(str(path)), str(path), resources.spacy_version(str(path)))
    near = difflib.get_close_matches(str(source), ["glove", "word2vec", *GENSIM_DATA], 2)
    raise InputError(
        f"{str(source)!r:.200} is not a vector file, a spaCy pipeline, 'glove', 'word2vec' or a gensim-data name."
        + (f" Did you mean {' or '.join(map(repr, near))}?" if near else "")
    )
