"""A run from the command line. Dagster is only imported, and only records it, if there is something to do."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.cli.summary import findings, harmless, print_lines
from bikeseg_pipeline.defs.reported import Reported, state_of
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.ingest.steps import read_files
from bikeseg_pipeline.progress import listening
from bikeseg_pipeline.project import Project, nested, overrides_in
from bikeseg_pipeline.publishing import saved
from bikeseg_pipeline.publishing.files import FOLDER, REPORT
from bikeseg_pipeline.warehouse.staleness import State
from bikeseg_pipeline.warehouse.step import Run


def run_network(
    project: Project,
    name: str,
    paths: Sequence[Path] = (),
    settings: Mapping[str, Any] | None = None,
    save_as: str | None = None,
) -> None:
    """`settings` are this run's own, by names such as `segments.k`."""
    began, run = time.time(), Run(project.warehouse(name), paths=tuple(paths))
    overrides = overrides_in(settings or {}, run.settings)
    with _progress():
        if save_as or pipeline.has_work(run, overrides) or not _is_reported(project, run):
            from bikeseg_pipeline.defs.instance import update_network

            update_network(
                project, name, nested(overrides) | {"paths": list(map(str, paths)), "name": save_as}
            )
        with run.warehouse.reading() as session:
            reading, lines = State(session).record(read_files), list(findings(session))
            saved_as = session.info(saved.LATEST)
    counts = reading.metadata.get("source_files", {}) if reading.ran_at > began else {}
    files, refused, rows = (counts.get(key, 0) for key in ("files_loaded", "files_refused", "rows_read"))
    if refused and not files and paths:
        raise BikesegError("None of the new files could be loaded.")

    news = f"{files:,} loaded, with {rows:,} row{'s' * (rows != 1)}" if files else "nothing new"
    print_lines([("Files", news + (f"; {refused:,} refused" if refused else "")), *lines])
    print(f"Report: {run.folder / FOLDER / REPORT}")
    if saved_as and (save_as or not replace(run, overrides=overrides).is_standing):
        print(f"Saved as {saved_as}: {saved.folder_of(run.folder, saved_as) / REPORT}")
    print(f"{name} is up to date, after {time.time() - began:.0f} s.")


def _is_reported(project: Project, run: Run) -> bool:
    with run.warehouse.reading() as session:
        return state_of(session) == Reported.load(project.dagster_home, run.name).state


@contextmanager
def _progress() -> Iterator[None]:
    """A status line on a terminal, and plain lines elsewhere. Warnings stay on the screen."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True, soft_wrap=True)

    def show(level: int, message: str) -> None:
        message = harmless(message)
        if level >= logging.WARNING:
            console.print(Text(message, style="yellow"))
        elif console.is_terminal:
            status.update(Text(message))
        else:
            console.print(Text(f"{message} ..."))

    with console.status("Starting") as status, listening(show, logging.DEBUG):
        yield
