"""Refuses a file whose headers fit a layout, but whose columns cannot be what the layout takes them for."""

import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.cells import Cells
from bikeseg_pipeline.ingest.conventions import dated_headers
from bikeseg_pipeline.ingest.headers import loosely
from bikeseg_pipeline.ingest.inference.hints import suggests
from bikeseg_pipeline.ingest.layouts import Match
from bikeseg_pipeline.ingest.units import check_units

MAX_STATIONS = 20_000
FEWEST_TRIPS_JUDGED = 1000
STATION_COLUMNS = {"trips": ("start_station_id", "end_station_id"), "status": ("station_id",)}
DATE_ONLY = re.compile(r"\s*\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\s*")
CLOCK_ONLY = re.compile(r"\s*\d\d?(:\d\d)+\D*")
SMALL_COUNT = r"^\s*((-1|[12]?\d?\d)([.,]0)?|(?i:na|nan|null))?\s*$"
NAMES_AN_ID = re.compile(
    r"(stations?|estacion)?(nr|no|num(ero|mer)?|cod(e|igo|ice)|kod|kennung|terminal(name|id)?)(station|estacion)?"
)
HINTS_AT_AN_ID = re.compile(r"(?i)id\b|n[uú]m|^n[or°º]|c[oó]d|kod|#|key|ref|^stn|^station")
ADVICE = "`bikeseg inspect` works out its columns"


def check_match(match: Match) -> None:
    check_units(match)
    _check_ends_agree(match)
    _check_list_has_its_ids(match)


def _check_list_has_its_ids(match: Match) -> None:
    """Names stand in for ids only where a list has none. If it has, they are usually its first column."""
    if match.name == "station list" and match.headers_of("station_id") == match.headers_of("name"):
        for index, header in enumerate(match.header):
            may_be_id = NAMES_AN_ID.fullmatch(loosely(header)) or (
                not index and HINTS_AT_AN_ID.search(header)
            )
            if may_be_id and header not in match.headers:
                raise FileRefused(
                    f"its column {index + 1} may hold the stations' ids, but has no known header. {ADVICE}"
                )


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


def check_first_rows(rows: pa.Table, dates: set[str], match: Match) -> None:
    if match.layout.kind == "stations" and "listed_at" not in match.sources:
        ids = Cells.of(rows, match).id("station_id")
        if 3 * pc.count_distinct(ids).as_py() < pc.count(ids).as_py():
            raise FileRefused(
                "its stations repeat as in a status file, but no column is known as the time or the bikes. "
                + ADVICE
            )
    if _has_a_column_per_station(rows, match):
        raise FileRefused(
            f"beside its weather, it seems to have a column of bikes for each station. {ADVICE}"
        )
    if dates and all(map(DATE_ONLY.fullmatch, dates)) and _needs_times_of_day(rows, match):
        raise FileRefused(f"its column {dated_headers(match)[0]!r} has dates, but no times of day. {ADVICE}")
    if dates and all(map(CLOCK_ONLY.fullmatch, dates)):
        raise FileRefused(f"its column {dated_headers(match)[0]!r} has times of day, but no dates. {ADVICE}")


def _has_a_column_per_station(rows: pa.Table, match: Match) -> bool:
    """Nearly all unknown columns that change hold small counts, where weather has decimals or words."""
    unknown = [name for name in match.possible_stations if not suggests(name, "no_station")]
    changing = [rows[name] for name in unknown if pc.count_distinct(rows[name]).as_py() > 1]
    counts = sum(pc.all(pc.match_substring_regex(cells, SMALL_COUNT)).as_py() for cells in changing)
    return counts >= max(3, 0.9 * len(changing))


def _needs_times_of_day(rows: pa.Table, match: Match) -> bool:
    """Weather may be daily. If its dates repeat, its hours are in some other column."""
    if match.layout.kind == "weather":
        return 3 * pc.count_distinct(Cells.of(rows, match).raw("time")).as_py() < len(rows)
    return match.layout.kind != "stations"


def check_stations(rows: pa.Table, match: Match) -> None:
    """Ids of trips or free text would each become a station, with a series of its own."""
    is_trips = match.layout.kind == "trips"
    if len(rows) < (FEWEST_TRIPS_JUDGED if is_trips else MAX_STATIONS):
        return
    for column in STATION_COLUMNS.get(match.layout.kind, ()):
        headers = match.headers_of(column)
        # Cleaning the ids is slow and only merges them, so most batches are cleared without it.
        if len(headers) == 1:
            cells = rows[headers[0]]
            if any(_are_few(some, is_trips) for some in (cells.take(np.arange(0, len(cells), 8)), cells)):
                continue
        ids = Cells.of(rows.select(headers), match).id(column)
        filled, distinct = pc.count(ids).as_py(), pc.count_distinct(ids).as_py()
        if filled >= FEWEST_TRIPS_JUDGED and distinct > _most_stations(filled, is_trips):
            raise FileRefused(
                f"its column {match.sources[column].header!r} holds no stations: {distinct:,} different "
                f"values in {filled:,} rows are too many for a network within the limit of "
                f"{MAX_STATIONS:,} stations. {ADVICE}"
            )


def _are_few(cells: pa.ChunkedArray, is_trips: bool) -> bool:
    filled = pc.sum(pc.greater(pc.binary_length(cells), 0), min_count=0).as_py()
    return len(pc.unique(cells)) < min(_most_stations(filled, is_trips), filled) / 2


def _most_stations(rows: int, is_trips: bool) -> float:
    """The number of different ids to expect in so many rows from the largest network allowed."""
    return MAX_STATIONS * (1 - math.exp(-rows / MAX_STATIONS) if is_trips else 1)
