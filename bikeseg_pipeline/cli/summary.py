"""What the command line prints at the end of a run. It should fit 24 lines of 100 columns."""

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

COLUMNS, MARGIN = 100, 12
MOST_LINES = 2
IN_FULL = ("Segments", "Checks")  # `bikeseg rename` needs each segment's id, and no warning may be hidden.

Line = tuple[str, str]
"""A label and its text."""


def findings(session: Session) -> Iterator[Line]:
    """Each subject's own findings, or why it was skipped; then the checks that fail."""
    steps, lines = catalog.all_steps(), list[Line]()
    skipped = skipped_subjects(State(session), steps)
    for package in catalog.subjects():
        subject = package.rpartition(".")[2]
        if subject in skipped and subject in catalog.analysis_sections():
            lines.append((subject.capitalize(), f"skipped: {skipped[subject]}"))
        with suppress(FileNotFoundError):
            lines += [line for line in session.rows(sql_files(package)("summary")) if line[1]]
    for label, group in groupby(lines, key=itemgetter(0)):
        yield from ((label, text) for text in _packed([text for _, text in group], label in IN_FULL))
    said = {text for _, text in lines}
    for verdict in stored_verdicts(session, steps).values():
        if verdict.failing_rows and verdict.complaint not in said:
            yield "Checks", f"{verdict.name}: {verdict.complaint}"


def _packed(texts: list[str], is_in_full: bool) -> list[str]:
    """As many texts on a line as fit. Those past the last line are only counted."""
    for shown in range(len(texts), 1, -1):
        more = [f"and {len(texts) - shown:,} more"] * (shown < len(texts))
        if len(lines := _joined([*texts[:shown], *more])) <= MOST_LINES or is_in_full:
            return lines
    return _joined(texts[:1] + [f"and {len(texts) - 1:,} more"] * (len(texts) > 1))


def _joined(texts: list[str]) -> list[str]:
    lines: list[str] = []
    for text in texts:
        if lines and len(lines[-1]) + 2 + len(text) <= COLUMNS - MARGIN:
            lines[-1] += (" " if lines[-1].endswith(".") else "; ") + text
        else:
            lines.append(text)
    return lines


def print_lines(lines: list[Line]) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000
    for label, group in groupby(lines, key=itemgetter(0)):
        for number, (_, text) in enumerate(group):
            margin = ("" if number else label).ljust(MARGIN)
            print(
                textwrap.fill(
                    harmless(text), width, initial_indent=margin, subsequent_indent=" " * (MARGIN + 2)
                )
            )


def harmless(text: str) -> str:
    """Without the control characters by which a name could steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)
