"""The two lists of dependencies agree and cover the imports; an installed copy works far from the checkout."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from mmsense import book, metrics

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
DECLARED = {*PROJECT["dependencies"], *(line for extra in PROJECT["optional-dependencies"].values() for line in extra)}
CONDA_ONLY = ("python=", "pip", "nltk_data", "spacy-model-")


def test_the_environment_and_the_project_agree():
    listed = re.findall(r"^  - (\S+)", (ROOT / "environment.yml").read_text().partition("dependencies:")[2], re.M)
    assert {line.replace("-base", "") for line in listed if not line.startswith(CONDA_ONLY)} == DECLARED
    assert all(">=" in line for line in DECLARED)


def test_all_that_is_imported_is_declared():
    sources = [path.read_text(encoding="utf-8") for path in (ROOT / "mmsense").rglob("*.py")]
    sources += [
        c.source for path in book.FOLDER.glob("*.ipynb") for c in book.read(path).cells if c.cell_type == "code"
    ]
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    outside = {module.partition(".")[0].lower() for module in modules} - {*map(str.lower, sys.stdlib_module_names)}
    assert outside - {re.match(r"\w+", line)[0] for line in DECLARED} == {"mmsense"}


def test_imports_point_one_way():
    """From what people see and type, through benchmarks, methods and the corpus, to what everything stands on."""
    top = [
        "book",
        "chapter",
        "cli",
        "compare",
        "execution",
        "metrics",
        "plots",
        "publish",
        "report",
        "runs",
        "__main__",
    ]
    layer = {"corpus": 1, "methods": 2, "benchmarks": 3} | dict.fromkeys(top, 4)
    wrong = []
    for path in (ROOT / "mmsense").rglob("*.py"):
        own = path.relative_to(ROOT / "mmsense").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("mmsense"):
                used = [f"{node.module}.{alias.name}".split(".")[1] for alias in node.names]
                wrong += [(path.name, name) for name in used if layer.get(name, 0) > layer.get(own, 0)]
    assert not wrong


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_carries_the_notebooks(tmp_path, source):
    site, work = tmp_path / "site", tmp_path / "empty"
    work.mkdir()

    def python(*arguments, cwd=work):
        options = {"cwd": cwd, "env": os.environ | {"PYTHONPATH": str(site)}, "capture_output": True, "text": True}
        done = subprocess.run([sys.executable, *map(str, arguments)], **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    if source == "wheel":
        python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    elif not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    python("-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--target", site, package)
    asked = "from mmsense import book, papers; print(book.FOLDER, papers.figure('ls-se', 'cbow'))"
    assert python("-c", asked).startswith(f"{site / 'mmsense' / 'notebooks'} 0.")
    python(site / "bin" / "mmsense", "init", "mine")
    copies = {path.name for path in (work / "mine").iterdir()}
    assert "01_background.ipynb" in copies  # git installs only what is committed
    if source == "wheel":
        assert copies == {path.name for path in book.FOLDER.glob("*.ipynb")}
        assert "index.html" in python(site / "bin" / "mmsense", "run", "01", "--profile", "quick", "--out", "out")
        metrics.read(work / "out" / "metrics.csv")
        assert list((work / "out" / "figures").glob("*.png"))
