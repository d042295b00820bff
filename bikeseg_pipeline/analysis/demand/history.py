"""What a network's demand is estimated from: its hours, readings and trips, as flat arrays.

Stations are positions in the caller's list, and times are seconds since 1970. An axis of two directions
has pickups first. A cell is an hour of a kind of day: 0 to 23 on days off, and 24 to 47 on working days.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit

PICKUPS, RETURNS = 0, 1
CELLS = 48
# The free docks of a station that cannot be full.
UNLIMITED = 10_000
# Operating days begin at this hour, when few ride.
DAWN_HOUR = 4
# A smaller change is never put down to a van.
VAN_MIN_BIKES = 4
# Closer readings add little, and a feed that is polled every minute would fill the memory.
THINNING_S = 240

Columns = dict[str, np.ndarray]


class Hours(NamedTuple):
    """The local hours of the analysed days, in order. The days need not be consecutive."""

    start: np.ndarray
    day: np.ndarray
    cell: np.ndarray
    has_trips: np.ndarray

    @classmethod
    def of(cls, days: pd.DataFrame, timezone: str) -> "Hours":
        """`days` has `day`, `is_working_day` and `has_trips`, and is sorted by day."""
        dates = days.day.to_numpy("datetime64[D]")
        # Every zone's hours begin on a quarter of an hour of UTC.
        quarters = np.unique(dates.astype(np.int64)[:, None] * 86_400 + 900 * np.arange(-60, 160))
        clock = pd.to_datetime(quarters, unit="s", utc=True).tz_convert(timezone).tz_localize(None)
        local_date = clock.to_numpy().astype("datetime64[D]")
        is_start = (clock.minute == 0) & np.isin(local_date, dates)
        day = np.searchsorted(dates, local_date[is_start])
        cell = 24 * days.is_working_day.to_numpy(np.int64)[day] + clock.hour[is_start].to_numpy()
        return cls(quarters[is_start], day, cell, days.has_trips.to_numpy(bool)[day])

    def at(self, times: np.ndarray) -> np.ndarray:
        """The hour that each time falls in, or -1."""
        return _hours_at(self.start, times)

    @property
    def cells(self) -> np.ndarray:
        """How often each cell occurs."""
        return np.bincount(self.cell, minlength=CELLS)

    def by_cell(self, values: np.ndarray) -> np.ndarray:
        """Sums of (stations, hours, n) as (stations, cells, n)."""
        return (self.cell == np.arange(CELLS)[:, None]).astype(values.dtype) @ values


@dataclass(frozen=True)
class Readings:
    """Readings sorted by station and time. `bikes` is negative out of service; `free` may be UNLIMITED."""

    station: np.ndarray
    time: np.ndarray
    bikes: np.ndarray
    free: np.ndarray


class TripEnds(NamedTuple):
    """The starts and ends of trips, sorted by station and time."""

    station: np.ndarray
    time: np.ndarray
    direction: np.ndarray


@dataclass(frozen=True)
class History:
    """`stations` has `station_id`, and `capacity`, `lat`, `lon` and `segment`, which may be NaN."""

    stations: pd.DataFrame
    days: pd.DataFrame  # as for `Hours.of`
    hours: Hours
    readings: Readings
    trip_ends: TripEnds
    # The days on which each station was in use and its trips are recorded: (stations, days).
    is_covered_by_trips: np.ndarray

    @property
    def day_shares(self) -> np.ndarray:
        """The shares of days off and of working days."""
        working = self.days.is_working_day.mean()
        return np.array([1 - working, working])

    def without_trip_ends(self) -> "History":
        return replace(self, trip_ends=TripEnds(*(column[:0].copy() for column in self.trip_ends)))


class Intervals(NamedTuple):
    """The time from each reading to its station's next one. Where that is unknown, `hour` is -1."""

    station: np.ndarray
    start: np.ndarray
    hour: np.ndarray
    length_h: np.ndarray
    change: np.ndarray
    # At the start: the bikes that can be taken, and the docks that can take one. (intervals, 2)
    supply: np.ndarray

    @classmethod
    def between(cls, readings: Readings, hours: Hours, longest_minutes: float) -> "Intervals":
        hour, length_h, change = _between(
            readings.station, readings.time, readings.bikes, hours.start, 60.0 * longest_minutes
        )
        supply = np.stack([readings.bikes, readings.free], axis=1, dtype=np.int16, casting="unsafe")
        return cls(readings.station, readings.time, hour, length_h, change, supply)

    def by_hour(self, values: np.ndarray, stations: int, hours: Hours) -> np.ndarray:
        """Sums of (intervals, n) over the known intervals, as (stations, hours, n)."""
        sums = np.zeros((stations, len(hours.start), values.shape[1]), np.float32)
        _add_by_hour(self.station, self.hour, values, sums)
        return sums


def thinned(batches: Iterable[Columns]) -> Iterator[Columns]:
    """Of `Readings` in batches, each station's first in each span, and every one out of service."""
    before = np.nan
    for batch in batches:
        span = batch["station"] * 1e8 + np.floor(batch["time"] / THINNING_S)
        is_kept, before = (np.diff(span, prepend=before) != 0) | (batch["bikes"] < 0), span[-1]
        yield batch if is_kept.all() else {name: column[is_kept] for name, column in batch.items()}


def first_rows(station: np.ndarray, stations: int) -> np.ndarray:
    """Where each station's rows begin in a sorted column, and where the last one's end."""
    return np.searchsorted(station, np.arange(stations + 1, dtype=station.dtype))


@njit(cache=True, nogil=True)
def _hours_at(starts: np.ndarray, times: np.ndarray) -> np.ndarray:
    hours, hour = np.empty(len(times), np.int32), -1
    for row, time in enumerate(times):
        hours[row] = hour = hour_at(starts, time, hour)
    return hours


@njit(cache=True, nogil=True, forceinline=True)
def hour_at(starts: np.ndarray, time: float, guess: int) -> int:
    """Times mostly come in order, so the last answer or the hour after it is tried before a search."""
    for hour in range(max(guess, 0), min(guess + 2, len(starts))):
        if starts[hour] <= time < starts[hour] + 3600:
            return hour
    low, high = 0, len(starts)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if starts[middle] <= time else (low, middle)
    return low if starts[low] <= time < starts[low] + 3600 else -1


@njit(cache=True, nogil=True)
def _between(
    station: np.ndarray, time: np.ndarray, bikes: np.ndarray, starts: np.ndarray, longest_s: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    hours, hour = np.full(len(time), -1, np.int32), -1
    length_h, change = np.zeros(len(time), np.float32), np.zeros(len(time), np.int16)
    for row in range(len(time) - 1):
        seconds = time[row + 1] - time[row]
        is_in_service = min(bikes[row], bikes[row + 1]) >= 0
        if station[row] == station[row + 1] and is_in_service and 0 < seconds <= longest_s:
            length_h[row], change[row] = seconds / 3600, bikes[row + 1] - bikes[row]
            hours[row] = hour = hour_at(starts, time[row] + seconds / 2, hour)
    return hours, length_h, change


@njit(cache=True, nogil=True)
def _add_by_hour(station: np.ndarray, hour: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(station)):
        if hour[row] >= 0:
            for column in range(values.shape[1]):
                sums[station[row], hour[row], column] += values[row, column]
