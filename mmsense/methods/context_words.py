"""A vector for each word and context word (Ashihara et al., 2018), with the scores of their sections 5.1 and 6.1."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mmsense.corpus.lexicon import CLASS_OF_TAG, UNKNOWN
from mmsense.corpus.store import Corpus
from mmsense.errors import InputError
from mmsense.methods.base import known_cosine
from mmsense.methods.pair_index import PairIndex, links
from mmsense.methods.pair_training import PairTrainer, Recipe
from mmsense.methods.pretraining import Trained, cbow_settings, check_range, pretrain
from mmsense.methods.single_sense import MEASURES, FromCorpus, check_choice
from mmsense.parsing import CONTENT, TAGS
from mmsense.usage import Usage, analysed
from mmsense.vectors import Vectors, unit

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

MOST_CONTEXTS = 20
_BATCH = 50_000  # pair vectors held at once
_REMEMBERED = 50_000
_TAG_IDS = {tag: i for i, tag in enumerate(TAGS)}

Word = str | tuple[str, str | None]  # a lemma, or a lemma and its part of speech


@dataclass(frozen=True)
class Scoring:
    """How pair vectors become one score.

    `back_off`: "skip" leaves out an unseen pair, and compares the plain words if nothing remains, as the paper does;
    "word" lets it keep its word's vector. A pair whose count lies outside `band` is treated as unseen.
    `whiten` centres the vectors and damps their strongest directions, which otherwise dominate every cosine.
    """

    score: str = "maxc"
    measure: str = "cos"
    back_off: str = "word"
    band: tuple[int, float] = (1, np.inf)
    whiten: bool = True

    def __post_init__(self) -> None:
        check_choice("score", self.score, ("avg", "max", "avgc", "maxc"))
        check_choice("measure", self.measure, MEASURES)
        check_choice("back_off", self.back_off, ("skip", "word"))
        check_choice("whiten", self.whiten, (True, False))
        if np.shape(self.band) != (2,) or not 1 <= self.band[0] <= self.band[1]:
            raise InputError(f"band is the lowest and the highest count, such as (1, 5), not {self.band!r}.")

    def slots(self, counts: np.ndarray) -> np.ndarray:
        """Which vector stands for each context word: its own, numbered from 1, or the plain word's, 0."""
        return np.arange(1, counts.shape[-1] + 1) * ((counts >= self.band[0]) & (counts <= self.band[1]))

    def combine(self, similarities: np.ndarray, a: np.ndarray, b: np.ndarray, shared: bool) -> np.ndarray:
        """One score for each n from `similarities[n, i, j]`, of a target's vector i and another word's vector j.

        `a[i]` and `b[n, j]` are the pairs' counts. With `shared` context words, Avgc and Maxc take only i = j.
        """
        if not a.size or not b.size:
            if self.back_off == "skip":
                return similarities[:, 0, 0]
            a, b = a if a.size else np.zeros(1), b if b.size else np.zeros((len(b), 1))
        i, j, n = self.slots(a), self.slots(b), np.arange(len(b))[:, None]
        if not (shared and self.score.endswith("c")):
            i, j = i.repeat(j.shape[1]), np.tile(j, len(i))
        values, used = similarities[n, i, j], (i * j > 0) | (self.back_off == "word")
        if self.score.startswith("max"):
            scores = np.where(used, values, -np.inf).max(axis=1)
        else:
            scores = (values * used).sum(axis=1) / np.maximum(used.sum(axis=1), 1)
        return np.where(used.any(axis=1), scores, similarities[:, 0, 0])


PAPER = {**asdict(Recipe()), **asdict(Scoring(back_off="skip", whiten=False))}


class Senses(NamedTuple):
    """Some words under the same context words. `vectors[w, 0]` is the plain word; `counts[w, c]` go with the rest."""

    vectors: np.ndarray
    counts: np.ndarray


class Comparison(NamedTuple):
    """All that any score needs to know of a target and the words compared with it."""

    cosines: np.ndarray  # [other word, the target's vector, its vector]
    fits: np.ndarray  # [other word, 1, its vector]: the mean cosine with the sentence's words
    target_counts: np.ndarray
    counts: np.ndarray
    known: np.ndarray


class ContextWords(FromCorpus):
    """`train` pre-trains and indexes; a pair's vector is post-trained whenever it is needed."""

    def __init__(self, corpus: Corpus, model: Trained) -> None:
        super().__init__(corpus, model)
        self.name = "context-words+pos" if self.lexicon.pos else "context-words"
        self.index, self.scoring = PairIndex(corpus, self.lexicon), Scoring()
        self.trainer = PairTrainer(model, self.index, Recipe())
        self._compared: dict[Any, Comparison] = {}

    @classmethod
    def train(cls, corpus: Corpus, pos: bool = False, seed: int = 0, **options: Any) -> Self:
        """With `pos`, words carry their part of speech. `options` are fields of `Settings`, `Recipe` or `Scoring`."""
        settings = _take(cbow_settings(corpus, seed), options)
        _varied(Recipe(), Scoring(), options)  # a mistyped option fails before the long work
        return cls(corpus, pretrain(corpus, settings, bool(pos))).with_options(**options)

    @property
    def options(self) -> dict[str, Any]:
        return asdict(self.trainer.recipe) | asdict(self.scoring)

    def with_options(self, **options: Any) -> Self:
        """The same pre-trained model with other fields of `Recipe` or `Scoring`. Scorings share their pair vectors."""
        other = copy.copy(self)
        recipe, other.scoring = _varied(self.trainer.recipe, self.scoring, options)
        if recipe != self.trainer.recipe:
            other.trainer = PairTrainer(self.model, self.index, recipe)
        if other.trainer is not self.trainer or other.scoring.whiten != self.scoring.whiten:
            other._compared = {}
        other.measure, other.setting = other.scoring.measure, _setting(recipe, other.scoring)
        return other

    def as_in_paper(self, **options: Any) -> Self:
        """The paper's reading: Maxc and Cos on the vectors as they are, with unseen pairs skipped."""
        return self.with_options(**PAPER | options)

    def start(self, words: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        """Where pairs of ids start: at their words' pre-trained vectors (section 3, measure 2)."""
        return self.trainer.start[words] * (words > 0)[:, None]

    def train_pairs(self, words: np.ndarray, contexts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`pair_vectors` for arrays of ids."""
        return self.trainer(words, contexts, self.start(words, contexts))

    def pair_vectors(self, pairs: Sequence[tuple[Word, Word]]) -> tuple[np.ndarray, np.ndarray]:
        """Vectors and counts of (word, context word) pairs. An unseen pair has its word's vector, or zero."""
        ids = np.array([[self._id(word), self._id(context)] for word, context in pairs], dtype=np.int64).reshape(-1, 2)
        return self.train_pairs(ids[:, 0], ids[:, 1])

    def vector(self, word: Word, context: Word) -> np.ndarray:
        """The paper's `soft_drink` is `vector("soft", "drink")`."""
        return self.train_pairs(np.array([self._require(word)]), np.array([self._require(context)]))[0][0]

    def count(self, word: Word, context: Word) -> int:
        return int(self.index.find(np.array([self._id(word)]), np.array([self._id(context)]))[1][0])

    def neighbours(self, word: Word, context: Word, k: int = 10) -> pd.DataFrame:
        """The k other words nearest to a pair's vector: word, cosine."""
        table = self.vectors
        if self.trainer.recipe.reading == "output":
            table = Vectors(table.words, self.model.output)
        return table.nearest(self.vector(word, context), k, without=[UNKNOWN, table.words[self._id(word)]])

    def most_frequent(self, n: int = 10, word: Word | None = None) -> pd.DataFrame:
        """The n most frequent pairs of content words, or of one word: word, context, count."""
        check_range("n", n, 0, 10**9)
        if word is None:
            words, contexts, counts = self.index.most_frequent(n)
        else:
            words = np.full(len(self.lexicon), self._require(word))
            counts = self.index.find(words, np.arange(len(words)))[1]
            contexts = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][:n]
            words, counts = words[contexts], counts[contexts]
        names = np.array(self.lexicon.words, dtype=object)
        return pd.DataFrame({"word": names[words], "context": names[contexts], "count": counts})

    def to_keyed_vectors(self, pairs: int | Sequence[tuple[Word, Word]] = 100_000) -> KeyedVectors:
        """gensim vectors of these pairs, or of so many frequent ones, under the paper's names such as "soft_drink"."""
        from gensim.models import KeyedVectors

        if isinstance(pairs, int):
            check_range("pairs", pairs, 0, 10**9)
            ids = np.array(self.index.most_frequent(pairs)[:2]).T
        else:
            ids = np.array([*dict.fromkeys((self._require(w), self._require(c)) for w, c in pairs)], dtype=np.int64)
        # The escapes keep ("a_b", "c") apart from ("a", "b_c"), and let the word2vec format hold any name.
        spelt = [word.translate({ord(c): f"%{ord(c):02X}" for c in "%_ "}) for word in self.lexicon.words]
        exported = KeyedVectors(self.vectors.dimensions)
        if len(ids):
            exported.add_vectors([f"{spelt[w]}_{spelt[c]}" for w, c in ids.tolist()], self.train_pairs(*ids.T)[0])
        return exported

    def context_words(self, usage: Any) -> list[tuple[str, str]]:
        """The distinct lemmas, each with its part of speech, that the parse links to the target."""
        [usage] = analysed(self.read(usage), self.pipeline)
        lemmas, tags, _, _ = usage.parse
        return [*dict.fromkeys((lemmas[i], CONTENT[tags[i]]) for i in context_places(usage))]

    def context_ids(self, usages: Sequence[Usage]) -> list[np.ndarray]:
        return [np.array([*map(self._id, self.context_words(usage))], dtype=np.int64) for usage in usages]

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        """The word, plus half a step the way that its pairs moved. In the paper's reading, the mean of its pairs."""
        embedded = []
        for vectors, counts in self._senses(analysed(usages, self.pipeline)):
            slots = self.scoring.slots(counts[0])
            word, pairs = vectors[0, 0], vectors[0, slots[slots > 0]]
            if self.scoring.back_off == "skip":
                embedded.append(pairs.mean(axis=0) if len(pairs) else word)
            else:
                moved = (pairs - np.outer(pairs @ word, word)).sum(axis=0)
                embedded.append(word + unit(moved) / 2 * (np.linalg.norm(moved) > 1e-4))
        return np.array(embedded)

    def score_pairs(self, a: Sequence[Usage], b: Sequence[Usage]) -> np.ndarray:
        """Avg or Max; two usages share no context words, so the paper's Avgc and Maxc mean the same here.

        The default compares embeddings, since its Max would be 1 for any two usages of a word with an unseen pair each.
        """
        if self.scoring.back_off == "word" and self.scoring.score.endswith("c"):
            return known_cosine(self.embed(a), self.embed(b)).round(5)
        return np.array([self._score(compared, shared=False)[0] for compared in self._compare_pairs(a, b)]).round(5)

    def score_substitutes(self, usages: Sequence[Usage], candidates: Sequence[Sequence[str]]) -> list[np.ndarray]:
        return [self._score(compared, shared=True) for compared in self._compare(usages, candidates)]

    def pair_counts(self, usages: Any, candidates: Sequence[Sequence[str]] | None = None) -> list[np.ndarray]:
        """For each usage, the count of each pair that it needs: a row for the target, then each candidate."""
        usages = analysed(self.read(usages), self.pipeline)
        grids = zip(self._word_ids(usages, candidates), self.context_ids(usages), strict=True)
        return [self.index.find(words[:, None], contexts)[1] for words, contexts in grids]

    def directions(self, ids: np.ndarray) -> np.ndarray:
        return self._comparable(self.trainer.start[ids] * (ids > 0)[:, None])

    def _comparable(self, vectors: np.ndarray) -> np.ndarray:
        if self.scoring.whiten:
            mean, matrix = self.trainer.whitening
            vectors = (vectors - mean) @ matrix * vectors.any(axis=1, keepdims=True)
        return unit(vectors)

    def _id(self, word: Word) -> int:
        return self.id_of(word) if isinstance(word, str) else self.id_of(*word)

    def _require(self, word: Word) -> int:
        return self._id(word) or self.vectors.require(word if isinstance(word, str) else word[0])

    def _word_ids(self, usages: Sequence[Usage], candidates: Sequence[Sequence[str]] | None) -> list[np.ndarray]:
        pools = zip(usages, [()] * len(usages) if candidates is None else candidates, strict=True)
        return [np.array([self.id_of(word, usage.pos) for word in (usage.word, *pool)]) for usage, pool in pools]

    def _senses(self, usages: Sequence[Usage], candidates: Sequence[Sequence[str]] | None = None) -> Iterator[Senses]:
        """Unit vectors for each analysed usage, trained in batches. Context 0 is <unk>: that pair is the plain word."""
        pools = zip(self._word_ids(usages, candidates), self.context_ids(usages), strict=True)
        grids = [words[:, None] << 32 | np.append(0, contexts) for words, contexts in pools]
        batch_of = np.cumsum([grid.size for grid in grids]) // _BATCH
        for number in np.unique(batch_of):
            batch = [grids[i] for i in np.flatnonzero(batch_of == number)]
            pairs = np.unique(np.concatenate([grid.ravel() for grid in batch]))
            vectors, counts = self.train_pairs(*np.divmod(pairs, 2**32))
            vectors = self._comparable(vectors)
            for grid in batch:
                at = np.searchsorted(pairs, grid)
                yield Senses(vectors[at], counts[at[:, 1:]])

    def _new(self, keys: list[Any]) -> list[Any]:
        """The questions not yet answered, those on one word together, since they share pairs."""
        if len(self._compared) > _REMEMBERED:
            self._compared.clear()
        return sorted((key for key in dict.fromkeys(keys) if key not in self._compared), key=lambda key: key[0].word)

    def _compare(self, usages: Sequence[Usage], candidates: Sequence[Sequence[str]]) -> list[Comparison]:
        usages = analysed(usages, self.pipeline)
        keys = [(usage, usage.parse, tuple(pool)) for usage, pool in zip(usages, candidates, strict=True)]
        new = self._new(keys)
        for key, (v, counts) in zip(new, self._senses([key[0] for key in new], [key[2] for key in new]), strict=True):
            cosines, fits = v[0] @ v[1:].transpose(0, 2, 1), (v[1:] @ self.sentence(key[0]))[:, None]
            self._compared[key] = Comparison(cosines, fits, counts[0], counts[1:], v[1:, 0].any(axis=1) & v[0, 0].any())
        return [self._compared[key] for key in keys]

    def _compare_pairs(self, a: Sequence[Usage], b: Sequence[Usage]) -> list[Comparison]:
        keys = [(u, u.parse, v, v.parse) for u, v in zip(*(analysed(x, self.pipeline) for x in (a, b)), strict=True)]
        new = self._new(keys)
        for key, u, v in zip(new, *(self._senses([key[side] for key in new]) for side in (0, 2)), strict=True):
            cosines, known = u.vectors @ v.vectors[0].T, u.vectors[:, 0].any(axis=1) & v.vectors[0, 0].any()
            self._compared[key] = Comparison(cosines, np.zeros(1), u.counts[0], v.counts, known)
        return [self._compared[key] for key in keys]

    def _score(self, compared: Comparison, shared: bool) -> np.ndarray:
        similarities = compared.cosines + compared.fits if self.measure == "baladdcos" else compared.cosines
        scores = self.scoring.combine(similarities, compared.target_counts, compared.counts, shared)
        return np.where(compared.known, scores, np.nan)


def context_places(usage: Usage) -> list[int]:
    """Where an analysed usage's context words stand. With no index, every content word is one."""
    assert usage.parse
    tags = np.array([_TAG_IDS.get(tag, 0) for tag in usage.parse.tags], dtype=np.int64)
    if usage.index is None:
        return np.flatnonzero(CLASS_OF_TAG[tags])[:MOST_CONTEXTS].tolist()
    token, context = links(tags, np.array(usage.parse.heads), np.arange(len(tags)), usage.parse.relations)
    return np.unique(context[token == usage.index])[:MOST_CONTEXTS].tolist()


def _take(defaults: Any, options: dict[str, Any]) -> Any:
    """A dataclass with its own fields taken out of `options`."""
    return replace(defaults, **{f.name: options.pop(f.name) for f in fields(defaults) if f.name in options})


def _varied(recipe: Recipe, scoring: Scoring, options: dict[str, Any]) -> tuple[Recipe, Scoring]:
    for name in options:
        check_choice("An option", name, [*PAPER])
    return _take(recipe, dict(options)), _take(scoring, dict(options))


def _setting(recipe: Recipe, scoring: Scoring) -> str:
    """Score and measure, then whatever differs from the paper's reading. The default model has no setting."""
    if (recipe, scoring) == (Recipe(), Scoring()):
        return ""
    low, high = scoring.band
    band = f"{low} or more" if high == np.inf else f"{high} or less" if low == 1 else f"{low} to {high}"
    options = {**asdict(recipe), "back_off": scoring.back_off}
    other = [f"{name.replace('_', '-')} {value}" for name, value in options.items() if value != PAPER[name]]
    other += ["whitened"] * scoring.whiten + [band] * (band != "1 or more")
    return ", ".join([scoring.score, scoring.measure, *other])
