"""The `mmsense` command. Each verb imports what it needs, so that the help is instant."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import mmsense as mm
from mmsense.errors import InputError, Unavailable

app = typer.Typer(
    help="Word senses in static word embeddings: run the notebooks, compare runs, train a model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
CORPUS = "A file, a folder, or a glob in quotes."
VECTORS = "glove, word2vec, a gensim-data name, a spaCy pipeline or a file."
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Parse on this Dask scheduler's workers.")]


def _without_parameters(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """Take out each `-p NAME VALUE`. Typer has no repeatable option of two values."""
    rest, given, stream = [], {}, iter(arguments)
    for argument in stream:
        if argument not in ("-p", "--parameter"):
            rest.append(argument)
        elif len(pair := list(islice(stream, 2))) == 2:
            given[pair[0]] = pair[1]
        else:
            raise InputError("-p takes a name and a value, as in: -p seed 1")
    return rest, given


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    notebooks: Annotated[list[str] | None, Argument(help="Numbers, titles, files or folders. None: 01 to 09.")] = None,
    profile: Annotated[str, Option(help="quick, default or full.")] = "default",
    corpus: Annotated[str | None, Option(metavar="PATH", help=f"{CORPUS} None: the built-in corpus.")] = None,
    vectors: Annotated[str | None, Option(help=VECTORS)] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A new folder. None: one under runs/.")] = None,
    update: Annotated[bool, Option("--update", help="Run these notebooks again within the run in --out.")] = False,
    jobs: Annotated[int | None, Option(min=1, help="Notebooks at a time. None: two.")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Execute notebooks, and write their results and a report. `-p NAME VALUE` sets any notebook parameter."""
    from mmsense import report, runs

    notebooks, parameters = _without_parameters(notebooks or [])
    given = {name: value for name, value in [("corpus", corpus), ("vectors", vectors)] if value is not None}
    given |= parameters
    profile, out = given.pop("profile", profile), Path(given.pop("out")) if "out" in given else out
    folder, problems = runs.run(notebooks, profile, given, out, jobs=jobs, scheduler=scheduler, update=update)
    print(f"\n{report.summary(folder)}")
    if problems:
        sys.exit("\n".join(problems))


@app.command()
def compare(
    a: Annotated[Path, Argument(help="The earlier run: a folder or a metrics.csv.")],
    b: Annotated[Path, Argument(help="The later run.")],
    tolerance: Annotated[float, Option(min=0, help="The fall allowed, as a fraction.")] = 0.005,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="Match rows without this, say corpus.")] = None,
    everything: Annotated[bool, Option("--all", help="List every row that moved.")] = False,
) -> None:
    """Show what moved from run A to run B. Exit with 1 on a regression or a missing row."""
    from mmsense.compare import changes, describe, differences

    table = changes(a, b, tolerance, ignore or [])
    if lines := differences(a, b):
        print("run.json differs:", *lines, sep="\n  ", end="\n\n")
    print(describe(table, None if everything else 20))
    if table["status"].isin(["regression", "missing"]).any():
        sys.exit(f"Rows of {a} are missing from {b}, or fell by more than {tolerance:g}.")


@app.command()
def train(
    corpus: Annotated[str, Argument(help=CORPUS)],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the model.")],
    vectors: Annotated[str, Option(help=VECTORS)] = "glove",
    with_corpus: Annotated[bool, Option("--with-corpus", help="Store the text too, to quote as evidence.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier model in that folder.")] = False,
    text_column: Annotated[str, Option(help="Where the text is in CSV, Parquet or JSON lines.")] = "text",
    encoding: Annotated[str, Option(help="Of the text files, such as cp1252 or utf-16.")] = "utf-8",
    pipeline: Annotated[str, Option(help="The spaCy pipeline that parses it.")] = "en_core_web_sm",
    scheduler: Scheduler = None,
) -> None:
    """Train the hybrid model on your text, and save it."""
    from mmsense.methods.saved import check_target
    from mmsense.runs import cluster

    check_target(out, overwrite)
    table = mm.load_vectors(vectors)
    with cluster(scheduler):
        parsed = mm.load_corpus(corpus, pipeline=pipeline, text_column=text_column, encoding=encoding)
    print(mm.Hybrid.train(parsed, table).save(out, with_corpus=with_corpus, overwrite=overwrite))
    print(f"Trained on {parsed.n_tokens:,} tokens. Open it with mmsense.load_model({str(out)!r}).")


@app.command()
def init(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Copy the notebooks into a folder, for you to edit."""
    from shlex import quote

    from mmsense import book

    print(f"Copied {len(book.copy(folder))} notebooks. Run them with: mmsense run {quote(str(folder))}")


@app.command()
def data(
    action: Annotated[str, Argument(help="show, fetch or clear.")] = "show",
    kinds: Annotated[list[str] | None, Argument(help="What to clear, as `show` names it. None: all.")] = None,
) -> None:
    """Show the cache and what is missing, fetch what is missing, or clear the cache."""
    from mmsense import cache, resources

    names = resources.ESSENTIAL + resources.BENCHMARKS
    if action not in ("show", "fetch", "clear") or (kinds and action != "clear"):
        raise InputError("Use `mmsense data`, `mmsense data fetch` or `mmsense data clear [KIND ...]`.")
    if action == "clear":
        print(f"Freed {resources.clear_cache(kinds or []) / 1e6:,.0f} MB.")
        return
    if action == "fetch":
        resources.require(names)
    print("Models, corpora and benchmarks:", *(f"  {resources.status(name):<10} {name}" for name in names), sep="\n")
    sizes = [f"  {size / 1e6:8,.0f} MB  {kind}" for kind, size in resources.cache_sizes().items()]
    print(f"The cache, {cache.home()}:", *(sizes or ["  empty"]), sep="\n")


@app.command()
def publish(
    run: Annotated[Path, Argument(help="The folder of a finished run.")],
    name: Annotated[str, Argument(help="Its name under data/results/.")],
    metrics_only: Annotated[bool, Option("--metrics-only", help="Leave the notebooks and figures/ alone.")] = False,
) -> None:
    """In a checkout: refresh the notebooks' outputs, figures/ and data/results/NAME/ from a run."""
    from mmsense.publish import publish

    print(f"Wrote {len(publish(run, name, Path(), metrics_only))} files. `git status` lists them.")


def main() -> None:
    try:
        app(prog_name="mmsense")
    except (InputError, Unavailable) as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.strerror}: {error.filename}" if error.filename else str(error))
