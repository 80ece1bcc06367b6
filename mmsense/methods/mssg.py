"""Multi-sense skip-gram (Neelakantan et al., 2014): a frequent word has a vector for each cluster of its contexts."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from mmsense import cache
from mmsense.corpus.store import Corpus
from mmsense.methods import skip_gram
from mmsense.methods.pretraining import Trained, keep_chances, trained
from mmsense.methods.single_sense import SGNS, FromCorpus
from mmsense.usage import Usage
from mmsense.vectors import unit

SENSES = 3
MOST_WORDS = 30_000
MIN_COUNT = 200  # a rarer word keeps its one vector
_BLOCK = 20_000  # contexts held at once


class MSSG(FromCorpus):
    """Each sense counts by the inverse of its cluster's cosine distance from the context: their avgSimC."""

    def __init__(self, corpus: Corpus, model: Trained) -> None:
        super().__init__(corpus, model)
        self.keep, self.as_context = keep_chances(model.lexicon), cache.open_array(model.folder / "contexts.npy")
        self.sense_vectors, self.centres = (
            unit(cache.open_array(model.folder / name)).reshape(-1, SENSES, model.settings.dimensions)
            for name in ("senses.npy", "centres.npy")
        )

    @classmethod
    def train(cls, corpus: Corpus, seed: int = 0, **settings: Any) -> Self:
        """SGNS, and then one more pass in which each sense starts as a copy of its word.

        Clustering from the first step, as published, lets one cluster take every context while the vectors are still
        noise. So contexts are described by the finished vectors, centred.
        """
        plain = SGNS.train(corpus, seed, **settings).model
        lexicon, chosen = plain.lexicon, replace(plain.settings, epochs=1)
        n_words = 1 + min(int((lexicon.counts[1:] >= MIN_COUNT).sum()), MOST_WORDS)

        def build(folder: Path) -> None:
            from mmsense.methods import kernels

            words, seen = plain.vectors.matrix, lexicon.counts * keep_chances(lexicon)
            as_context = unit(words) - np.average(unit(words), axis=0, weights=seen).astype(np.float32)
            sums = np.zeros((n_words * SENSES, chosen.dimensions), dtype=np.float32)
            equally = np.ones(len(lexicon), dtype=np.float32)

            def nearest_cluster(_: int, kept: np.ndarray, tokens: np.ndarray) -> np.ndarray:
                rows = np.maximum(tokens, ~tokens)
                places = np.flatnonzero(rows < n_words)
                for block in np.array_split(places, len(places) // _BLOCK + 1):
                    contexts = kernels.window_means(tokens, block, chosen.window, as_context, equally)
                    rows[block] = len(lexicon) + kernels.cluster(contexts, rows[block] * SENSES, sums, SENSES)
                return rows

            start = np.vstack([words, words[:n_words].repeat(SENSES, axis=0)]), plain.output
            skip_gram.train(corpus, lexicon, chosen, folder, len(sums), nearest_cluster, start)
            np.save(folder / "centres.npy", sums)
            np.save(folder / "contexts.npy", as_context)

        return cls(corpus, trained("mssg", lexicon, chosen, build, plain.vectors.key, SENSES, MOST_WORDS, MIN_COUNT))

    def in_context(self, usage: Usage, ids: np.ndarray) -> np.ndarray:
        around = self.token_ids(usage)
        if (i := usage.index) is not None:
            window = self.model.settings.window
            around = np.concatenate([around[max(i - window, 0) : i], around[i + 1 : i + 1 + window]])
        context = unit(self.keep[around] @ self.as_context[around])  # thinned as in training, on average
        found, split = self.directions(ids), (ids > 0) & (ids < len(self.centres))
        weights = 1 / np.maximum(1 - self.centres[ids[split]] @ context, 1e-6)
        weights /= weights.sum(axis=1, keepdims=True)
        found[split] = np.einsum("ws,wsd->wd", weights, self.sense_vectors[ids[split]])
        return found
