"""What moved between two runs, and whether any of it is a regression."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mmsense import cache, metrics
from mmsense.errors import InputError

_NOISE = ("started", "seconds", "stage_seconds", "preparation_seconds", "figures")  # differs between any two runs


def _rows(run: Path) -> pd.DataFrame:
    path = run / "metrics.csv" if run.is_dir() else run
    if not path.is_file():
        raise InputError(f"{run} is neither a run's folder nor a metrics.csv.")
    rows = metrics.read(path)
    return rows[rows["metric"] != metrics.UNAVAILABLE]


def changes(a: Path, b: Path, tolerance: float, ignore: Sequence[str] = ()) -> pd.DataFrame:
    """Each row of either run: its values `a` and `b`, their `change`, and a `status`. A higher score is better."""
    if unknown := set(ignore) - set(metrics.KEY[1:-1]):
        raise InputError(f"Rows can be matched without {', '.join(metrics.KEY[1:-1])}, but not {min(unknown)!r}.")
    key = [name for name in metrics.KEY if name not in ignore]
    before, after = _rows(a), _rows(b)
    if before.empty:
        raise InputError(f"{a} holds no measurements to compare with.")
    both = before.merge(after, on=key, how="outer", suffixes=("_a", "_b"), indicator="side")
    both = both.rename(columns={"value_a": "a", "value_b": "b"})
    change = (both["b"] - both["a"]).round(9)
    statuses = {
        "missing": both["side"] == "left_only",
        "new": both["side"] == "right_only",
        "regression": ~metrics.is_cost(both) & ((change < -tolerance) | (both["a"].notna() & both["b"].isna())),
        "same": (change == 0) | (both["a"].isna() & both["b"].isna()),
        "cost": metrics.is_cost(both),
        "improvement": (change > tolerance) | both["a"].isna(),
    }
    status = np.select(list(statuses.values()), list(statuses), "within tolerance")
    return both[[*key, "a", "b", "n_a", "n_b"]].assign(change=change, status=status)


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield path, value
        return
    for name, inner in value.items():
        if name not in _NOISE:
            yield from _leaves(inner, f"{path}.{name}" if path else name)


def differences(a: Path, b: Path) -> list[str]:
    """What differs between the run.json of two runs, apart from times; nothing if either has none."""
    files = [(run if run.is_dir() else run.parent) / "run.json" for run in (a, b)]
    if not all(file.is_file() for file in files):
        return []
    try:
        first, second = (dict(_leaves(cache.read_json(file))) for file in files)
    except ValueError as error:
        raise InputError(f"{files[0]} or {files[1]} is not JSON: {error}") from error
    names = [name for name in first | second if first.get(name) != second.get(name)]
    return [f"{name}: {first.get(name)} -> {second.get(name)}" for name in names]


def describe(table: pd.DataFrame, most: int | None = 20) -> str:
    """The rows that are not the same, worst first, and at most so many of each status."""
    parts = []
    for status in ("regression", "missing", "improvement", "within tolerance", "cost", "new"):
        rows = table[table["status"] == status].sort_values("change", key=abs, ascending=False, kind="stable")
        if len(rows):
            same_items = rows["n_a"].fillna(0).equals(rows["n_b"].fillna(0)) or status in ("missing", "new")
            shown = rows.drop(columns=["status", *["n_a", "n_b"] * same_items]).iloc[:most].dropna(axis=1, how="all")
            more = f"\n... and {len(rows) - len(shown)} more (--all lists them)" * (len(rows) > len(shown))
            parts.append(f"{status.capitalize()}:\n{shown.to_string(index=False, float_format='{:.5g}'.format)}{more}")
    counts = ", ".join(f"{status} {n}" for status, n in table["status"].value_counts().items())
    return "\n\n".join([*parts, f"Of {len(table)} rows: {counts}."])
