"""Settles the formats and units that a single cell leaves open, from the file as a whole."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bikeseg_pipeline.ingest.cells import DATE_COLUMNS, Cells, Conventions
from bikeseg_pipeline.ingest.layouts import Match
from bikeseg_pipeline.ingest.times import DAY_OR_MONTH, MINUTE, NO_TIME, SECOND, settle_day_order
from bikeseg_pipeline.ingest.units import UNITS
from bikeseg_pipeline.settings.network import Network

DATED_COLUMNS = sorted({*DATE_COLUMNS, *DATE_COLUMNS.values()})
PROBED_ROWS = 16

Batches = Callable[[], Iterator[pa.Table]]


def settle_conventions(
    first: pa.Table, dates: set[str], batches: Batches, match: Match, network: Network
) -> tuple[Conventions, tuple[str, ...]]:
    """Also gives the network's settings that it used. The file is read through only where there is doubt."""
    conventions = Conventions(
        day_first=network.day_first if match.layout.day_first is None else match.layout.day_first,
        duration_unit_s=UNITS["duration_s"].get(match.unit("duration_s") or "s", np.nan),
    )

    def whole_file() -> Iterator[Cells]:
        return (Cells(batch.combine_chunks(), match, "UTC", conventions) for batch in batches())

    was_open = False
    if any(re.match(DAY_OR_MONTH, cell) for cell in dates):
        dated = [column for column in DATED_COLUMNS if column in match.sources]
        columns = (cells.raw(column) for cells in whole_file() for column in dated)
        day_first, was_open = settle_day_order(columns, conventions.day_first)
        conventions = replace(conventions, day_first=day_first)
    if "fill" in match.sources:
        conventions = replace(conventions, fill_is_percent=_is_percent(whole_file(), match))
    if _may_be_rounded(first, match, conventions):
        conventions = _with_rounding(whole_file(), match, conventions)
    return conventions, ("day_first",) if was_open and match.layout.day_first is None else ()


def probed_dates(rows: pa.Table, match: Match) -> set[str]:
    """Some cells of the columns that hold times or dates."""
    cells = Cells(_probed(rows.select(dated_headers(match))), match, "UTC", Conventions())
    dated = (column for column in DATED_COLUMNS if column in match.sources)
    return {cell for column in dated for cell in cells.raw(column).to_pylist() if cell}


def _probed(rows: pa.Table) -> pa.Table:
    """A few rows from all over the batch, so that no spoiled cell decides anything."""
    if len(rows) > PROBED_ROWS:
        rows = rows.take(np.arange(PROBED_ROWS) * (len(rows) - 1) // (PROBED_ROWS - 1))
    return rows.combine_chunks()


def dated_headers(match: Match) -> list[str]:
    return sorted({header for column in DATED_COLUMNS for header in match.headers_of(column)})


def is_settled_by_file(match: Match) -> bool:
    """Whether two files of this layout may be read differently, whatever their dates."""
    return "fill" in match.sources or _has_end_and_duration(match) or match.named != match.headers


def _is_percent(file: Iterator[Cells], match: Match) -> bool:
    """A station may hold twice its capacity, so only a value over 2 speaks for percentages."""
    over_two = up_to_one = fractions = 0
    for fill in (cells.count("fill") for cells in file):
        over_two += int((fill > 2).sum())
        up_to_one += int(((fill > 0) & (fill <= 1)).sum())
        fractions += int(((fill > 0) & (fill < 1)).sum())
    # Under a header with %, a spreadsheet's cells still hold fractions.
    return bool(over_two or not fractions) if match.unit("fill") == "%" else over_two > up_to_one


def _has_end_and_duration(match: Match) -> bool:
    return "ended_at" in match.sources and not match.sources.keys().isdisjoint({"duration_s", "duration_min"})


def _may_be_rounded(rows: pa.Table, match: Match, conventions: Conventions) -> bool:
    if not _has_end_and_duration(match):
        return False
    return _rounded_span(Cells(_probed(rows), match, "UTC", conventions)) is not None


def _rounded_span(cells: Cells) -> np.ndarray | None:
    """The seconds from start to end, if nearly all times are on the quarter hour."""
    times = np.array([cells.written(column).time for column in ("started_at", "ended_at")])
    known = times[times != NO_TIME]
    if np.count_nonzero(known % (15 * MINUTE)) > 0.1 * len(known):
        return None
    return np.where((times != NO_TIME).all(axis=0), (times[1] - times[0]) / SECOND, np.nan)


def _with_rounding(file: Iterator[Cells], match: Match, conventions: Conventions) -> Conventions:
    """Rounding errors cancel in the sum, which therefore shows the unit of a bare `duration`."""
    spanned = stated = largest_error = 0.0
    for cells in file:
        if (span := _rounded_span(cells)) is None:
            return conventions
        duration = cells.duration()
        is_known = (np.abs(span) < 86400) & (duration >= 0)
        spanned, stated = spanned + span[is_known].sum(), stated + duration[is_known].sum()
        largest_error = np.abs(span - duration)[is_known].max(initial=largest_error)
    if not stated or largest_error < 60:  # A few exact times may fall on the quarter hour by chance.
        return conventions
    is_in_minutes = not match.unit("duration_s") and 15 * stated < spanned
    return replace(
        conventions,
        times_are_rounded=True,
        duration_unit_s=60 if is_in_minutes else conventions.duration_unit_s,
    )
