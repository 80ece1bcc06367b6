"""All that the hybrid learns from a corpus: its words, their two views, and the counts of their links."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from mmsense import cache
from mmsense.corpus.lexicon import Lexicon, tagged
from mmsense.corpus.store import Corpus
from mmsense.methods.hybrid.arcs import N_RELATIONS, Counts
from mmsense.methods.hybrid.spaces import Whitened, syntax_vectors

FORMAT = 1
NEIGHBOURS = 40
_COMMON = 40_000  # neighbours are drawn from this many of the most frequent words
Word = tuple[str, str | None]  # a lemma and its part of speech


def train(corpus: Corpus, lexicon: Lexicon, seed: int, folder: Path) -> None:
    counts = Counts.of(corpus, lexicon)
    np.save(folder / "syntax.npy", syntax_vectors(counts, len(lexicon), seed))
    # Links seen once add nothing on dev, are most of the table, and would spell out the text word by word.
    (folder / "counts").mkdir()
    counts.at_least(2).write(folder / "counts")
    np.save(folder / "frequency.npy", lexicon.counts)
    cache.write_json(folder / "words.json", lexicon.words)


class Tables:
    """A word is a lemma with its part of speech. Word 0 stands for all the unknown ones."""

    def __init__(self, folder: Path, space: Whitened) -> None:
        self.folder, self.space, self.counts = folder, space, Counts.open(folder / "counts")
        self.syntax, self.frequency = (cache.open_array(folder / f"{name}.npy") for name in ("syntax", "frequency"))
        words = cache.read_json(folder / "words.json")
        self.lemmas, self.pos = ["", *(word[:-2] for word in words[1:])], np.array([word[-1] for word in words])
        self._ids = dict(zip(words, range(len(words)), strict=True))
        self._commonest = dict(zip(reversed(self.lemmas), reversed(range(len(words))), strict=True))
        self._near: dict[Word, tuple[np.ndarray, np.ndarray]] = {}

    def ids(self, words: Iterable[Word]) -> np.ndarray:
        """Of (lemma, part of speech) pairs, falling back on the lemma's commonest part of speech."""
        return np.array([self._ids.get(tagged(*w)) or self._commonest.get(w[0], 0) for w in words], dtype=np.int64)

    @cached_property
    def meaning(self) -> np.ndarray:
        """The whitened static vectors of the common words. A saved model has them ready, to answer sooner."""
        stored = self.folder / "meaning.npy"
        return cache.open_array(stored) if stored.exists() else self.space(self.lemmas[:_COMMON])

    @cached_property
    def of_relation(self) -> np.ndarray:
        """How many links each relation has."""
        return np.bincount(self.counts.slots % N_RELATIONS, self.counts.totals, N_RELATIONS)

    def neighbours(self, words: Sequence[Word]) -> tuple[np.ndarray, np.ndarray]:
        """For each word, the nearest in both views that share its part of speech, and their weights."""
        n = len(self.meaning)
        if len(self._near) > 100_000:
            self._near.clear()
        new = [word for word in dict.fromkeys(words) if word not in self._near]
        for block in (new[start : start + 256] for start in range(0, len(new), 256)):
            ids, meaning = self.ids(block), self.space([lemma for lemma, _ in block])
            near = meaning @ self.meaning.T + (0.64 * self.syntax[ids]) @ self.syntax[:n].T
            for word, own, known, row in zip(block, ids, meaning.any(axis=1), near, strict=True):
                pool = np.flatnonzero(self.pos[:n] == (word[1] or self.pos[own]))
                pool = pool[(pool != own) & (known or own > 0)]
                best = np.sort(pool[np.argpartition(-row[pool], min(NEIGHBOURS, len(pool)) - 1)[:NEIGHBOURS]])
                self._near[word] = np.zeros(NEIGHBOURS, np.int32), np.zeros(NEIGHBOURS, np.float32)
                self._near[word][0][: len(best)], self._near[word][1][: len(best)] = best, np.exp(3 * row[best])
        found, weights = zip(*(self._near[word] for word in words), strict=True)
        return np.array(found), np.array(weights)
