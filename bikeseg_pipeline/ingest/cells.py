"""A batch of text, read by our column names as ids, numbers, positions and times."""

from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from functools import partial
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.ingest import values
from bikeseg_pipeline.ingest.layouts import Match
from bikeseg_pipeline.ingest.times import DAY, NO_TIME, Written, are_clocks, parse_times, without_clock
from bikeseg_pipeline.ingest.zones import instants, local_days, standard_time, utc_candidates

DATE_COLUMNS = {"time": "date", "started_at": "start_date", "ended_at": "end_date", "listed_at": ""}
DATED_COLUMNS = sorted({*DATE_COLUMNS, *DATE_COLUMNS.values()})

Columns = dict[str, pa.Array | np.ndarray]


@dataclass(frozen=True)
class Conventions:
    """What a single cell leaves open, and its file as a whole settles."""

    day_first: bool | None = None
    fill_is_percent: bool = False
    duration_unit_s: float = 1
    times_are_rounded: bool = False
    """Whether trips' times are rounded to 5 minutes or more, so that only their durations are exact."""
    weather_units: tuple[tuple[str, str], ...] = ()
    """Each variable with its unit, which is empty where the file gives none."""


@dataclass(frozen=True)
class Cells:
    """A column that the file lacks is all NULL."""

    batch: pa.Table
    """In one chunk."""
    match: Match
    timezone: str
    conventions: Conventions

    @classmethod
    def of(cls, rows: pa.Table, match: Match, conventions: Conventions | None = None) -> "Cells":
        """For a look at the values, in which the time zone does not matter."""
        return cls(rows.combine_chunks(), match, "UTC", conventions or Conventions())

    def raw(self, column: str) -> pa.Array:
        if not (source := self.match.sources.get(column)):
            return pa.nulls(len(self.batch), pa.string())
        cells, *more = (self.batch[header].chunk(0) for header in self.match.headers_of(column))
        if more:
            cells = pc.binary_join_element_wise(*map(values.identifier, (cells, *more)), " ")
        if source.pattern:
            return values.by_distinct(cells, partial(values.captured, pattern=source.pattern))
        return cells

    def text(self, column: str) -> pa.Array:
        return values.by_distinct(self.raw(column), values.text)

    def id(self, column: str) -> pa.Array:
        return values.by_distinct(self.raw(column), lambda ids: values.without_dots(values.identifier(ids)))

    def number(self, column: str) -> np.ndarray:
        is_given = column in self.match.sources
        return values.numbers(self.raw(column)) if is_given else np.full(len(self.batch), np.nan)

    def count(self, column: str) -> np.ndarray:
        number = self.number(column)
        return np.where((number >= 0) & (number < 1e6), number, np.nan)

    def position(self, prefix: str = "") -> Columns:
        if f"{prefix}lat" not in self.match.sources:
            return dict.fromkeys((f"{prefix}lat", f"{prefix}lon"), pa.nulls(len(self.batch), pa.float64()))
        lat, lon = self.number(f"{prefix}lat"), self.number(f"{prefix}lon")
        is_place = (np.abs(lat) <= 90) & (np.abs(lon) <= 180) & ((lat != 0) | (lon != 0))
        return {
            f"{prefix}lat": np.where(is_place, lat, np.nan),
            f"{prefix}lon": np.where(is_place, lon, np.nan),
        }

    def written(self, column: str) -> Written:
        """A cell that holds only a time of day takes its date from the date's column."""
        cells, day_first = self.raw(column), self.conventions.day_first
        is_undated_end = column == "ended_at" and "end_date" not in self.match.sources
        date_column = "start_date" if is_undated_end else DATE_COLUMNS.get(column, "")
        has_dates = self.match.headers_of(date_column) not in ([], self.match.headers_of(column))
        if not has_dates or not pc.any(is_clock := are_clocks(cells)).as_py():
            return parse_times(cells, day_first)
        dates = values.by_distinct(self.raw(date_column), without_clock)
        dated = pc.binary_join_element_wise(dates, values.by_distinct(cells, values.text), " ")
        written = parse_times(pc.if_else(is_clock, dated, cells), day_first)
        if not is_undated_end:
            return written
        # The end has borrowed the start's date, which is a day early for a trip over midnight.
        end = written.time
        is_past_midnight = (end != NO_TIME) & (end + DAY // 2 < self.written("started_at").time)
        return replace(written, time=end + DAY * (is_past_midnight & is_clock.to_numpy(zero_copy_only=False)))

    def duration(self) -> np.ndarray:
        """In seconds, as the file states it."""
        return np.fmax(
            values.seconds(self.raw("duration_s"), self.conventions.duration_unit_s),
            values.seconds(self.raw("duration_min"), 60),
        )

    def time(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """The time in UTC by the offsets before and after a clock change."""
        zone: tzinfo = (
            UTC if self.match.is_utc(column) else ZoneInfo(self.match.layout.timezone or self.timezone)
        )
        if self.match.unit(column) == "lst":
            zone = standard_time(zone)
        return utc_candidates(self.written(column), zone)

    def when(self, time: np.ndarray, name: str = "time", day: str = "day") -> Columns:
        return {name: instants(time), day: local_days(time, self.timezone)}
