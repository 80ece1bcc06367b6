"""metrics.csv: one row a measurement, under a key that is unique in a run."""

from pathlib import Path

import numpy as np
import pandas as pd

from mmsense.benchmarks import COLUMNS, KEY
from mmsense.errors import InputError

NUMBERS = COLUMNS[len(KEY) :]
UNAVAILABLE = "unavailable"  # the metric of a row that stands for what could not be had
_FORMULA = r"[=+\-@\t\r']"  # a spreadsheet would run a cell that starts so; a leading quote keeps it text


def tidy(rows: object) -> pd.DataFrame:
    """Rows with exactly the columns of metrics.csv: text in the key, numbers in the rest."""
    table = pd.DataFrame(rows).reindex(columns=COLUMNS).reset_index(drop=True)
    table[KEY] = table[KEY].astype(object).where(table[KEY].notna(), "").astype(str)
    table["seed"] = table["seed"].str.removesuffix(".0")
    table[NUMBERS] = table[NUMBERS].astype(float)
    return table


def merge(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row a key, and apart from them the rows that share a key and disagree. Of those, the first is kept."""
    first = rows.groupby(KEY, sort=False)["value"].transform("first")
    differs = ~np.isclose(rows["value"], first, rtol=0, atol=1e-6, equal_nan=True)
    merged = rows[~differs].groupby(KEY, sort=False, as_index=False).first()
    return merged, rows[rows.assign(differs=differs).groupby(KEY)["differs"].transform("any")]


def write(rows: pd.DataFrame, path: Path) -> None:
    safe = rows.assign(**{name: rows[name].str.replace(f"^({_FORMULA})", r"'\1", regex=True) for name in KEY})
    draft = path.with_name(f".{path.name}.draft")
    safe.assign(n=rows["n"].round().astype("Int64")).to_csv(
        draft, index=False, float_format="%.6g", lineterminator="\n"
    )
    draft.replace(path)


def read(path: Path) -> pd.DataFrame:
    try:
        rows = pd.read_csv(path, dtype=dict.fromkeys(KEY, str), keep_default_na=False, na_values=[""])
        if missing := [name for name in [*KEY, "value"] if name not in rows]:
            raise ValueError(f"it lacks the columns {', '.join(missing)}")
        rows = tidy(rows)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a run's metrics: {error}") from error
    return rows.assign(**{name: rows[name].str.removeprefix("'") for name in KEY})


def is_cost(rows: pd.DataFrame) -> pd.Series:
    """Times, sizes and speed ratios: they depend on the machine and its load, so they are shown and never judged."""
    return rows["metric"].str.contains("second|bytes|speed")
