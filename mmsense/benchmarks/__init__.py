"""The benchmarks. They know a method only by its interface, and all follow one protocol (docs/benchmarks.md)."""

from pathlib import Path
from typing import Any

import pandas as pd

from mmsense import files
from mmsense.benchmarks import scws, semcor, sense_matching, substitution, tables, wic, wsd
from mmsense.benchmarks.base import Benchmark
from mmsense.benchmarks.scores import COLUMNS, KEY, Gain, Scores, claims, gain, verdict
from mmsense.benchmarks.scws import occurs_in
from mmsense.benchmarks.statistics import Mean
from mmsense.errors import InputError
from mmsense.methods.base import Method
from mmsense.parsing import DEFAULT_PIPELINE

__all__ = [
    "BENCHMARKS", "COLUMNS", "KEY", "Benchmark", "Gain", "Mean", "Scores", "claims", "evaluate", "gain", "load",
    "occurs_in", "score", "verdict",
]  # fmt: skip

BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (
        sense_matching.SENSE_MATCHING, scws.SCWS, substitution.LS_SE, substitution.COINCO, wic.WIC, wsd.WSD,
        semcor.PAIRS, semcor.SUBSTITUTES, substitution.GENERATION,
    )
}  # fmt: skip


def _find(benchmark: Any, pipeline: str = DEFAULT_PIPELINE) -> Benchmark:
    if isinstance(benchmark, Benchmark):
        return benchmark
    if isinstance(benchmark, pd.DataFrame):
        return tables.benchmark(benchmark, pipeline)
    if isinstance(benchmark, str) and benchmark in BENCHMARKS:
        return BENCHMARKS[benchmark]
    if isinstance(benchmark, str | Path) and files.exists(path := Path(benchmark).expanduser()):
        return tables.benchmark(path, pipeline)
    raise InputError(f"{str(benchmark)[:200]!r} is not a DataFrame, a file, or one of {', '.join(BENCHMARKS)}.")


def load(benchmark: Any, split: str = "test", limit: int | None = None) -> pd.DataFrame:
    """The items, one a row. `limit` takes a fixed sample of about that many, by whole target words."""
    return _find(benchmark).load(split, limit)


def score(model: Method, benchmark: Any, split: str = "test", limit: int | None = None, tie_seed: int = 0) -> Scores:
    """Put a benchmark to a method: a name, a `Benchmark`, or your own items as a DataFrame or CSV file."""
    if not isinstance(model, Method):
        raise InputError(f"The model must be an instance of mm.Method, such as mm.Average(vectors), not {model!r}.")
    task = _find(benchmark, model.pipeline)
    items = task.load(split, limit)
    flag = "uses WordNet" if task.from_wordnet and "wordnet" in model.uses else ""
    labels = {
        "benchmark": task.name,
        "split": "all" if (items["split"] == "all").all() else split,
        "method": model.name,
        "setting": ", ".join(filter(None, [model.setting, f"tie seed {tie_seed}" if tie_seed else "", flag])),
        "corpus": model.corpus_name,
        "vectors": getattr(model.vectors, "name", ""),
        "seed": model.seed,
    }
    return Scores(items.assign(**task.run(model, items, tie_seed)), task.metrics, labels)


def evaluate(model: Method, benchmark: Any, split: str = "test", limit: int | None = None) -> pd.DataFrame:
    """Rows of metrics.csv."""
    return score(model, benchmark, split, limit).rows()
