"""The benchmarks. They know a method only by its interface, and all follow one protocol (docs/benchmarks.md)."""

from typing import Any

import pandas as pd

from mmsense.benchmarks import scws, semcor, sense_matching, substitution, wic, wsd
from mmsense.benchmarks.base import Benchmark
from mmsense.benchmarks.scores import COLUMNS, KEY, Gain, Scores, claims, gain, verdict
from mmsense.benchmarks.scws import occurs_in
from mmsense.benchmarks.statistics import Mean
from mmsense.errors import InputError
from mmsense.methods.base import Method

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


def _find(benchmark: Any) -> Benchmark:
    if isinstance(benchmark, Benchmark):
        return benchmark
    if benchmark not in BENCHMARKS:
        raise InputError(f"There is no benchmark {benchmark!r}.")
    return BENCHMARKS[benchmark]


def load(benchmark: Any, split: str = "test", limit: int | None = None) -> pd.DataFrame:
    """The items, one a row. `limit` takes a fixed sample of about that many, by whole target words."""
    return _find(benchmark).load(split, limit)


def score(model: Method, benchmark: Any, split: str = "test", limit: int | None = None, tie_seed: int = 0) -> Scores:
    """Put a benchmark to a method: a name, a `Benchmark`, or your own items as a DataFrame or CSV file."""
    if not isinstance(model, Method):
        raise InputError(f"The model must be an instance of mm.Method, such as mm.Average(vectors), not {model!r}.")
    task = _find(benchmark)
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
