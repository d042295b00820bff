"""`bikeseg inspect`."""

import re
from collections.abc import Iterator
from pathlib import Path
from shlex import quote
from zoneinfo import ZoneInfo

import numpy as np

from bikeseg_pipeline.errors import BikesegError, FileRefused, NotATable
from bikeseg_pipeline.ingest.files import printable
from bikeseg_pipeline.ingest.inspection import Finding, Trial, inspect_file
from bikeseg_pipeline.ingest.layouts import COLUMN_HEADER, COLUMN_VALUE, FILE_NAME, FILE_TIME
from bikeseg_pipeline.preparation.stations.names import is_placeholder, name_key
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.settings.layouts import COLUMNS, Source

IN_WORDS = {
    COLUMN_HEADER: "(each other header)",
    COLUMN_VALUE: "(the cells below it)",
    FILE_NAME: "(the file's name)",
    FILE_TIME: "(the time in the file's name)",
}

Lines = Iterator[tuple[str, str]]


def print_inspection(project: Project, name: str, path: Path, columns: list[str], save: bool) -> None:
    network = project.network(name)
    if not path.is_file():
        raise BikesegError(f"{path} is no file. Name one file or archive.")
    try:
        findings = inspect_file(path, name, network, dict(map(_role_and_header, columns)))
    except FileRefused as refusal:
        raise BikesegError(f"{printable(path.name)}: {refusal}.") from None
    for finding in findings:
        first, more = finding.members[0].name, len(finding.members) - 1
        title = " > ".join(filter(None, (path.name, first))) + f" and {more:,} more" * (more > 0)
        print(printable(title))
        last_label = ""
        for label, text in _described(finding, network.timezone):
            print(printable(f"  {label if label != last_label else '':<13}{text}"))
            last_label = label
        print()

    command = f"{quote(name)} {quote(printable(str(path)))}"
    layouts = {f.trial.plan.match.name: f.layout for f in findings if f.trial and f.layout}
    for layout_name, layout in layouts.items() if save else ():
        project.add_layout(name, layout_name, layout.model_dump(exclude_defaults=True))
        print(f"Saved as the layout {layout_name} in {project.settings_file}.")
    if not any(finding.trial and finding.trial.kept for finding in findings):
        advice = " Name columns with --column ROLE=HEADER." * any(map(_needs_columns, findings))
        raise BikesegError(f"{printable(path.name)} cannot be loaded as it is.{advice}")
    if layouts and not save:
        options = "".join(f" --column {quote(column)}" for column in columns)
        print("It is not loaded by a guess. Correct a column with --column ROLE=HEADER, or keep this layout:")
        print(f"  bikeseg inspect {command}{options} --save")
    else:
        print(f"{'No new layout is needed. ' * (save and not layouts)}Load it with: bikeseg run {command}")


def _role_and_header(option: str) -> tuple[str, str]:
    role, _, header = option.partition("=")
    if not header or not any(role in roles for roles in COLUMNS.values()):
        raise BikesegError(f"--column {printable(option)}: write ROLE=HEADER, as in --column bikes=Räder.")
    return role, header


def _needs_columns(finding: Finding) -> bool:
    return bool(finding.guess) or "cannot tell" in str(finding.refusal)


def _described(finding: Finding, timezone: str) -> Lines:
    guess = finding.guess
    if finding.trial:
        yield from _trial_lines(finding.trial, timezone, is_new=bool(finding.layout))
    elif guess:
        yield "Kind", f"{guess.kind}, by its values"
        yield from _column_lines(guess.roles)
    else:
        yield "Passed over" if isinstance(finding.refusal, NotATable) else "Refused", str(finding.refusal)
    for doubt in (*guess.questions, *guess.assumptions) if guess else ():
        yield "Cannot tell", doubt


def _column_lines(sources: dict[str, Source]) -> Lines:
    for role, source in sources.items():
        is_part = bool(source.pattern) and source.header != COLUMN_HEADER
        yield "Columns", f"{role:<21}{'part of ' * is_part}{IN_WORDS.get(source.header, source.header)}"


def _trial_lines(trial: Trial, timezone: str, is_new: bool) -> Lines:
    match = trial.plan.match
    yield "Kind", f"{match.layout.kind}, by {'a new layout' if is_new else f'the layout {match.name!r}'}"
    yield from _column_lines(match.sources)
    # The keys within a JSON value or around the records may be riders' ids.
    unread = [
        name for name, index in match.indices.items() if match.header[index] and name not in match.to_read
    ]
    if shown := [name for name in unread if not re.search(r"\w\.\w", name)]:
        yield "Columns", f"{'not read':<21}{', '.join(shown[:60])}{', ...' * (len(unread) > len(shown[:60]))}"
    if trial.span:
        is_utc = match.is_utc("time") or match.is_utc("started_at")
        zone = "UTC" if is_utc else match.layout.timezone or f"{timezone}, the network's"
        stated = "feed.utc_offset_seconds" in match.named
        yield "Zone", "the offset that the file gives" if stated else f"{zone}, for times without an offset"
        first, last = (time.astimezone(ZoneInfo(timezone)) for time in trial.span)
        yield "Span", f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}, {timezone}"
    yield from _row_lines(trial)


def _row_lines(trial: Trial) -> Lines:
    placeholders = [
        name or station
        for station, name in trial.stations.items()
        if is_placeholder(name_key(name or station, station))
    ]
    stations = len(trial.stations) - len(placeholders)
    yield "Rows", f"{trial.kept:,} would be loaded" + f", with {stations:,} station ids" * bool(stations)
    if trial.out_of_service:
        yield "Rows", f"{trial.out_of_service:,} of them are out of service"
    if len(durations := np.concatenate([[], *trial.durations_s])):
        yield "Rows", f"the median trip takes {np.median(durations) / 60:.0f} min"
    if placeholders:
        yield "No station", ", ".join(sorted({*placeholders})[:10])
    for variable, unit in trial.plan.conventions.weather_units:
        yield "Units", f"{variable:<21}{unit or 'none is given, so it is read as it stands'}"
    for reason, rows in trial.left_out.most_common():
        yield "Left out", f"{rows:,}: {reason}"
    if not trial.left_out:
        yield "Left out", "none"
    for reason, files in trial.refusals.most_common(5):
        yield "Refused", f"{files:,} of the files: {reason}"
