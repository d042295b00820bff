"""What the command line prints at the end of a run."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter

from bikeseg_pipeline import catalog
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.scheduler import stored_verdicts
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.staleness import State, skipped_subjects

Line = tuple[str, str]
"""A label and its text."""


def findings(session: Session) -> Iterator[Line]:
    """Each subject's own lines, or why it was skipped; then the checks that fail."""
    steps = catalog.all_steps()
    skipped = skipped_subjects(State(session), steps)
    for package in catalog.subjects():
        subject = package.rpartition(".")[2]
        if subject in skipped and subject in catalog.analysis_sections():
            yield subject.capitalize(), f"skipped: {skipped[subject]}"
        with suppress(FileNotFoundError):
            yield from (line for line in session.rows(sql_files(package)("summary")) if line[1])
    for verdict in stored_verdicts(session, steps).values():
        if verdict.failing_rows:
            yield "Checks", f"{verdict.name}: {verdict.complaint}"


def print_lines(lines: list[Line]) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000
    for label, group in groupby(lines, key=itemgetter(0)):
        for number, (_, text) in enumerate(group):
            margin = f"{'' if number else label:<12}"
            print(textwrap.fill(harmless(text), width, initial_indent=margin, subsequent_indent=" " * 19))


def harmless(text: str) -> str:
    """Without the control characters by which a name could steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)
