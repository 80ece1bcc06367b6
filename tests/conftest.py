"""Small real inputs that many tests share."""

import os
import signal

import pytest
from hypothesis import settings

import mmsense as mm

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# A shell's background jobs ignore interrupts, and so would the processes that tests start in order to interrupt them.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def word2vec():
    return mm.load_vectors("word2vec")


@pytest.fixture(scope="session")
def corpus():
    return mm.load_corpus(quick=True)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MMSENSE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def public():
    """Call it with a function that needs public data. Outside CI, the test is skipped if that cannot be had."""

    def attempt(load, *args, **kwargs):
        try:
            return load(*args, **kwargs)
        except mm.Unavailable as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))

    return attempt
