"""One plain file as batches of text, with all that must be settled for the file as a whole."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.cells import DATE_COLUMNS, Cells
from bikeseg_pipeline.ingest.layouts import Match
from bikeseg_pipeline.ingest.rows import typed_rows
from bikeseg_pipeline.ingest.sheet import Sheet
from bikeseg_pipeline.ingest.times import DAY_OR_MONTH, settle_day_order
from bikeseg_pipeline.ingest.units import check_units
from bikeseg_pipeline.settings.network import Network

DATED_COLUMNS = {*DATE_COLUMNS, *DATE_COLUMNS.values()}
DATE_ONLY = re.compile(r"\s*\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\s*")
DAY_ORDER_IS_OPEN = re.compile(DAY_OR_MONTH)


@dataclass(frozen=True)
class Reading:
    """How a file's text is typed. Small files that are read alike are typed together."""

    match: Match
    day_first: bool | None
    settings_used: tuple[str, ...] = ()
    """The network's settings that decided something which the file and its layout left open."""


@dataclass(frozen=True)
class Piece:
    """Some rows of one file."""

    rows: pa.Table
    load_id: int = 0
    file_id: int = 0
    rows_before: int = 0


def open_sheet(sheet: Sheet, network: Network) -> tuple[Reading, Iterator[pa.Table]]:
    match = sheet.match
    check_units(match)
    _check_ends_agree(match)
    batches = (batch for batch in sheet.batches() if len(batch))
    if (first := next(batches, None)) is None:
        return Reading(match, None), iter(())
    _check_is_list(match, first)
    dated = dated_headers(match)
    places = {0, 1 % len(first), len(first) // 2, len(first) - 1}
    samples = [first[header][place].as_py() or "" for header in dated for place in places]
    day_first = network.day_first if match.layout.day_first is None else match.layout.day_first
    settings_used: tuple[str, ...] = ()
    if any(map(DAY_ORDER_IS_OPEN.match, samples)):
        columns = (batch[header] for batch in sheet.batches() for header in dated)
        day_first, was_open = settle_day_order(
            columns, day_first, "day_first = true or false for the network in bikeseg.toml"
        )
        if was_open and match.layout.day_first is None:
            settings_used = ("day_first",)
    if match.layout.kind in ("status", "trips") and all(map(DATE_ONLY.fullmatch, samples)):
        has_clock = any(pc.any(pc.match_substring(first[header], ":")).as_py() for header in dated)
        if not has_clock:
            raise FileRefused(f"its column {dated[0]!r} has dates, but no times of day")
    return Reading(match, day_first, settings_used), chain([first], batches)


def dated_headers(match: Match) -> list[str]:
    return sorted({source.header for column, source in match.sources.items() if column in DATED_COLUMNS})


def _check_ends_agree(match: Match) -> None:
    """With an id at one end and only a name at the other, every station would count as two."""
    ends = [
        end
        for end in ("start_station_id", "end_station_id")
        if end in match.sources and end not in match.layout.columns
    ]
    if len({match.ends_with(end, "name") for end in ends}) > 1:
        start, end = (match.sources[end].header for end in ends)
        raise FileRefused(
            f"its stations have an id at one end and only a name at the other: {start!r}, {end!r}"
        )


def _check_is_list(match: Match, rows: pa.Table) -> None:
    if match.name == "station list":
        stations = pc.count_distinct(rows[match.sources["station_id"].header]).as_py()
        if 3 * stations < len(rows):
            raise FileRefused(
                "its stations repeat as in a status file, but no column is known as the time or the bikes. "
                "Name them in a layout in bikeseg.toml"
            )


def type_pieces(pieces: list[Piece], reading: Reading, timezone: str) -> pa.Table:
    """The typed rows of files that are read alike, each with its file and its place in it."""
    lengths = np.array([len(piece.rows) for piece in pieces])

    def for_each_row(values: list[int] | np.ndarray) -> np.ndarray:
        return np.repeat(values, lengths).astype(np.int32)

    shifts = np.array([piece.rows_before for piece in pieces]) - (lengths.cumsum() - lengths)
    batch = pa.concat_tables([piece.rows for piece in pieces]).combine_chunks()
    for name, column in {
        "load_id": for_each_row([piece.load_id for piece in pieces]),
        "file_id": for_each_row([piece.file_id for piece in pieces]),
        "row_number": for_each_row(shifts) + np.arange(1, len(batch) + 1, dtype=np.int32),
    }.items():
        batch = batch.append_column(name, pa.array(column))
    return typed_rows(Cells(batch, reading.match, timezone, reading.day_first))
