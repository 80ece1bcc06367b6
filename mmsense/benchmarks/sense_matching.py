"""Match the examples of a word's WordNet senses to their definitions (Sutor et al., section V)."""

from functools import cache as once
from typing import Any

import numpy as np
import pandas as pd

from mmsense import resources, wordnet
from mmsense.benchmarks.base import Benchmark, checked, known, split_of, stored
from mmsense.benchmarks.statistics import Mean, ranking
from mmsense.methods.base import Method


def _gather() -> list[dict[str, Any]]:
    lexicon, reader = wordnet.load(), resources.nltk_corpus("wordnet")
    examples = {synset.name(): synset.examples() for synset in reader.all_synsets()}

    @once
    def lemmas(token: str) -> set[str]:
        return {lemma for pos in "nvar" for lemma in reader._morphy(token, pos)}  # `morphy` gives only the first

    def position(word: str, tokens: list[str]) -> int | None:
        if word in tokens:
            return tokens.index(word)
        return next((i for i, token in enumerate(tokens) if word in lemmas(token)), None)

    items = []
    for word in filter(str.isalpha, lexicon.senses):
        # In alphabetical order, so that the commonest sense does not come first.
        senses = sorted((s for s in lexicon.synsets(word) if examples[s.name]), key=lambda s: s.definition)
        for synset in senses if len(senses) > 1 else ():
            tokens = wordnet.words(examples[synset.name][0])
            index = position(word, [token.lower() for token in tokens])
            items.append(
                {
                    "split": split_of(word),
                    "word": word,
                    "senses": len(senses),
                    "has_word": index is not None,
                    "usage": (tokens, index, word, None),
                    "definition": (wordnet.definition(synset, word).tokens, None, word, None),
                }
            )
    return items


@once
def read() -> pd.DataFrame:
    """One row a sense: its example as `usage`, its `definition`, and how many `senses` the word has."""
    return stored("sense-matching", 1, _gather)


def match(model: Method, items: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Take the n highest of a word's n x n scores. A sense is `correct` if its own pair is among them."""
    words = list(items.groupby("word", sort=False).indices.values())
    usages, definitions, ids = list(items["usage"]), list(items["definition"]), items["id"].to_numpy()
    pools: list[Any] = [None] * len(items)
    for rows in words:
        pool = [definitions[row] for row in rows]
        for row in rows:
            pools[row] = pool
    # Asked in a shuffled order, since the i-th example's answer is the i-th definition.
    order = np.random.default_rng(0).permutation(len(items)).tolist()
    answers = model.score_definitions([usages[i] for i in order], asked := [pools[i] for i in order])
    answers = checked(answers, asked, "score_definitions")
    scores = [answers[i] for i in np.argsort(order)]
    correct = np.zeros(len(items), dtype=bool)
    for rows in words:
        best = ranking(np.concatenate([scores[row] for row in rows]), seed, ids[rows[0]])[: len(rows)]
        example, definition = np.divmod(best, len(rows))
        correct[rows[example[example == definition]]] = True
    return {"scores": scores, "correct": correct, "known": known(scores)}


def _accuracy(least: int, power: int) -> Mean:
    return Mean("correct", lambda items: (items["senses"] >= least) * items["senses"].astype(float) ** power)


# A sense of a word with n senses weighs n to this power. U is the mean over words and W weighs a word by n, which
# fits the paper's random row for word2vec. Its prose (section V-B) reads as one more factor of n in each.
_POWERS = {"U": -1, "W": 0, "U-prose": 0, "W-prose": 1}
METRICS = {f"{name} S>={least}": _accuracy(least, power) for name, power in _POWERS.items() for least in (2, 3, 4, 6)}
SENSE_MATCHING = Benchmark("sense-matching", read, match, METRICS)
