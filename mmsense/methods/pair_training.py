"""Post-training on demand (Ashihara et al., Algorithm 1).

With the pre-trained matrices frozen, a pair's vector depends on its own occurrences alone. So it can be trained when it
is asked for, and comes out the same in any order, in any company and on any number of threads.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from mmsense.errors import InputError
from mmsense.methods.pair_index import PairIndex, pair_keys
from mmsense.methods.pretraining import Trained, check_range, keep_chances, noise_words
from mmsense.methods.single_sense import check_choice

READINGS = ("cbow", "output", "skip-gram")
NOISE = 2048  # negative samples are read in turn from a pool that fits the processor's cache
_BLOCK = 512


@dataclass(frozen=True)
class Recipe:
    """How a pair is trained: `passes` times over at most `cap` of its occurrences, at a `rate` that falls to zero.

    "cbow": it starts at the word's input vector, and is predicted from the mean of its window's output vectors.
    "output": it starts at the word's output vector, and is predicted from the mean of its window's input vectors.
    "skip-gram": it starts at the word's input vector, and predicts each word of its window.
    """

    reading: str = "cbow"
    rate: float = 1.0
    passes: int = 3
    cap: int = 50

    def __post_init__(self) -> None:
        check_choice("reading", self.reading, READINGS)
        check_range("passes", self.passes, 1, 1000)
        check_range("cap", self.cap, 1, 100_000)
        if not isinstance(self.rate, Real) or not 0 <= float(self.rate) <= 100:
            raise InputError(f"rate is a number from 0 to 100, not {self.rate!r}.")


class PairTrainer:
    def __init__(self, model: Trained, index: PairIndex, recipe: Recipe) -> None:
        self.model, self.index, self.recipe, self.keep = model, index, recipe, keep_chances(model.lexicon)
        self.start, self.window_rows = model.vectors.matrix, model.output
        if recipe.reading == "output":
            self.start, self.window_rows = self.window_rows, self.start

    @cached_property
    def noise(self) -> np.ndarray:
        """What a pair learns to tell its own windows from."""
        from mmsense.methods import kernels

        rng, tokens = np.random.default_rng(self.model.settings.seed), self.index.tokens
        if self.recipe.reading == "skip-gram":
            return self.window_rows[noise_words(self.model.lexicon, NOISE, rng)]
        places = rng.integers(len(tokens), size=NOISE)
        return kernels.window_means(tokens, places, self.model.settings.window, self.window_rows, self.keep)

    @cached_property
    def whitening(self) -> tuple[np.ndarray, np.ndarray]:
        """The frequent words' mean, and a matrix that divides each principal direction by the root of its deviation."""
        sample = self.start[1:30_000].astype(np.float64)
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(sample.T)))
        scales = np.maximum(variances / variances.mean(), 1e-2) ** -0.25  # a tiny vocabulary spans few directions
        return sample.mean(axis=0).astype(np.float32), (directions * scales @ directions.T).astype(np.float32)

    def __call__(self, words: np.ndarray, contexts: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Vectors and counts for pairs of ids, trained from `start`, which is changed in place."""
        from numba import config

        from mmsense.methods import kernels

        (first, counts), noise, recipe = self.index.find(words, contexts), self.noise, self.recipe
        seeds = (pair_keys(words, contexts) >> np.uint64(40)).astype(np.int64)

        def train(at: int) -> None:
            block = slice(at, at + _BLOCK)
            kernels.post_train(
                start[block], first[block], counts[block], seeds[block], self.index.positions, self.index.tokens,
                self.window_rows, self.keep, noise, self.model.settings.window, recipe.reading == "skip-gram",
                float(recipe.rate), recipe.passes, recipe.cap,
            )  # fmt: skip

        with ThreadPoolExecutor(config.NUMBA_NUM_THREADS) as threads:  # type: ignore[attr-defined]
            list(threads.map(train, range(0, len(words), _BLOCK)))
        return start, counts
