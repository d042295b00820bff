"""How a file would be read, found by reading it through without storing anything."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused, NoLayout
from bikeseg_pipeline.ingest.formats import read_sheets
from bikeseg_pipeline.ingest.headers import Header, unique_names
from bikeseg_pipeline.ingest.inference import infer
from bikeseg_pipeline.ingest.inference.guess import Guess
from bikeseg_pipeline.ingest.layouts import NOT_IN_THE_HEADER, Layouts, Match, spelled_as_in
from bikeseg_pipeline.ingest.reader import ParsePlan, Piece, open_sheet, type_pieces
from bikeseg_pipeline.ingest.sheet import MALFORMED, Sheet
from bikeseg_pipeline.ingest.unpack import NOT_DATA, Member, Unpacker
from bikeseg_pipeline.settings.layouts import COLUMNS, Layout, Source
from bikeseg_pipeline.settings.network import Network

SAMPLE_ROWS = 20_000
SAMPLE_FILES = 50
# A layout with one column per station is known by this many of them, so that stations may be added.
STATION_MARKS = 3


@dataclass
class Trial:
    """What reading some files gave."""

    plan: ParsePlan
    files: int = 0
    kept: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    stations: dict[str, str | None] = field(default_factory=dict)
    """Each id, with one of its names."""
    span: list[datetime] = field(default_factory=list)
    """The first and the last time, if there are any."""
    refusals: Counter[str] = field(default_factory=Counter)
    out_of_service: int = 0
    durations_s: list[np.ndarray] = field(default_factory=list)
    """Of the first trips in each batch."""

    @property
    def is_good(self) -> bool:
        return self.kept >= self.left_out.total()


@dataclass
class Finding:
    """The tables of a file or an archive that share one header."""

    members: list[Member]
    trial: Trial | None = None
    guess: Guess | None = None
    layout: Layout | None = None
    """A new layout that the trial has proved, to be saved under the name that it had there."""
    refusal: FileRefused | None = None


def inspect_file(path: Path, name: str, network: Network, named: dict[str, str]) -> list[Finding]:
    """`named` has the headers that the user gives for some of our columns."""
    layouts = Layouts(name, network.layouts)
    with TemporaryDirectory() as scratch:
        groups: dict[Header | str, Finding] = {}
        for member in Unpacker(path, Path(scratch)).members():
            for table in () if NOT_DATA.search(member.name) else _tables(member, layouts, network):
                finding = groups.setdefault(_header_of(table) or str(table), Finding([]))
                finding.refusal = table if isinstance(table, FileRefused) else None
                finding.members += [member] * (member not in finding.members[-1:])
        for header, finding in groups.items():
            if isinstance(header, tuple):
                _examine(finding, header, network, named)
            if finding.trial and finding.layout:
                network = _with_layout(network, finding.trial.plan.match.name, finding.layout)
    return list(groups.values())


def _with_layout(network: Network, name: str, layout: Layout) -> Network:
    return network.model_copy(update={"layouts": network.layouts | {name: layout}})


def _free_name(kind: str, network: Network) -> str:
    names = (f"my_{kind}{f'_{number}' * (number > 1)}" for number in count(1))
    return next(name for name in names if name not in network.layouts)


def _tables(member: Member, layouts: Layouts, network: Network) -> list[Sheet | FileRefused]:
    try:
        return [FileRefused(member.fault)] if member.fault else read_sheets(member, layouts, network)
    except FileRefused as refusal:
        return [refusal]


def _header_of(table: Sheet | FileRefused) -> Header | None:
    if isinstance(table, Sheet):
        return table.match.header
    return table.header if isinstance(table, NoLayout) else None


def _sheets(members: list[Member], header: Header, layouts: Layouts, network: Network) -> Iterator[Sheet]:
    tables = (table for member in members for table in _tables(member, layouts, network))
    return (table for table in tables if isinstance(table, Sheet) and table.match.header == header)


def _examine(finding: Finding, header: Header, network: Network, named: dict[str, str]) -> None:
    """Try the layout that fits. If none does, or a built-in one reads the file badly, try a new one."""
    known = Layouts("", network.layouts).recognise(header)
    if known and not named:
        try:
            finding.trial, finding.refusal = _trial(finding.members, header, network), None
        except FileRefused as refusal:
            finding.refusal = refusal
        if known.name in network.layouts or (finding.trial and finding.trial.is_good):
            return
    # If a layout fits and the user has named nothing, its result is shown unless a new layout does better.
    keeps_known_result = bool(known and not named)
    try:
        guess, given = None, {role: _source_in(header, name) for role, name in named.items()}
        if known and given and given.keys() <= {*COLUMNS[known.layout.kind]}:
            layout = _amended(known, given)
        else:
            guess = infer(*_sample(finding.members, header, network), network.timezone, given)
            if guess.questions:
                finding.guess = None if keeps_known_result else guess
                return
            layout = _layout_of(guess, header)
        name = known.name if known and known.name in network.layouts else _free_name(layout.kind, network)
        finding.trial = _proof(finding.members, header, _with_layout(network, name, layout), name)
        finding.guess, finding.layout, finding.refusal = guess, layout, None
    except FileRefused as refusal:
        if not keeps_known_result:
            finding.refusal = refusal


def _proof(members: list[Member], header: Header, network: Network, name: str) -> Trial:
    """Raises unless the files are read by the layout of this name, and it keeps most of their rows."""
    trial = _trial(members, header, network)
    match = trial.plan.match
    if match.name != name:
        raise FileRefused(f"the layout {match.name!r} in bikeseg.toml would go before the new one")
    if not trial.is_good:
        reasons = ", ".join(trial.left_out)
        raise FileRefused(
            f"cannot tell its columns: as {match.layout.kind}, most rows would be left out ({reasons})"
        )
    return trial


def _source_in(header: Header, name: str) -> Source:
    if not (spelled := spelled_as_in(header, name)):
        raise FileRefused("it lacks a header that --column names")
    return Source(header=spelled)


class _EveryColumn(Layouts):
    """Reads all the columns under one header."""

    def __init__(self, header: Header, network: Network) -> None:
        super().__init__("", network.layouts)
        sources = {name: Source(header=name) for name in unique_names(header)}
        self._match = Match("", Layout(kind="products"), header, sources, [])

    def recognise(self, header: Header) -> Match | None:
        return self._match if header == self._match.header else super().recognise(header)


def _sample(members: list[Member], header: Header, network: Network) -> tuple[pa.Table, str]:
    """Some rows of the first files, without empty rows, and the name of one of them."""
    tables: list[pa.Table] = []
    for sheet in _sheets(members[:SAMPLE_FILES], header, _EveryColumn(header, network), network):
        rows = next(filter(len, sheet.batches()), pa.table({}))
        # A file may be sorted by station, so rows are drawn from all over its first batch.
        drawn = np.random.default_rng(0).permutation(len(rows))[:SAMPLE_ROWS]
        tables += [rows.take(np.sort(drawn))] if len(rows) else []
        if sum(map(len, tables)) >= SAMPLE_ROWS:
            break
    if not tables:
        raise FileRefused("it has no rows")
    rows = pa.concat_tables(tables)
    joined = pc.binary_join_element_wise(*rows.columns, "", null_handling="replace")
    return rows.filter(pc.not_equal(pc.utf8_trim_whitespace(joined), "")), sheet.file_name


def _layout_of(guess: Guess, header: Header) -> Layout:
    layout = Layout(kind=guess.kind, columns=_plain(guess.roles))
    match = Match("", layout, header, guess.roles, [])
    if guess.kind == "stations":  # Readings have all the columns of a list, and more.
        marks = [name for name, index in match.indices.items() if header[index]]
        return layout.model_copy(update={"marks": marks, "has_only_marks": True})
    if match.station_headers:
        return layout.model_copy(update={"marks": match.headers + match.station_headers[:STATION_MARKS]})
    return layout


def _amended(match: Match, given: dict[str, Source]) -> Layout:
    values = match.layout.model_dump(exclude_defaults=True) | {"columns": _plain(match.sources | given)}
    marks = [*match.layout.marks, *match.headers, *(source.header for source in given.values())]
    marks = [mark for mark in dict.fromkeys(marks) if mark not in NOT_IN_THE_HEADER]
    marks = match.layout.marks if match.layout.has_only_marks else marks
    return Layout.model_validate(values | {"marks": marks})


def _plain(sources: dict[str, Source]) -> dict[str, str | Source | list[str | Source]]:
    ordered = (role for roles in COLUMNS.values() for role in roles if role in sources)
    return {role: s if (s := sources[role]).pattern or s.unit else s.header for role in ordered}


def _trial(members: list[Member], header: Header, network: Network) -> Trial:
    """Raises the first refusal if no file can be read."""
    trial, refusals = None, Counter[str]()
    for sheet in _sheets(members, header, Layouts("", network.layouts), network):
        try:
            plan, batches = open_sheet(sheet, network)
            trial = trial or Trial(plan, refusals=refusals)
            for batch in batches:
                _count(trial, type_pieces([Piece(batch)], plan, network.timezone))
            trial.files += 1
            trial.left_out += Counter({MALFORMED: sheet.malformed_rows})
        except FileRefused as refusal:
            refusals[str(refusal)] += 1
    if not trial or not trial.files:
        raise FileRefused(next(iter(refusals), "cannot tell all the columns that its kind of file needs"))
    return trial


def _count(trial: Trial, rows: pa.Table) -> None:
    trial.left_out.update(rows["fault"].drop_null().to_pylist())
    kept = rows.filter(pc.is_null(rows["fault"]))
    trial.kept += len(kept)
    for prefix in ("", "start_", "end_"):
        if (column := f"{prefix}station_id") in kept.column_names:
            named = (
                kept.filter(pc.is_valid(kept[column])).group_by(column).aggregate([(f"{prefix}name", "max")])
            )
            trial.stations.update(zip(*(cells.to_pylist() for cells in named.columns), strict=True))
    if "is_in_service" in kept.column_names:
        trial.out_of_service += pc.sum(pc.invert(kept["is_in_service"]), min_count=0).as_py()
    if "ended_at" in kept.column_names:
        durations = pc.seconds_between(kept["started_at"], kept["ended_at"]).drop_null()
        trial.durations_s.append(durations[:SAMPLE_ROWS].to_numpy())
    for column in {"time", "started_at"} & {*kept.column_names} if len(kept) else ():
        times = [*trial.span, *pc.min_max(kept[column]).as_py().values()]
        trial.span = [min(times), max(times)]
