"""Which WordNet sense a usage has: a softmax over the word's senses, learnt from SemCor's training documents."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm.auto import tqdm

from mmsense import cache, semcor, wordnet
from mmsense.methods.hybrid.arcs import RELATIONS
from mmsense.methods.hybrid.contexts import Contexts, dots, numbered, ranges, sums
from mmsense.methods.hybrid.spaces import Whitened
from mmsense.methods.hybrid.tables import Word
from mmsense.usage import analysed
from mmsense.vectors import Vectors, unit
from mmsense.wordnet import Synset, WordNet

FORMAT = 1
WIDTH = 128  # of the meaning vectors' dimensions; more gained nothing
ORDER_WEIGHT = 6  # WordNet's order of senses counts for as much as this many tagged usages
GLOSS_WEIGHT = 5
N_LINKS = 2 * len(RELATIONS) + 2
Pools = Sequence[Sequence[Synset]]


def gloss_vectors(lexicon: WordNet, space: Whitened) -> np.ndarray:
    """Each synset as its definition and its lemmas, blended with its relatives'."""
    synsets = [lexicon[i] for i in range(len(lexicon))]

    def bags(texts: list[list[str]]) -> np.ndarray:
        names, where = numbered(word for text in texts for word in text)
        owner = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
        return unit(sums(owner, where, 300 / (300 + np.bincount(where)[where]), space(names), len(texts)))

    own = unit(bags([wordnet.words(s.definition.lower()) for s in synsets]) + bags([s.lemmas for s in synsets]))
    relatives = [s.broader + s.narrower + s.similar + s.derived for s in synsets]
    owner = np.repeat(np.arange(len(synsets)), [len(related) for related in relatives])
    return unit(own + unit(sums(owner, np.concatenate(relatives).astype(int), np.ones(len(owner)), own, len(own))))


def describe(contexts: Contexts) -> np.ndarray:
    """What the softmax sees of each usage: its topic, its dependencies, its adjacent words and its own form."""
    vectors = unit(contexts.vectors[:, :WIDTH])
    item, relation, position = contexts.links(np.zeros(len(contexts.lemmas), dtype=np.int64))
    # Flipping signs in a pattern of the relation's own lets one block hold every relation, and keeps them apart.
    signs = np.random.default_rng(0).choice(np.array([-1, 1], dtype=np.float32), (N_LINKS, vectors.shape[1]))
    bound = vectors[np.where(relation < 2, contexts.form[position], contexts.lemma[position])] * signs[relation]
    typed, adjacent = (
        sums(item, np.arange(len(item)), kept, bound, contexts.n) for kept in (relation > 1, relation < 2)
    )
    placed = np.flatnonzero(contexts.target >= 0)
    adjacent[placed] += vectors[contexts.form[contexts.target[placed]]] - vectors[contexts.word[placed]]
    kinds = np.zeros((contexts.n, N_LINKS), dtype=np.float32)
    kinds[item, relation] = 0.4
    return np.hstack([unit(contexts.topic[:, :WIDTH]), unit(typed), unit(adjacent), kinds])


class Senses(NamedTuple):
    """One row for each sense that an item may have."""

    item: np.ndarray
    synset: np.ndarray
    chance: np.ndarray
    prior: np.ndarray  # its chance out of context


def _prior(counts: np.ndarray, rank: np.ndarray) -> np.ndarray:
    return counts + ORDER_WEIGHT / (rank + 1) ** 1.5


def _flat(pools: Pools) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Item, rank within the item and synset id of every sense."""
    item, rank = ranges(np.zeros(len(pools), dtype=np.int64), np.array([*map(len, pools)], dtype=np.int64))
    return item, rank, np.array([synset.id for pool in pools for synset in pool], dtype=np.int64)


def _openings(definition: Sequence[str]) -> tuple[str, str]:
    """A definition's first word after any remark in brackets, and that word's ending."""
    start = definition.index(")") + 1 if ")" in definition and definition[0] == "(" else 0
    first = "".join(definition[start : start + 1]).lower()
    return first, f"-{first[-2:]}"


def train(vectors: Vectors, folder: Path) -> None:
    """Fill a folder for `SenseModel`. Nothing here depends on the user's corpus."""
    from mmsense.methods.hybrid.softmax import descend

    lexicon = wordnet.load()
    space = Whitened.fit(vectors, (lemma for lemma, senses in lexicon.senses.items() if len(senses) > 1))
    gloss = gloss_vectors(lexicon, space).astype(np.float16)
    every = list(semcor.tagged(held_out=False))
    counts = Counter(f"{tagged.synset} {tagged.usage.word}" for tagged in every)
    choices = {word: lexicon.synsets(*word) for word in {(t.usage.word, t.usage.pos) for t in every}}
    every = [tagged for tagged in every if len(choices[tagged.usage.word, tagged.usage.pos]) > 1]
    batches = tqdm(range(0, len(every), 5_000), desc="Reading SemCor", leave=False, delay=2)
    contexts = Contexts([u for i in batches for u in analysed([t.usage for t in every[i : i + 5_000]])], space)
    item, rank, synset = _flat([choices[usage.word, usage.pos] for usage in contexts.usages])
    gold = (synset == np.array([tagged.synset for tagged in every])[item]).astype(np.float32)

    # While learning, a usage's prior leaves out its own document, as it must for new text.
    sense = np.unique(contexts.word[item] * len(lexicon) + synset, return_inverse=True)[1]
    local = np.unique(numbered(t.document for t in every)[1][item] * len(item) + sense, return_inverse=True)[1]
    elsewhere = np.bincount(sense, gold)[sense] - np.bincount(local, gold)[local]
    offsets = np.log(_prior(elsewhere, rank)) + GLOSS_WEIGHT * dots(contexts.topic, item, gloss, synset)

    # A synset's weights are its own, if SemCor has its word (row 0 stays zero), plus its category's.
    rows = np.zeros((len(lexicon), 2), dtype=np.int32)
    rows[np.unique(synset), 0] = 1 + np.arange(len(np.unique(synset)))
    rows[:, 1] = rows.max() + 1 + numbered(lexicon[i].category for i in range(len(lexicon)))[1]
    inputs = describe(contexts)
    weights = np.zeros((rows.max() + 1, inputs.shape[1]), dtype=np.float32)
    order = np.random.default_rng(0).permutation(3 * len(every)) % len(every)
    starts = np.searchsorted(item, np.arange(len(every) + 1))
    descend(weights, inputs, starts, rows[synset], offsets, gold, order, np.array([0.3, 0.03]))
    arrays = {"whitening": space.transform, "gloss": gloss, "rows": rows, "weights": weights.astype(np.float16)}
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    cache.write_json(folder / "counts.json", counts)
    openings: dict[str, list[int]] = {}
    for entry in (lexicon[i] for i in range(len(lexicon))):
        for key in _openings(wordnet.words(entry.definition)):
            openings.setdefault(key, [0] * 4)["nvar".index(entry.pos)] += 1
    cache.write_json(folder / "openings.json", {key: seen for key, seen in openings.items() if sum(seen) >= 10})


class SenseModel:
    def __init__(self, folder: Path, lexicon: WordNet) -> None:
        self.folder, self.wordnet = folder, lexicon
        self.gloss, self.rows, self.weights = (
            cache.open_array(folder / f"{n}.npy") for n in ("gloss", "rows", "weights")
        )
        self.counts, self.openings = (cache.read_json(folder / f"{name}.json") for name in ("counts", "openings"))

    def pools(self, words: Sequence[Word]) -> list[list[Synset]]:
        found = {word: self.wordnet.synsets(*word) or self.wordnet.synsets(word[0]) for word in dict.fromkeys(words)}
        return [found[word] for word in words]

    def out_of_context(self, words: Sequence[Word], pools: Pools | None = None) -> Senses:
        """The chance of each sense of each (lemma, part of speech), from SemCor's counts and WordNet's order."""
        pools = self.pools(words) if pools is None else pools
        item, rank, synset = _flat(pools)
        counts = [
            self.counts.get(f"{s.id} {word}", 0) for (word, _), pool in zip(words, pools, strict=True) for s in pool
        ]
        odds = _prior(np.array(counts), rank)
        prior = odds / np.bincount(item, odds)[item]
        return Senses(item, synset, prior, prior)

    def __call__(self, contexts: Contexts, pools: Pools | None = None) -> Senses:
        """The chance of each sense in `pools`: by default, of those that WordNet lists for each usage's word."""
        item, synset, _, prior = self.out_of_context([(usage.word, usage.pos) for usage in contexts.usages], pools)
        inputs = np.hstack([describe(contexts), GLOSS_WEIGHT * contexts.topic])
        used, where = np.unique(synset, return_inverse=True)
        weights = np.hstack([self.weights[self.rows[used]].sum(axis=1, dtype=np.float32), self.gloss[used]])
        odds = prior * np.exp(dots(inputs, item, weights, where))
        return Senses(item, synset, odds / np.bincount(item, odds)[item], prior)

    def mean_gloss(self, senses: Senses, n: int) -> np.ndarray:
        rows = self.gloss[senses.synset].astype(np.float32)
        return unit(sums(senses.item, np.arange(len(rows)), senses.chance, rows, n))

    def part_of_speech(self, definition: Sequence[str]) -> np.ndarray:
        """The chances that a definition that opens like this one defines a noun, verb, adjective or adverb."""
        counts = next((self.openings[key] for key in _openings(definition) if key in self.openings), [0] * 4)
        return (np.array(counts) + 0.2) / (sum(counts) + 0.8)
