"""WordNet 3.0 as plain tables. They leave out its example sentences, which two benchmarks are made of."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import cache as once
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from mmsense import cache, resources
from mmsense.usage import Usage

FORMAT = 2
_TOKEN = re.compile(r"\w+?(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|\w+(?:-\w+)*|\S")


class Synset(NamedTuple):
    """Other synsets are named by their `id`. Satellite adjectives count as adjectives."""

    id: int
    name: str
    pos: str
    category: str  # the lexicographer's file, such as noun.food
    lemmas: list[str]  # in lower case, with spaces between words
    definition: str
    broader: list[int]
    narrower: list[int]
    similar: list[int]  # similar to, see also, and verb groups
    derived: list[int]  # of related forms, such as "quick" for "quickly"
    opposite: list[int]


def words(text: str) -> list[str]:
    """The tokens of a definition or an example."""
    return _TOKEN.findall(text)


def _write(folder: Path) -> None:
    reader = resources.nltk_corpus("wordnet")
    synsets = list(reader.all_synsets())
    number = {synset: i for i, synset in enumerate(synsets)}

    def ids(related: list[Any]) -> list[int]:
        return sorted({number[synset] for synset in related})

    def row(s: Any) -> list[Any]:
        forms = [other for lemma in s.lemmas() for other in lemma.derivationally_related_forms() + lemma.pertainyms()]
        lemmas = list(dict.fromkeys(name.lower().replace("_", " ") for name in s.lemma_names()))
        similar = s.similar_tos() + s.also_sees() + s.verb_groups()
        opposite = [other.synset() for lemma in s.lemmas() for other in lemma.antonyms()]
        related = (s.hypernyms() + s.instance_hypernyms(), s.hyponyms(), similar, [f.synset() for f in forms], opposite)
        return [s.name(), s.pos().replace("s", "a"), s.lexname(), lemmas, s.definition(), *map(ids, related)]

    rows = [row(synset) for synset in synsets]
    senses = {}
    for lemma in sorted({lemma for _, _, _, lemmas, *_ in rows for lemma in lemmas}):
        senses[lemma] = list(dict.fromkeys(number[found.synset()] for found in reader.lemmas(lemma.replace(" ", "_"))))
    irregular: dict[str, list[str]] = {}
    for path in sorted(resources.nltk_path("corpora/wordnet").glob("*.exc")):
        for form, *bases in map(str.split, path.read_text(encoding="utf-8").splitlines()):
            irregular.setdefault(form, []).extend(bases)
    # Each synset is a JSON text of its own, read when it is needed: reading them all would take a second.
    tables = {"synsets": [json.dumps(row) for row in rows], "senses": senses, "irregular": irregular}
    cache.write_json(folder / "wordnet.json", {"format": FORMAT, **tables})
    cache.write_json(folder / "keys.json", {lemma.key(): number[s] for s in synsets for lemma in s.lemmas()})


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        stored = cache.read_json(folder / "wordnet.json")
        self._rows, self.senses = stored["synsets"], stored["senses"]
        self.irregular: dict[str, list[str]] = stored["irregular"]  # "ran" to "run"
        self._read: dict[int, Synset] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int) -> Synset:
        if number not in self._read:
            self._read[number] = Synset(int(number), *json.loads(self._rows[number]))
        return self._read[number]

    def synsets(self, lemma: str, pos: str | None = None) -> list[Synset]:
        """The senses of exactly this lemma, the commonest of each part of speech first."""
        found = (self[i] for i in self.senses.get(lemma.lower().replace("_", " "), ()))
        return [synset for synset in found if pos in (None, synset.pos)]

    def lemmas(self, numbers: Iterable[int]) -> list[str]:
        return [lemma for number in numbers for lemma in self[number].lemmas]

    @cached_property
    def keys(self) -> dict[str, int]:
        """The synset of each sense key, such as "art%1:09:00::"."""
        return cache.read_json(self.folder / "keys.json")


@once
def load() -> WordNet:
    return WordNet(cache.cached("wordnet", cache.key(FORMAT), _write))


def definition(synset: Synset, lemma: str) -> Usage:
    """A definition as a usage of the word that it defines. It does not carry its synset or part of speech."""
    return Usage(words(synset.definition), None, lemma)
