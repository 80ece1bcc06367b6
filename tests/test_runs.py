"""The commands, on tiny made-up notebooks."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import Parallel, delayed
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from test_notebooks import faults

import mmsense as mm
from mmsense import book, cache, cli, metrics, report, resources

ROW = {"benchmark": "ls-se", "split": "test", "method": "average", "seed": 0, "metric": "gap", "value": 0.4, "n": 9}
GOOD = [
    "import sys, warnings\nimport matplotlib.pyplot as plt\nfrom tqdm.auto import tqdm\nimport mmsense as mm\n"
    "chapter = mm.Chapter('good', profile, out)\nlist(tqdm(range(3)))\nwarnings.warn('<script>careful')",
    f"chapter.record([{ROW}, {ROW}, {ROW} | {{'method': word, 'seed': seed}}])\nchapter.save(plt.figure(), 'blank')",
    "print(open('beside.txt').read())\nsys.executable",
]


def notebook(path, *cells, parameters='profile = "default"\nword = "bank"\nseed = 0\nout = None'):
    cells = [new_code_cell(parameters, metadata={"tags": ["parameters"]}), *map(new_code_cell, cells)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=[new_markdown_cell("# Title"), *cells], metadata=kernel), path)
    return path


def command(*arguments):
    """What the command exits with: a sentence, or 0."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stopped:
        patch.setattr(sys, "argv", ["mmsense", *map(str, arguments)])
        cli.main()
    return stopped.value.code


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A folder in which one good notebook was run, while a broken `python3` kernel came first."""
    folder = tmp_path_factory.mktemp("a {checkout}")
    notebook(folder / "notebooks" / "good.ipynb", *GOOD)
    (folder / "beside.txt").write_text("found by a relative path")
    (folder / "kernels" / "python3").mkdir(parents=True)
    stranger = {"argv": [sys.executable, "-c", "exit(1)"], "display_name": "other", "language": "python"}
    (folder / "kernels" / "python3" / "kernel.json").write_text(json.dumps(stranger))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("JUPYTER_PATH", str(folder))
        assert command("run", "notebooks", "-p", "word", "=<b>1</b>", "-p", "seed", "3", "--out", "run {1}") == 0
    return folder


def test_a_run_writes_its_folder_in_the_callers_python(finished):
    out = finished / "run {1}"
    printed, result = book.read(out / "good.ipynb").cells[-1].outputs
    assert (printed.text, result.data["text/plain"]) == ("found by a relative path\n", repr(sys.executable))
    assert metrics.read(out / "metrics.csv")[["method", "seed"]].to_numpy().tolist() == [
        ["average", "0"],
        ["=<b>1</b>", "3"],
    ]
    assert ",'=<b>" in (out / "metrics.csv").read_text()
    assert report.results(out).loc["average"].tolist() == ["40.0"]
    said = json.loads((out / "run.json").read_text())["notebooks"]["good"]
    assert (said["parameters"]["seed"], said["failure"], said["figures"]) == (3, None, ["blank.png"])
    page = (out / "index.html").read_text()
    assert "&lt;script&gt;careful" in page and "<script>" not in page and "<b>1" not in page
    assert "found by a relative path" in (out / "good.html").read_text()


def test_publishing_leaves_clean_notebooks(finished, monkeypatch):
    monkeypatch.chdir(finished)
    (finished / "data").mkdir()
    source = finished / "notebooks" / "good.ipynb"
    assert command("publish", "run {1}", "first", "--metrics-only") == 0
    assert not Path("figures").exists() and list(faults(source))
    source.write_text(source.read_text().replace("# Title", "# Edited since"))
    assert command("publish", "run {1}", "second") == 0
    assert not list(faults(source)) and sys.prefix not in source.read_text() and "Edited since" in source.read_text()
    assert Path("figures/blank.png").exists()
    assert command("compare", "data/results/second", "run {1}/metrics.csv") == 0
    source.write_text(source.read_text().replace("range(3)", "range(4)"))
    assert "has changed since this run" in command("publish", "run {1}", "third")
    assert not Path("data/results/third").exists()


def test_a_failure_is_kept_and_named_and_can_be_mended(tmp_path):
    notebook(tmp_path / "bad.ipynb", "x = 1", "x / 0", "x")
    notebook(tmp_path / "dies.ipynb", "import os; os._exit(1)")
    notebook(tmp_path / "fine.ipynb", "1")
    said = command("run", ".", "--out", "out")
    assert "bad.ipynb failed at In [4], 'x / 0': ZeroDivisionError" in said and "kernel died" in said
    assert "fine" not in said and "ZeroDivisionError" in Path("out/bad.html").read_text()
    notebook(tmp_path / "bad.ipynb", "x = 1")
    assert "Give the same" in command("run", "bad.ipynb", "--out", "out", "--update", "-p", "seed", "1")
    said = command("run", "bad.ipynb", "--out", "out", "--update")
    assert "bad" not in said and "dies" in said


def test_an_interrupt_stops_kernels_and_their_workers(tmp_path):
    worker = "from joblib import Parallel, delayed\nimport os, time, pathlib\n"
    worker += "def work(): pathlib.Path(f'{os.getpid()}.pid').touch(); time.sleep(300)\n"
    notebook(tmp_path / "slow.ipynb", worker + "Parallel(2)([delayed(work)()] * 2)")
    with subprocess.Popen([sys.executable, "-m", "mmsense", "run", "slow.ipynb", "--out", "out"]) as run:
        while not list(tmp_path.glob("*.pid")) and run.poll() is None:
            time.sleep(0.1)
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(signal.SIGINT)
        assert run.wait(60) != 0 and len(family) > 1
    assert all(process.status() == "zombie" for process in psutil.wait_procs(family, timeout=2)[1])
    assert report.problems(Path("out")) == [f"out{os.sep}slow.ipynb did not finish"]


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ("run a.ipynb -p sede 1", "'sede'. They take: out, profile, seed, word"),
        ("run a.ipynb -p seed one", "seed takes a value like 0"),
        ("run a.ipynb --profile fast", "one of quick, default, full"),
        ("run 99", "There is no notebook '99'"),
        ("run mine/notes.txt", "is not a Jupyter notebook"),
        ("run a.ipynb --out mine", "mine is not empty"),
        ("run a.ipynb --out mine --update", "folder of an earlier run"),
        ("run b.ipynb --corpus nothing/*.txt", "nothing/*.txt"),
        ("compare mine mine", "neither a run's folder nor"),
        ("compare mine/notes.txt mine/notes.txt", "lacks the columns"),
        ("train mine --out mine", "mine"),
        ("init mine/notes.txt", "notes.txt"),
        ("data wipe", "mmsense data clear"),
        ("publish mine name", "top of a checkout"),
    ],
)
def test_a_mistake_is_a_sentence_and_writes_nothing(tmp_path, arguments, sentence):
    notebook(tmp_path / "a.ipynb")
    notebook(tmp_path / "b.ipynb", parameters="corpus = None")
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    before = sorted(tmp_path.rglob("*"))
    assert sentence in command(*arguments.split())
    assert sorted(tmp_path.rglob("*")) == before and Path("mine/notes.txt").read_text() == "keep"


def test_the_parse_goes_to_the_scheduler(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")

    def parse(source, quick):
        [worker] = Parallel(2)([delayed(lambda: distributed.get_worker().name)()])
        raise mm.InputError(f"{source} reached worker {worker}")

    monkeypatch.setattr(mm, "load_corpus", parse)
    notebook(tmp_path / "a.ipynb", parameters="corpus = None")
    options = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=1, processes=False, dashboard_address=None, **options) as cluster:
        said = command("run", "a.ipynb", "--corpus", "2024", "--scheduler", cluster.scheduler_address)
    assert said == "2024 reached worker 0"


def test_offline_one_message_lists_all_that_is_missing(tmp_path, monkeypatch, empty_cache):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr("pooch.retrieve", offline)
    monkeypatch.setattr(resources, "_installed", lambda name: None)
    monkeypatch.delenv("MMSENSE_MIRROR", raising=False)
    said = command("run", notebook(tmp_path / "a.ipynb", parameters="vectors = 'glove'"))
    assert all(name in said for name in resources.ESSENTIAL + resources.BENCHMARKS) and not Path("runs").exists()


def test_init_never_replaces_an_edited_notebook():
    assert command("init", "mine") == 0
    copies = sorted(Path("mine").iterdir())
    assert [path.name for path in copies] == sorted(path.name for path in book.FOLDER.glob("*.ipynb"))
    copies[-1].write_text("edited")
    assert "nothing was copied" in command("init", "mine") and copies[-1].read_text() == "edited"


def test_data_shows_and_clears_only_its_own(empty_cache, capsys):
    entry = cache.cached("vectors", "0" * 24, lambda folder: (folder / "a").write_text("a"))
    (empty_cache / "vectors" / "mine.txt").write_text("keep")
    assert command("data") == 0 and "MB  vectors" in capsys.readouterr().out
    assert command("data", "clear") == 0
    assert not entry.exists() and (empty_cache / "vectors" / "mine.txt").exists()


def test_a_chapter_replaces_only_its_own_rows():
    first, second = mm.Chapter("first"), mm.Chapter("second")
    first.record([ROW, ROW | {"method": "lesk"}])
    second.record([ROW | {"paper": 0.5}])
    first.record([ROW | {"method": "lesk", "value": 0.1}])
    rows = metrics.read(first.out / "metrics.csv")
    assert rows["value"].tolist() == [0.4, 0.1] and rows["paper"][0] == 0.5
    mm.Chapter("first")
    assert metrics.read(Path("runs/notebooks/metrics.csv"))["method"].tolist() == ["average"]
    first.record([ROW | {"value": 0.3}])
    (first.out / "run.json").write_text('{"notebooks": {}}')
    assert "recorded as 0.3 and 0.4" in report.problems(first.out)[0]


@given(st.text(st.sampled_from("=+-@'\",\t\n NAa1é"), max_size=5))
def test_any_name_survives_metrics_csv(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "metrics.csv"
    metrics.write(metrics.tidy([ROW | {"corpus": name}]), path)
    assert metrics.read(path)["corpus"].tolist() == [name]


@pytest.mark.parametrize(
    ("later", "passes", "shown"),
    [
        ([ROW], True, "same 1"),
        ([ROW | {"value": 0.395}], True, "within tolerance 1"),
        ([ROW | {"value": 0.39}], False, "-0.01"),
        ([ROW | {"value": None}], False, "regression 1"),
        ([ROW | {"value": 0.5}], True, "improvement 1"),
        ([ROW, ROW | {"seed": 1}], True, "new 1"),
        ([{"benchmark": "ls-se", "metric": "unavailable"}], False, "missing 1"),
    ],
)
def test_compare(capsys, later, passes, shown):
    for name, rows, seconds in [("a", [ROW], 9), ("b", later, 1)]:
        Path(name).mkdir()
        metrics.write(metrics.tidy([*rows, ROW | {"metric": "seconds", "value": seconds}]), Path(name, "metrics.csv"))
        Path(name, "run.json").write_text(json.dumps({"versions": {"numpy": name}, "seconds": seconds}))
    assert (command("compare", "a", "b") == 0) == passes
    printed = capsys.readouterr().out
    assert shown in printed and "differs:\n  versions.numpy: a -> b\n\n" in printed


def test_the_import_and_the_help_load_nothing_heavy():
    for arguments in (["-c", "import mmsense"], ["-m", "mmsense", "--help"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
        )
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "mmsense" in loaded and not loaded & {"spacy", "gensim", "numba", "pandas", "matplotlib"}
