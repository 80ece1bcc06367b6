"""A user's own items, and the examples in the pages that explain them."""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mmsense as mm
from mmsense.benchmarks import tables
from mmsense.usage import as_usage

SIMILAR = 'usage_a,usage_b,score\na [cat],"a [dog], a café",2.5\na [car],a [truck],4\n'
VECTORS = mm.Vectors(["cat", "dog", "car", "truck"], np.array([[1, 0], [1, 0.5], [0, 1], [0.1, 1]]), "toy")


def read(tmp_path, content, name="items.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tables.read(tmp_path / name, as_usage).astype(object).map(str).to_numpy().tolist()


def test_substitution_worked_on_paper():
    items = pd.DataFrame({"usage": ["a [cat]", "the [cat]"], "gold": ["dog 3; car", ["truck", "unheard of"]]})
    scores = mm.score(mm.Static(VECTORS), items)
    assert scores.items["ranked"].tolist() == [["dog", "truck", "car", "unheard of"]] * 2
    assert scores.items["gap"].tolist() == pytest.approx([(3 + 4 / 3) / (3 + 4 / 2), (1 / 2 + 2 / 4) / 2])
    assert scores.rows().loc[0, ["benchmark", "split", "n", "coverage"]].tolist() == ["table", "all", 2, 0.75]


def test_similarity_and_same_sense(tmp_path):
    pairs = pd.DataFrame({"usage_a": ["[car]", "[cat]", "[cat]"], "usage_b": ["[truck]", "[dog]", "[car]"]})
    model = mm.Static(VECTORS)
    assert mm.score(model, pairs.assign(score=[2, 3, 1]))["spearman"] == 0.5
    pairs.assign(same=["yes", "no", "FALSE"], split=["dev", "dev", "test"]).to_csv(tmp_path / "mine.csv")
    rows = mm.evaluate(model, str(tmp_path / "mine.csv"), "dev")
    assert rows.loc[0, ["benchmark", "metric", "value", "n"]].tolist() == ["mine.csv", "auc", 1, 2]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("\ufeff" + SIMILAR.replace("\n", "\r\n"), "items.csv"),
        ("My ratings,,\n\n" + SIMILAR + ",,\n", "items.csv"),
        ("sep=;\nUsage A;Usage B;Score\na [cat];a [dog], a café;2,5\na [car];a [truck];4\n", "items.csv"),
        ("score\tusage_a\tusage_b\tnote\n2.5\ta [cat]\ta [dog], a café\n4\ta [car]\ta [truck]\tsure\n", "items.tsv"),
        (gzip.compress(SIMILAR.encode()), "items.csv.gz"),
    ],
)
def test_files_as_spreadsheets_save_them(tmp_path, content, name):
    assert read(tmp_path, content, name) == [["a [cat]", "a [dog] , a café", "2.5"], ["a [car]", "a [truck]", "4.0"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a header row"),
        ("usage,gold\n", "no items"),
        ("usage_a,usage_b,rating\n", "It has: usage_a, usage_b, rating"),
        (SIMILAR.encode("cp1252"), "CSV UTF-8"),
        (SIMILAR.replace("2.5", "n/a"), "row 2, column score: 'n/a' is not a number"),
        (SIMILAR.replace("2.5", '"1,234"'), "decimals or thousands"),
        (SIMILAR.replace(",4", ","), "row 3, column score: It is empty"),
        (SIMILAR.replace("[car]", "car"), "row 3, column usage_a: .* no targets"),
        (SIMILAR.replace('"', ""), "row 2, has more cells"),
        (SIMILAR.replace('café"', "café"), "quotes"),
        ("usage_a,usage_b,same\n[a],[b],maybe\n", "not true or false"),
        ("usage,gold\n[a],clever 0\n", "above zero"),
        ("usage,gold\n[a],\"['clever', 'smart']\"\n", "between semicolons"),
        ("usage,gold,gold\n[a],b,c\n", "Two columns"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(mm.InputError, match=message):
        read(tmp_path, content)


def test_items_that_no_method_could_fail_are_refused():
    with pytest.raises(mm.InputError, match="wrong candidate"):
        mm.evaluate(mm.Random(), pd.DataFrame({"usage": ["a [cat]"], "gold": ["dog"]}))
    with pytest.raises(mm.InputError, match="nothing to measure"):
        mm.evaluate(mm.Random(), pd.DataFrame({"usage_a": ["[a]", "[b]"], "usage_b": "[c]", "same": True}))


@pytest.mark.parametrize("page", ["extending.md", "benchmarks.md"])
def test_the_examples_run_as_written(page):
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.S)), names)
    assert names["rows"]["value"].between(0, 1).all()
