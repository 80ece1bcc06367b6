"""Ordinary word vectors from a corpus's lemmas, with gensim (Ashihara et al., section 4.1)."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm.auto import tqdm

from mmsense import cache
from mmsense.corpus.lexicon import Lexicon
from mmsense.corpus.store import Corpus
from mmsense.errors import InputError
from mmsense.vectors import Vectors

FORMAT = 1
NEGATIVES = 5
SAMPLE = 1e-4  # word2vec's threshold for thinning frequent words
RATE = 0.05
MIN_TOKENS = 1_000


def check_range(name: str, value: Any, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} is a whole number from {low:,} to {high:,}, not {value!r}.")


@dataclass(frozen=True)
class Settings:
    """What every trained method shares. With more than one worker gensim is faster, but not repeatable."""

    seed: int = 0
    dimensions: int = 300
    window: int = 5
    epochs: int = 5
    min_count: int | None = None  # None: one in ten million tokens, near the paper's 200, but at least 5
    workers: int = 1

    def __post_init__(self) -> None:
        check_range("seed", self.seed, 0, 2**32 - 1)
        for name, most in {"dimensions": 4096, "window": 100, "epochs": 1000, "workers": 1024}.items():
            check_range(name, getattr(self, name), 1, most)
        if self.min_count is not None:
            check_range("min_count", self.min_count, 1, 10**9)

    def lexicon(self, corpus: Corpus, pos: bool = False) -> Lexicon:
        if corpus.n_tokens < MIN_TOKENS:
            raise InputError(f"Training needs at least {MIN_TOKENS:,} tokens; this corpus has {corpus.n_tokens:,}.")
        min_count = int(self.min_count or max(5, corpus.n_tokens // 10_000_000))
        lexicon = Lexicon(corpus, min_count, pos)
        if len(lexicon) < 3:
            raise InputError(f"Too few words occur {min_count} times to train on. Add text, or lower min_count.")
        return lexicon


def keep_chances(lexicon: Lexicon) -> np.ndarray:
    """The share of each word's tokens that word2vec trains on."""
    ratio = SAMPLE * lexicon.counts.sum() / np.maximum(lexicon.counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)


def noise_words(lexicon: Lexicon, n: int, rng: np.random.Generator) -> np.ndarray:
    """Negative samples: words drawn by their count to the power 3/4."""
    weights = lexicon.counts**0.75
    draws = rng.multinomial(n, weights / weights.sum())
    return rng.permutation(np.repeat(np.arange(len(lexicon), dtype=np.int32), draws))


class Trained(NamedTuple):
    """A model's two matrices. Row i of each belongs to `lexicon.words[i]`."""

    lexicon: Lexicon
    vectors: Vectors
    output: np.ndarray
    settings: Settings
    folder: Path


def trained(kind: str, lexicon: Lexicon, settings: Settings, build: Callable[[Path], None], *more: Any) -> Trained:
    """Open the cached `input.npy` and `output.npy`, which `build` writes if need be."""
    numbers = {name: int(value) for name, value in asdict(settings).items() if name != "min_count"}
    folder = cache.cached("pretraining", cache.key(FORMAT, kind, lexicon.key, numbers, *more), build)
    vectors = Vectors(lexicon.words, cache.open_array(folder / "input.npy"))
    vectors.key = cache.read_json(folder / cache.MANIFEST)["input.npy"][2][:24]
    return Trained(lexicon, vectors, cache.open_array(folder / "output.npy"), settings, folder)


def _write_text(corpus: Corpus, lexicon: Lexicon, path: Path) -> None:
    """A sentence a line, as ids: gensim reads a file without Python's help, and an id holds no space."""
    spelt = np.array([[f"{i} ", f"{i}\n"] for i in range(len(lexicon))], dtype=object)
    with path.open("w", encoding="ascii") as file:
        for shard in corpus:
            last = np.zeros(len(shard.lemma), dtype=np.intp)
            last[shard.sentences[1:] - 1] = 1
            file.write("".join(spelt[lexicon.encode(shard), last]))


def cbow_settings(corpus: Corpus, seed: int, **settings: Any) -> Settings:
    """A small corpus gets up to 20 epochs: after only five, its vectors would all still point the same way."""
    return Settings(seed, **{"epochs": min(max(6_000_000 // max(corpus.n_tokens, 1), 5), 20), **settings})


def pretrain(corpus: Corpus, settings: Settings, pos: bool = False) -> Trained:
    """CBOW with negative sampling. Cached."""
    lexicon = settings.lexicon(corpus, pos)

    def build(folder: Path) -> None:
        from gensim.models import Word2Vec
        from gensim.models.callbacks import CallbackAny2Vec

        class Progress(CallbackAny2Vec):
            def on_epoch_end(self, model: Word2Vec) -> None:
                bar.update()

        model = Word2Vec(
            vector_size=settings.dimensions, window=settings.window, epochs=settings.epochs, seed=settings.seed,
            workers=settings.workers, alpha=RATE, negative=NEGATIVES, sample=SAMPLE, min_count=1, sorted_vocab=0,
        )  # fmt: skip
        model.build_vocab_from_freq({str(i): max(n, 1) for i, n in enumerate(lexicon.counts.tolist())})
        text = folder / "text"
        with tqdm(total=settings.epochs, desc="Training CBOW", unit=" epochs", leave=False, delay=2) as bar:
            _write_text(corpus, lexicon, text)
            model.train(corpus_file=str(text), total_words=corpus.n_tokens, epochs=model.epochs, callbacks=[Progress()])
        text.unlink()
        np.save(folder / "input.npy", model.wv.vectors)
        np.save(folder / "output.npy", model.syn1neg)

    return trained("cbow", lexicon, settings, build)
