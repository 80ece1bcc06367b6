"""Skip-gram with negative sampling, in which a token may train a sense vector beside its word's vector."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from mmsense.corpus.lexicon import Lexicon
from mmsense.corpus.store import Corpus, read_shard
from mmsense.methods.pretraining import Settings, keep_chances, noise_words

EPOCHS = 3  # one of these costs more than one of CBOW
RATE = 0.025

# (the shard's number, which of its tokens were kept, those tokens) -> each token's input row
ChooseSenses = Callable[[int, np.ndarray, np.ndarray], np.ndarray]


def train(
    corpus: Corpus, lexicon: Lexicon, settings: Settings, folder: Path, n_senses: int = 0,
    choose: ChooseSenses | None = None, start: tuple[np.ndarray, np.ndarray] | None = None,
) -> None:  # fmt: skip
    """Write `input.npy` and `output.npy`, and `senses.npy` for the `n_senses` input rows that follow the words'.

    `start` gives the input and output matrices to go on from; otherwise they start at random and at zero.
    """
    from mmsense.methods import kernels

    rng, keep = np.random.default_rng(settings.seed), keep_chances(lexicon)
    inputs = rng.random((len(lexicon) + n_senses, settings.dimensions), dtype=np.float32)
    inputs -= 0.5
    inputs *= 2 / settings.dimensions
    outputs = np.zeros_like(inputs[: len(lexicon)])
    if start:
        inputs[:], outputs[:] = start
    noise = noise_words(lexicon, min(10 * corpus.n_tokens, 10_000_000), rng)
    rounds = [(epoch, *numbered) for epoch in range(settings.epochs) for numbered in enumerate(corpus.shards)]
    for epoch, number, path in tqdm(rounds, desc="Training skip-gram", unit=" shards", leave=False, delay=2):
        shard = read_shard(path)
        ids = lexicon.encode(shard)
        kept = np.flatnonzero(rng.random(len(ids)) < keep[ids])
        words, sentence = ids[kept], np.searchsorted(shard.sentences, kept, side="right")
        tokens = np.where(np.diff(sentence, prepend=0) > 0, ~words, words)
        senses = choose(number, kept, tokens) if choose else words
        progress = (epoch + (corpus.offsets[number] + kept) / corpus.n_tokens) / settings.epochs
        rates = (RATE * (1 - progress)).astype(np.float32)
        windows = rng.integers(1, settings.window, len(kept), endpoint=True)
        kernels.skip_gram(inputs, outputs, tokens, senses, windows, rates, noise, int(rng.integers(len(noise))))
    np.save(folder / "input.npy", inputs[: len(lexicon)])
    np.save(folder / "senses.npy", inputs[len(lexicon) :])
    np.save(folder / "output.npy", outputs)
