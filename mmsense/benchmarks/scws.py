"""Stanford Contextual Word Similarity (Huang et al., 2012). It has no dev split: nothing may be tuned on it."""

from collections.abc import Sequence
from functools import cache as once
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mmsense import cache
from mmsense.benchmarks.base import Benchmark, checked, lines, lot, unescaped
from mmsense.benchmarks.statistics import spearman
from mmsense.corpus.store import Corpus
from mmsense.methods.base import Method
from mmsense.usage import Usage

METRICS = {"spearman": spearman}
_RUN = 10  # so many words in a row do not recur by chance


def _usage(text: str, word: str, pos: str) -> tuple[Any, ...]:
    before, _, rest = text.partition("<b>")
    target, _, after = rest.partition("</b>")
    return unescaped([*before.split(), target.strip(), *after.split()]), len(before.split()), word, pos


@once
def read() -> pd.DataFrame:
    items = [
        (int(number), "all", a.lower(), _usage(text_a, a, pos_a), _usage(text_b, b, pos_b), float(mean))
        for number, a, pos_a, b, pos_b, text_a, text_b, mean, *_ in (r.split("\t") for r in lines("scws/ratings.txt"))
    ]
    return pd.DataFrame(items, columns=["id", "split", "word", "usage", "other", "gold"])


def compare(model: Method, items: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Score each item's two usages against each other."""
    usages = list(items["usage"])
    [scores] = checked([model.score_pairs(usages, list(items["other"]))], [usages], "score_pairs")
    return {"score": scores, "known": ~np.isnan(scores)}


def _digests(words: Sequence[str]) -> np.ndarray:
    """Zero for what is not a word, since tokenisers disagree on the rest."""
    return np.array([lot(word.lower()) if word.isalpha() else 0 for word in words], dtype=np.uint64)


def _runs(digests: np.ndarray) -> np.ndarray:
    """A digest of every run of words."""
    words = digests[digests > 0]
    runs = np.zeros(max(len(words) - _RUN + 1, 0), dtype=np.uint64)
    for start in range(_RUN):
        runs = runs * np.uint64(0x9E3779B97F4A7C15) + words[start : start + len(runs)]
    return runs


def _around(usage: Usage) -> np.ndarray:
    """The runs that hold the target."""
    i = usage.index or 0
    before, rest = (_digests("-".join(part).split("-")) for part in (usage.tokens[:i], usage.tokens[i:]))
    return _runs(np.concatenate([before[before > 0][1 - _RUN :], rest[rest > 0][:_RUN]]))


def occurs_in(items: pd.DataFrame, corpus: Corpus) -> np.ndarray:
    """For each item, whether the corpus has ten words in a row from around one of its targets, whatever their case."""
    pairs = list(zip(items["usage"], items["other"], strict=True))

    def search(folder: Path) -> None:
        runs = [np.concatenate([_around(a), _around(b)]) for a, b in pairs]
        wanted, found = np.concatenate(runs), set()
        for shard in corpus:
            here = pd.Series(_runs(_digests(shard.strings)[shard.form]))
            found.update(here[here.isin(wanted)].tolist())
        cache.write_json(folder / "found.json", [not found.isdisjoint(run.tolist()) for run in runs])

    key = cache.key("occurs", _RUN, corpus.key, [(str(a), str(b)) for a, b in pairs])
    return np.array(cache.read_json(cache.cached("benchmarks", key, search) / "found.json"))


SCWS = Benchmark("scws", read, compare, METRICS)
