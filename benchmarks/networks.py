"""Fifty networks in one data folder: how soon `up` answers, what it costs at rest, and a run on one."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests

from benchmarks.harness import Timing, command
from bikeseg_pipeline.demo import generate_city, write_city
from bikeseg_pipeline.project import Project

# The daemon asks for all definitions again once a minute, so a shorter rest could miss that.
SECONDS_AT_REST = 120
JOBS = "{repositoriesOrError {... on RepositoryConnection {nodes {jobs {name}}}}}"
TICKS = "{repositoriesOrError {... on RepositoryConnection {nodes {sensors {sensorState {ticks(limit: 1) {status}}}}}}}"  # noqa: E501


def run(quick: bool) -> list[Timing]:
    count, rest = (9, 5) if quick else (50, SECONDS_AT_REST)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        project, city = Project(folder / "data"), generate_city(stations=12, days=7)
        write_city(city, folder / "files")
        project.add("city1", timezone=city.timezone)
        command(folder, "run", "city1", folder / "files")

        def one_run() -> float:
            return min(command(folder, "run", "city1", "--name", "again")[0] for _ in range(2))

        alone = one_run()
        copy_network(project, "city1", [f"city{number}" for number in range(2, count + 1)])
        among_many = one_run()
        with serving(project) as (server, url):
            began = time.perf_counter()
            wait_for(url, JOBS, f"city{count}_update")
            start_up = time.perf_counter() - began
            wait_for(url, TICKS, "SKIPPED")
            time.sleep(rest / 6)  # Until the start's own work has ended.
            before = cpu_seconds(server)
            time.sleep(rest)
            at_rest = cpu_seconds(server) - before
    return [
        Timing(f"`bikeseg up` with {count} networks, until the UI lists their jobs", start_up),
        Timing(f"Its CPU time in {rest} s at rest", at_rest, note=f"{at_rest / rest:.0%} of a core"),
        Timing(f"`bikeseg run --name` on one of {count} networks", among_many, "the only network", alone),
    ]


def copy_network(project: Project, source: str, names: list[str]) -> None:
    """With the note of what Dagster has been told, so that no copy calls for a run."""
    reported = project.dagster_home / "reported"
    for name in names:
        shutil.copytree(project.folder / source, project.folder / name, ignore=shutil.ignore_patterns("pub*"))
        shutil.copy(reported / f"{source}.json", reported / f"{name}.json")
        project.add(name, timezone=project.network(source).timezone)


@contextmanager
def serving(project: Project) -> Iterator[tuple[psutil.Process, str]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    up = [Path(sys.executable).with_name("bikeseg"), "up", "--port", str(port)]
    environment = os.environ | {"BIKESEG_DATA": str(project.folder)}
    with subprocess.Popen(up, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            yield psutil.Process(server.pid), f"http://127.0.0.1:{port}/graphql"
        finally:
            server.send_signal(signal.SIGINT)


def wait_for(url: str, query: str, text: str) -> None:
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if text in requests.post(url, json={"query": query}, timeout=300).text:
                return
        time.sleep(0.5)
    raise TimeoutError(f"Dagster never showed {text}")


def cpu_seconds(server: psutil.Process) -> float:
    """Of all its processes, and of those that have ended."""
    return sum(sum(process.cpu_times()[:4]) for process in (server, *server.children(recursive=True)))
