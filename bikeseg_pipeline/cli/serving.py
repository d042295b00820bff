"""`bikeseg up`."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from bikeseg_pipeline.defs.instance import prepare_for_daemon
from bikeseg_pipeline.defs.names import REPORTS_URL
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.preparation.feeds.polling import try_feed
from bikeseg_pipeline.project import Project

HOST = "127.0.0.1"  # The UI has no login.
REPORTS_PORT_OFFSET = 100


def serve(project: Project, port: int) -> None:
    """Become `dagster dev`, which runs the webserver and the daemon and stops them together."""
    if not project.names():
        raise BikesegError(
            f"There is no network in {project.folder} yet. Try `bikeseg demo` or `bikeseg add`."
        )
    warehouses = [project.warehouse(name) for name in project.names()]
    try:
        _free(port)
    except OSError as error:
        raise BikesegError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
        ) from None
    for warehouse in warehouses:
        if warehouse.path.exists():
            try:
                warehouse.upgrade()
            except BikesegError as error:  # The other networks are served all the same.
                print(error, file=sys.stderr)
    feeds = {each.folder.name: each.network.feed for each in warehouses if each.network.feed.is_set}
    with ThreadPoolExecutor(16) as threads:
        for (name, feed), answer in zip(feeds.items(), threads.map(try_feed, feeds.values()), strict=True):
            print(f"{name} is polled every {feed.every_minutes} min. {answer}")
    os.environ[REPORTS_URL] = reports = _serve_reports(project, port + REPORTS_PORT_OFFSET)
    print(f"Reports are at {reports}/{warehouses[0].folder.name if len(warehouses) == 1 else 'NETWORK'}/")
    print(f"Dagster is starting at http://{HOST}:{port}. Stop it with Ctrl+C.", flush=True)
    home = prepare_for_daemon(project)
    os.environ.update(DAGSTER_HOME=str(home), BIKESEG_DATA=str(project.folder))
    os.chdir(home)
    arguments = ["dev", "-m", "bikeseg_pipeline.definitions", "--host", HOST, "--port", str(port)]
    arguments += ["--log-level", "warning"]  # Or else each sensor writes two lines every 10 s.
    # A script's background job ignores SIGINT, and Dagster turns SIGTERM into one: nothing would stop it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.execv(sys.executable, [sys.executable, "-W", "ignore", "-m", "dagster", *arguments])


def _serve_reports(project: Project, port: int) -> str:
    """Start a server that ends with this process, however that ends. Returns its address."""
    try:
        _free(port)
    except (OSError, OverflowError):
        port = _free(0)
    theirs, ours = os.pipe()
    os.set_inheritable(ours, True)  # It stays open when this process becomes Dagster.
    server = [
        sys.executable,
        "-m",
        "bikeseg_pipeline.publishing.server",
        str(project.folder),
        HOST,
        str(port),
    ]
    subprocess.Popen([*server, "--until-stdin-closes"], stdin=theirs)
    return f"http://{HOST}:{port}"


def _free(port: int) -> int:
    """The port, or any free one for 0."""
    with socket.create_server((HOST, port)) as trial:
        return trial.getsockname()[1]
