"""Two small tasks that need no download, from SemCor's held-out documents."""

from collections import defaultdict
from functools import cache as once
from itertools import combinations
from typing import Any

import pandas as pd

from mmsense import semcor, wordnet
from mmsense.benchmarks import scws, substitution
from mmsense.benchmarks.base import Benchmark, lot, sample, split_of, stored, unescaped
from mmsense.benchmarks.statistics import auc

_ITEMS = 3_000
_PER_WORD = 2


@once
def _by_word() -> dict[tuple[str, str | None], list[semcor.Tagged]]:
    """The usages of each one-word lemma and part of speech, in a fixed random order."""
    groups = defaultdict(list)
    for tagged in sorted(semcor.tagged(held_out=True), key=lambda tagged: lot(str(tagged.usage))):
        if tagged.usage.word.isalpha():
            groups[tagged.usage.word, tagged.usage.pos].append(tagged)
    return groups


def _usage(tagged: semcor.Tagged) -> tuple[Any, ...]:
    return unescaped(tagged.usage.tokens), tagged.usage.index, tagged.usage.lemma, tagged.usage.pos


def _pairs() -> list[dict[str, Any]]:
    """A word has as many true pairs as false, and a pair spans two documents, so neither word nor topic is a clue."""
    items = []
    for (word, _), group in _by_word().items():
        pairs = [(a, b) for a, b in combinations(group[:30], 2) if a.document != b.document]
        pairs.sort(key=lambda pair: lot(f"{pair[0].usage} {pair[1].usage}"))
        same, different = ([(a, b) for a, b in pairs if (a.synset == b.synset) == gold] for gold in (True, False))
        count = min(len(same), len(different), _PER_WORD)
        items += [
            {
                "split": split_of(word),
                "word": word,
                "usage": _usage(a),
                "other": _usage(b),
                "gold": a.synset == b.synset,
            }
            for a, b in pairs
            if (a, b) in same[:count] + different[:count]
        ]
    return items


def _substitutes() -> list[dict[str, Any]]:
    """An item needs a right candidate and a wrong one."""
    lexicon, items = wordnet.load(), []
    for (word, pos), group in _by_word().items():
        pool = substitution.single_words(w for s in lexicon.synsets(word, pos) for w in s.lemmas if w != word)
        golds = ((tagged, {w: 1 for w in pool if w in lexicon[tagged.synset].lemmas}) for tagged in group)
        items += [
            {"split": split_of(word), "word": word, "usage": _usage(tagged), "candidates": pool, "gold": gold}
            for tagged, gold in golds
            if 0 < len(gold) < len(pool)
        ][:_PER_WORD]
    return items


@once
def read_pairs() -> pd.DataFrame:
    return sample(stored("semcor-pairs", 1, _pairs), _ITEMS)


@once
def read_substitutes() -> pd.DataFrame:
    return sample(stored("semcor-substitutes", 1, _substitutes), _ITEMS)


PAIRS = Benchmark("semcor-pairs", read_pairs, scws.compare, {"auc": auc}, from_wordnet=True)
SUBSTITUTES = Benchmark(
    "semcor-substitutes", read_substitutes, substitution.rank, substitution.METRICS, from_wordnet=True
)
