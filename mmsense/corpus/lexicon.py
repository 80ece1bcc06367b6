"""One numbering of a corpus's lemmas across its shards, with the rare ones as <unk>."""

from collections import Counter
from pathlib import Path

import numpy as np

from mmsense import cache
from mmsense.corpus.store import Corpus
from mmsense.parsing import CONTENT, TAGS, Parsed

FORMAT = 1
UNKNOWN = "<unk>"
CLASSES = "xnvar"  # any other word, then the four kinds of content word
CLASS_OF_TAG = np.array([CLASSES.index(CONTENT.get(tag, "x")) for tag in TAGS])


def tagged(lemma: str, pos: str | None) -> str:
    """A lemma with its part of speech, as a tagged lexicon spells it: "soft/a"."""
    return f"{lemma}/{pos or 'x'}"


def _types(shard: Parsed, pos: bool) -> tuple[list[str], np.ndarray]:
    """The shard's distinct words, and which of them each token is."""
    codes = shard.lemma.astype(np.int64) * len(CLASSES) + (CLASS_OF_TAG[shard.tag] if pos else 0)
    present = np.bincount(codes) > 0
    pairs = (divmod(code, len(CLASSES)) for code in np.flatnonzero(present).tolist())
    words = [tagged(shard.strings[i], CLASSES[kind]) if pos else shard.strings[i] for i, kind in pairs]
    return words, (np.cumsum(present) - 1)[codes]


class Lexicon:
    """`words[0]` is <unk>; the rest follow by falling count. With `pos`, a word is a lemma and its part of speech."""

    def __init__(self, corpus: Corpus, min_count: int, pos: bool = False) -> None:
        self.pos = pos
        self.key = cache.key(FORMAT, corpus.key, min_count, pos)

        def build(folder: Path) -> None:
            counts: Counter[str] = Counter()
            for shard in corpus:
                words, where = _types(shard, pos)
                counts.update(dict(zip(words, np.bincount(where).tolist(), strict=True)))
            kept = {word: n for word, n in counts.most_common() if n >= min_count and word != UNKNOWN}
            cache.write_json(folder / "counts.json", {UNKNOWN: corpus.n_tokens - sum(kept.values()), **kept})

        counts = cache.read_json(cache.cached("lexicon", self.key, build) / "counts.json")
        self.words, self.counts = list(counts), np.array(list(counts.values()), dtype=np.int64)
        self.ids = {word: i for i, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, shard: Parsed) -> np.ndarray:
        """The id of each token of a shard."""
        words, where = _types(shard, self.pos)
        return np.array([self.ids.get(word, 0) for word in words], dtype=np.int32)[where]
