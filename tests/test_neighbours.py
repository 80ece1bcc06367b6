import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsense import InputError
from mmsense.neighbours import DEPTH, MAX_K, Table
from mmsense.vectors import unit


def normal(rows, dimensions=8, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, dimensions)).astype(np.float32)


def forbid_searching(table):
    table._search = lambda *_: pytest.fail("These rows should have come from the cache.")
    return table


@given(st.integers(1, 2500), st.integers(0, 30), st.integers(1, 70), st.integers(0, 99))
def test_search_agrees_with_a_full_sort(n, queries, k, seed):
    matrix, queries = normal(n, seed=seed), normal(queries, seed=seed + 1)
    every = unit(queries.astype(float)) @ unit(matrix.astype(float)).T
    rows, cosines = Table(matrix, "unused").search(queries, k)
    np.testing.assert_allclose(cosines, -np.sort(-every, axis=1)[:, :k], atol=1e-6)
    np.testing.assert_allclose(cosines, np.take_along_axis(every, rows, axis=1), atol=1e-6)
    assert all(len(set(found)) == min(k, n) for found in rows)


@pytest.mark.parametrize("copies", [1, 20])
def test_twins_and_zero_rows(empty_cache, copies):
    matrix = np.array([[1, 0]] * 30 + [[0, 0], [-1, 0], [3, 4]], dtype=np.float32)
    table = Table(matrix, "twins")
    assert table.search(np.array([[0, 1]] * copies), 4)[0][0].tolist() == [32, 0, 1, 2]
    rows, cosines = table.lookup(np.array([1, 30, 31]), 3)
    assert rows.tolist() == [[0, 2, 3], [0, 1, 2], [30, 32, 0]]
    np.testing.assert_allclose(cosines, [[1, 1, 1], [0, 0, 0], [0, -0.6, -1]], atol=1e-6)


def test_an_answer_does_not_depend_on_its_batch_or_on_the_cache(empty_cache):
    matrix = normal(1500, 300)
    alone = Table(matrix, "a").lookup(np.array([7]), 50)
    for k in (50, DEPTH + 1):
        together = Table(matrix, "b").lookup(np.arange(1100), k)
        assert all(np.array_equal(one[0], many[7, :50]) for one, many in zip(alone, together, strict=True))


def test_one_word_queries_share_one_file(empty_cache):
    matrix = normal(300)
    table = Table(matrix, "a")
    expected = [table.lookup(np.array([row]), 5)[0][0] for row in range(130, 0, -1)]
    assert len(list(empty_cache.rglob("*.npy"))) == 1
    found, _ = forbid_searching(Table(matrix, "a")).lookup(np.arange(130, 2, -1), 5)
    assert np.array_equal(found, expected[:128])


def test_a_damaged_table_is_rebuilt(empty_cache):
    matrix, rows = normal(300), np.arange(100)
    expected, _ = Table(matrix, "a").lookup(rows, 5)
    (path,) = empty_cache.rglob("*.npy")
    path.write_bytes(path.read_bytes()[:500] + bytes(path.stat().st_size - 500))
    assert np.array_equal(Table(matrix, "a").lookup(rows, 5)[0], expected)


def test_two_processes_keep_each_others_rows_and_single_queries_need_no_numba(empty_cache):
    script = """
import sys, numpy as np
from mmsense.neighbours import Table
table = Table(np.random.default_rng(0).normal(size=(600, 8)).astype(np.float32), "shared")
for row in range(int(sys.argv[1]), 512, 2):
    table.lookup(np.array([row]), 5)
assert "numba" not in sys.modules
"""
    processes = [subprocess.Popen([sys.executable, "-c", script, first]) for first in "01"]
    assert [process.wait() for process in processes] == [0, 0]
    found, _ = forbid_searching(Table(normal(600), "shared")).lookup(np.arange(512), 5)
    assert np.array_equal(found, Table(normal(600), "other").lookup(np.arange(512), 5)[0])


def test_three_million_rows_are_not_copied():
    matrix = np.random.default_rng(0).standard_normal((3_000_000, 24), dtype=np.float32)
    Table(normal(20), "unused").search(normal(20), 1)  # start Numba before measuring
    table = Table(matrix, "unused")
    tracemalloc.start()
    found = [table.search(matrix[-n:], 3)[0][-1, 0] for n in (1, 20)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == [2_999_999] * 2 and peak < matrix.nbytes / 4


def test_bad_requests_are_refused():
    table = Table(normal(5), "unused")
    for k in (0, -1, MAX_K + 1, 2.5):
        with pytest.raises(InputError, match="from 1 to 1,000"):
            table.lookup(np.array([0]), k)
    with pytest.raises(InputError, match="unknown word"):
        table.lookup(np.array([-1]), 2)
    for queries in (np.zeros((1, 3)), np.full((1, 8), np.nan)):
        with pytest.raises(InputError, match="8 finite numbers"):
            table.search(queries, 2)
