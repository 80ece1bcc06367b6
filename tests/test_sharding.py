"""Sharded parsing on several processes, and when things die. The shards here are tiny."""

import os
import signal
import subprocess
import sys
import threading
import time

import joblib
import numpy as np
import psutil
import pytest
import threadpoolctl

from mmsense import InputError, cache, parsing
from mmsense.corpus import shard, store
from mmsense.corpus.read import Passage, Sentence

pytestmark = pytest.mark.usefixtures("empty_cache")

PIPELINE = parsing.DEFAULT_PIPELINE
PASSAGES = [Passage(f"The bank lent {i} pounds. Nobody paid it back.", i % 3 == 0) for i in range(24)]
SENTENCES = [Sentence(f"w{i}", True, [(f"w{i}", "w", "root", "NOUN", 0, True, True)]) for i in range(40)]
# Stores SENTENCES, one a shard, and kills itself in the middle of writing the shard that its argument numbers.
RUN = f"""
import itertools, os, sys
from mmsense.corpus import shard, store
from mmsense.corpus.read import Sentence

def write(parsed, folder, write=store.write_shard, count=itertools.count()):
    write(parsed, folder)
    if next(count) == int(sys.argv[1]):
        os.kill(os.getpid(), 9)

store.write_shard = write
print("ready", flush=True), sys.stdin.read()
print(*(path.name for path in shard.parse_shards({SENTENCES}, {PIPELINE!r}, size=1)))
"""


def contents(shards):
    return [
        (path.name, {name: stamp[2] for name, stamp in cache.read_json(path / cache.MANIFEST).items()})
        for path in shards
    ]


def loky_workers(process):
    alive = (child for child in process.children() if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in alive if "LokyProcess" in " ".join(child.cmdline())]


def parse(n_jobs):
    return contents(shard.parse_shards(PASSAGES, PIPELINE, n_jobs, size=80))


@pytest.fixture
def local(tmp_path, monkeypatch):
    """The result of one process, from a cache of its own. After it, any amount of text goes to the workers."""
    with monkeypatch.context() as patch:
        patch.setenv("MMSENSE_HOME", str(tmp_path / "local"))
        result = parse(1)
    monkeypatch.setattr(shard, "WORTH_WORKERS", 0)
    return result


def test_a_dask_cluster_gives_the_same_shards_also_when_a_worker_is_killed(local, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        monkeypatch.setattr(parsing, "parser", None)  # so only the workers can parse
        assert parse(-1) == local

        def die_on_next_shard():
            from mmsense import parsing

            parsing.parser = lambda pipeline: os.kill(os.getpid(), signal.SIGKILL)
            return os.getpid()

        [victim] = client.run(die_on_next_shard, workers=[min(client.nthreads())]).values()
        monkeypatch.setenv("MMSENSE_HOME", str(tmp_path / "second"))
        assert parse(-1) == local
        assert victim not in client.run(os.getpid, on_error="ignore").values()


def test_workers_agree_with_one_process_and_stop_on_an_interrupt(local, tmp_path, monkeypatch):
    assert parse(2) == local
    workers = loky_workers(psutil.Process())
    assert len(workers) == 2

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setenv("MMSENSE_HOME", str(tmp_path / "second"))
    monkeypatch.setattr(store, "write_shard", interrupt)
    endless = (Passage(f"Sentence {i}.", True) for i in range(10**9))
    with pytest.raises(KeyboardInterrupt) as held, pytest.warns(UserWarning, match="cancelled"):
        shard.parse_shards(endless, PIPELINE, 2, size=80)  # `held` keeps the frames alive, as a notebook does
    assert held and psutil.wait_procs(workers, timeout=20)[1] == []


def test_parsing_in_a_notebook_neither_hangs_nor_outlives_an_interrupt(empty_cache):
    from jupyter_client.manager import run_kernel

    cell = """
from itertools import count
from mmsense.corpus import shard
from mmsense.corpus.read import Sentence
shard.WORTH_WORKERS = 0
endless = (Sentence(str(i), True, [("w", "w", "root", "NOUN", 0, True, True)]) for i in count())
shard.parse_shards(endless, "en_core_web_sm", 2, size=1)
"""
    with run_kernel() as kernel:
        kernel.execute(cell)
        deadline = time.monotonic() + 120
        while len(list(empty_cache.glob("shards/*/"))) < 5:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        process = psutil.Process(kernel.parent.provisioner.pid)
        workers = loky_workers(process)
        process.send_signal(signal.SIGINT)  # the kernel alone, which must then stop the workers itself
        assert kernel.get_shell_msg(timeout=60)["content"]["ename"] == "KeyboardInterrupt"
        assert len(workers) == 2 and psutil.wait_procs(workers, timeout=20)[1] == []


def test_a_fault_late_in_the_text_reaches_the_caller_from_a_parallel_run(local):
    def damaged():
        yield from PASSAGES
        raise InputError("Line 25 is damaged.")

    with joblib.parallel_config(backend="threading"), pytest.raises(InputError, match="Line 25"):
        shard.parse_shards(damaged(), PIPELINE, 2, size=80)


def test_a_small_corpus_starts_no_workers(monkeypatch):
    monkeypatch.setattr(shard, "Parallel", None)
    assert len(parse(8)) == 12


def test_parsing_uses_one_blas_thread(monkeypatch):
    seen, parser = set(), parsing.parser(PIPELINE)

    def watched(texts):
        seen.update(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
        return parser(texts)

    monkeypatch.setattr(parsing, "parser", lambda pipeline: watched)
    with threadpoolctl.threadpool_limits(2):
        parse(1)
    assert seen == {1}


def start(dies_at):
    run = subprocess.Popen([sys.executable, "-c", RUN, str(dies_at)], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert run.stdout.readline().strip() == b"ready"
    return run


def test_a_killed_run_resumes_from_its_finished_shards(monkeypatch):
    run = start(dies_at=25)
    run.communicate()
    assert run.returncode != 0
    parsed, from_rows = [], parsing.from_rows
    monkeypatch.setattr(parsing, "from_rows", lambda rows, starts: parsed.append(rows) or from_rows(rows, starts))
    corpus = store.Corpus("resumed", shard.parse_shards(SENTENCES, PIPELINE, size=1), PIPELINE)
    assert parsed == [sentence.rows for sentence in SENTENCES[25:]]
    assert [part.strings[part.form[0]] for part in corpus] == [sentence.text for sentence in SENTENCES]


def test_two_runs_share_a_cache(empty_cache):
    runs, printed = [start(dies_at=-1), start(dies_at=-1)], []
    threads = [threading.Thread(target=lambda run=run: printed.append(run.communicate()[0].split())) for run in runs]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert [run.returncode for run in runs] == [0, 0] and printed[0] == printed[1] and len(printed[0]) == 40
    assert all(cache.is_whole(empty_cache / "shards" / name.decode()) for name in printed[0])


def test_offsets_hold_past_31_bits(tmp_path):
    cache.write_json(tmp_path / "shard.json", {"tokens": 2**30})
    assert store.Corpus("huge", [tmp_path] * 5, PIPELINE).offsets.tolist() == (np.arange(6) * 2**30).tolist()
