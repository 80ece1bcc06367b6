"""Why the hybrid chose its substitutes: by signal, by context word, and by sentences of the corpus."""

from __future__ import annotations

import html
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mmsense.errors import InputError
from mmsense.usage import Usage, analysed, is_single

if TYPE_CHECKING:
    from mmsense.methods.hybrid.model import Hybrid

_BLANK = "\ufffc"  # a word that no table knows
_NEAREST = 30


@dataclass
class Explanation:
    """Every number is in points of score, relative to the average candidate."""

    usage: Usage
    signals: pd.DataFrame  # a row a substitute: what each signal adds, and their total
    context: pd.DataFrame  # a row a context word: what each substitute would lose if that word were blanked out
    evidence: pd.DataFrame  # substitute, context word, sentence; empty unless the model has its corpus

    def _sections(self) -> dict[str, pd.DataFrame]:
        sections = {
            "What each signal adds": self.signals,
            "What each context word adds": self.context.head(6),
            "Seen in the corpus": self.evidence.set_index(["substitute", "context word"]),
        }
        return {title: table for title, table in sections.items() if len(table)}

    def __repr__(self) -> str:
        tables = (f"{title}\n{table.round(2).to_string()}" for title, table in self._sections().items())
        return "\n\n".join([str(self.usage), *tables])

    def _repr_html_(self) -> str:
        def cell(value: Any) -> str:
            if isinstance(value, str):
                return f'<td style="text-align:left">{html.escape(value)}</td>'
            colour = "0,114,178" if value > 0 else "213,94,0"
            return f'<td style="background:rgba({colour},{min(abs(value) / 3, 0.6):.2f})">{value:+z.2f}</td>'

        def table(title: str, frame: pd.DataFrame) -> str:
            frame = frame.reset_index(allow_duplicates=True)
            header = "".join(f"<th>{html.escape(str(name))}</th>" for name in frame.columns)
            rows = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in frame.itertuples(index=False))
            return f"<p><b>{title}</b></p><table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>"

        tables = "".join(table(*section) for section in self._sections().items())
        page = f"<p><i>{html.escape(str(self.usage))}</i></p>{tables}"
        return page.replace("$", "<span>$</span>")  # or MathJax would read what stands between two dollar signs


def _blanked(usage: Usage, at: int) -> Usage:
    """The same parse, with one word unknown."""
    assert usage.parse
    tokens, lemmas = ((*words[:at], _BLANK, *words[at + 1 :]) for words in (usage.tokens, usage.parse.lemmas))
    return replace(usage, tokens=tokens, parse=usage.parse._replace(lemmas=lemmas))


def explain(model: Hybrid, usage: Any, candidates: Sequence[str] | None, k: int) -> Explanation:
    if not is_single(usage):
        raise InputError("explain takes one usage at a time.")
    [usage] = analysed(model.read(usage), model.pipeline)
    ranked = model.substitutes(usage, candidates, k=10**6)
    pool = list(ranked["substitute"][np.isfinite(ranked["score"])])
    if not pool or k < 1:
        raise InputError(f"There is no known substitute for {usage.word!r} to explain.")
    reading = model.reading([usage])
    linked = reading.arcs.target[reading.arcs.relation > 1].tolist()
    near = sorted(range(len(usage.tokens)), key=lambda at: abs(at - (usage.index or 0)))[:_NEAREST]
    places = sorted({*linked[:_NEAREST], *near} - {usage.index})

    variants = [usage, *(_blanked(usage, at) for at in places)]
    parts = model.substitute_signals(variants, [pool] * len(variants)) * model.weights["substitutes"]
    parts -= parts.groupby(level=0).transform("mean")
    signals = parts.iloc[: len(pool)].set_axis(pd.Index(pool, name="substitute")).head(k)
    totals = parts.sum(axis=1).to_numpy().reshape(len(variants), -1)[:, :k]
    words = pd.Index([usage.tokens[at] for at in places], name="context word")
    context = pd.DataFrame(totals[0] - totals[1:], words, pool[:k])
    context = context.iloc[np.argsort(-context.abs().mean(axis=1).to_numpy(), kind="stable")]

    beside = dict.fromkeys(usage.parse.lemmas[at] for at in linked if reading.is_content[at])
    found = model.corpus.sentences_linking(pool[:k], list(beside)) if model.corpus else {}
    evidence = [
        (word, other, str(found[word, other])) for word in pool[:k] for other in beside if (word, other) in found
    ]
    return Explanation(
        usage,
        signals.assign(total=signals.sum(axis=1)),
        context,
        pd.DataFrame(evidence, columns=["substitute", "context word", "sentence"]),
    )
