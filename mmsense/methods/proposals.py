"""Candidate substitutes for a usage that comes with none: its neighbours and its relatives in WordNet."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from mmsense.usage import Usage
from mmsense.vectors import Vectors
from mmsense.wordnet import WordNet

NEIGHBOURS = 50
_ENDINGS = [
    ("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y"), ("ing", ""), ("ing", "e"), ("er", ""),
    ("er", "e"), ("ier", "y"), ("est", ""), ("est", "e"), ("iest", "y"),
]  # fmt: skip


def neighbours(usages: Sequence[Usage], vectors: Vectors | None) -> list[list[str]]:
    if vectors is None:
        return [[] for _ in usages]
    rows = vectors.rows(usage.word for usage in usages)
    found = iter(vectors.table.lookup(rows[rows >= 0], NEIGHBOURS)[0])
    return [[vectors.words[i] for i in next(found)] if row >= 0 else [] for row in rows]


def _stems(word: str, wordnet: WordNet) -> set[str]:
    """The word, and all that it might be an inflection of."""
    stems = {word.removesuffix(ending) + stem for ending, stem in _ENDINGS if word.endswith(ending) and len(word) > 3}
    return {word, *stems, *wordnet.irregular.get(word, ())}


def _is_respelling(word: str, other: str, wordnet: WordNet | None) -> bool:
    """Spelt much alike, and with no meaning of its own: "color" for "colour", but not "clever" for "cleaver"."""
    senses = [set(wordnet.senses.get(w, ())) if wordnet else set() for w in (word, other)]
    alike = word[0] == other[0] and SequenceMatcher(None, word, other).ratio() >= 0.75
    return alike and 2 * len(senses[0] & senses[1]) >= min(map(len, senses))


def _pool(word: str, pos: str | None, near: Sequence[str], wordnet: WordNet | None) -> list[str]:
    pool = [other.lower() for other in near]
    if wordnet:
        synsets = wordnet.synsets(word, pos) if pos else []
        related = [number for synset in synsets for number in (synset.id, *synset.similar, *synset.broader)]
        # An adjective's opposites hang on the head of its cluster, and a verb's often on a broader verb.
        clusters = [wordnet[i] for s in synsets for i in (s.id, *{"a": s.similar, "v": s.broader}.get(s.pos, ()))]
        opposite = [wordnet[i] for synset in clusters for i in synset.opposite]
        unwanted = set(wordnet.lemmas(i for synset in opposite for i in (synset.id, *synset.similar)))
        unwanted -= set(wordnet.lemmas(synset.id for synset in synsets))
        pool = [
            other
            for other in dict.fromkeys([*wordnet.lemmas(related), *pool])
            if other not in unwanted and word not in _stems(other, wordnet)
            # Of a word that WordNet lacks, the neighbours may be missing too.
            if not pos or wordnet.synsets(other, pos) or not (synsets or _stems(other, wordnet) & wordnet.senses.keys())
        ]
    return [other for other in dict.fromkeys(pool) if other.isalpha() and not _is_respelling(word, other, wordnet)]


def propose(usages: Sequence[Usage], near: Sequence[Sequence[str]], wordnet: WordNet | None) -> list[list[str]]:
    """Single words of each analysed usage's part of speech.

    Left out are its opposites, inflections and spellings, and the words that its sentence already has.
    """
    kinds = [(usage.word, usage.pos, tuple(words)) for usage, words in zip(usages, near, strict=True)]
    pools = {kind: _pool(*kind, wordnet) for kind in dict.fromkeys(kinds)}
    said = [{*u.word.split(), *map(str.lower, u.tokens), *(u.parse.lemmas if u.parse else ())} for u in usages]
    return [[other for other in pools[kind] if other not in words] for kind, words in zip(kinds, said, strict=True)]
