"""`bikeseg up`."""

import os
import signal
import socket
import sys

from bikeseg_pipeline.defs.instance import prepare_for_daemon
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.preparation.feeds.polling import try_feed
from bikeseg_pipeline.project import Project

HOST = "127.0.0.1"  # The UI has no login.


def serve(project: Project, port: int) -> None:
    """Become `dagster dev`, which runs the webserver and the daemon and stops them together."""
    if not project.names():
        raise BikesegError(
            f"There is no network in {project.folder} yet. Try `bikeseg demo` or `bikeseg add`."
        )
    feeds = {name: project.network(name).feed for name in project.names()}
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise BikesegError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
        ) from None
    for warehouse in map(project.warehouse, project.names()):
        if warehouse.path.exists():
            try:
                warehouse.upgrade()
            except BikesegError as error:  # The other networks are served all the same.
                print(error, file=sys.stderr)
    for name, feed in feeds.items():
        if feed.is_set:
            print(f"{name} is polled every {feed.every_minutes} min. {try_feed(feed)}")
    print(f"Dagster is starting at http://{HOST}:{port}. Stop it with Ctrl+C.", flush=True)
    home = prepare_for_daemon(project)
    os.environ.update(DAGSTER_HOME=str(home), BIKESEG_DATA=str(project.folder))
    os.chdir(home)
    arguments = ["dev", "-m", "bikeseg_pipeline.definitions", "--host", HOST, "--port", str(port)]
    arguments += ["--log-level", "warning"]  # Or else each sensor writes two lines every 10 s.
    # A script's background job ignores SIGINT, and Dagster turns SIGTERM into one: nothing would stop it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.execv(sys.executable, [sys.executable, "-W", "ignore", "-m", "dagster", *arguments])
