"""Notebooks through papermill, several at a time, each in a fresh kernel of this very Python."""

import asyncio
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import papermill
from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from papermill.iorw import local_file_io_cwd

from mmsense import book


def _kernel_class(environment: dict[str, str], sockets: Path, started: list[AsyncKernelManager]) -> type:
    class OwnKernel(AsyncKernelManager):
        """Whatever kernel the notebook names, and whichever `python3` comes first on this machine."""

        @property
        def kernel_spec(self) -> KernelSpec:
            return KernelSpec(argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"])

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            started.append(self)
            if os.name == "posix":  # no ports to race for, or for others to read
                self.transport, self.ip = "ipc", str(sockets / str(started.index(self)))
            await super().start_kernel(**{**options, "env": environment})

    return OwnKernel


def _failure(executed: Path, error: Exception) -> str:
    """Which cell stopped the notebook, by its count and first line, and why."""
    cells = [cell for cell in book.read(executed).cells if cell.cell_type == "code"]
    begun = [cell for cell in cells if cell.metadata.get("papermill", {}).get("start_time")]
    where = (
        f"In [{begun[-1].execution_count or len(begun)}], {begun[-1].source.strip().partition(chr(10))[0][:60]!r}"
        if begun
        else "the start"
    )
    if isinstance(error, papermill.PapermillExecutionError):
        return f"failed at {where}: {error.ename}: {error.evalue}"
    reason = "its kernel died, perhaps for lack of memory" if isinstance(error, DeadKernelError) else error
    return f"failed at {where}: {reason}"


def execute(plan: Mapping[Path, dict[str, Any]], out: Path, jobs: int) -> Iterator[tuple[Path, float, str | None]]:
    """Run each notebook with its parameters into `out`. As each ends, yield it, its seconds and its failure if any."""
    # Idle BLAS threads spin, so kernels side by side share the cores out.
    shares = {"OPENBLAS_NUM_THREADS": str(max(1, cpu_count() // jobs))} if jobs > 1 else {}
    started: list[AsyncKernelManager] = []

    def one(path: Path, kernel: type) -> tuple[Path, float, str | None]:
        begun, failure = time.perf_counter(), None
        try:
            papermill.execute_notebook(
                *(str(p).replace("{", "{{").replace("}", "}}") for p in (path, out / path.name)),  # it formats paths
                plan[path],
                kernel_name="python3",
                language="python",
                start_timeout=300,
                progress_bar={"desc": path.stem, "leave": False, "disable": None},
                kernel_manager_class=kernel,
            )
        except (papermill.PapermillException, RuntimeError) as error:
            failure = _failure(out / path.name, error)
        return path, time.perf_counter() - begun, failure

    # papermill's threads each save and restore one global folder. Set it here, or one may restore an earlier run's.
    with local_file_io_cwd(), tempfile.TemporaryDirectory() as sockets, ThreadPoolExecutor(jobs) as pool:
        kernel = _kernel_class({**shares, **os.environ}, Path(sockets), started)
        try:
            for future in as_completed([pool.submit(one, path, kernel) for path in plan]):
                yield future.result()
        finally:  # on an interrupt: each kernel goes with its whole process group, parsing workers included
            pool.shutdown(wait=False, cancel_futures=True)
            for manager in started:
                if manager.provisioner and manager.has_kernel:
                    asyncio.run(manager.provisioner.kill())
