"""What every notebook shares: its profile, and its part of the run folder."""

import json
import warnings
from functools import partialmethod
from html import escape
from pathlib import Path
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from filelock import FileLock
from IPython import get_ipython
from IPython.display import HTML, Image, display
from matplotlib.figure import Figure
from tqdm.auto import tqdm

import mmsense as mm
from mmsense import cache, metrics, style
from mmsense.errors import InputError, Unavailable

PROFILES = ("quick", "default", "full")
FORMAT = 1
T = TypeVar("T")


def records(out: Path) -> dict[str, dict[str, Any]]:
    """What each notebook of a run has recorded so far, by its name."""
    return {path.stem: cache.read_json(path) for path in sorted((out / "chapters").glob("*.json"))}


def recorded_rows(out: Path) -> pd.DataFrame:
    return metrics.tidy([row for record in records(out).values() for row in record["rows"]])


def write_metrics(out: Path) -> None:
    (out / "chapters").mkdir(exist_ok=True)
    with FileLock(out / "chapters" / "lock"):  # notebooks of one run write side by side
        metrics.write(metrics.merge(recorded_rows(out))[0], out / "metrics.csv")


def _is_headless() -> bool:
    """Under papermill and nbconvert nobody is there to type, and they tell the kernel so."""
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel is not None and not kernel.get_parent().get("content", {}).get("allow_stdin", True)


class Chapter:
    """A notebook's figures, metrics and inputs, written under `out`. Starting it again replaces what it recorded."""

    def __init__(self, name: str, profile: str = "default", out: str | Path | None = None) -> None:
        if profile not in PROFILES:
            raise InputError(f"The profile is one of {', '.join(PROFILES)}, not {profile!r}.")
        self.name, self.profile = name, profile
        self.out = Path("runs/notebooks" if out is None else str(out)).expanduser().absolute()
        if (self.out / "metrics.csv").exists() and not (self.out / "chapters").is_dir():
            raise InputError(f"{self.out} holds a metrics.csv that no run here wrote. Choose another folder as `out`.")
        for folder in ("figures", "chapters"):
            (self.out / folder).mkdir(parents=True, exist_ok=True)
        self._rows = metrics.tidy([])
        self._record: dict[str, Any] = {
            "format": FORMAT,
            "inputs": {},
            "figures": [],
            "unavailable": {},
            "warnings": [],
        }
        self._headless = _is_headless()
        if self._headless:  # bars would stay in the saved notebook; warnings go to run.json and the report
            tqdm.__init__ = partialmethod(tqdm.__init__, disable=True)
            warnings.showwarning = self._warn
        style.use()
        pd.set_option("display.max_colwidth", 120)  # tables here hold sentences
        self._write()

    def __repr__(self) -> str:
        return f"<Chapter {self.name}, profile {self.profile}>"

    def pick(self, *, quick: T, default: T, full: T) -> T:
        """The value for this profile."""
        return {"quick": quick, "default": default, "full": full}[self.profile]

    def save(self, figure: Figure, name: str) -> None:
        """Write figures/<name>.png, and show that picture."""
        path = self.out / "figures" / f"{name}.png"
        figure.savefig(path, metadata={"Software": None})
        plt.close(figure)
        display(Image(path.read_bytes(), alt=name.replace("_", " ")))
        self._record["figures"] = list(dict.fromkeys([*self._record["figures"], path.name]))
        self._write()

    def record(self, rows: Any) -> None:
        """Add rows (a DataFrame, or a list of dicts) to metrics.csv. A cell run again by hand replaces its rows."""
        self._rows = pd.concat([self._rows, metrics.tidy(rows)])
        if not self._headless:
            self._rows = self._rows.drop_duplicates(metrics.KEY, keep="last")
        self._write()

    def available(self, benchmark: str) -> bool:
        """Whether a benchmark can be had. If not, say how to get it and record that."""
        try:
            mm.benchmarks.load(benchmark, "all", 1)
        except Unavailable as error:
            self.unavailable(benchmark, error)
            return False
        return True

    def unavailable(self, name: str, error: Exception) -> None:
        """Show and record that a benchmark or model could not be had."""
        display(HTML(f"<p><b>{escape(name)} is unavailable.</b> {escape(str(error))}</p>"))
        self._record["unavailable"][name] = str(error)
        self.record([{"benchmark": name, "metric": metrics.UNAVAILABLE}])

    def note(self, *inputs: Any) -> None:
        """Record the name and hash of each corpus and table of vectors, and say what the outputs come from."""
        phrases = []
        for item in inputs:
            kind, size = (
                ("corpus", f"{item.n_tokens:,} tokens")
                if hasattr(item, "n_tokens")
                else ("vectors", f"{len(item):,} words")
            )
            self._record["inputs"][f"{kind} {item.name} ({size})"] = item.key
            phrases.append(f"the {kind} <b>{escape(item.name)}</b> ({size})")
        display(HTML(f"<p>These outputs come from {' and '.join(phrases)}, in the <b>{self.profile}</b> profile.</p>"))
        self._write()

    def _warn(self, message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if (text := f"{category.__name__}: {message}") not in self._record["warnings"]:
            self._record["warnings"].append(text)

    def _write(self) -> None:
        rows = json.loads(self._rows.to_json(orient="records"))
        record = {**self._record, "stage_seconds": cache.stage_seconds, "rows": rows}
        draft = self.out / "chapters" / f"{self.name}.draft"
        cache.write_json(draft, record)
        draft.replace(draft.with_suffix(".json"))
        write_metrics(self.out)
