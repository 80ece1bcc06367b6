"""Metaconcepts (Sutor, Aloimonos, Fermüller and Summers-Stay): context from the neighbourhoods of static vectors."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from mmsense import neighbours, resources, wordnet
from mmsense.errors import InputError
from mmsense.methods import metaconcepts_kernel as kernel
from mmsense.methods.base import Method
from mmsense.methods.concept import Concept, Merge
from mmsense.methods.metaconcepts_kernel import Node
from mmsense.usage import Usage
from mmsense.vectors import Vectors, unit

NEAREST = 20  # content words merged from a usage's context
MAX_WORDS = 100  # words merged by `concept`
_FEWEST_COMMON = 20  # with fewer English stop words than this, a table is centred on all its rows
_REMEMBERED = 4_096  # concepts, within one batch
Rows = tuple[int, ...]


@dataclass(frozen=True)
class Reading:
    """What the paper leaves open, then our mends. The defaults are the paper's prose, with nothing added to it."""

    printed_eq11: bool = False  # v filters both contexts, as printed; in the prose u and v each filter their union
    v_joint_from_eq11: bool = False  # in Eq. 12 throughout, as section IV-A has it; IV-B and V-C use Eq. 10
    printed_sign: bool = False  # Eq. 5-6 print similarity as one minus the cosine, which reverses every ranking
    multiset: bool = False  # a neighbour of two words counts twice
    own_neighbour: bool = False  # a word is the first of its k neighbours
    normalise: bool = False  # scale word vectors to length one
    keep_stop_words: bool = True
    keep_target: bool = True  # the target is merged with the rest of its sentence, as well as joined to the result
    centre: bool = False  # take out the direction that common words share, so that the filter has something to refuse
    soft: bool = False  # a neighbour that passes the filter weighs its cosine, and not 1
    anchor: bool = False  # a merged vector lies halfway between Eq. 11 and the mean of its own words
    # Two usages are compared by their "association" (Eq. 12), by the "cosine" of their vectors, or by that cosine once
    # each is its word plus a "departure": an equal step along whatever the sentence adds to the word.
    compare: str = "association"


READINGS = {
    "paper": Reading(),
    "mended": Reading(
        normalise=True, keep_stop_words=False, keep_target=False, centre=True, anchor=True, compare="departure"
    ),
}


class Metaconcepts(Method):
    """`reading` is "mended", chosen on sense matching's dev words, or "paper". `changes` set fields of `Reading`."""

    uses = ("vectors",)
    vectors: Vectors

    def __init__(self, vectors: Vectors, k: int = 50, reading: str = "mended", **changes: Any) -> None:
        neighbours.check_k(k)
        if not isinstance(vectors, Vectors) or len(vectors) < 2:
            raise InputError("Metaconcepts need the vectors of at least two words, from mm.load_vectors.")
        if reading not in READINGS:
            raise InputError(f"The reading is {' or '.join(map(repr, READINGS))}, not {reading!r}.")
        options = [field.name for field in fields(Reading)]
        for name, value in changes.items():
            if name not in options:
                raise InputError(f"Metaconcepts have no option {name!r}. They have: {', '.join(options)}.")
            allowed = ("association", "cosine", "departure") if name == "compare" else (True, False)
            if value not in allowed:
                raise InputError(f"{name} is {' or '.join(map(repr, allowed))}, not {value!r}.")
        self.vectors, self.k, self.reading = vectors, k, replace(READINGS[reading], **changes)
        self.setting = ", ".join([reading, f"k={k}", *(f"{name}={value}" for name, value in changes.items())])

    @cached_property
    def space(self) -> kernel.Space:
        r, matrix, inverse = self.reading, np.ascontiguousarray(self.vectors.matrix).view(), self.vectors.table.scales
        matrix.flags.writeable = False  # like a memory map, so that one compiled kernel serves both
        centre, shift, scale = np.zeros_like(matrix[0]), np.zeros_like(inverse), np.ones_like(inverse)
        if r.centre:
            # Tables do not say which words are common, and the mean of all GloVe's rows is that of its rare ones.
            common = np.setdiff1d(self.vectors.rows(self._stop_words), -1)
            rows = common if len(common) >= _FEWEST_COMMON else slice(None)
            centre = unit(np.einsum("i,ij->j", inverse[rows], matrix[rows]))  # BLAS's sums depend on its threads
            shift = np.einsum("ij,j->i", matrix, centre)
        if r.normalise:
            scale = inverse / np.sqrt(np.maximum(1 - (shift * inverse) ** 2, 1e-6))
        flags = {name: bool(getattr(r, name)) for name in kernel.Space._fields[4:]}
        return kernel.Space(matrix, scale, scale * shift, centre, **flags)

    def points(self, words: Iterable[str]) -> np.ndarray:
        """The words' vectors as this reading sees them: normalised and centred, if it says so."""
        space, rows = self.space, [self.vectors.require(word) for word in words]
        return space.scale[rows, None] * space.matrix[rows] - space.shift[rows, None] * space.centre

    def concept(self, text: str | Sequence[str]) -> Concept:
        """Merge the known words of a phrase into one concept (section IV-B)."""
        tokens = [text] if isinstance(text, str) and text in self.vectors else text
        tokens = wordnet.words(tokens) if isinstance(tokens, str) else list(tokens)
        known = [token for token in tokens if self._row(token) >= 0]
        words = [w for w in known if self.reading.keep_stop_words or w.lower() not in self._stop_words] or known
        if not words:
            if len(tokens) == 1:
                self.vectors.require(tokens[0])
            raise InputError(f"No word of {str(text)[:80]!r} has a vector.")
        if len(words) > MAX_WORDS:
            raise InputError(f"A concept merges at most {MAX_WORDS} words, not {len(words):,}.")
        rows = self.vectors.rows(words)
        node, steps = kernel.merge(self.space, rows, self.contexts(rows))
        trees: list[Merge | str] = list(words)
        for a, b, association in steps.tolist():
            trees[int(a)] = Merge(trees[int(a)], trees[int(b)], association)
        return Concept(self.vectors, node, trees[0])

    def context_average(self, word: str, context: str) -> np.ndarray:
        """Eq. 10: the mean of those neighbours of `context` that have a positive cosine with `word`."""
        return kernel.context_average(self.space, self.concept(word).vector, self.concept(context).node.context)

    def joint_context_average(self, word: str, context: str) -> np.ndarray:
        """Eq. 11: the same over the neighbours of both."""
        return self.contextualize(word, context).vector

    def contextualize(self, word: str, context: str) -> Concept:
        """`word` cast into `context` by Eq. 11. Either may be a phrase."""
        v, u = self.concept(word), self.concept(context)
        tree = Merge(v.tree, u.tree, kernel.association(self.space, v.node, u.node))
        return Concept(self.vectors, self.join(v.node, u.node), tree)

    def association(self, word: str, context: str) -> float:
        """Eq. 12 as section IV-A has it, with `word` contextualized by Eq. 11: do the two move towards each other?"""
        space = self.space._replace(v_joint_from_eq11=True)
        return kernel.association(space, self.concept(word).node, self.concept(context).node)

    def contexts(self, rows: np.ndarray) -> np.ndarray:
        """The k neighbours of each row, sorted."""
        found, _ = self.vectors.table.lookup(rows, self.k)
        return np.sort(np.column_stack([rows, found])[:, : self.k] if self.reading.own_neighbour else found, axis=1)

    def merge(self, rows: np.ndarray, contexts: np.ndarray) -> Node:
        return kernel.merge(self.space, rows, contexts)[0]

    def join(self, v: Node, u: Node) -> Node:
        return kernel.join(self.space, v, u, False)

    def embed(self, usages: Sequence[Usage]) -> np.ndarray:
        """Section V-C: the sentence's concept, joined with its word."""
        sides = [(self._sentence(usage), self._word(usage.word)) for usage in usages]
        node, zero = self._builder(chain(*sides)), np.zeros(self.vectors.dimensions)
        return np.array([found.vector if (found := node(*side)) else zero for side in sides], dtype=np.float32)

    def score_pairs(self, a: Sequence[Usage], b: Sequence[Usage]) -> np.ndarray:
        sides = {usage: (self._sentence(usage), self._word(usage.word)) for usage in {*a, *b}}
        node = self._builder(chain(*sides.values()))
        return np.array([self._compare(node(*sides[u]), node(*sides[v])) for u, v in zip(a, b, strict=True)])

    def score_definitions(self, usages: Sequence[Usage], definitions: Sequence[Sequence[Usage]]) -> list[np.ndarray]:
        order = sorted(range(len(usages)), key=lambda i: usages[i].word)  # so that each definition is merged once
        scores = super().score_definitions([usages[i] for i in order], [definitions[i] for i in order])
        return [scores[i] for i in np.argsort(order)]

    def score_substitutes(self, usages: Sequence[Usage], candidates: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """The target and each candidate are joined with the same concept, that of the rest of the sentence."""
        rests = [self._sentence(usage, rest_only=True) for usage in usages]
        pools = [list(map(self._word, [u.word, *pool])) for u, pool in zip(usages, candidates, strict=True)]
        node, scores = self._builder(chain(rests, *pools)), []
        for rest, pool in zip(rests, pools, strict=True):
            target, *others = (node(rest, word) if word else None for word in pool)
            scores.append(np.array([self._compare(target, other) for other in others]))
        return scores

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        return resources.stop_words()

    def _row(self, token: str) -> int:
        """-1 for punctuation, an unknown word or a zero vector."""
        row = self.vectors.row(token) if any(map(str.isalnum, token)) else -1
        return row if row >= 0 and self.vectors.table.scales[row] else -1

    def _word(self, word: str) -> Rows:
        return next(((row,) for row in map(self._row, (word.lower(), word)) if row >= 0), ())

    def _sentence(self, usage: Usage, rest_only: bool = False) -> Rows:
        """What to merge. A long text keeps the content words nearest its target, or its first if it has no target."""
        left_out = usage.index if rest_only or not self.reading.keep_target else None
        rows = {i: row for i, token in enumerate(usage.tokens) if i != left_out and (row := self._row(token)) >= 0}
        places = list(rows)
        if not self.reading.keep_stop_words or len(places) > NEAREST:
            places = [i for i in places if usage.tokens[i].lower() not in self._stop_words]
            places = sorted(sorted(places, key=lambda i: abs(i - (usage.index or 0)))[:NEAREST])
        return tuple(rows[i] for i in places)

    def _builder(self, texts: Iterable[Rows]) -> Callable[[Rows, Rows], Node | None]:
        """Look up all these texts' neighbours at once, and give a function from a sentence and a word to a concept."""
        rows = np.array(sorted({row for text in texts for row in text}), dtype=np.int64)
        contexts = self.contexts(rows)

        @lru_cache(_REMEMBERED)
        def merged(text: Rows) -> Node:
            return self.merge(np.array(text), contexts[rows.searchsorted(text)])

        @lru_cache(_REMEMBERED)
        def node(sentence: Rows, word: Rows) -> Node | None:
            if not (sentence and word):
                return merged(sentence or word) if sentence or word else None
            joint = kernel.join(self.space, merged(sentence), merged(word), self.reading.compare != "association")
            if self.reading.compare == "departure":
                return joint._replace(vector=kernel.departure(joint.vector, merged(word).vector))
            return joint

        return node

    def _compare(self, v: Node | None, u: Node | None) -> float:
        if v is None or u is None:
            return np.nan
        if self.reading.compare != "association":
            return kernel.cosine(v.vector, u.vector)
        return kernel.association(self.space, v, u)
