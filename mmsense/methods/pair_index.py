"""Where each (word, context word) pair occurs: built in bounded memory, then memory-mapped."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap
from tqdm.auto import tqdm

from mmsense import cache
from mmsense.corpus.lexicon import CLASS_OF_TAG, Lexicon
from mmsense.corpus.store import Corpus
from mmsense.parsing import TAGS

FORMAT = 1
BUCKET_TOKENS = 4_000_000  # the pairs of about this many tokens are sorted at once
# An odd multiplier scatters the keys evenly over the buckets, and its inverse gives the pair back.
_SCATTER = 0x9E3779B97F4A7C15
_GATHER = pow(_SCATTER, -1, 2**64)
_PROMOTED = {"pobj", "pcomp", "acomp", "attr"}
_OCCURRENCE = np.dtype([("key", np.uint64), ("position", np.int64)])


def links(tags: np.ndarray, heads: np.ndarray, relations: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Algorithm 1's GetContextW for every token: a row of tokens over a row of their content-word neighbours.

    spaCy hangs "river" from "of" and "soft" from "is". The paper's parser joins content words directly, so the object
    of a preposition and the predicate of a copula first take their head's place. `relations` index `names`.
    """
    tokens = np.arange(len(tags))
    under_function_word = (tags[heads] == TAGS.index("ADP")) | (tags[heads] == TAGS.index("AUX"))
    promoted = np.array([name in _PROMOTED for name in names], dtype=bool)[relations] & under_function_word
    stand_in = tokens.copy()
    stand_in[heads[promoted]] = tokens[promoted]
    heads = stand_in[np.where(stand_in != tokens, tokens, np.where(stand_in[heads] == tokens, heads[heads], heads))]
    both = np.array([[tokens, heads], [heads, tokens]]).reshape(2, -1)
    return both[:, (both[0] != both[1]) & (CLASS_OF_TAG[tags[both[1]]] > 0) & (tags[both[0]] != TAGS.index("PUNCT"))]


def pair_keys(words: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    return (words.astype(np.uint64) << np.uint64(32) | contexts.astype(np.uint64)) * np.uint64(_SCATTER)


def _build(corpus: Corpus, lexicon: Lexicon, folder: Path) -> None:
    tokens = open_memmap(folder / "tokens.npy", "w+", np.int32, (corpus.n_tokens,))
    buckets = [folder / f"{i}.bucket" for i in range(corpus.n_tokens // BUCKET_TOKENS + 1)]
    edges = np.array([2**64 // len(buckets) * i for i in range(1, len(buckets))], dtype=np.uint64)
    as_content = np.zeros(len(lexicon), dtype=np.int64)
    shards = tqdm(corpus, total=len(corpus.shards), desc="Indexing pairs", unit=" shards", leave=False, delay=2)
    for shard, offset in zip(shards, corpus.offsets, strict=False):
        ids = lexicon.encode(shard)
        tokens[offset : offset + len(ids)] = ids
        tokens[offset + shard.sentences[:-1]] = ~ids[shard.sentences[:-1]]
        as_content += np.bincount(ids[CLASS_OF_TAG[shard.tag] > 0], minlength=len(lexicon))
        linked = links(shard.tag, np.arange(len(ids)) + shard.head, shard.relation, shard.strings)
        at, context = linked[:, (ids[linked] > 0).all(axis=0)]
        found = np.empty(len(at), _OCCURRENCE)
        found["key"], found["position"] = pair_keys(ids[at], ids[context]), offset + at
        found = found[np.lexsort((at, found["key"]))]
        for bucket, part in zip(buckets, np.split(found, np.searchsorted(found["key"], edges)), strict=True):
            with bucket.open("ab") as file:
                part.tofile(file)
    np.save(folder / "content.npy", 2 * as_content > lexicon.counts)

    total = sum(bucket.stat().st_size for bucket in buckets) // _OCCURRENCE.itemsize
    positions, filled, n_pairs = open_memmap(folder / "positions.npy", "w+", np.int64, (total,)), 0, 0
    for bucket in buckets:
        found = np.fromfile(bucket, _OCCURRENCE)
        found = found[np.argsort(found["key"], kind="stable")]
        positions[filled : filled + len(found)] = found["position"]
        distinct, first = np.unique(found["key"], return_index=True)
        np.array([distinct, (filled + first).astype(np.uint64)]).tofile(bucket)
        filled, n_pairs = filled + len(found), n_pairs + len(distinct)

    keys = open_memmap(folder / "keys.npy", "w+", np.uint64, (n_pairs + 1,))
    starts, filled = open_memmap(folder / "starts.npy", "w+", np.int64, (n_pairs + 2,)), 0
    for bucket in buckets:
        distinct, begins = np.fromfile(bucket, np.uint64).reshape(2, -1)
        keys[filled : filled + len(begins)], starts[filled : filled + len(begins)] = distinct, begins
        filled += len(begins)
        bucket.unlink()
    keys[-1], starts[-2:] = 2**64 - 1, total  # a last pair that never occurs, so that no search runs off the end
    for array in (tokens, positions, keys, starts):
        array.flush()


class PairIndex:
    """Pair `keys[i]` occurs at `positions[starts[i] : starts[i + 1]]`, the word's places in the corpus, in order.

    `tokens` is the whole corpus as ids, with the bits inverted at the start of a sentence.
    """

    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        folder = cache.cached("pairs", cache.key(FORMAT, lexicon.key), partial(_build, corpus, lexicon))
        self.tokens, self.positions, self.keys, self.starts, self.content = (
            cache.open_array(folder / f"{name}.npy") for name in ("tokens", "positions", "keys", "starts", "content")
        )

    def __len__(self) -> int:
        return len(self.keys) - 1

    def find(self, words: np.ndarray, contexts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each pair of ids starts in `positions`, and its count: 0 for one never seen."""
        keys = pair_keys(words, contexts)
        at = np.searchsorted(self.keys, keys)
        return self.starts[at], np.where(self.keys[at] == keys, self.starts[at + 1] - self.starts[at], 0)

    def most_frequent(self, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Word ids, context ids and counts of the n most frequent pairs whose word is usually a content word."""
        best = np.empty((3, 0), dtype=np.int64)
        for start in range(0, len(self), BUCKET_TOKENS):
            end = min(start + BUCKET_TOKENS, len(self))
            words, contexts = np.divmod((self.keys[start:end] * np.uint64(_GATHER)).astype(np.int64), 2**32)
            block = np.array([words, contexts, np.diff(self.starts[start : end + 1])])
            best = np.hstack([best, block[:, self.content[words]]])
            best = best[:, np.argsort(-best[2], kind="stable")[:n]]
        return best[0], best[1], best[2]
