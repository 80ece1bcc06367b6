"""Every notebook runs in the quick profile and gives the expected metrics; the committed ones are clean.

After a change that should move the metrics: MMSENSE_REFRESH=1 pytest tests/test_notebooks.py
"""

import os
import re
from pathlib import Path

import pytest

from mmsense import book, cache, compare, metrics, report, runs

EXPECTED = Path(__file__).parent / "expected" / "metrics.csv"
NOTEBOOKS = sorted(book.FOLDER.glob("*.ipynb"))


def faults(path):
    """What a reader of this notebook would trip over."""
    text, cells = path.read_text(encoding="utf-8"), book.read(path).cells
    code = [cell for cell in cells if cell.cell_type == "code" and cell.source]
    outputs = [output for cell in code for output in cell.outputs]
    checks = {
        "its outputs are not from one run": [c.execution_count for c in code] != list(range(1, len(code) + 1)),
        "it takes no profile or no out": not {"profile", "out"} <= set(book.defaults(path)),
        "it holds papermill's leftovers": '"papermill": {' in text or "injected-parameters" in text,
        "it shows errors or warnings": any(o.output_type == "error" or o.get("name") == "stderr" for o in outputs),
        "it shows no figure": not any("image/png" in output.get("data", {}) for output in outputs),
        "it holds a machine's path": re.search(r"(?<![\w/+])/(work|root|tmp|home|Users)/", text),
        "a code cell passes 30 lines": any(len(cell.source.splitlines()) > 30 for cell in code),
        "it is over 2 MB": path.stat().st_size > 2_000_000,
    }
    return (fault for fault, found in checks.items() if found)


def tolerance(rows):
    """Another processor rounds differently, which can swap a near tie: allow for one item, and 0.002 more.

    Training compounds rounding, so rows of methods that are trained on the corpus get 0.02 more.
    """
    return 0.002 + 1 / rows["n_a"].clip(lower=20).fillna(1000) + 0.02 * (rows["corpus"] != "")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out, _ = runs.run([*map(str, NOTEBOOKS)], "quick", out=tmp_path_factory.mktemp("quick"), jobs=2)
    if os.environ.get("MMSENSE_REFRESH"):
        assert not report.problems(out) and not report.unavailable(out), "refresh only from a whole run"
        rows = metrics.read(out / "metrics.csv")
        EXPECTED.parent.mkdir(exist_ok=True)
        metrics.write(rows[~metrics.is_cost(rows)].drop(columns=["ci_low", "ci_high"]).pipe(metrics.tidy), EXPECTED)
    return out


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_quietly_and_draws(run, path):
    said = cache.read_json(run / "run.json")["notebooks"][path.stem]
    assert said["failure"] is None
    outputs = [output for cell in book.read(run / path.name).cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    assert said["figures"]


def test_no_row_or_figure_is_recorded_twice(run):
    assert not report.problems(run)
    figures = [name for said in cache.read_json(run / "run.json")["notebooks"].values() for name in said["figures"]]
    assert len(figures) == len(set(figures))


def test_the_metrics_are_as_expected(run):
    rows, absent = compare.changes(EXPECTED, run, 0), report.unavailable(run)
    needs = rows["benchmark"].str.removesuffix("-generation").isin(absent) | rows["method"].str.partition(",")[0].isin(
        absent
    )
    if {"ls-se", "coinco"} <= absent.keys():  # notebook 07 then works on the SemCor task
        needs |= (rows["benchmark"] == "semcor-substitutes") & (rows["method"] == "hybrid")
    rows = rows[~metrics.is_cost(rows) & ~needs]
    agree = (rows["change"].abs() <= tolerance(rows)) | (rows["status"] == "same")  # a rise is a change too
    assert len(rows) and agree.all(), rows[~agree].to_string()


def test_every_public_benchmark_was_checked(run):
    absent = report.unavailable(run)
    if absent and not os.environ.get("CI"):
        pytest.skip(f"The rows of {', '.join(absent)} were not checked. {next(iter(absent.values()))}")
    assert not absent


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_committed_notebook_is_clean(path):
    assert not list(faults(path)), "`mmsense publish` writes clean outputs from a run"
