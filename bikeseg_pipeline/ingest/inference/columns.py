"""What each column of a sample could be, by its values alone: a time, a count, a coordinate or a label."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest import values
from bikeseg_pipeline.ingest.inference.hints import suggests
from bikeseg_pipeline.ingest.layouts import JOINED_BY
from bikeseg_pipeline.ingest.times import (
    NO_TIME,
    SECOND,
    are_clocks,
    parse_times,
    settle_day_order,
    without_clock,
)
from bikeseg_pipeline.settings.layouts import Source

NEARLY_ALL = 0.9
LARGEST_COUNT = 500
DAY_S = 86400
ZONE = r"^(UTC|GMT)$|^(UTC|GMT)?[-+]\d\d:\d\d$"
COMPACT_DATE = r"^20\d\d[01]\d[0-3]\d$"
DECIMAL = r"-?\d+\.\d+"
# For two coordinates in one cell, as `39.4,-0.3`, `POINT (-0.3 39.4)` or GeoJSON.
FIRST_DECIMAL, SECOND_DECIMAL = rf"({DECIMAL})", rf"{DECIMAL}[^\d-]+({DECIMAL})"


@dataclass(frozen=True, eq=False)
class Column:
    """A column of the file, several joined, or a part of one."""

    source: Source
    index: int
    cells: pa.Array
    date: "Column | None" = None
    """For a time of day, the column with its date."""

    def __str__(self) -> str:
        return f"{'part of ' * bool(self.source.pattern)}{self.source.header!r}"

    @cached_property
    def text(self) -> pd.Series:
        return self.cells.to_pandas()

    @cached_property
    def codes(self) -> np.ndarray:
        """A number for each distinct value, and -1 for none."""
        return pd.factorize(self.text)[0]

    @cached_property
    def distinct(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    @cached_property
    def filled(self) -> float:
        return float(np.mean(self.codes >= 0))

    @cached_property
    def number(self) -> np.ndarray:
        return values.numbers(self.cells)

    @cached_property
    def seconds(self) -> np.ndarray:
        """Since 1970, and NaN for a cell that is no time."""
        cells = self.cells
        if self.date:
            cells = pc.binary_join_element_wise(without_clock(self.date.cells), cells, " ")
        day_first = None
        with suppress(FileRefused):
            day_first, _ = settle_day_order([cells], otherwise=True)
        time = parse_times(cells, day_first).time
        return np.where(time == NO_TIME, np.nan, time / SECOND)

    def part(self, pattern: str) -> "Column":
        cells = values.by_distinct(self.cells, partial(values.captured, pattern=pattern))
        return Column(Source(header=self.source.header, pattern=pattern), self.index, cells)

    def mostly(self, holds: np.ndarray | pa.Array) -> bool:
        """Whether this is true of nearly all filled cells."""
        return self.filled > 0 and np.mean(np.asarray(holds)[self.codes >= 0]) >= NEARLY_ALL

    def matches(self, pattern: str) -> np.ndarray:
        return np.asarray(pc.match_substring_regex(self.cells, pattern).fill_null(False))

    def mostly_matches(self, pattern: str) -> bool:
        return self.mostly(self.matches(pattern))

    def is_whole(self, least: float, most: float) -> bool:
        return self.mostly((self.number % 1 == 0) & (self.number >= least) & (self.number <= most))

    @cached_property
    def is_dated(self) -> bool:
        # A spreadsheet's day numbers look like ids, unless they have fractions.
        is_id = self.mostly_matches(r"^\d{1,9}(\.\d\d?)?$")
        return self.filled > 0.5 and not is_id and self.mostly(~np.isnan(self.seconds))

    @cached_property
    def is_time(self) -> bool:
        return self.is_dated and (self.mostly_matches(":") or not self.mostly(self.seconds % DAY_S == 0))

    @cached_property
    def is_clock(self) -> bool:
        return self.mostly(are_clocks(self.cells)) and self.mostly_matches("(?i)[:h]|utc")

    @cached_property
    def is_count(self) -> bool:
        """Some files write -1 for a count that is unknown."""
        return self.filled > 0.5 and self.is_whole(-1, LARGEST_COUNT) and np.nanmax(self.number) > 1

    @cached_property
    def is_coordinate(self) -> bool:
        """A network spans well under a degree."""
        if self.filled < 0.5 or self.distinct < 2 or not self.mostly(np.abs(self.number) <= 180):
            return False
        lower, upper = np.nanquantile(self.number, [0.25, 0.75])
        return upper - lower < 0.5 and np.mean(self.number % 1 > 0) > 0.5

    @cached_property
    def is_label(self) -> bool:
        """Whether it could be an id or a name of stations."""
        is_other = self.is_dated or self.is_clock or self.is_coordinate or self.source.pattern
        is_structure = self.mostly_matches(rf"^[\[{{]|://|{DECIMAL}[^\d-]+{DECIMAL}|^-")
        is_measure = np.mean((self.number % 1 > 0) & (self.number < 1000)) > 0.3
        return self.distinct > 1 and self.filled > 0.5 and not (is_other or is_structure or is_measure)

    @cached_property
    def is_code(self) -> bool:
        return self.mostly_matches(r"^\S*\d\S*$")

    def determines(self, other: "Column") -> bool:
        """Whether rows that agree in this column agree in the other, as a station's id and its name do."""
        known = (self.codes >= 0) & (other.codes >= 0)
        pairs = pd.DataFrame({"own": self.codes[known], "other": other.codes[known]}).value_counts()
        commonest = pairs.groupby("own").max()
        repeats = known.sum() - len(commonest)
        is_unique = repeats <= (1 - NEARLY_ALL) * known.sum()
        return bool(is_unique or (commonest - 1).sum() >= NEARLY_ALL * repeats)

    def is_equivalent(self, other: "Column") -> bool:
        return self.determines(other) and other.determines(self)

    def variance_within(self, groups: "Column") -> float:
        return variance_within(self.number, groups)


def variance_within(number: np.ndarray, groups: Column) -> float:
    """The mean square of the differences from each group's mean."""
    series = pd.Series(number)
    return float(((series - series.groupby(groups.codes).transform("mean"))[groups.codes >= 0] ** 2).mean())


def columns_of(sample: pa.Table) -> list[Column]:
    """The file's own columns, and the times and coordinates that can be made of them."""
    plain = [
        Column(
            Source(header=header),
            index,
            values.by_distinct(sample[header].combine_chunks(), values.identifier),
        )
        for index, header in enumerate(sample.column_names)
    ]
    in_parts = list(_dates_in_parts(plain)) or list(_dates_with_hours(plain))
    dates = [*map(_joined, in_parts), *(column for column in plain if column.is_dated)]
    made = [*_dated_clocks(plain, dates), *(part for column in plain for part in _coordinates_in(column))]
    whole = [column for column in plain if not any(column in parts for parts in in_parts)]
    return [*whole, *made, *dates[: len(in_parts)]]


def _joined(parts: list[Column]) -> Column:
    header = JOINED_BY.join(part.source.header for part in parts)
    cells = pc.binary_join_element_wise(*(part.cells for part in parts), " ")
    return Column(Source(header=header), parts[0].index, cells)


def _dates_in_parts(columns: list[Column]) -> Iterator[list[Column]]:
    """A year beside a month and a day, with the hour and minute if they follow."""
    for index in range(len(columns) - 2):
        three = columns[index : index + 3]
        for year, month, day in (three, three[::-1], (three[2], *three[:2])):
            if year.is_whole(2000, 2099) and month.is_whole(1, 12) and day.is_whole(1, 31):
                parts = [year, month, day]
                for column, most in zip(columns[index + 3 :], (24, 59), strict=False):
                    if not column.is_whole(0, most):
                        break
                    parts.append(column)
                yield parts
                break


def _dates_with_hours(columns: list[Column]) -> Iterator[list[Column]]:
    """A date without a time of day, and a column of hours that its header or its range shows."""
    if any(column.is_time or column.is_clock for column in columns):
        return
    for date in (column for column in columns if column.is_dated or column.mostly_matches(COMPACT_DATE)):
        for hour in (column for column in columns[date.index + 1 :] if column.is_whole(0, 24)):
            is_next_and_whole_day = hour.index == date.index + 1 and hour.distinct == 24
            if is_next_and_whole_day or suggests(hour.source.header, "hour"):
                minutes = columns[hour.index + 1 : hour.index + 2]
                yield [date, hour, *(c for c in minutes if suggests(c.source.header, "minutes"))]
                break


def _dated_clocks(columns: list[Column], dates: list[Column]) -> Iterator[Column]:
    """Each time of day with the nearest date, and with its zone if a column gives that."""
    zones = [column for column in columns if column.mostly_matches(ZONE)]
    clocks = [column for column in columns if column.is_clock and column not in zones]
    for clock in clocks if dates else ():
        # A clock between two dates goes with the one on the side where the first clock has its date.
        dates_follow = clocks[0].index < min(date.index for date in dates)
        date = min(dates, key=lambda d: ((d.index > clock.index) != dates_follow, abs(d.index - clock.index)))
        yield replace(_joined([clock, zones[0]]) if zones else clock, date=date)


def _coordinates_in(column: Column) -> list[Column]:
    if not column.mostly_matches(rf"^[^\d-]*{DECIMAL}[^\d-]+{DECIMAL}\D*$"):
        return []
    return [column.part(FIRST_DECIMAL), column.part(SECOND_DECIMAL)]
