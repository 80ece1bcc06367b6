"""A parsed corpus: integer arrays in memory-mapped shards."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path

import numpy as np

from mmsense import cache
from mmsense.errors import InputError
from mmsense.parsing import Parsed
from mmsense.usage import MAX_TOKENS, Usage, analysed, parse_of

FORMAT = 1
_ARRAYS = [field.name for field in fields(Parsed) if field.name != "strings"]


def write_shard(parsed: Parsed, folder: Path) -> None:
    for name in _ARRAYS:
        np.save(folder / f"{name}.npy", getattr(parsed, name))
    cache.write_json(folder / "strings.json", parsed.strings)
    sizes = {"tokens": len(parsed.form), "sentences": len(parsed.sentences) - 1, "documents": len(parsed.documents)}
    cache.write_json(folder / "shard.json", {"format": FORMAT, **sizes})


def read_shard(folder: Path) -> Parsed:
    arrays = {name: cache.open_array(folder / f"{name}.npy") for name in _ARRAYS}
    return Parsed(cache.read_json(folder / "strings.json"), **arrays)


def usage_at(shard: Parsed, position: int) -> Usage:
    """The token at this place in a shard, in its parsed sentence."""
    sentence = np.searchsorted(shard.sentences, position, side="right")
    start, end = shard.sentences[sentence - 1 : sentence + 1].tolist()
    if end - start > MAX_TOKENS:  # a list or a table, not a sentence: keep the nearby tokens, to be parsed again
        start, end = max(start, position - 50), min(end, position + 50)
        return Usage([shard.strings[i] for i in shard.form[start:end].tolist()], position - start)
    tokens = [shard.strings[i] for i in shard.form[start:end].tolist()]
    return Usage(tokens, position - start, parse=parse_of(shard, start, end))


class Corpus:
    """Shards in reading order. A position counts tokens from the start of the corpus, in 64 bits."""

    def __init__(self, name: str, shards: Sequence[Path], pipeline: str) -> None:
        self.name, self.shards, self.pipeline = name, list(shards), pipeline
        self.key = cache.key([shard.name for shard in self.shards])

    @cached_property
    def _sizes(self) -> list[dict[str, int]]:
        return [cache.read_json(shard / "shard.json") for shard in self.shards]

    @cached_property
    def offsets(self) -> np.ndarray:
        """The position at which each shard starts, then the number of tokens."""
        return np.cumsum([0, *(size["tokens"] for size in self._sizes)], dtype=np.int64)

    @property
    def n_tokens(self) -> int:
        return int(self.offsets[-1])

    @property
    def n_sentences(self) -> int:
        return sum(size["sentences"] for size in self._sizes)

    @property
    def n_documents(self) -> int:
        return sum(size["documents"] for size in self._sizes)

    def __iter__(self) -> Iterator[Parsed]:
        return map(read_shard, self.shards)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {self.n_tokens:,} tokens, {self.n_sentences:,} sentences>"

    def head(self, fraction: float) -> Corpus:
        """The leading shards that come nearest to this fraction of the tokens."""
        if not 0 < fraction <= 1:
            raise InputError(f"The fraction of a corpus lies above 0 and up to 1, not {fraction}.")
        count = int(np.abs(self.offsets[1:] - fraction * self.n_tokens).argmin()) + 1
        return Corpus(self.name, self.shards[:count], self.pipeline)

    def usages(self, lemma: str, limit: int = 500, seed: int = 0) -> list[Usage]:
        """Up to `limit` sentences that hold this lemma, drawn from shards taken in a seeded order."""
        random = np.random.default_rng(seed)
        found: list[Usage] = []
        for i in random.permutation(len(self.shards)):
            shard = read_shard(self.shards[i])
            if lemma.lower() in shard.strings:
                positions = np.flatnonzero(shard.lemma == shard.strings.index(lemma.lower()))
                found += [usage_at(shard, at) for at in random.permutation(positions)[: limit - len(found)].tolist()]
            if len(found) >= limit:
                break
        return analysed(found, self.pipeline)

    def sentences_linking(self, lemmas: Sequence[str], others: Sequence[str]) -> dict[tuple[str, str], Usage]:
        """For each lemma and other lemma that a dependency joins somewhere, one short sentence in which it does."""
        found: dict[tuple[str, str], Usage] = {}
        for shard in self:
            if len(found) == len(lemmas) * len(others):
                break
            wanted, beside = (np.array([*map(set(words).__contains__, shard.strings)]) for words in (lemmas, others))
            here = np.flatnonzero((wanted | beside)[shard.lemma])
            own, other = np.append(here, here + shard.head[here]), np.append(here + shard.head[here], here)
            kept = wanted[shard.lemma[own]] & beside[shard.lemma[other]] & (own != other)
            own, other = own[kept], other[kept]
            short = np.diff(shard.sentences)[np.searchsorted(shard.sentences, own, side="right") - 1] <= 25
            for at, to in zip(own[short].tolist(), other[short].tolist(), strict=True):
                pair = shard.strings[shard.lemma[at]], shard.strings[shard.lemma[to]]
                if pair not in found:
                    found[pair] = usage_at(shard, at)
        return found
