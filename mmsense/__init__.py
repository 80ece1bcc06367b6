"""Word senses in static word embeddings. Names load on first use, so that importing the package costs nothing."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_NAMES = {
    "errors": ["InputError", "Unavailable"],
    "vectors": ["Vectors", "cosine"],
    "vector_sources": ["load_vectors"],
    "usage": ["Usage"],
    "corpus.store": ["Corpus"],
    "corpus.load": ["load_corpus"],
    "methods.base": ["Method"],
    "methods.baselines": ["Random", "Static", "Average", "Lesk"],
    "methods.metaconcepts": ["Metaconcepts"],
    "methods.single_sense": ["CBOW", "SGNS", "POS"],
    "methods.mssg": ["MSSG"],
    "methods.topic": ["Topic"],
    "methods.context_words": ["ContextWords"],
    "methods.hybrid": ["Hybrid"],
    "methods.minilm": ["MiniLM"],
    "methods.discovery": ["discover_senses"],
    "methods.saved": ["load_model"],
    "benchmarks": ["evaluate", "score", "gain"],
    "chapter": ["Chapter"],
}
_MODULES = {"benchmarks", "plots", "style", "papers", "wordnet"}
_HOME = {name: module for module, names in _NAMES.items() for name in names}
__all__ = [*_HOME]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"mmsense.{name}")
    if name in _HOME:
        return getattr(import_module(f"mmsense.{_HOME[name]}"), name)
    raise AttributeError(f"module 'mmsense' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOME, *_MODULES])
