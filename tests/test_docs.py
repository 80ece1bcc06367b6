"""The Python examples of each page run, top to bottom, in a folder that holds the files that they name.

To be quick, a corpus is its quick slice, a benchmark is a sample, and the default model is trained on that slice.
A block fenced as `py`, and not `python`, is a fragment and is not run.
"""

import re
from functools import cache as once
from pathlib import Path

import pytest

import mmsense as mm

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: blocks
    for path in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := re.findall(r"^```python\n(.*?)^```", path.read_text(encoding="utf-8"), re.S | re.M))
}


@once
def small_model(corpus):
    return mm.Hybrid.train(corpus, mm.load_vectors())


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, corpus, public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load_corpus, load_model, load = mm.load_corpus, mm.load_model, mm.benchmarks.Benchmark.load
    monkeypatch.setattr(
        mm, "load_corpus", lambda *given, **options: load_corpus(*given, **options | {"quick": True}), False
    )
    monkeypatch.setattr(mm, "load_model", lambda *path: load_model(*path) if path else small_model(corpus), False)
    monkeypatch.setattr(mm.benchmarks.Benchmark, "load", lambda self, split="test", limit=None: load(self, split, 100))
    names = {"__name__": "example"}
    for number, block in enumerate(PAGES[page], 1):
        public(exec, compile(block, f"{page}, example {number}", "exec"), names)
