"""What a user waits for: whole commands, in a new process each, with the compiled code cached."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Timing, best_of, command

IMPORTS = "import dagster, duckdb, pandas"


def run(quick: bool) -> list[Timing]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def timed(work: str, *arguments: str | Path, afresh: str = "") -> Timing:
            def once() -> float:
                if afresh:
                    shutil.rmtree(folder / "data" / afresh, ignore_errors=True)
                return command(folder, *arguments)[0]

            return Timing(work, min(once() for _ in range(1 if quick else 3)))

        timings = [
            Timing("`bikeseg demo`, in a new data folder", command(folder, "demo")[0]),
            timed("`bikeseg demo`, on a new warehouse", "demo", afresh="demo"),
            timed("`bikeseg run` with nothing new", "run", "demo"),
            Timing(
                "Importing dagster, duckdb and pandas",
                best_of(3, lambda: subprocess.run([sys.executable, "-c", IMPORTS], check=True))[0],
            ),
            timed("`bikeseg plan`", "plan", "demo"),
            timed("`bikeseg query`", "query", "demo", "FROM segments"),
            timed("`bikeseg --help`", "--help"),
        ]
        if data := os.environ.get("BIKESEG_TEST_DATA"):
            polls = Path(data, "gira/polls-2024-03-25_2024-05-05.tar.gz")
            timings.append(
                timed("`bikeseg run`, six weeks of GIRA to the report", "run", "gira", polls, afresh="gira")
            )
    return timings
