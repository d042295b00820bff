"""One table of a file as batches of text, and those batches as typed rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.cells import Cells, Conventions
from bikeseg_pipeline.ingest.conventions import probed_dates, settle_conventions
from bikeseg_pipeline.ingest.layouts import COLUMN_HEADER, COLUMN_VALUE, FILE_NAME, FILE_TIME, Match
from bikeseg_pipeline.ingest.plausibility import check_first_rows, check_match, check_stations
from bikeseg_pipeline.ingest.rows import typed_rows
from bikeseg_pipeline.ingest.sections import check_no_second_header
from bikeseg_pipeline.ingest.sheet import BATCH_ROWS, Sheet
from bikeseg_pipeline.ingest.times import time_in_name
from bikeseg_pipeline.ingest.unpack import refusing_lack_of_memory
from bikeseg_pipeline.settings.network import Network


@dataclass(frozen=True)
class ParsePlan:
    """How a file's text is typed. Small files that are read alike are typed together."""

    match: Match
    conventions: Conventions
    settings_used: tuple[str, ...] = ()
    """The network's settings that decided something which the file and its layout left open."""


@dataclass(frozen=True)
class Piece:
    """Some rows of one file."""

    rows: pa.Table
    load_id: int = 0
    file_id: int = 0
    rows_before: int = 0


def open_sheet(sheet: Sheet, network: Network) -> tuple[ParsePlan, Iterator[pa.Table]]:
    match = sheet.match
    check_match(match)
    batches = _batches(sheet)
    head = list(islice(batches, 2))
    if not head:
        return ParsePlan(match, Conventions(), sheet.settings_used), iter(())
    dates = probed_dates(head[0], match)
    check_first_rows(head[0], dates, match)
    conventions, settings_used = settle_conventions(
        head[0], dates, lambda: iter(head) if len(head) == 1 else _batches(sheet), match, network
    )
    return ParsePlan(match, conventions, sheet.settings_used + settings_used), chain(head, batches)


def _batches(sheet: Sheet) -> Iterator[pa.Table]:
    """The sheet's rows, with a column for all that its layout names."""
    match = sheet.match
    constants = {FILE_NAME: sheet.file_name} if FILE_NAME in match.named else {}
    if FILE_TIME in match.named:
        if not (time := time_in_name(sheet.file_name)):
            raise FileRefused(
                "its layout takes the time from its name, which has none such as 2024-03-25-08-15"
            )
        constants[FILE_TIME] = time
    with refusing_lack_of_memory():
        for read in filter(len, sheet.batches()):
            check_no_second_header(read, match)
            for batch in _unpivoted(read, match) if COLUMN_VALUE in match.named else [read]:
                for name, value in constants.items():
                    batch = batch.append_column(name, pa.repeat(value, len(batch)))
                check_stations(batch, match)
                yield batch


def _unpivoted(rows: pa.Table, match: Match) -> Iterator[pa.Table]:
    """One column per station becomes one row per station and time."""
    stations = match.station_headers
    step = max(BATCH_ROWS // max(len(stations), 1), 1)
    for first in range(0, len(rows) if stations else 0, step):
        part = rows.slice(first, step)
        row, station = np.divmod(np.arange(len(part) * len(stations)), len(stations))
        cells = pa.concat_arrays([part[header].combine_chunks() for header in stations])
        yield pa.table(
            {header: part[header].take(row) for header in match.headers}
            | {
                COLUMN_HEADER: pa.array(stations).take(station),
                COLUMN_VALUE: cells.take(station * len(part) + row),
            }
        )


def type_pieces(pieces: list[Piece], plan: ParsePlan, timezone: str) -> pa.Table:
    """The typed rows of files that are read alike, each with its file and its number in it."""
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
    return typed_rows(Cells(batch, plan.match, timezone, plan.conventions))
