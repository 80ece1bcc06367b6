"""`load_corpus`: parse once, then open from the cache."""

import glob
from itertools import chain
from pathlib import Path

from mmsense import cache, parsing
from mmsense.corpus import read, shard
from mmsense.corpus.store import Corpus


def load_corpus(source: str, pipeline: str = parsing.DEFAULT_PIPELINE) -> Corpus:
    files = sorted(map(Path, glob.glob(str(source))))

    def build(folder: Path) -> None:
        shards = shard.parse_shards(chain.from_iterable(map(read.passages, files)), pipeline)
        cache.write_json(folder / "shards.json", [path.name for path in shards])

    folder = cache.cached("corpus", cache.key(read.FORMAT, pipeline, [cache.file_hash(path) for path in files]), build)
    shards = [cache.home() / "shards" / name for name in cache.read_json(folder / "shards.json")]
    return Corpus(files[0].parent.name, shards, pipeline)
