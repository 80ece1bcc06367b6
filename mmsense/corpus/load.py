"""`load_corpus`: parse once, then open from the cache."""

import glob
from itertools import chain
from pathlib import Path
from typing import Any

from mmsense import cache, parsing
from mmsense.corpus import builtin, read, shard
from mmsense.corpus.store import Corpus

QUICK_CHARACTERS, QUICK_SHARDS = 1_440_000, 12


def load_corpus(
    source: Any = None,
    *,
    quick: bool = False,
    pipeline: str = parsing.DEFAULT_PIPELINE,
    text_column: str = "text",
    n_jobs: int = -1,
) -> Corpus:
    files = [] if source is None else sorted(map(Path, glob.glob(str(source))))

    def build(folder: Path) -> None:
        passages = builtin.passages() if source is None else chain.from_iterable(map(read.passages, files))
        if quick:
            head = next(shard._groups(passages, QUICK_CHARACTERS))
            shards = shard.parse_shards(head, pipeline, 1, QUICK_CHARACTERS // QUICK_SHARDS)
        else:
            shards = shard.parse_shards(passages, pipeline, n_jobs)
        cache.write_json(folder / "shards.json", [path.name for path in shards])

    key = cache.key(read.FORMAT, builtin.FORMAT, pipeline, quick, [cache.file_hash(path) for path in files])
    shards = [
        cache.home() / "shards" / name for name in cache.read_json(cache.cached("corpus", key, build) / "shards.json")
    ]
    return Corpus(files[0].parent.name if files else builtin.NAME, shards, pipeline)
