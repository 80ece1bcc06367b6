"""The second paper's plainest baselines, with one vector for a lemma or for a lemma and its part of speech."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from mmsense.corpus.lexicon import tagged
from mmsense.corpus.store import Corpus
from mmsense.errors import InputError
from mmsense.methods import skip_gram
from mmsense.methods.base import Method
from mmsense.methods.pretraining import Settings, Trained, cbow_settings, pretrain, trained
from mmsense.parsing import CONTENT
from mmsense.usage import Usage, analysed
from mmsense.vectors import Vectors, unit

MEASURES = ("cos", "baladdcos")


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise InputError(f"{name} is one of {', '.join(map(repr, choices))}, not {value!r}.")


class FromCorpus(Method):
    """What the methods that are trained on a corpus's lemmas share. `measure` is section 6.1's Cos or balAddCos."""

    uses = ("text",)
    measure = "cos"
    vectors: Vectors

    def __init__(self, corpus: Corpus, model: Trained) -> None:
        self.corpus_name, self.pipeline, self.seed = corpus.name, corpus.pipeline, model.settings.seed
        self.model, self.lexicon, self.vectors = model, model.lexicon, model.vectors
        if self.lexicon.pos:  # a bare lemma then means its first row: its most frequent part of speech
            self.vectors = Vectors(
                [word.rpartition("/")[0] or word for word in self.lexicon.words], self.vectors.matrix
            )
            self.vectors.key = model.vectors.key

    def with_options(self, *, measure: str) -> Self:
        """The same trained model, scoring substitutes by "cos" or "baladdcos"."""
        check_choice("measure", measure, MEASURES)
        other = copy.copy(self)
        other.measure, other.setting = measure, "" if measure == "cos" else measure
        return other

    def id_of(self, lemma: str, pos: str | None = None) -> int:
        """The lemma's row, with this part of speech if the model has that; 0, which is <unk>, if it has none."""
        found = self.lexicon.pos and self.lexicon.ids.get(tagged(lemma.lower(), pos or "?"))
        return found or max(self.vectors.row(lemma.lower()), 0)

    def token_ids(self, usage: Usage) -> np.ndarray:
        """The row of each token of an analysed usage."""
        assert usage.parse
        words = zip(usage.parse.lemmas, usage.parse.tags, strict=True)
        return np.array([self.id_of(lemma, CONTENT.get(tag, "x")) for lemma, tag in words], dtype=np.int64)

    def directions(self, ids: np.ndarray) -> np.ndarray:
        """Unit vectors of rows, and zero for <unk>."""
        return unit(self.vectors.matrix[ids]) * (ids > 0)[..., None]

    def sentence(self, usage: Usage) -> np.ndarray:
        """The mean direction of the other known words. Its product with a candidate is what balAddCos adds to Cos."""
        ids = np.delete(self.token_ids(usage), [] if usage.index is None else usage.index)
        return self.directions(ids).sum(axis=0) / np.float32(np.count_nonzero(ids) or 1)

    def in_context(self, usage: Usage, ids: np.ndarray) -> np.ndarray:
        """For each word in the target's place, its expected unit vector: the product of two is an expected cosine."""
        return self.directions(ids)

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        usages = analysed(usages, self.pipeline)
        return np.array([self.in_context(u, np.array([self.id_of(u.word, u.pos)]))[0] for u in usages])

    def score_pairs(self, a: Sequence[Usage], b: Sequence[Usage]) -> np.ndarray:
        u, v = self.embed(a), self.embed(b)
        # Rounded, so that a word compared with itself ties with every other such pair.
        return np.where(u.any(axis=1) & v.any(axis=1), np.sum(u * v, axis=1).round(5), np.nan)

    def score_substitutes(self, usages: Sequence[Usage], candidates: Sequence[Sequence[str]]) -> list[np.ndarray]:
        scores = []
        for usage, pool in zip(analysed(usages, self.pipeline), candidates, strict=True):
            ids = np.array([self.id_of(word, usage.pos) for word in (usage.word, *pool)])
            found = self.in_context(usage, ids)
            query = found[0] + self.sentence(usage) if self.measure == "baladdcos" else found[0]
            scores.append(np.where((ids[1:] > 0) & (ids[0] > 0), found[1:] @ query, np.nan))
        return scores


class CBOW(FromCorpus):
    """Mikolov et al.'s continuous bag of words: the vectors from which every pair starts."""

    @classmethod
    def train(cls, corpus: Corpus, seed: int = 0, **settings: Any) -> Self:
        """`settings` are those of `pretraining.Settings`. The result is cached."""
        return cls(corpus, pretrain(corpus, cbow_settings(corpus, seed, **settings)))


class POS(FromCorpus):
    """CBOW with a vector for each lemma and part of speech (Paetzold and Specia, 2016)."""

    @classmethod
    def train(cls, corpus: Corpus, seed: int = 0, **settings: Any) -> Self:
        return cls(corpus, pretrain(corpus, cbow_settings(corpus, seed, **settings), pos=True))


class SGNS(FromCorpus):
    """Mikolov et al.'s skip-gram with negative sampling."""

    @classmethod
    def train(cls, corpus: Corpus, seed: int = 0, epochs: int = skip_gram.EPOCHS, **settings: Any) -> Self:
        chosen = Settings(seed, epochs=epochs, **settings)
        lexicon = chosen.lexicon(corpus)
        return cls(corpus, trained("sgns", lexicon, chosen, lambda to: skip_gram.train(corpus, lexicon, chosen, to)))
