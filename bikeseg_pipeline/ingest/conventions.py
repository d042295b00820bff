"""Settles the formats and units that a single cell leaves open, from the file as a whole."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from bikeseg_pipeline.ingest.cells import DATED_COLUMNS, Cells, Conventions
from bikeseg_pipeline.ingest.headers import loosely
from bikeseg_pipeline.ingest.layouts import Match
from bikeseg_pipeline.ingest.times import DAY_OR_MONTH, MINUTE, NO_TIME, SECOND, settle_day_order
from bikeseg_pipeline.ingest.units import DURATIONS, weather_units
from bikeseg_pipeline.settings.network import Network

PROBED_ROWS = 16
FINEST_ROUNDING = 5 * MINUTE
FEWEST_DURATIONS_JUDGED = 10


@dataclass(frozen=True)
class Evidence:
    """The values that show a file's units, one for each row. Empty where the layout leaves no doubt."""

    fill: np.ndarray
    duration: np.ndarray
    """The number in the column `duration_s`, in whatever unit it has."""
    stated_s: np.ndarray
    """The duration in seconds, if the header is taken at its word."""
    started: np.ndarray
    ended: np.ndarray

    def of_rows(self, first: int, end: int) -> "Evidence":
        return Evidence(*(values[first:end] for values in vars(self).values()))


def settle_conventions(
    first: pa.Table,
    dates: set[str],
    batches: Callable[[], Iterator[pa.Table]],
    match: Match,
    network: Network,
) -> tuple[Conventions, tuple[str, ...]]:
    """Also gives the network's settings that it used. The file is read through only where there is doubt."""
    day_first = network.day_first if match.layout.day_first is None else match.layout.day_first
    used: tuple[str, ...] = ()
    if any(re.match(DAY_OR_MONTH, cell) for cell in dates):
        dated = [column for column in DATED_COLUMNS if column in match.sources]
        columns = (Cells.of(batch, match).raw(column) for batch in batches() for column in dated)
        day_first, was_open = settle_day_order(columns, day_first)
        used = ("day_first",) if was_open and match.layout.day_first is None else ()
    if match.layout.kind == "weather":
        return Conventions(day_first, weather_units=weather_units(Cells.of(first, match))), used
    if "fill" in match.sources:  # The first rows may all be of empty stations.
        first = pa.concat_tables(batch.select(match.headers_of("fill")) for batch in batches())
    elif not _is_duration_in_doubt(first, match, day_first):
        return Conventions(day_first, duration_unit_s=_stated_unit_s(match)), used
    return settle_units(evidence_in(first, match, day_first), match, day_first), used


def _is_duration_in_doubt(rows: pa.Table, match: Match, day_first: bool | None) -> bool:
    if _has_end_and_duration(match):
        # Parsing every time twice is slow, so a few rows first show whether the times may be rounded.
        return _rounded_share(evidence_in(_probed(rows), match, day_first)) >= 0.5
    return _has_bare_duration(match)


def evidence_in(rows: pa.Table, match: Match, day_first: bool | None) -> Evidence:
    fill = duration = stated_s = started = ended = np.empty(0)
    cells = Cells.of(rows, match, Conventions(day_first, duration_unit_s=_stated_unit_s(match)))
    if "fill" in match.sources:
        fill = cells.count("fill")
    if _has_bare_duration(match):
        duration = cells.number("duration_s")
    if _has_end_and_duration(match):
        stated_s = cells.duration()
        started, ended = (cells.written(column).time for column in ("started_at", "ended_at"))
    return Evidence(fill, duration, stated_s, started, ended)


def settle_units(evidence: Evidence, match: Match, day_first: bool | None) -> Conventions:
    conventions = Conventions(day_first, duration_unit_s=_stated_unit_s(match))
    if "fill" in match.sources:
        return replace(conventions, fill_is_percent=_is_percent(evidence.fill, match))
    if _has_end_and_duration(match):
        return _with_rounding(conventions, evidence, match)
    if _has_bare_duration(match):
        return replace(conventions, duration_unit_s=_likeliest_unit_s(evidence.duration))
    return conventions


def probed_dates(rows: pa.Table, match: Match) -> set[str]:
    """Some cells of the columns that hold times or dates."""
    cells = Cells.of(_probed(rows.select(dated_headers(match))), match)
    dated = (column for column in DATED_COLUMNS if column in match.sources)
    return {cell for column in dated for cell in cells.raw(column).to_pylist() if cell}


def dated_headers(match: Match) -> list[str]:
    return sorted({header for column in DATED_COLUMNS for header in match.headers_of(column)})


def _probed(rows: pa.Table) -> pa.Table:
    """A few rows from all over the batch, so that no spoiled cell decides anything."""
    if len(rows) <= PROBED_ROWS:
        return rows
    return rows.take(_probed_indices(len(rows)))


@lru_cache(maxsize=64)
def _probed_indices(rows: int) -> pa.Array:
    return pa.array(np.linspace(0, rows - 1, PROBED_ROWS).astype(np.int64))


def _is_percent(fill: np.ndarray, match: Match) -> bool:
    """A station may hold twice its capacity, so only a value over 2 speaks for percentages."""
    over_two = np.count_nonzero(fill > 2)
    if match.unit("fill") == "%":  # Under such a header, a spreadsheet's cells may still hold fractions.
        return bool(over_two or not np.any((fill > 0) & (fill < 1)))
    return bool(over_two > np.count_nonzero((fill > 0) & (fill <= 1)))


def _stated_unit_s(match: Match) -> float:
    return DURATIONS.get(match.unit("duration_s") or "s", np.nan)


def _has_bare_duration(match: Match) -> bool:
    """Whether the file has a duration whose header names no unit."""
    source = match.sources.get("duration_s")
    return bool(source and not match.unit("duration_s") and "sec" not in loosely(source.header))


def _likeliest_unit_s(durations: np.ndarray) -> float:
    """The median trip lasts over a minute and under a day, and in minutes it lasts under an hour."""
    durations = durations[durations > 0]
    if len(durations) < FEWEST_DURATIONS_JUDGED:
        return 1
    median = np.median(durations)
    return 60 if median < 60 else 1 if median < 86400 else 0.001


def _has_end_and_duration(match: Match) -> bool:
    return "ended_at" in match.sources and not match.sources.keys().isdisjoint({"duration_s", "duration_min"})


def _rounded_share(evidence: Evidence) -> float:
    times = np.concatenate([evidence.started, evidence.ended])
    times = times[times != NO_TIME]
    return np.count_nonzero(times % FINEST_ROUNDING == 0) / max(len(times), 1)


def _with_rounding(conventions: Conventions, evidence: Evidence, match: Match) -> Conventions:
    if _rounded_share(evidence) < 0.9:
        return conventions
    span = (evidence.ended - evidence.started) / SECOND
    is_known = (evidence.started != NO_TIME) & (np.abs(span) < 86400) & (evidence.stated_s >= 0)
    span, stated = span[is_known], evidence.stated_s[is_known]
    # A few exact times may look rounded by chance. They then agree with their durations.
    if not stated.any() or np.abs(span - stated).max() < 60:
        return conventions
    # Rounding errors cancel in the sum, which therefore shows the unit of a bare duration.
    if _has_bare_duration(match) and 15 * stated.sum() < span.sum():
        conventions = replace(conventions, duration_unit_s=60)
    return replace(conventions, times_are_rounded=True)
