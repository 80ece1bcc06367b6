"""`load_vectors`: from a name, a file or an object to a memory-mapped table."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mmsense import cache, resources
from mmsense.vectors import FORMAT, Vectors

GLOVE = "en_core_web_lg"


def _from_spacy(pipeline: str, folder: Path) -> None:
    vocab = resources.spacy_pipeline(pipeline, exclude=["tok2vec", "tagger", "parser", "ner", "senter"]).vocab
    words = [""] * len(vocab.vectors)
    keys = {vocab.strings[key]: int(row) for key, row in vocab.vectors.key2row.items()}
    for word, row in keys.items():  # case variants share a row; its first key names it, in lower case if that is a key
        if not words[row]:
            words[row] = word.lower() if keys.get(word.lower()) == row else word
    aliases = {word: row for word, row in keys.items() if words[row] != word and words[row] != word.lower()}
    Vectors(words, np.asarray(vocab.vectors.data), aliases=aliases).write(folder)


def _word2vec(folder: Path) -> None:
    from gensim.models import KeyedVectors

    loaded = KeyedVectors.load_word2vec_format(resources.nltk_path("models/word2vec_sample") / "pruned.word2vec.txt")
    Vectors(loaded.index_to_key, loaded.vectors).write(folder)


def load_vectors(source: Any = "glove") -> Vectors:
    if isinstance(source, Vectors):
        return source
    build = {"glove": partial(_from_spacy, GLOVE), "word2vec": _word2vec}[source]
    return Vectors.open(cache.cached("vectors", cache.key(FORMAT, source), build), source)
