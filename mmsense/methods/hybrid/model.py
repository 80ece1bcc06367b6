"""Training the hybrid, and its answers to the method interface."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from mmsense import cache, parsing, wordnet
from mmsense.corpus.store import Corpus
from mmsense.errors import InputError
from mmsense.methods.base import Method
from mmsense.methods.hybrid import sense_model, tables
from mmsense.methods.hybrid.contexts import Contexts, numbered
from mmsense.methods.hybrid.definition import Definition, placed
from mmsense.methods.hybrid.explanation import Explanation, explain
from mmsense.methods.hybrid.reading import Reading
from mmsense.methods.hybrid.spaces import Whitened
from mmsense.methods.hybrid.substitution import Substitution
from mmsense.methods.pretraining import Settings
from mmsense.usage import Usage, analysed
from mmsense.vector_sources import load_vectors
from mmsense.vectors import Vectors, unit
from mmsense.wordnet import Synset, WordNet

# Fitted on dev, with GloVe and the Wikipedia sample; notebook 07 fits them again. No weight belongs to a word.
WEIGHTS = {
    "substitutes": {
        "meaning": 2.65, "itself": -3.97, "topic": 2.36, "dependencies": 0.21, "neighbourhood": 0.79, "crowd": -1.96,
        "sense": 3.91, "relatives": 1.36,
    },
    "definitions": {
        "words": 3.73, "glosses": 5.71, "neighbourhood": 3.24, "stand_in": 3.65, "dependencies": 0.25,
        "part_of_speech": 0.5, "length": -0.4,
    },
    # Shares of an embedding. WiC's training pairs set the ratios among the last three. The rest are round guesses,
    # since the one benchmark that could set them, SCWS, has no dev split.
    "embedding": {"meaning": 1.0, "gloss": 1.0, "neighbourhood": 0.3, "sense": 0.3, "topic": 0.2, "roles": 0.1},
}  # fmt: skip
_NEED_WORDNET = {"sense", "relatives", "glosses", "part_of_speech", "gloss"}
_BATCH_TOKENS = 50_000


def _batches(usages: Sequence[Usage]) -> Iterator[slice]:
    """Runs of usages of bounded size."""
    number = np.cumsum([len(usage.tokens) + 10 for usage in usages]) // _BATCH_TOKENS
    cuts = [*np.flatnonzero(np.diff(number, prepend=-1)).tolist(), len(usages)]
    return map(slice, cuts, cuts[1:])


class Hybrid(Method):
    """Get one from `Hybrid.train` or `mm.load_model`. Outside English it does without the signals from WordNet."""

    vectors: Vectors

    def __init__(
        self,
        corpus_tables: tables.Tables,
        senses: sense_model.SenseModel | None,
        about: Mapping[str, Any],
        corpus: Corpus | None,
    ) -> None:
        self.tables, self.sense_model, self.about, self.corpus = corpus_tables, senses, dict(about), corpus
        self.corpus_name, self.pipeline, self.seed = about["corpus"], about["pipeline"], about["seed"]
        self.vectors = corpus_tables.space.vectors
        self.uses = ("vectors", "text", "wordnet", "labels") if senses else ("vectors", "text", "labels")
        self.weights = {
            task: {name: weight for name, weight in weights.items() if senses or name not in _NEED_WORDNET}
            for task, weights in about["weights"].items()
        }

    @classmethod
    def train(cls, corpus: Corpus, vectors: Any = "glove", seed: int = 0) -> Hybrid:
        """Count the corpus's dependencies and, for English, learn senses from SemCor. Both stages are cached."""
        if not isinstance(corpus, Corpus):
            raise InputError("Hybrid.train takes a corpus first: mm.Hybrid.train(mm.load_corpus(path), vectors).")
        settings, vectors = Settings(seed), load_vectors(vectors)
        counted = cache.cached(
            "dependencies",
            cache.key(tables.FORMAT, corpus.key, int(seed)),
            lambda folder: tables.train(corpus, settings.lexicon(corpus, pos=True), seed, folder),
        )
        about = {"corpus": corpus.name, "pipeline": corpus.pipeline, "seed": int(seed), "weights": WEIGHTS}
        if parsing.language(corpus.pipeline) != "en":
            space = Whitened.fit(vectors, (word[:-2] for word in cache.read_json(counted / "words.json")[:30_000]))
            return cls(tables.Tables(counted, space), None, about, corpus)
        key = cache.key(sense_model.FORMAT, wordnet.FORMAT, vectors.key, vectors.words)
        learnt = cache.cached("senses", key, partial(sense_model.train, vectors))
        space = Whitened(vectors, np.load(learnt / "whitening.npy"))
        return cls(tables.Tables(counted, space), sense_model.SenseModel(learnt, wordnet.load()), about, corpus)

    def save(self, path: str | Path, with_corpus: bool = False, overwrite: bool = False, pairs_mb: float = 200) -> Any:
        """Write a self-contained folder for `mm.load_model`, and report what it holds. See docs/formats.md."""
        from mmsense.methods.saved import save

        return save(self, path, with_corpus, overwrite, pairs_mb)

    @property
    def wordnet(self) -> WordNet:
        return self.sense_model.wordnet if self.sense_model else super().wordnet

    def reading(self, usages: Sequence[Usage]) -> Reading:
        return Reading(analysed(usages, self.pipeline), self.tables, self.sense_model)

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        shares = self.weights["embedding"]
        batches = (self.reading(usages[batch]).embedding() for batch in _batches(usages))
        return np.vstack([unit(np.hstack([parts[name] * shares[name] ** 0.5 for name in shares])) for parts in batches])

    def substitute_signals(self, usages: Sequence[Usage], candidates: Sequence[Sequence[str]]) -> pd.DataFrame:
        """A column a signal and a row a candidate, indexed by the number of its usage. Unknown words get NaN."""
        batches = ((b.start, Substitution(self.reading(usages[b]), candidates[b])) for b in _batches(usages))
        return pd.concat(self._signals("substitutes", signals, first) for first, signals in batches)

    def definition_signals(self, usages: Sequence[Usage], definitions: Sequence[Sequence[Usage]]) -> pd.DataFrame:
        """Likewise, with a row a definition."""

        def signals(batch: slice) -> pd.DataFrame:
            texts, other = numbered(definition for pool in definitions[batch] for definition in pool)
            item = np.repeat(np.arange(len(usages[batch])), [len(pool) for pool in definitions[batch]])
            examples = self.reading(placed(analysed(usages[batch], self.pipeline), self.tables.space))
            pairs = Definition(examples, self.reading(texts) if texts else examples, item, other)
            return self._signals("definitions", pairs, batch.start)

        return pd.concat(map(signals, _batches(usages)))

    def _signals(self, task: str, signals: Substitution | Definition, first: int) -> pd.DataFrame:
        columns = {name: np.where(signals.known, getattr(signals, name)(), np.nan) for name in self.weights[task]}
        return pd.DataFrame(columns, index=signals.item + first)

    def score_substitutes(self, usages: Sequence[Usage], candidates: Sequence[Sequence[str]]) -> list[np.ndarray]:
        return weighted(self.substitute_signals(usages, candidates), self.weights["substitutes"], len(usages))

    def score_definitions(self, usages: Sequence[Usage], definitions: Sequence[Sequence[Usage]]) -> list[np.ndarray]:
        """The log-probability of each definition, among those offered for the same usage."""
        scores = weighted(self.definition_signals(usages, definitions), self.weights["definitions"], len(usages))
        for row in scores:
            if (known := ~np.isnan(row)).any():
                row[known] = log_softmax(row[known])
        return scores

    def score_senses(self, usages: Sequence[Usage], synsets: Sequence[Sequence[Synset]]) -> list[np.ndarray]:
        """The probability of each sense."""
        usages, chances = self._in_english(usages, "senses"), []
        assert self.sense_model
        for batch in _batches(usages):
            chances.append(self.sense_model(Contexts(usages[batch], self.tables.space), synsets[batch]).chance)
        return np.split(np.concatenate(chances), np.cumsum([len(pool) for pool in synsets])[:-1])

    def near_words(self, usages: Sequence[Usage]) -> list[list[str]]:
        found, weights = self.tables.neighbours([(usage.word, usage.pos) for usage in usages])
        return [[self.tables.lemmas[i] for i in row[kept > 0]] for row, kept in zip(found, weights, strict=True)]

    def explain(self, usage: Any, candidates: Sequence[str] | None = None, k: int = 5) -> Explanation:
        """The best k substitutes for one usage, with the signals, context words and sentences behind them."""
        return explain(self, usage, candidates, k)


def weighted(signals: pd.DataFrame, weights: Mapping[str, float], n: int) -> list[np.ndarray]:
    """The weighted sum of the named signals, as one array for each of n usages."""
    scores = signals[list(weights)].to_numpy() @ np.array([*weights.values()])
    return np.split(scores, np.searchsorted(signals.index, np.arange(1, n)))
