"""Passages to shards, in parallel. A shard is cached under its own text, so a stopped run resumes where it was."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from joblib import Parallel, delayed
from tqdm.auto import tqdm

from mmsense import cache, parsing, resources
from mmsense.corpus import store
from mmsense.corpus.read import Passage, batches

SHARD_CHARACTERS = 2_000_000


def _groups(passages: Iterable[Passage], size: int = SHARD_CHARACTERS) -> Iterator[list[Passage]]:
    return batches(passages, lambda passage: len(passage.text), size)


def _parse(name: str, group: list[Passage], pipeline: str) -> tuple[str, parsing.Parsed]:
    parsed = parsing.parser(pipeline)(passage.text for passage in group)
    return name, replace(parsed, documents=parsed.documents[[passage.starts_document for passage in group]])


def parse_shards(
    passages: Iterable[Passage], pipeline: str, n_jobs: int = -1, size: int = SHARD_CHARACTERS
) -> list[Path]:
    """Workers return arrays and this process stores them, so a cluster needs no shared disk."""
    settings = (store.FORMAT, pipeline, resources.spacy_version(pipeline))
    shards: list[Path] = []

    def jobs() -> Iterator[object]:
        for group in _groups(passages, size):
            shards.append(cache.home() / "shards" / cache.key(settings, group))
            if not cache.is_whole(shards[-1]):
                yield delayed(_parse)(shards[-1].name, group, pipeline)

    finished = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(jobs())
    for name, parsed in tqdm(finished, desc="Parsing", unit=" shards", leave=False, delay=2):
        cache.cached("shards", name, partial(store.write_shard, parsed))
    return shards
