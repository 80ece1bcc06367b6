"""Topic-sensitive vectors (Fadaee et al., 2017): a word has a vector for each topic in which it is frequent."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from mmsense import cache
from mmsense.corpus.lexicon import Lexicon
from mmsense.corpus.store import Corpus
from mmsense.methods import skip_gram
from mmsense.methods.pretraining import Settings, Trained, keep_chances, trained
from mmsense.methods.single_sense import FromCorpus
from mmsense.parsing import Parsed
from mmsense.usage import Usage
from mmsense.vectors import unit

TOPICS = 20
MIN_COUNT = 100  # in a topic where a word is rarer, it keeps its plain vector
MOST_SENSES = 300_000
PASSAGE = 1_000  # a longer document is cut, since its subject moves
LDA_PASSAGES = 10_000


def _passages(shard: Parsed, lexicon: Lexicon) -> list[np.ndarray]:
    documents = np.split(lexicon.encode(shard), shard.documents)
    return [part for ids in documents if len(ids) for part in np.array_split(ids, len(ids) // PASSAGE + 1)]


def _lda(corpus: Corpus, lexicon: Lexicon, seed: int) -> np.ndarray:
    """p(word | topic), a row a word, from evenly spaced passages. Words too common or rare to tell have a zero row."""
    from gensim.models import LdaModel

    telling = np.flatnonzero(keep_chances(lexicon) >= np.median(keep_chances(lexicon)) / 2)[:30_000]
    telling = telling[telling > 0]
    number = np.full(len(lexicon), -1)
    number[telling] = np.arange(len(telling))
    passages: Iterator[np.ndarray] = (number[ids] for shard in corpus for ids in _passages(shard, lexicon))
    sampled = islice(passages, 0, None, corpus.n_tokens // (PASSAGE * LDA_PASSAGES) + 1)
    counted = (np.unique(ids[ids >= 0], return_counts=True) for ids in sampled)
    bags = [list(zip(words.tolist(), counts.tolist(), strict=True)) for words, counts in counted]
    names = dict(enumerate(telling.tolist()))
    lda = LdaModel(bags, TOPICS, names, chunksize=1000, passes=2, eval_every=0, random_state=seed)
    likelihoods = np.zeros((len(lexicon), TOPICS), dtype=np.float32)
    likelihoods[telling] = lda.get_topics().T
    return likelihoods


def topics_of(ids: np.ndarray, likelihoods: np.ndarray) -> np.ndarray:
    """p(topic | text), by expectation-maximisation with the topics held still."""
    rows = likelihoods[ids]
    rows, shares = rows[rows.any(axis=1)], np.full(TOPICS, 1 / TOPICS, dtype=np.float32)
    for _ in range(15):
        shares = (shares * ((1 / (rows @ shares)) @ rows) + 1 / TOPICS) / (len(rows) + 1)
    return shares


def _draw_topics(ids: np.ndarray, likelihoods: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A topic for each token, from p(topic | word, text). A word that LDA left out follows the text alone."""
    cumulative = ((likelihoods[ids] + np.float32(1e-20)) * topics_of(ids, likelihoods)).cumsum(axis=1)
    return (cumulative < cumulative[:, -1:] * rng.random((len(ids), 1), dtype=np.float32)).sum(axis=1, dtype=np.uint8)


class Topic(FromCorpus):
    """Their hard topic-labelled vectors (HTLE), scored by the expectation over the topics of the context (Exp)."""

    def __init__(self, corpus: Corpus, model: Trained) -> None:
        super().__init__(corpus, model)
        self.likelihoods, self.rows, senses = (
            cache.open_array(model.folder / f"{name}.npy") for name in ("likelihoods", "rows", "senses")
        )
        self.table = unit(np.concatenate([self.vectors.matrix, senses]))
        self.table[0] = 0

    @classmethod
    def train(cls, corpus: Corpus, seed: int = 0, epochs: int = skip_gram.EPOCHS, **settings: Any) -> Self:
        chosen = Settings(seed, epochs=epochs, **settings)
        lexicon = chosen.lexicon(corpus)

        def build(folder: Path) -> None:
            likelihoods, rng = _lda(corpus, lexicon, seed), np.random.default_rng(seed)
            counts = np.zeros((len(lexicon), TOPICS), dtype=np.int64)
            for number, shard in enumerate(corpus):
                passages = _passages(shard, lexicon)
                labels = np.concatenate([_draw_topics(ids, likelihoods, rng) for ids in passages])
                np.add.at(counts, (np.concatenate(passages), labels), 1)
                np.save(folder / f"labels-{number}.npy", labels)
            counts[0] = 0
            frequent = np.argsort(-counts.ravel(), kind="stable")[: min(int((counts >= MIN_COUNT).sum()), MOST_SENSES)]
            rows = np.arange(len(lexicon), dtype=np.int32)[:, None].repeat(TOPICS, axis=1)
            rows.flat[frequent] = len(lexicon) + np.arange(len(frequent))

            def labelled(number: int, kept: np.ndarray, tokens: np.ndarray) -> np.ndarray:
                return rows[np.maximum(tokens, ~tokens), np.load(folder / f"labels-{number}.npy")[kept]]

            skip_gram.train(corpus, lexicon, chosen, folder, len(frequent), labelled)
            for path in list(folder.glob("labels-*")):
                path.unlink()
            np.save(folder / "likelihoods.npy", likelihoods)
            np.save(folder / "rows.npy", rows)

        limits = TOPICS, MIN_COUNT, MOST_SENSES, PASSAGE, LDA_PASSAGES
        return cls(corpus, trained("topic", lexicon, chosen, build, *limits))

    def in_context(self, usage: Usage, ids: np.ndarray) -> np.ndarray:
        return topics_of(self.token_ids(usage), self.likelihoods) @ self.table[self.rows[ids]]
