"""A hybrid model as one self-contained folder (docs/formats.md)."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmsense import cache
from mmsense.corpus.store import Corpus
from mmsense.errors import InputError
from mmsense.methods.hybrid.model import Hybrid
from mmsense.methods.hybrid.sense_model import SenseModel
from mmsense.methods.hybrid.spaces import Whitened
from mmsense.methods.hybrid.tables import Tables
from mmsense.vectors import Vectors
from mmsense.wordnet import WordNet

FORMAT = 1


class Saved(NamedTuple):
    """`coverage` is the share of the model's counted links that the saved pairs account for."""

    path: Path
    megabytes: int
    pairs: int
    coverage: float
    with_corpus: bool

    def __repr__(self) -> str:
        text = "with" if self.with_corpus else "without"
        pairs = f"{self.pairs:,} pairs, which cover {self.coverage:.1%} of the model's links"
        return f"Saved {self.path} ({self.megabytes:,} MB, {text} the training text): {pairs}."


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}


def check_target(path: str | Path, overwrite: bool = False) -> Path:
    """Refuse a place where saving would lose anything but, if that was asked for, an earlier model."""
    path = Path(path).expanduser()
    if path.resolve() == Path.cwd():
        raise InputError("A model needs a folder of its own, not the working folder.")
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return path
    if not (path / "model.json").is_file() or not (path / cache.MANIFEST).is_file():
        raise InputError(f"{path} exists and is not a saved model. Choose a new folder.")
    if not overwrite:
        raise InputError(f"{path} already holds a model. Choose a new folder, or ask to overwrite it.")
    if foreign := sorted(_files(path) - {cache.MANIFEST, *cache.read_json(path / cache.MANIFEST)}):
        raise InputError(f"{path} holds {foreign[0]}, which is not part of the model. Move it, or choose a new folder.")
    return path


def _write(model: Hybrid, folder: Path, corpus: Corpus | None, most_pairs: int) -> tuple[int, float]:
    def copy(source: Path, name: str, *without: str) -> None:
        shutil.copytree(source, folder / name, ignore=shutil.ignore_patterns(cache.MANIFEST, *without))

    (folder / "vectors").mkdir(parents=True)
    model.vectors.write(folder / "vectors")
    np.save(folder / "whitening.npy", model.tables.space.transform)
    copy(model.tables.folder, "tables", "counts")
    np.save(folder / "tables" / "meaning.npy", model.tables.meaning)
    every = kept = model.tables.counts
    if len(every.counts) > most_pairs:
        kept = every.at_least(int(np.partition(every.counts, -most_pairs - 1)[-most_pairs - 1]) + 1)
    (folder / "tables" / "counts").mkdir()
    kept.write(folder / "tables" / "counts")
    if model.sense_model:
        copy(model.sense_model.folder, "senses", "whitening.npy")
        copy(model.wordnet.folder, "wordnet")
    for shard in dict.fromkeys(corpus.shards) if corpus else ():
        copy(shard, f"corpus/{shard.name}")
    shards = corpus and [shard.name for shard in corpus.shards]
    about = {"format": FORMAT, "vectors": model.vectors.name, "weights": model.weights, "shards": shards}
    cache.write_json(folder / "model.json", model.about | about)
    cache.seal(folder)
    return len(kept.counts), float((kept.counts.sum() + 1e-9) / (every.counts.sum() + 1e-9))


def save(model: Hybrid, path: str | Path, with_corpus: bool, overwrite: bool, pairs_mb: float) -> Saved:
    if with_corpus and model.corpus is None:
        raise InputError("This model was saved without its corpus, so it has none to save.")
    if not 0 <= pairs_mb < 1e9:
        raise InputError(f"pairs_mb is a size in megabytes, not {pairs_mb!r}.")
    target = check_target(path, overwrite).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}-") as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        pairs, coverage = _write(model, new, model.corpus if with_corpus else None, int(pairs_mb * 1e6 / 8))
        try:
            if target.exists():
                check_target(target, overwrite).rename(old)
            new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
    size = sum((target / name).stat().st_size for name in _files(target))
    return Saved(Path(path), round(size / 1e6), pairs, coverage, with_corpus)


def load_model(path: str | Path | None = None) -> Hybrid:
    """A saved model or, with no path, the default: GloVe and the built-in corpus, trained on first use."""
    if path is None:
        from mmsense.corpus.load import load_corpus

        return Hybrid.train(load_corpus(), "glove")
    folder = Path(path).expanduser().absolute()
    if not (folder / "model.json").is_file():
        raise InputError(f"{path} is not a saved model: it is no folder with a model.json.")
    if not cache.is_whole(folder):
        raise InputError(f"The model in {path} is damaged: a file is missing or changed. Copy or train it again.")
    about = cache.read_json(folder / "model.json")
    if about["format"] > FORMAT:
        raise InputError(f"The model in {path} has format {about['format']}. Upgrade mmsense to open it.")
    space = Whitened(Vectors.open(folder / "vectors", about["vectors"]), np.load(folder / "whitening.npy"))
    senses = SenseModel(folder / "senses", WordNet(folder / "wordnet")) if (folder / "senses").exists() else None
    shards = [folder / "corpus" / name for name in about["shards"] or ()]
    corpus = Corpus(about["corpus"], shards, about["pipeline"]) if shards else None
    return Hybrid(Tables(folder / "tables", space), senses, about, corpus)
