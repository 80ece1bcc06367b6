"""Candidate substitutes for a usage that comes with none."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from mmsense.usage import Usage
from mmsense.vectors import Vectors
from mmsense.wordnet import WordNet

NEIGHBOURS = 50
_ENDINGS = [
    ("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y"), ("ing", ""), ("ing", "e"), ("er", ""),
    ("er", "e"), ("ier", "y"), ("est", ""), ("est", "e"), ("iest", "y"),
]  # fmt: skip


def propose(usages: Sequence[Usage], vectors: Vectors | None, wordnet: WordNet | None) -> list[list[str]]:
    return [[] for _ in usages]
