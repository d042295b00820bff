"""The command line as a user runs it: in a process of its own, on a data folder."""

import os
import subprocess
import sys
import time
from pathlib import Path

from bikeseg_pipeline_tests.conftest import City

BIKESEG = str(Path(sys.executable).with_name("bikeseg"))


def start(data, *arguments, program=None, **options):
    """`program` is Python to run in the command's place."""
    return subprocess.Popen(
        [*([sys.executable, "-c", program] if program else [BIKESEG]), *map(str, arguments)],
        env=os.environ | {"BIKESEG_DATA": str(data)},
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options,
    )


def bikeseg(data, *arguments, fails=False, **options):
    """What the command printed, first to standard output and then to standard error."""
    process = start(data, *arguments, **options)
    output, errors = process.communicate(timeout=400)
    assert bool(process.returncode) == fails, errors
    assert "Traceback" not in errors
    return output, errors


def network_in(data, name="gira"):
    return City(data / name, {"timezone": "Europe/Lisbon"})


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.5)
