"""From a finished run to what a checkout commits: the notebooks' outputs, figures/ and data/results/."""

import ast
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from mmsense import book, cache, report
from mmsense.errors import InputError

_WIDGET = "application/vnd.jupyter.widget-view+json"


def _without_paths(value: Any, paths: re.Pattern[str]) -> Any:
    """The same JSON value with each path of this machine cut to its last two names."""
    if isinstance(value, str):
        return paths.sub(lambda match: "/".join(match[1].split("/")[-2:]), value)
    if isinstance(value, dict):
        return {name: inner if name == "image/png" else _without_paths(inner, paths) for name, inner in value.items()}
    return [_without_paths(inner, paths) for inner in value] if isinstance(value, list) else value


def _code(notebook: Any) -> list[Any]:
    cells = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source]
    return [cell for cell in cells if "injected-parameters" not in cell.metadata.get("tags", [])]


def _program(notebook: Any) -> list[str]:
    """What a notebook's code does, whatever its layout and comments."""
    return [ast.dump(ast.parse(TransformerManager().transform_cell(cell.source))) for cell in _code(notebook)]


def _with_outputs(source: Path, executed: Path, paths: re.Pattern[str]) -> Any:
    """The checkout's notebook with the run's outputs, so that prose edited since the run stays."""
    notebook, ran = book.read(source), book.read(executed)
    if _program(notebook) != _program(ran):
        raise InputError(f"The code of {source.name} has changed since this run. Run it again with --update.")
    for count, (cell, done) in enumerate(zip(_code(notebook), _code(ran), strict=True), 1):
        # A widget needs a live kernel; a saved one is an error message to whoever only reads.
        kept = [out for out in done.outputs if out.get("name") != "stderr" and _WIDGET not in out.get("data", {})]
        kept = [{**out, "execution_count": count} if "execution_count" in out else out for out in kept]
        cell.execution_count, cell.outputs = count, nbformat.from_dict(_without_paths(kept, paths))
    for cell in notebook.cells:
        cell.metadata = {name: value for name, value in cell.metadata.items() if name == "tags" and value}
    notebook.metadata = {name: ran.metadata[name] for name in ("language_info",) if name in ran.metadata}
    notebook.metadata.kernelspec = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return notebook


def publish(run: Path, name: str, checkout: Path, metrics_only: bool = False) -> list[Path]:
    """Write a run's results into the checkout, all or nothing, and return the files written."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f"The name of a result is one word, such as wikipedia, not {name!r}.")
    if not (checkout / "notebooks").is_dir() or not (checkout / "data").is_dir():
        raise InputError("Publish from the top of a checkout, which has notebooks/ and data/.")
    if not (run / "run.json").is_file():
        raise InputError(f"{run} is not a run's folder: it has no run.json.")
    if problems := report.problems(run):
        raise InputError(f"Only a whole run is published. {problems[0]}")
    summary = cache.read_json(run / "run.json")
    places = [checkout.absolute(), run.absolute(), Path.home(), cache.home(), Path(sys.prefix)]
    places += map(Path, [tempfile.gettempdir(), *summary["parameters"].values()])
    roots = {re.escape(place.parts[1]) for place in places if place.is_absolute() and place.name}
    paths = re.compile(rf"(?<![\w/+])/(?:{'|'.join(roots)})/([^\s\"'<>]*)")

    sources = [] if metrics_only else [checkout / "notebooks" / f"{stem}.ipynb" for stem in summary["notebooks"]]
    notebooks = {source: _with_outputs(source, run / source.name, paths) for source in sources}
    results = checkout / "data" / "results" / name
    copies = {results / "metrics.csv": run / "metrics.csv"}
    for source in sources:
        copies |= {
            checkout / "figures" / f: run / "figures" / f for f in summary["notebooks"][source.stem].get("figures", [])
        }
    for target, origin in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(origin, target)
    (results / "run.json").write_text(json.dumps(_without_paths(summary, paths), indent=1) + "\n", encoding="utf-8")
    for source, notebook in notebooks.items():
        nbformat.write(notebook, source)
    return [*notebooks, *copies, results / "run.json"]
