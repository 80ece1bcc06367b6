"""A run: checked first, then executed into a folder with run.json, metrics.csv and a report."""

import json
import platform
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

import mmsense as mm
from mmsense import book, cache, chapter, execution, report, resources
from mmsense.errors import InputError, Unavailable

FORMAT = 1


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send joblib's work to the Dask scheduler at this address, if there is one."""
    if address is None:
        yield
        return
    try:
        from distributed import Client

        client = Client(address, timeout=10)
    except ImportError as error:
        raise Unavailable("A cluster needs Dask: pip install distributed") from error
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    with client, joblib.parallel_config(backend="dask"):
        yield


def _folder(out: Path | None, profile: str, given: dict[str, str], update: bool) -> tuple[Path, dict[str, Any]]:
    """Where to write, and what an earlier run there said of its notebooks."""
    if update:
        if out is None or not (out / "run.json").is_file():
            raise InputError("--update needs --out to name the folder of an earlier run.")
        earlier = cache.read_json(out / "run.json")
        if (earlier["profile"], earlier["parameters"]) != (profile, given):
            raise InputError(
                f"{out} was run in the {earlier['profile']} profile with {earlier['parameters']}. Give the same."
            )
        return out, earlier
    if out is None:
        stem = f"runs/{datetime.now():%Y%m%d-%H%M%S}-{profile}"
        return next(path for n in count() if not (path := Path(f"{stem}-{n}" if n else stem)).exists()), {}
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. Choose a new folder, or pass --update if it holds an earlier run.")
    return out, {}


def _prepare(plan: Mapping[Path, dict[str, Any]], profile: str, scheduler: str | None) -> None:
    """Fetch, read and parse once, here: a bad input then stops the run with one sentence, before any notebook."""
    settings = [book.defaults(path) | given for path, given in plan.items()]
    corpora = {each["corpus"] for each in settings if "corpus" in each}
    vectors = {each["vectors"] for each in settings if "vectors" in each}
    if corpora or vectors:
        for name in resources.missing():
            resources.fetch(name, resources.ESSENTIAL + resources.BENCHMARKS)  # a failure lists all that is missing
    for source in vectors:
        mm.load_vectors(source)
    with cluster(scheduler):
        for source in corpora:
            mm.load_corpus(source, quick=profile == "quick")


def _versions() -> dict[str, str]:
    names = [re.split(r"[^\w-]", line)[0] for line in metadata.requires("mmsense") or [] if "extra ==" not in line]
    return {"python": platform.python_version(), "mmsense": mm.__version__} | {n: metadata.version(n) for n in names}


def run(
    names: Sequence[str] = (),
    profile: str = "default",
    given: Mapping[str, str] | None = None,
    out: Path | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    update: bool = False,
) -> tuple[Path, list[str]]:
    """Run notebooks, and return the folder and a sentence for each failure. One failure does not stop the others."""
    given = dict(given or {})
    if profile not in chapter.PROFILES:
        raise InputError(f"The profile is one of {', '.join(chapter.PROFILES)}, not {profile!r}.")
    notebooks = book.find(names)
    out, earlier = _folder(out, profile, given, update)
    if any(path.parent == out.resolve() for path in notebooks):
        raise InputError(f"A run into {out} would replace the notebooks that it reads from there.")
    # An update repeats the run's parameters, of which these notebooks may take only some.
    taken = {name for path in notebooks for name in book.defaults(path)}
    plan = book.parameters(notebooks, {name: value for name, value in given.items() if name in taken or not update})
    for path, values in plan.items():
        values |= {
            name: value for name, value in [("profile", profile), ("out", str(out))] if name in book.defaults(path)
        }
    _prepare(plan, profile, scheduler)

    out.mkdir(parents=True, exist_ok=True)
    summary = {
        "format": FORMAT,
        "profile": profile,
        "parameters": given,
        "machine": {"system": platform.system(), "architecture": platform.machine(), "cores": joblib.cpu_count()},
        "versions": _versions(),
        "preparation_seconds": Counter(earlier.get("preparation_seconds")) + Counter(cache.stage_seconds),
        "notebooks": earlier.get("notebooks", {}),
    }
    for path in notebooks:
        (out / "chapters" / f"{path.stem}.json").unlink(missing_ok=True)
        summary["notebooks"][path.stem] = {
            "failure": "did not finish",
            "started": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "sha256": cache.file_hash(path),
            "parameters": {name: value for name, value in (book.defaults(path) | plan[path]).items() if name != "out"},
        }
    _write(summary, out)
    alone = any(path.stem == book.SPEED for path in notebooks)
    jobs = min(jobs or (1 if alone else min(2, joblib.cpu_count())), len(notebooks))
    print(
        f"Running {len(notebooks)} notebook{'s' * (len(notebooks) > 1)} in the {profile} profile, into {out}",
        flush=True,
    )
    for path, seconds, failure in execution.execute(plan, out, jobs):
        summary["notebooks"][path.stem] |= {"failure": failure, "seconds": round(seconds, 1)}
        _write(summary, out)
        tqdm.write(f"  {path.stem:<28} {'FAILED' if failure else 'done':<6} {seconds:6.0f} s")
    report.write(out, [path.stem for path in notebooks])
    return out, report.problems(out)


def _write(summary: dict[str, Any], out: Path) -> None:
    """run.json with what the notebooks have recorded so far, so that a run that is cut short still tells of itself."""
    for name, record in chapter.records(out).items():
        if name in summary["notebooks"]:
            summary["notebooks"][name] |= {key: record[key] for key in record if key not in ("rows", "format")}
    summary["notebooks"] = dict(sorted(summary["notebooks"].items()))
    (out / "run.json").write_text(json.dumps(summary, indent=1, default=repr) + "\n", encoding="utf-8")
    chapter.write_metrics(out)
