"""What the benchmarks share: one way to time, one shape of result."""

import compileall
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

RELEASED = "0bb3702"

Result = TypeVar("Result")


@dataclass(frozen=True)
class Timing:
    """One piece of work, done by bikeseg and by what it is measured against."""

    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def best_of(repeats: int, work: Callable[[], Result]) -> tuple[float, Result]:
    """The least wall time of some calls, and the last call's result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def released_code(folder: Path) -> Path:
    """Version 0.1.0, out of this clone's history."""
    archive = ["git", "-C", Path(__file__).parents[1], "archive", RELEASED, "bikeseg_pipeline"]
    with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(archive))) as code:
        code.extractall(folder, filter="data")
    compileall.compile_dir(folder, quiet=1)
    return folder


def command(folder: Path, *arguments: str | Path, code: Path | None = None) -> tuple[float, float]:
    """The wall time and the peak memory in GB of a bikeseg command, with its data in `folder`/data."""
    environment = os.environ | {"BIKESEG_DATA": str(folder / "data"), "BIKESEG_OFFLINE": "1"}
    environment |= {"PYTHONPATH": str(code)} if code else {}
    bikeseg = Path(sys.executable).with_name("bikeseg")
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen([bikeseg, *arguments], env=environment, stdout=log, stderr=log)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            log.seek(0)
            raise RuntimeError(f"bikeseg {arguments[0]} failed:\n{log.read()}")
    return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def run_on_new_network(
    folder: Path, files: Path, timezone: str, *more: str, code: Path | None = None
) -> tuple[float, float]:
    command(folder, "add", "city", "--timezone", timezone, code=code)
    return command(folder, "run", "city", files, *more, code=code)
