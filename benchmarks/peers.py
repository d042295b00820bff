"""Peers need other library versions than bikeseg, so uv runs each set in an environment of its own."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from bikeseg_pipeline.analysis.parallel import thread_count

THREAD_VARIABLES = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def run_peers(script: str, requirements: list[str], job: Any, python: str | None = None) -> Any:
    """Run a script of `peer_scripts/` with as many threads as bikeseg uses, and return its reply.

    The job and the reply hold plain Python values only, since the two sides' NumPy may differ.
    `python` names an interpreter that has the requirements already.
    """
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(thread_count())) | {"MPLBACKEND": "agg"}
    with tempfile.TemporaryDirectory() as folder:
        job_file, reply_file = Path(folder, "job"), Path(folder, "reply")
        job_file.write_bytes(pickle.dumps(job))
        command = ["uv", "run", "--quiet", "--no-project", "--isolated", "--python", sys.executable]
        command += [f"--with={requirement}" for requirement in requirements]
        command = [python] if python else command
        command += [str(Path(__file__).parent / "peer_scripts" / script), str(job_file), str(reply_file)]
        subprocess.run(command, env=environment, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return pickle.loads(reply_file.read_bytes())
