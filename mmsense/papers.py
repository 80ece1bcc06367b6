"""The figures that others have printed (data/papers.csv), and ours shown in the same units."""

from collections.abc import Mapping, Sequence
from functools import cache as once
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mmsense.errors import InputError

_PERCENT = ("gap", "accuracy", "f1", "precision@1", "recall@10", "pair")


@once
def _records() -> list[dict[Any, Any]]:
    here = Path(__file__).parent
    path = here / "data" / "papers.csv" if (here / "data").is_dir() else here.parent / "data" / "papers.csv"
    return pd.read_csv(path, keep_default_na=False).to_dict("records")


def table() -> pd.DataFrame:
    """Every figure, as a fraction, with its source. Rows that are not `replicated` here are only context."""
    return pd.DataFrame(_records())


@once
def _find(benchmark: str, method: str, setting: str, metric: str | None, vectors: str | None) -> list[dict[Any, Any]]:
    rows = [r for r in _records() if r["benchmark"] == benchmark]
    rows = [
        r for r in rows if (r["method"], r["setting"], r["metric"]) == (method, setting, metric or rows[0]["metric"])
    ]
    return [r for r in rows if vectors is None or r["vectors"] in ("", vectors)]


def figure(
    benchmark: str, method: str, setting: str = "", metric: str | None = None, vectors: str | None = None
) -> float:
    """One printed figure, as a fraction. By default: the headline metric, and the first column of vectors."""
    if not (rows := _find(benchmark, method, setting, metric, vectors)):
        asked = ", ".join(filter(None, [method, setting, metric, vectors]))
        raise InputError(f"No figure is printed for {asked} on {benchmark}. mm.papers.table() lists them all.")
    return rows[0]["value"]


def beside(labels: Mapping[str, Any], metric: str) -> float:
    """The paper's figure for a row of ours, or NaN. Dev and subsets of the items have none."""
    rows = _find(labels["benchmark"], labels["method"], labels["setting"], metric, labels["vectors"])
    return rows[0]["value"] if rows and rows[0]["replicated"] and labels["split"] in ("all", "test") else np.nan


def scale(metric: str) -> int:
    """100 for the metrics that are printed as percentages, or else 1."""
    return 100 if metric.lower().startswith(_PERCENT) else 1


def printed(value: float | None, metric: str, sign: bool = False) -> str:
    """A fraction as the papers print it: a GAP of 48.4, a correlation of 0.650."""
    if value is None or np.isnan(value):
        return ""
    return f"{value * scale(metric):{'+' if sign else ''}.{1 if scale(metric) == 100 else 3}f}"


def show(
    rows: pd.DataFrame, index: str | Sequence[str] = ("method", "setting"), columns: str | Sequence[str] = "benchmark"
) -> pd.DataFrame:
    """Metric rows as a table to read, in the order given. A cell is "value [interval] (paper's figure)"."""
    index, columns = ([names] if isinstance(names, str) else list(names) for names in (index, columns))
    if rows.duplicated(index + columns).any():
        raise InputError(f"Several rows have the same {', '.join(index + columns)}. Filter them, or add a column.")

    def cell(row: Any) -> str:
        value, low, high, paper = (printed(row[c], row["metric"]) for c in ("value", "ci_low", "ci_high", "paper"))
        return value + (f" [{low}, {high}]" if low else "") + (f" (paper {paper})" if paper else "")

    cells = rows.assign(cell=[cell(row) for row in rows.to_dict("records")])
    grid = cells.pivot_table("cell", index, columns, aggfunc="first", sort=False)
    return grid.fillna("")
