"""Costly results, each a folder under a key of its inputs: written atomically, checked when opened."""

import hashlib
import json
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

MANIFEST = "manifest.json"

# What this process spent building each kind of entry; a run reports these as its stage times.
stage_seconds: dict[str, float] = defaultdict(float)


def home() -> Path:
    """The cache folder: MMSENSE_HOME, or the user's cache directory."""
    return Path(os.environ.get("MMSENSE_HOME") or user_cache_path("mmsense")).expanduser().absolute()


def key(*parts: Any) -> str:
    """A short digest of JSON-like inputs and settings."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value), encoding="utf-8")


def open_array(path: Path) -> np.ndarray:
    """A read-only, memory-mapped .npy file."""
    return np.asarray(np.load(path, mmap_mode="r"))


def seal(folder: Path) -> None:
    """Record every file's size, time and hash, so that later damage shows."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    stamps = {p.relative_to(folder).as_posix(): [p.stat().st_size, p.stat().st_mtime_ns, file_hash(p)] for p in files}
    write_json(folder / MANIFEST, stamps)


def is_whole(folder: Path) -> bool:
    """Whether a sealed folder still holds what was sealed. Only files touched since then are hashed again."""
    try:
        for name, (size, modified, digest) in read_json(folder / MANIFEST).items():
            now = (folder / name).stat()
            if now.st_size != size or (now.st_mtime_ns != modified and file_hash(folder / name) != digest):
                return False
    except (OSError, ValueError, AttributeError):
        return False
    return True


def cached(kind: str, name: str, build: Callable[[Path], object]) -> Path:
    """The folder `kind/name`, which `build` fills if it is missing or damaged. One process builds; others wait."""
    folder = home() / kind / name
    if is_whole(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{name}.lock")):
        if not is_whole(folder):
            draft = folder.with_name(f"{name}.draft")
            shutil.rmtree(draft, ignore_errors=True)  # left by a killed run
            draft.mkdir()
            try:
                started, nested = time.perf_counter(), sum(stage_seconds.values())
                build(draft)
                nested = sum(stage_seconds.values()) - nested
                stage_seconds[kind] += time.perf_counter() - started - nested
                seal(draft)
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder
