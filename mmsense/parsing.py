"""Text to lemmas, tags and dependencies, as integer arrays.

Any spaCy pipeline works. The default one gets two short cuts that leave its answers as they are: its encoder runs as
a few matrix products (`encoder.py`), and its rules for tags and lemmas run once for each kind of token.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from mmsense import resources

if TYPE_CHECKING:
    from spacy.tokens import Doc

DEFAULT_PIPELINE = "en_core_web_sm"
TAGS = (
    "X", "NOUN", "VERB", "ADJ", "ADV", "PROPN", "ADP", "AUX", "CCONJ", "DET", "INTJ", "NUM", "PART", "PRON", "PUNCT",
    "SCONJ", "SYM",
)  # fmt: skip
# WordNet's letter for each content tag. Stanford's tags, which the second paper uses, count names as nouns too.
CONTENT = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
_BATCH = 256
_MOST_WORDS = 200_000  # spaCy remembers every word that it meets, so start afresh after this many


@dataclass(frozen=True)
class Parsed:
    """Parsed text. `form`, `lemma` and `relation` index `strings`; `head` is an offset from the token, 0 at a root."""

    strings: list[str]
    form: np.ndarray
    space: np.ndarray
    lemma: np.ndarray
    tag: np.ndarray
    head: np.ndarray
    relation: np.ndarray
    sentences: np.ndarray  # where each sentence starts, then the number of tokens
    documents: np.ndarray  # where each document starts


def _pack(table: np.ndarray, names: Sequence[str], documents: np.ndarray) -> Parsed:
    """From rows of (form, lemma, relation, tag, head, space, starts a sentence), the first four indexing `names`."""
    number: dict[str, int] = {}

    def renumbered(column: np.ndarray, lower: bool) -> np.ndarray:
        used, where = np.unique(column, return_inverse=True)
        new = [number.setdefault(names[i].lower() if lower else names[i], len(number)) for i in used.tolist()]
        return np.array(new, dtype=np.int32)[where]

    form, lemma, relation = (renumbered(table[:, column], lower=column > 0) for column in range(3))
    used, where = np.unique(table[:, 3], return_inverse=True)
    tag = np.array([TAGS.index(names[i]) if names[i] in TAGS else 0 for i in used.tolist()], dtype=np.uint8)[where]
    sentences = np.append(np.flatnonzero(table[:, 6] == 1), len(table))
    head, space = table[:, 4].astype(np.int16), table[:, 5].astype(bool)
    return Parsed(list(number), form, space, lemma, tag, head, relation, sentences, documents)


def from_rows(rows: Sequence[tuple[str, str, str, str, int, bool, bool]], documents: Sequence[int]) -> Parsed:
    """From text parsed elsewhere. A row is (form, lemma, relation, tag, head offset, space after, starts sentence)."""
    names: dict[str, int] = {}
    table = [[*(names.setdefault(text, len(names)) for text in row[:4]), *row[4:]] for row in rows]
    return _pack(np.array(table, dtype=np.int64).reshape(-1, 7), list(names), np.array(documents, dtype=np.int64))


class Parser:
    """One loaded pipeline. Get it from `parser`, which keeps one a process."""

    def __init__(self, pipeline: str) -> None:
        self.nlp = resources.spacy_pipeline(pipeline, exclude=["ner", "senter"])
        self.fast = pipeline == DEFAULT_PIPELINE
        if self.fast:
            from spacy.pipeline import AttributeRuler
            from thinc.api import NumpyOps

            from mmsense.encoder import Encoder

            self.tagger, self.parser, self.ruler, self.lemmatizer = (
                dict(self.nlp.pipeline)[name] for name in ("tagger", "parser", "attribute_ruler", "lemmatizer")
            )
            tok2vec = dict(self.nlp.pipeline)["tok2vec"]
            for pipe in (tok2vec, self.tagger, self.parser):
                for layer in pipe.model.walk():
                    layer.ops = NumpyOps(use_blis=False)  # NumPy's BLAS is several times faster than the bundled one
            self.encoder = Encoder(tok2vec.model)
            # The few rules that look at two tokens ("there is", "gon na") cannot be remembered by token.
            self.phrase_ruler = AttributeRuler(self.nlp.vocab)
            self.phrase_ruler.add_patterns(rule for rule in self.ruler.patterns if len(rule["patterns"][0]) > 1)
            self.nlp.tokenizer.max_cache_size = _MOST_WORDS
            # The rules ask for a token's relation only if it is a stop word, or has one of these tags or relations.
            names = ("IN", "DT", "WDT", "aux", "auxpass")
            self.relation_matters = np.array([self.nlp.vocab.strings[name] for name in names], dtype=np.uint64)
            index = self.lemmatizer.lookups.get_table("lemma_index")
            for key in list(index):  # it searches these long lists for every new word
                index[key] = set(index[key])
            self.known: dict[int, tuple[int, int]] = {}

    def __call__(self, texts: Iterable[str | Sequence[str]]) -> Parsed:
        """Parse strings or token lists, each as a document."""
        from spacy.tokens import Doc

        tables: list[np.ndarray] = [np.empty((0, 7), dtype=np.uint64)]
        lengths = [0]
        stream = (self.nlp.make_doc(t) if isinstance(t, str) else Doc(self.nlp.vocab, list(t)) for t in texts)
        while docs := list(islice(stream, _BATCH)):
            lengths += map(len, docs)
            if docs := [doc for doc in docs if len(doc)]:
                tables.append(self._quickly(docs) if self.fast else _table(self.nlp.pipe(docs)))
        table, starts = np.concatenate(tables), np.cumsum(lengths)[:-1]
        table[:, 1] = np.where(table[:, 1], table[:, 1], table[:, 0])  # a pipeline with no lemmatizer
        hashes, where = np.unique(table[:, :4], return_inverse=True)
        table = table.view(np.int64)
        table[:, :4] = where.reshape(-1, 4)
        return _pack(table, [self.nlp.vocab.strings[h] for h in hashes.tolist()], starts)

    def _quickly(self, docs: list[Doc]) -> np.ndarray:
        for doc, tensor in zip(docs, self.encoder(docs), strict=True):
            doc.tensor = tensor
        docs = list(self.parser.pipe(self.tagger.pipe(docs, batch_size=32), batch_size=128))
        table = _table(map(self.phrase_ruler, docs))
        kinds, is_stop = np.hsplit(
            np.concatenate([doc.to_array(["ORTH", "TAG", "DEP", "IS_STOP"]) for doc in docs]), [3]
        )
        kinds[~(is_stop[:, 0].astype(bool) | np.isin(kinds[:, 1:], self.relation_matters).any(axis=1)), 2] = 0
        digests = kinds @ np.array([1, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], dtype=np.uint64)
        unique, first, where = np.unique(digests, return_index=True, return_inverse=True)
        if new := [i for digest, i in zip(unique.tolist(), first.tolist(), strict=True) if digest not in self.known]:
            self.known.update(zip(digests[new].tolist(), self._rules(kinds[new]), strict=True))
        ruled = np.array([self.known[digest] for digest in unique.tolist()], dtype=np.uint64)[where]
        table[:, [1, 3]] = np.where(table[:, [1, 3]], table[:, [1, 3]], ruled)
        return table

    def _rules(self, kinds: np.ndarray) -> list[tuple[int, int]]:
        """Lemma and tag of each (form, fine tag, relation), from the pipeline's own rules."""
        from spacy.tokens import Doc

        # Strangers stand side by side here, so cut between any two that a two-token rule would match.
        words = [self.nlp.vocab.strings[form] for form in kinds[:, 0].tolist()]
        doc = Doc(self.nlp.vocab, words=words).from_array(["TAG", "DEP"], kinds[:, 1:].copy())  # type: ignore[arg-type]
        apart = {start + 1 for _, start, _ in self.phrase_ruler.match(doc)}
        if apart:
            cuts = [0, *sorted(apart), len(kinds)]
            return [row for a, b in zip(cuts, cuts[1:], strict=False) for row in self._rules(kinds[a:b])]
        return [(lemma, tag) for lemma, tag in self.lemmatizer(self.ruler(doc)).to_array(["LEMMA", "POS"]).tolist()]


def _table(docs: Iterable[Doc]) -> np.ndarray:
    return np.concatenate(
        [doc.to_array(["ORTH", "LEMMA", "DEP", "POS", "HEAD", "SPACY", "SENT_START"]) for doc in docs]
    )


_parsers: dict[str, Parser] = {}


def parser(pipeline: str = DEFAULT_PIPELINE) -> Parser:
    if pipeline not in _parsers or len(_parsers[pipeline].nlp.vocab) > _MOST_WORDS:
        _parsers[pipeline] = Parser(pipeline)
    return _parsers[pipeline]


def language(pipeline: str) -> str:
    return "en" if pipeline == DEFAULT_PIPELINE else parser(pipeline).nlp.lang
