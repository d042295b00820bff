"""The rows of a series as arrays of stations by slots, with the calendar of those slots."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.forecasts.spans import HISTORY_DAYS, MEASURES, SLOT_MINUTES, SLOTS_PER_DAY
from bikeseg_pipeline.errors import BadInput

SLOT = pd.Timedelta(minutes=SLOT_MINUTES)

# How much an earlier day says about a later one.
HALF_LIFE_DAYS = 14
SAME_WEEKDAY = 1.5
# All days of the other kind together, working or off. They matter until there are some of the same kind.
OTHER_KIND_OF_DAY = 0.3


class EarlierDays(NamedTuple):
    """For each slot, the slots at the same clock time 1, 2, ... days before, as (slots, HISTORY_DAYS)."""

    slot: np.ndarray  # -1 where there is none.
    weight: np.ndarray


@dataclass(frozen=True)
class Grid:
    """Slots go by elapsed time. The calendar runs on past the measures, to the last slot to forecast."""

    station_ids: pd.Index
    times: pd.DatetimeIndex
    is_working_day: np.ndarray
    # Each of MEASURES as (stations, slots of the history), NaN where it is unknown.
    measures: dict[str, np.ndarray]

    @classmethod
    def of(cls, history: pd.DataFrame, future: pd.DataFrame | None, days: int) -> "Grid":
        """The last `days` of history before `future`."""
        starts = slot_starts(history, "history")
        ahead = starts[:0] if future is None else slot_starts(future, "future")
        if starts.tz is not None and ahead.tz is not None:
            ahead = ahead.tz_convert(starts.tz)
        elif starts.tz is not ahead.tz:
            raise BadInput("slot_start has a time zone in only one of history and future.")
        end = ahead.min() if len(ahead) else starts.max() + SLOT
        first = end - min(days * SLOTS_PER_DAY, max(-((starts.min() - end) // SLOT), 1)) * SLOT
        length = (end - first) // SLOT
        times = pd.date_range(first, ahead.max() if len(ahead) else end - SLOT, freq=SLOT)

        slot = slot_numbers(starts, first)
        rows = np.flatnonzero((slot >= 0) & (slot < length))
        station, ids = pd.factorize(history["station_id"].iloc[rows])
        if (station < 0).any():
            raise BadInput("history has rows without a station_id.")
        rank, ids = pd.factorize(pd.Index(np.asarray(ids)), sort=True)
        slot = slot[rows]
        cell = rank[station] * length + slot
        if len(cell) and np.bincount(cell).max() > 1:
            raise BadInput("history has more than one row for a station_id and slot_start.")

        measures = {}
        for name in MEASURES:
            measures[name] = np.full((len(ids), length), np.nan, np.float32)
            if name in history:
                measures[name].ravel()[cell] = _amounts(history[name], rows)

        is_working_day = np.array(times.day_of_week < 5)
        _copy_kinds_of_day(history, rows, slot, is_working_day)
        if future is not None:
            _copy_kinds_of_day(future, np.arange(len(future)), slot_numbers(ahead, first), is_working_day)
        return cls(ids, times, is_working_day, measures)

    @property
    def length(self) -> int:
        """The slots of the history, which is also the number of the first slot to forecast."""
        return self.measures["bikes"].shape[1]

    def bikes(self, capacity: np.ndarray) -> np.ndarray:
        """The mean bikes in each slot, from the fill where only that is given."""
        bikes = self.measures["bikes"]
        return np.where(np.isnan(bikes), self.measures["fill"] * capacity.astype(np.float32)[:, None], bikes)

    @cached_property
    def clock_slots(self) -> np.ndarray:
        """Each slot's number by the local clock, which skips and repeats some when it changes."""
        return np.asarray((self.times.tz_localize(None) - pd.Timestamp(0)) // SLOT)

    @cached_property
    def earlier_days(self) -> EarlierDays:
        clock, days_before = self.clock_slots, np.arange(1, HISTORY_DAYS + 1)
        clock = clock - clock.min() + HISTORY_DAYS * SLOTS_PER_DAY
        slot_at = np.full(clock.max() + 1, -1, np.int32)
        np.maximum.at(slot_at, clock, np.arange(len(clock), dtype=np.int32))
        slot = slot_at[clock[:, None] - days_before * SLOTS_PER_DAY]
        by_age = 0.5 ** (days_before / HALF_LIFE_DAYS) * np.where(days_before % 7, 1, SAME_WEEKDAY)
        is_alike = self.is_working_day[slot] == self.is_working_day[:, None]
        others = by_age * (~is_alike & (slot >= 0))
        others *= OTHER_KIND_OF_DAY / others.sum(axis=1, keepdims=True).clip(1)
        return EarlierDays(slot, np.where(is_alike, by_age, others).astype(np.float32))


def slot_starts(frame: pd.DataFrame, name: str) -> pd.DatetimeIndex:
    if not pd.api.types.is_datetime64_any_dtype(frame["slot_start"]):
        raise BadInput(f"slot_start of {name} must hold times, not {frame['slot_start'].dtype}.")
    starts = pd.DatetimeIndex(frame["slot_start"])
    if starts.hasnans:
        raise BadInput(f"{name} has rows without a slot_start.")
    return starts


def slot_numbers(starts: pd.DatetimeIndex, first: pd.Timestamp) -> np.ndarray:
    """The slots from `first` to each start."""
    elapsed = (starts - first.as_unit(starts.unit)).to_numpy().view(np.int64)
    ticks = SLOT // pd.Timedelta(1, starts.unit)
    slot = elapsed // ticks
    if (slot * ticks != elapsed).any():
        raise BadInput(f"All values of slot_start must be whole slots of {SLOT_MINUTES} minutes apart.")
    return slot


def _amounts(column: pd.Series, rows: np.ndarray) -> np.ndarray:
    try:
        values = column.iloc[rows].to_numpy(np.float32, na_value=np.nan)
    except (TypeError, ValueError):
        raise BadInput(f"{column.name} of history must hold numbers.") from None
    if (values < 0).any() or np.isinf(values).any():
        raise BadInput(f"{column.name} of history has a negative or infinite value.")
    return values


def _copy_kinds_of_day(frame: pd.DataFrame, rows: np.ndarray, slot: np.ndarray, into: np.ndarray) -> None:
    if "is_working_day" in frame:
        is_given = frame["is_working_day"].notna().to_numpy()[rows]
        into[slot[is_given]] = frame["is_working_day"].to_numpy(bool, na_value=False)[rows[is_given]]
