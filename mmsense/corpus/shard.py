"""Passages to shards, in parallel. A shard is cached under its own text, so a stopped run resumes where it was."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from mmsense import cache, parsing, resources
from mmsense.corpus import store
from mmsense.corpus.read import Passage, Sentence, batches

SHARD_CHARACTERS = 2_000_000
WORTH_WORKERS = 3_000_000  # less text than this is parsed before new workers would have made up for their start
_one_at_a_time = Lock()  # a Dask worker may have several threads, and they share its parser
_versions: dict[str, str] = {}


def groups(passages: Iterable[Passage | Sentence], size: int = SHARD_CHARACTERS) -> Iterator[list[Any]]:
    for _, run in groupby(passages, type):
        yield from batches(run, lambda passage: len(passage.text), size)


def _parse(name: str, group: list[Any], pipeline: str) -> tuple[str, parsing.Parsed]:
    starts = [passage.starts_document for passage in group]
    if isinstance(group[0], Sentence):
        offsets = np.cumsum([0, *(len(sentence.rows) for sentence in group[:-1])])
        return name, parsing.from_rows([row for sentence in group for row in sentence.rows], offsets[starts].tolist())
    with _one_at_a_time, threadpool_limits(1):
        version = resources.spacy_version(pipeline)
        if _versions.setdefault(pipeline, version) != version:  # trained anew since this process loaded it
            parsing._parsers.pop(pipeline, None)
            _versions[pipeline] = version
        parsed = parsing.parser(pipeline)(passage.text for passage in group)
    return name, replace(parsed, documents=parsed.documents[starts])


def parse_shards(
    passages: Iterable[Passage | Sentence], pipeline: str, n_jobs: int = -1, size: int = SHARD_CHARACTERS
) -> list[Path]:
    """Workers return arrays and this process stores them, so a cluster needs no shared disk."""
    settings = (store.FORMAT, pipeline, resources.spacy_version(pipeline))
    shards: list[Path] = []

    def unparsed() -> Iterator[tuple[str, list[Any]]]:
        for group in groups(passages, size):
            shards.append(cache.home() / "shards" / cache.key(settings, group))
            if not cache.is_whole(shards[-1]):
                yield shards[-1].name, group

    # Look ahead, to start no more workers than there is work for.
    waiting, workers = unparsed(), effective_n_jobs(n_jobs)
    first = list(islice(waiting, max(workers, 2)))
    work = sum(len(passage.text) for _, group in first for passage in group if isinstance(passage, Passage))
    jobs = (delayed(_parse)(name, group, pipeline) for name, group in chain(first, waiting))
    if work < WORTH_WORKERS or workers == 1:
        finished = (parse(*arguments) for parse, arguments, _ in jobs)
    else:
        finished = Parallel(min(workers, len(first)), return_as="generator_unordered", batch_size=1)(jobs)
    with closing(finished):  # which stops the workers, wherever an interrupt lands
        for name, parsed in tqdm(finished, desc="Parsing", unit=" shards", leave=False, delay=2):
            cache.cached("shards", name, partial(store.write_shard, parsed))
    return shards
