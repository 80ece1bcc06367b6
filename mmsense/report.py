"""What a run shows: a short table of results, its problems, and HTML pages."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
import pandas as pd

from mmsense import benchmarks, book, cache, chapter, metrics, papers


def results(out: Path) -> pd.DataFrame:
    """Each method's headline figure on each benchmark, as the papers print it.

    Of a method's settings this shows the leaderboard's, or else the first one recorded; never the best.
    """
    records = sorted(chapter.records(out).items(), key=lambda item: "leaderboard" not in item[0])
    rows = metrics.tidy([row for _, record in records for row in record["rows"]])
    headline = rows["benchmark"].map({name: next(iter(task.metrics)) for name, task in benchmarks.BENCHMARKS.items()})
    rows = rows[(rows["metric"] == headline) & rows["split"].isin(["test", "all"])]
    rows = rows.sort_values("split", ascending=False, kind="stable").drop_duplicates(["benchmark", "method"])
    rows["shown"] = [papers.printed(*row) for row in zip(rows["value"], rows["metric"], strict=True)]
    rows["column"] = [f"{row.benchmark} {row.metric}" for row in rows.itertuples()]
    table = rows.pivot(index="method", columns="column", values="shown")
    columns = [c for name in benchmarks.BENCHMARKS for c in table if c.split()[0] == name]
    table = table.loc[rows["method"].unique(), columns].fillna("").rename_axis(index=None)
    table.columns = pd.MultiIndex.from_tuples([tuple(c.split(" ", 1)) for c in columns], names=[None, None])
    return table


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
