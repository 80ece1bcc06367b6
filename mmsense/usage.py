"""A word in its context: what every method is asked about."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, NamedTuple

from mmsense import parsing
from mmsense.errors import InputError

MAX_TOKENS = 5_000
_MOST_PARSES = 100_000
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_EDITORIAL = re.compile(r"[\W\d_]*|sic|citation needed")  # [1], [...] and [sic] are not meant as targets
_HOW = 'Mark one target with square brackets, as in "the river [bank]", or give mm.Usage(tokens, index).'
_POS = {**parsing.CONTENT, "AUX": "v", "N": "n", "V": "v", "A": "a", "J": "a", "S": "a", "R": "r"}


class Parse(NamedTuple):
    """For each token: its lower-case lemma, universal tag, head's index (its own at a root) and relation."""

    lemmas: tuple[str, ...]
    tags: tuple[str, ...]
    heads: tuple[int, ...]
    relations: tuple[str, ...]


@dataclass(frozen=True)
class Usage:
    """Tokens and the target's index among them. A definition has no such index, and names its word as `lemma`.

    `pos` is n, v, a or r. A `lemma` or `pos` that is not given comes from the parser, for methods that need it.
    """

    tokens: Sequence[str]
    index: int | None
    lemma: str | None = None
    pos: str | None = None
    parse: Parse | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.tokens, str):
            raise InputError(f"Usage takes a list of tokens, not a string. {_HOW}")
        object.__setattr__(self, "tokens", tuple(self.tokens))
        if len(self.tokens) > MAX_TOKENS:
            raise InputError(f"A usage holds at most {MAX_TOKENS:,} tokens, not {len(self.tokens):,}.")
        if not all(isinstance(token, str) and token for token in self.tokens):
            raise InputError("Each token of a usage must be a string that is not empty.")
        if self.index is None and not self.lemma:
            raise InputError('A usage with no index must name its word: mm.Usage(tokens, None, lemma="bank").')
        if self.index is not None and not (isinstance(self.index, Integral) and 0 <= self.index < len(self.tokens)):
            raise InputError(f"Index {self.index!r} is not a position among {len(self.tokens)} tokens.")
        if self.pos is not None:
            if self.pos.upper() not in _POS:
                raise InputError(f"A part of speech is n, v, a or r, not {self.pos!r}.")
            object.__setattr__(self, "pos", _POS[self.pos.upper()])

    @property
    def word(self) -> str:
        """The target's lemma if that is known, or else its form."""
        return self.lemma or self.tokens[self.index or 0]

    def context(self, window: int = MAX_TOKENS) -> list[str]:
        """The tokens within `window` of the target, without it."""
        if self.index is None:
            return list(self.tokens)
        before = self.tokens[max(0, self.index - window) : self.index]
        return [*before, *self.tokens[self.index + 1 : self.index + 1 + window]]

    def substituted(self, word: str) -> Usage:
        """The same context with another word in the target's place."""
        if (i := self.index) is None:
            return replace(self, lemma=word)
        parse = self.parse and self.parse._replace(lemmas=(*self.parse.lemmas[:i], word, *self.parse.lemmas[i + 1 :]))
        return Usage((*self.tokens[:i], word, *self.tokens[i + 1 :]), i, word, self.pos, parse)

    def __str__(self) -> str:
        text = " ".join(f"[{token}]" if i == self.index else token for i, token in enumerate(self.tokens))
        return f"{self.lemma}: {text}" if self.index is None else text


def tokenize(text: str, pipeline: str = parsing.DEFAULT_PIPELINE) -> list[str]:
    if len(text) > 20 * MAX_TOKENS:
        raise InputError(f"A usage holds at most {20 * MAX_TOKENS:,} characters, not {len(text):,}.")
    return [token.text for token in parsing.parser(pipeline).nlp.make_doc(" ".join(text.split()))]


def is_single(usages: Any) -> bool:
    """Whether this is one usage and not a batch of them."""
    return isinstance(usages, str | Usage) or not isinstance(usages, Iterable)


def as_usage(usage: Any, pipeline: str = parsing.DEFAULT_PIPELINE) -> Usage:
    """From "text with the [target] marked", a spaCy Token or a Usage. A target of several words is one token."""
    if isinstance(usage, Usage):
        return usage
    if isinstance(usage, str):
        marks = [mark for mark in _BRACKETS.finditer(usage) if mark[1].strip()]
        if len(marks) > 1:
            marks = [mark for mark in marks if not _EDITORIAL.fullmatch(mark[1])] or marks
        if len(marks) != 1:
            raise InputError(f"{usage[:80]!r} has {len(marks) or 'no'} targets. {_HOW}")
        before, after = tokenize(usage[: marks[0].start()], pipeline), tokenize(usage[marks[0].end() :], pipeline)
        words = marks[0][1].split()
        lemma = pos = None
        if len(words) > 1:  # "gave up" is the verb "give up", which the parser can only tell from the separate words
            [spread] = analysed([Usage([*before, *words, *after], len(before))], pipeline)
            assert spread.parse
            lemmas, tags, heads, _ = spread.parse
            span = range(len(before), len(before) + len(words))
            head = next(i for i in span if heads[i] == i or heads[i] not in span)
            lemma, pos = " ".join(lemmas[i] for i in span), _POS.get(tags[head])
        return Usage([*before, " ".join(words), *after], len(before), lemma, pos)
    if not hasattr(usage, "doc") or not hasattr(usage, "i"):
        raise InputError(f"A {type(usage).__name__} is not a usage. {_HOW}")
    span = usage.sent if usage.doc.has_annotation("SENT_START") else usage.doc[:]
    parse = None
    if all(usage.doc.has_annotation(kind) for kind in ("DEP", "POS", "LEMMA")):
        rows = [(t.lemma_.lower(), t.pos_, t.head.i - span.start, t.dep_.lower()) for t in span]
        parse = Parse(*zip(*rows, strict=True))
    return Usage([token.text for token in span], usage.i - span.start, parse=parse)


def as_usages(usages: Any, pipeline: str = parsing.DEFAULT_PIPELINE) -> list[Usage]:
    return [as_usage(usage, pipeline) for usage in ([usages] if is_single(usages) else usages)]


def parse_of(parsed: parsing.Parsed, start: int, end: int) -> Parse:
    """Tokens `start` to `end` of parsed text, as strings."""
    return Parse(
        tuple(parsed.strings[i] for i in parsed.lemma[start:end].tolist()),
        tuple(parsing.TAGS[i] for i in parsed.tag[start:end].tolist()),
        tuple(i + offset for i, offset in enumerate(parsed.head[start:end].tolist())),
        tuple(parsed.strings[i] for i in parsed.relation[start:end].tolist()),
    )


# Several methods are usually asked about the same sentences.
recent_parses: dict[tuple[str, Sequence[str]], Parse] = {}


def analysed(usages: Sequence[Usage], pipeline: str = parsing.DEFAULT_PIPELINE) -> list[Usage]:
    """The usages with `parse` and `lemma` filled in, and `pos` too where the target is a content word."""
    if len(recent_parses) > _MOST_PARSES:
        recent_parses.clear()
    new = list(dict.fromkeys(u.tokens for u in usages if u.parse is None and (pipeline, u.tokens) not in recent_parses))
    if new:
        parsed = parsing.parser(pipeline)(new)
        for tokens, start in zip(new, parsed.documents.tolist(), strict=True):
            recent_parses[pipeline, tokens] = parse_of(parsed, start, start + len(tokens))

    def filled(usage: Usage) -> Usage:
        parse, i = usage.parse or recent_parses[pipeline, usage.tokens], usage.index
        lemma = (usage.lemma or parse.lemmas[i or 0]).lower()
        pos = usage.pos or (None if i is None else _POS.get(parse.tags[i]))
        if (lemma, pos) == (usage.lemma, usage.pos) and usage.parse:
            return usage
        return Usage(usage.tokens, i, lemma, pos, parse)

    return [filled(usage) for usage in usages]
