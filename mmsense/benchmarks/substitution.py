"""Lexical substitution: LS-SE (McCarthy and Navigli, 2007) and CoInCo (Kremer et al., 2014)."""

import re
from collections.abc import Iterable
from functools import cache as once
from typing import Any

import numpy as np
import pandas as pd

from mmsense.benchmarks.base import Benchmark, checked, known, lines, unescaped
from mmsense.benchmarks.statistics import Mean, gap, ranking
from mmsense.methods.base import Method

METRICS = {"gap": Mean("gap")}
_TARGET = re.compile(r"(.+?)\.(\w)(?:\.(\w))?")  # bar.n.v is a verb among the usages of the noun


def single_words(words: Iterable[str]) -> list[str]:
    """Those with no space or hyphen, in an order that says nothing of the gold."""
    return sorted({word for word in words if word and " " not in word and "-" not in word})


def _read(sentences: str, gold: str, candidates: str, dev: set[str]) -> pd.DataFrame:
    pools = {key: single_words(words.split(";")) for key, words in (row.split("::") for row in lines(candidates))}
    answers = {}
    for head, votes in (row.split(" :: ") for row in lines(gold)):
        counts = {word: int(count) for word, _, count in (vote.rpartition(" ") for vote in votes.split(";") if vote)}
        answers[head.split()[-1]] = {word: counts[word] for word in single_words(counts)}
    items = []
    for target, number, index, text in (row.split("\t") for row in lines(sentences)):
        if answers.get(number):
            lemma, pooled, pos = _TARGET.fullmatch(target).groups()  # type: ignore[union-attr]
            usage = (unescaped(text.split(" ")), int(index), lemma, pos or pooled)
            split = "dev" if number in dev else "test"
            pool = pools.get(f"{lemma}.{pooled}") or pools[lemma]  # CoInCo lists the target "." without its tag
            items.append((int(number), split, lemma.lower(), usage, pool, answers[number]))
    return pd.DataFrame(items, columns=["id", "split", "word", "usage", "candidates", "gold"])


@once
def read_ls_se() -> pd.DataFrame:
    dev = {row.split()[1] for row in lines("lexsub/lst_trial.gold")}
    return _read("lexsub/lst_all.preprocessed", "lexsub/lst_all.gold", "lexsub/lst.gold.candidates", dev)


@once
def read_coinco() -> pd.DataFrame:
    dev = {row.split("\t")[1] for row in lines("lexsub/coinco_dev.no_problematic.preprocessed")}
    stem = "lexsub/coinco_all.no_problematic"
    return _read(f"{stem}.preprocessed", f"{stem}.gold", "lexsub/coinco.no_problematic.candidates", dev)


def rank(model: Method, items: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Rank each item's candidates, and measure the ranking by GAP."""
    pools = list(items["candidates"])
    scores = checked(model.score_substitutes(list(items["usage"]), pools), pools, "score_substitutes")
    ranked = [
        [pool[i] for i in ranking(row, seed, number).tolist()]
        for pool, row, number in zip(pools, scores, items["id"], strict=True)
    ]
    gaps = [
        gap(np.array([gold.get(word, 0) for word in words]), np.array([*gold.values()]))
        for words, gold in zip(ranked, items["gold"], strict=True)
    ]
    return {"ranked": ranked, "gap": gaps, "known": known(scores)}


def generate(model: Method, items: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Let the method propose ten substitutes of its own."""
    tables = model.substitutes(list(items["usage"]), k=10)
    ranked = [list(dict.fromkeys(word.lower() for word in table["substitute"])) for table in tables]
    pairs = list(zip(ranked, ({word.lower() for word in gold} for gold in items["gold"]), strict=True))
    return {
        "ranked": ranked,
        "precision": [len(gold.intersection(words[:1])) for words, gold in pairs],
        "recall": [len(gold.intersection(words)) / len(gold) for words, gold in pairs],
        "known": [bool(np.isfinite(table["score"].to_numpy(float)).any()) for table in tables],
    }


LS_SE = Benchmark("ls-se", read_ls_se, rank, METRICS)
COINCO = Benchmark("coinco", read_coinco, rank, METRICS)
GENERATION = Benchmark(
    "ls-se-generation", read_ls_se, generate, {"precision@1": Mean("precision"), "recall@10": Mean("recall")}
)
