"""SemCor's sense-tagged sentences. Every fifth document is held out: nothing may learn from it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from mmsense import resources, wordnet
from mmsense.usage import Usage


class Tagged(NamedTuple):
    usage: Usage
    synset: int
    document: str


def documents(held_out: bool) -> list[Path]:
    every = sorted(resources.nltk_path("corpora/semcor").glob("brown*/tagfiles/*.xml"), key=lambda path: path.name)
    return [path for i, path in enumerate(every) if (i % 5 == 0) == held_out]


def held_out_brown() -> set[str]:
    """The held-out documents by their names in the Brown corpus: br-a01 is ca01."""
    return {"c" + path.stem.removeprefix("br-") for path in documents(held_out=True)}


def tagged(held_out: bool) -> Iterator[Tagged]:
    """Each word that has one WordNet sense, in its sentence. Names are left out; a compound is one token."""
    lexicon = wordnet.load()
    for path in documents(held_out):
        for sentence in ElementTree.parse(path).iter("s"):
            elements = [element for element in sentence if element.text]
            tokens = tuple(str(element.text).replace("_", " ") for element in elements)
            for index, element in enumerate(elements):
                lemma = element.get("lemma", "")
                synset = lexicon.keys.get(f"{lemma}%{element.get('lexsn')}")
                if synset is not None and "pn" not in element.attrib:
                    yield Tagged(Usage(tokens, index, lemma.replace("_", " "), lexicon[synset].pos), synset, path.stem)
