"""A user's own items as a benchmark. The columns say which task it is (docs/benchmarks.md)."""

import csv
import io
import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from mmsense import files
from mmsense.benchmarks import scws, substitution
from mmsense.benchmarks.base import Benchmark
from mmsense.benchmarks.statistics import auc
from mmsense.errors import InputError
from mmsense.usage import as_usage

_TASKS = [("usage", "gold"), ("usage_a", "usage_b", "score"), ("usage_a", "usage_b", "same")]
_HOW = "the columns of exactly one task: " + "; or ".join(", ".join(columns) for columns in _TASKS)
_TITLE_ROWS = 20
_YES, _NO = ("true", "t", "yes", "y", "1", "1.0"), ("false", "f", "no", "n", "0", "0.0")


def _name(column: Any) -> str:
    return re.sub(r"[\s-]+", "_", str(column).strip().lower())


def _from_file(path: Path) -> pd.DataFrame:
    """Cells as text, indexed by their row in a spreadsheet. The header is the first row that names a usage column."""
    try:
        with files.opened(path) as file:
            lines = io.StringIO(file.read().decode("utf-8-sig"), newline="").readlines()
        for separator in ",;\t|":
            for at, line in enumerate(lines[:_TITLE_ROWS]):
                header = next(csv.reader([line], delimiter=separator), [])
                if len(header) > 1 and {"usage", "usage_a"}.intersection(map(_name, header)):
                    rows = [header, *csv.reader(lines[at + 1 :], delimiter=separator, strict=True)]
                    table = pd.DataFrame(rows, index=range(at + 1, at + 1 + len(rows))).iloc[1:]
                    return table.set_axis(header + [""] * (table.shape[1] - len(header)), axis=1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not text in UTF-8. Save it as 'CSV UTF-8'.") from None
    except csv.Error as error:
        raise InputError(f"{path}: {error}. Put a cell that holds quotes in quotes, and double its own.") from None
    raise InputError(f"{path} needs a header row with {_HOW}.")


def _number(cell: Any) -> float:
    text = str(cell).replace("−", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"The comma in {text!r} could mark decimals or thousands. Write a point, or no comma.")
    if not math.isfinite(number := pd.to_numeric(text.replace(",", "."), errors="coerce")):
        raise InputError(f"{text!r} is not a number.")
    return float(number)


def _truth(cell: Any) -> bool:
    if str(cell).lower() not in _YES + _NO:
        raise InputError(f"{cell!r} is not true or false, yes or no, 1 or 0.")
    return str(cell).lower() in _YES


def _words(cell: Any) -> list[str]:
    if isinstance(cell, str) and cell[0] in "[{":
        raise InputError(f"Write {cell[:40]!r} as words between semicolons, as in 'clever; smart'.")
    words = re.split(r"[;|\n]|,(?!\d)", cell) if isinstance(cell, str) else cell
    if not pd.api.types.is_list_like(words) or not all(isinstance(word, str) for word in words):
        raise InputError(f"{cell!r} is not a list of words.")
    return [" ".join(word.split()) for word in words if word.strip()]


def _weights(cell: Any) -> dict[str, float]:
    """From "clever 3; smart", a list of words, or a dict of weights."""
    if not isinstance(cell, Mapping):
        marked = [(word, re.fullmatch(r"(.+?)[\s:=(]+(-?[\d.,]+)\)?", word)) for word in _words(cell)]
        cell = {mark[1] if mark else word: mark[2] if mark else 1 for word, mark in marked}
    weights = {str(word): _number(weight) for word, weight in cell.items()}
    if not weights or min(weights.values()) <= 0:
        raise InputError("Give at least one right substitute, and only weights above zero.")
    return weights


def _split(cell: Any) -> str:
    if str(cell).lower() not in ("dev", "test", "train", "all"):
        raise InputError(f"A split is dev, test or train, not {cell!r}.")
    return str(cell).lower()


def _blank_as_none(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.strip() or None
    return None if pd.api.types.is_scalar(cell) and pd.isna(cell) else cell


def read(source: pd.DataFrame | Path, usage: Callable[[Any], Any]) -> pd.DataFrame:
    """The columns that a task uses, with every cell checked and converted."""
    table, name = (_from_file(source), source) if isinstance(source, Path) else (source, "The table")
    header = [_name(column) for column in table.columns]
    tasks = [columns for columns in _TASKS if set(columns) <= set(header)]
    if len(tasks) != 1:
        raise InputError(f"{name} needs {_HOW}. It has: {', '.join(header)}.")
    optional = [column for column in ("word", "split", "candidates") if column in header]
    readers = {"gold": _weights, "score": _number, "same": _truth, "word": str, "split": _split, "candidates": _words}
    items = []
    for label, *cells in table.itertuples(name=None):
        cells, item = [_blank_as_none(cell) for cell in cells], {}
        if all(cell is None for cell in cells):
            continue
        if any(cell is not None for cell, column in zip(cells, header, strict=True) if column == header[-1] == ""):
            raise InputError(f"{name}, row {label}, has more cells than the header. Put its text in double quotes.")
        for column in (*tasks[0], *optional):
            try:
                if header.count(column) > 1 or (cell := cells[header.index(column)]) is None:
                    raise InputError("Two columns have this name." if header.count(column) > 1 else "It is empty.")
                item[column] = readers.get(column, usage)(cell)  # type: ignore[operator]
            except InputError as error:
                raise InputError(f"{name}, row {label}, column {column}: {error}") from None
        items.append(item)
    if not items:
        raise InputError(f"{name} has no items.")
    return pd.DataFrame(items)


def benchmark(source: pd.DataFrame | Path, pipeline: str) -> Benchmark:
    items = read(source, lambda cell: as_usage(cell, pipeline))
    name = source.name if isinstance(source, Path) else source.attrs.get("name", "table")
    items = items.rename(columns={"usage_a": "usage", "usage_b": "other"})
    words = items.get("word", [usage.word for usage in items["usage"]])
    items = items.assign(id=items.index, split=items.get("split", "all"), word=[word.lower() for word in words])
    if "other" in items:
        column, metrics = ("same", {"auc": auc}) if "same" in items else ("score", scws.METRICS)
        if items[column].nunique() < 2:
            raise InputError(f"Every item of {name} has the same value of {column!r}, so there is nothing to measure.")
        return Benchmark(name, lambda: items.rename(columns={column: "gold"}), scws.compare, metrics)
    pooled = {word: set().union(*golds) for word, golds in items.groupby("word")["gold"]}
    given = items.get("candidates", [pooled[word] for word in items["word"]])
    items["candidates"] = [sorted({*pool, *gold}) for pool, gold in zip(given, items["gold"], strict=True)]
    if items["candidates"].map(len).equals(items["gold"].map(len)):
        raise InputError(f"No item of {name} has a wrong candidate. Add some in a column named candidates.")
    return Benchmark(name, lambda: items, substitution.rank, substitution.METRICS)
