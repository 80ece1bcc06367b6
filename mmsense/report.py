"""What a run shows: a short table of results, its problems, and HTML pages."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
import pandas as pd

from mmsense import benchmarks, book, cache, chapter, metrics, papers


def results(out: Path) -> pd.DataFrame:
    """Each method's headline figure on each benchmark, as the papers print it: the leaderboard's, if that ran.

    A column is the split that most methods were scored on. A method's setting is its first one, never its best.
    """
    board = [record["rows"] for name, record in chapter.records(out).items() if "leaderboard" in name]
    rows = chapter.recorded_rows(out)
    if any(board):  # where public benchmarks are out of reach, the tasks that need no download are shown too
        offline = rows[
            rows["benchmark"].str.startswith("semcor") & bool(unavailable(out).keys() & benchmarks.BENCHMARKS)
        ]
        rows = pd.concat([metrics.tidy(board[0]), offline[offline["split"] == "test"]])
    headlines = {name: next(iter(task.metrics)) for name, task in benchmarks.BENCHMARKS.items()}
    rows, columns = rows[rows["metric"] == rows["benchmark"].map(headlines)], {}
    for name, own in rows.groupby("benchmark", sort=False):
        methods = own.groupby("split", sort=False)["method"].nunique()
        split = max(methods.index, key=lambda split: (not split.startswith("dev"), methods[split]))
        values = own[own["split"] == split].drop_duplicates("method").set_index("method")["value"]
        label = re.sub(r": sample of (\d+)", r" (\1)", split)
        columns[name, headlines[name], label] = values.apply(papers.printed, args=(headlines[name],))
    return pd.concat(columns, axis=1).fillna("").rename_axis(index=None) if columns else pd.DataFrame()


def speeds(out: Path) -> list[pd.DataFrame]:
    """What the speed notebook measured, if it ran: the races, then the rest."""
    rows = metrics.read(out / "metrics.csv").query("benchmark == 'speed'")
    rows = rows.assign(stage=rows["split"], metric=rows["metric"].str.removeprefix("speed "))
    raced = rows["stage"].isin(rows["stage"][rows["metric"] == "ratio"])
    parts = [part for part in (rows[raced], rows[~raced]) if len(part)]
    tables = [part.pivot_table("value", ["stage", "setting", "method"], "metric", sort=False) for part in parts]
    return [table.map("{:.4g}".format, na_action="ignore").fillna("").rename_axis(columns=None) for table in tables]


def problems(out: Path) -> list[str]:
    """A sentence for each notebook that failed, and for each key that was recorded with different values."""
    notebooks = cache.read_json(out / "run.json")["notebooks"]
    failed = [f"{out / name}.ipynb {said['failure']}" for name, said in notebooks.items() if said["failure"]]
    clashes = metrics.merge(chapter.recorded_rows(out))[1].groupby(metrics.KEY, sort=False)["value"].unique()
    return failed + [
        f"The row {' | '.join(key)} was recorded as {' and '.join(f'{value:.6g}' for value in values)}. "
        "metrics.csv keeps the first; tell them apart by their setting or split."
        for key, values in clashes.items()
    ]


def unavailable(out: Path) -> dict[str, str]:
    return {name: how for record in chapter.records(out).values() for name, how in record["unavailable"].items()}


def summary(out: Path) -> str:
    """For the terminal."""
    parts = [table.to_string() for table in (results(out), *speeds(out)) if len(table)]
    if names := unavailable(out):
        parts.append(f"Unavailable: {', '.join(names)}. The report says how to get each.")
    return "\n\n".join([*parts, f"Report: {out / 'index.html'}"])


def write(out: Path, names: Sequence[str]) -> None:
    """index.html for the whole run, and a page for each of these notebooks."""
    from nbconvert import HTMLExporter

    run, exporter = cache.read_json(out / "run.json"), HTMLExporter()
    for name in names:
        notebook = book.read(out / f"{name}.ipynb")
        page, _ = exporter.from_notebook_node(notebook, {"metadata": {"name": name}})
        for other in run["notebooks"]:
            page = page.replace(f'href="{other}.ipynb', f'href="{other}.html')
        (out / f"{name}.html").write_text(page, encoding="utf-8")
    template = jinja2.Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"), autoescape=True)
    page = template.render(
        run=run, results=results(out), speeds=speeds(out), problems=problems(out), unavailable=unavailable(out)
    )
    (out / "index.html").write_text(page, encoding="utf-8")
