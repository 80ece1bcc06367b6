"""All-words sense disambiguation (Raganato et al., 2017). Every item gets an answer, so F1 is accuracy."""

from functools import cache as once
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from mmsense import resources, wordnet
from mmsense.benchmarks.base import Benchmark, checked, known, lines, unescaped
from mmsense.benchmarks.statistics import Mean, ranking
from mmsense.methods.base import Method


@once
def read() -> pd.DataFrame:
    keys = {name: answers for name, *answers in map(str.split, lines("wsd/ALL.gold.key.txt"))}
    lexicon = wordnet.load()
    items: list[tuple[Any, ...]] = []
    for sentence in ElementTree.parse(resources.fetch("wsd/ALL.data.xml")).iter("sentence"):
        tokens = unescaped([str(element.text) for element in sentence])
        for index, element in enumerate(sentence):
            if element.tag == "instance":
                name, lemma = element.attrib["id"], element.attrib["lemma"].replace("_", " ")
                split = "dev" if name.startswith("semeval2007") else "test"
                gold = [lexicon[lexicon.keys[key]].name for key in keys[name]]
                items.append((len(items), split, lemma, (tokens, index, lemma, element.attrib["pos"]), gold))
    return pd.DataFrame(items, columns=["id", "split", "word", "usage", "gold"])


def choose(model: Method, items: pd.DataFrame, seed: int) -> dict[str, Any]:
    usages = list(items["usage"])
    pools = [wordnet.load().synsets(usage.word, usage.pos) for usage in usages]
    scores = checked(model.score_senses(usages, pools), pools, "score_senses")
    chosen = [pool[ranking(row, seed, i)[0]].name for pool, row, i in zip(pools, scores, items["id"], strict=True)]
    correct = [name in gold for name, gold in zip(chosen, items["gold"], strict=True)]
    return {"chosen": chosen, "correct": correct, "known": known(scores)}


WSD = Benchmark("wsd", read, choose, {"f1": Mean("correct")})
