"""From a user's series to the signal, as preparation/series/signal.py does from the warehouse."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.station_signal import (
    OWN_RANGE_BELOW,
    OWN_RANGE_QUANTILES,
    SLOT_MINUTES,
    SLOTS_PER_DAY,
    SLOTS_PER_HOUR,
    NamedSignal,
    Signal,
    flow_signal,
    preferred_signals,
)
from bikeseg_pipeline.analysis.user_frames import (
    check_columns,
    covered_days,
    numbered_ids,
    numbers,
    times_in,
    working_days,
)
from bikeseg_pipeline.errors import BadInput, NotEnoughData
from bikeseg_pipeline.ordinary_days import LEAST_SHARE, LEAST_SHARE_OF_READINGS

MINUTES_PER_DAY = 24 * 60
LONGEST_STEP_MINUTES = 180
# More bikes than docks do occur, so only a fill that is often far above 1 is taken for a percentage.
MOST_FILL, MOST_OVERFULL_SHARE = 2, 0.05
NEEDS = {"fill": "fill or bikes", "flow": "arrivals and departures"}


def signal_of(series: pd.DataFrame, wanted: str = "auto", timezone: str | None = None) -> NamedSignal:
    """`wanted` is fill, flow or auto. Days with only a few stray rows are left out."""
    check_columns(series, "series", "station_id", "slot_start")
    columns = set(series.columns)
    has = {"fill": bool(columns & {"fill", "bikes"}), "flow": columns >= {"arrivals", "departures"}}
    if not has.get(wanted, any(has.values())):
        raise BadInput(f"series needs the columns {NEEDS.get(wanted) or ', or '.join(NEEDS.values())}.")
    rows = _Rows.of(series, timezone)
    fill, bikes = _fill(series), numbers(series, "series", "bikes")
    arrivals, departures, is_sparse = _trip_counts(series)
    days = {
        "fill": covered_days(rows.day, ~np.isnan(np.fmax(fill, bikes)), LEAST_SHARE_OF_READINGS),
        "flow": covered_days(rows.day, np.nan_to_num(arrivals + departures), LEAST_SHARE),
    }
    kind = preferred_signals(wanted, len(days["fill"]), len(days["flow"]))[0]
    if not len(days[kind]):
        raise NotEnoughData(f"series has no known {NEEDS.get(wanted) or ', nor '.join(NEEDS.values())}")
    is_working_day = working_days(days[kind], [(series, "series", rows.day)])
    if kind == "fill":
        signal = _fill_signal(rows, days[kind], is_working_day, fill, bikes)
    else:
        signal = _flow_signal(rows, days[kind], is_working_day, arrivals, departures, is_sparse)
    return NamedSignal(signal, rows.station_ids, days[kind].astype("datetime64[us]"))


@dataclass(frozen=True)
class _Rows:
    """Where each row lies: its station's position, its local day, and the minute of that day."""

    station_ids: np.ndarray
    station: np.ndarray
    day: np.ndarray
    minute: np.ndarray
    step: int
    """The minutes that a row stands for. It is 1 where times are irregular."""

    @classmethod
    def of(cls, series: pd.DataFrame, timezone: str | None) -> "_Rows":
        station_ids, (station,) = numbered_ids(series.station_id)
        clock = _local_clock(series, timezone)
        for column, is_missing in (("station_id", station < 0), ("slot_start", np.isnat(clock))):
            if is_missing.any():
                raise BadInput(f"series.{column} is missing in {is_missing.sum():,} of its rows.")
        day = clock.astype("datetime64[D]")
        minute = (clock - day).astype(np.int16)
        minutes = np.flatnonzero(np.bincount(minute))
        step = math.gcd(MINUTES_PER_DAY, *np.diff(minutes).tolist())
        if len(series) and step > LONGEST_STEP_MINUTES:
            raise BadInput(f"series.slot_start needs steps of {LONGEST_STEP_MINUTES // 60} hours or less.")
        return cls(station_ids, station, day, minute, step)

    def by_slot(self, values: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(stations, days, 72): the known values summed by their minutes in each slot, and those minutes."""
        shape = (len(self.station_ids), len(days), SLOTS_PER_DAY)
        is_used = ~np.isnan(values) & np.isin(self.day, days)
        first_cell = (self.station[is_used] * len(days) + np.searchsorted(days, self.day[is_used])) * shape[2]
        values, minute = values[is_used], self.minute[is_used]
        totals, minutes = np.zeros((2, math.prod(shape)))
        piece = math.gcd(self.step, SLOT_MINUTES)
        for offset in range(0, self.step, piece):
            cell = first_cell + np.minimum((minute + offset) // SLOT_MINUTES, SLOTS_PER_DAY - 1)
            np.add.at(totals, cell, piece * values)
            np.add.at(minutes, cell, float(piece))
        return totals.reshape(shape), minutes.reshape(shape)


def _local_clock(series: pd.DataFrame, timezone: str | None) -> np.ndarray:
    """Rows of `enriched_series` have the local clock in other columns, whatever zone they were fetched in."""
    if not timezone and {"day", "hour", "minute"} <= {*series.columns} and series.day.dtype.kind == "M":
        minutes = 60 * numbers(series, "series", "hour") + numbers(series, "series", "minute")
        times = pd.DatetimeIndex(series.day) + pd.to_timedelta(minutes, unit="min")
    else:
        times = times_in(series, "series", "slot_start", timezone)
    return times.tz_localize(None).to_numpy().astype("datetime64[m]")


def _fill(series: pd.DataFrame) -> np.ndarray:
    fill = numbers(series, "series", "fill")
    if (fill < 0).any() or (fill > MOST_FILL).sum() > MOST_OVERFULL_SHARE * (fill > 0).sum():
        span = f"{np.nanmin(fill):g} to {np.nanmax(fill):g}"
        raise BadInput(f"series.fill must be a share from 0 to 1, but runs from {span}.")
    return np.minimum(fill, 1)


def _trip_counts(series: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, bool]:
    """Arrivals, departures, and whether only slots with trips have a row, as after a `groupby`."""
    arrivals, departures = (numbers(series, "series", name) for name in ("arrivals", "departures"))
    for name, counts in (("arrivals", arrivals), ("departures", departures)):
        if (counts < 0).any():
            raise BadInput(f"series.{name} must not be negative.")
    is_sparse = all(np.nansum(counts) for counts in (arrivals, departures))
    if is_sparse := is_sparse and bool((np.fmax(arrivals, departures) > 0).all()):
        arrivals, departures = np.nan_to_num(arrivals), np.nan_to_num(departures)
    return arrivals, departures, is_sparse


def _fill_signal(
    rows: _Rows, days: np.ndarray, is_working_day: np.ndarray, fill: np.ndarray, bikes: np.ndarray
) -> Signal:
    has_bikes, stations = ~np.isnan(bikes) & np.isin(rows.day, days), len(rows.station_ids)
    counted, with_fill = (
        np.bincount(rows.station[where], minlength=stations)
        for where in (has_bikes, has_bikes & ~np.isnan(fill))
    )
    is_own_range = with_fill < OWN_RANGE_BELOW * counted
    if is_own_range.any():
        is_scaled = is_own_range[rows.station]
        by_station = pd.Series(bikes[is_scaled & has_bikes]).groupby(rows.station[is_scaled & has_bikes])
        least, most = map(by_station.quantile, OWN_RANGE_QUANTILES)
        scale = (least + most).clip(1).reindex(range(stations))
        fill = np.where(is_scaled, (bikes / scale.to_numpy()[rows.station]).clip(0, 1), fill)
    # Rounded as the warehouse's values are, since a bicluster search can turn on the last digit.
    totals, minutes = rows.by_slot(fill.astype(np.float32).astype(float), days)
    with np.errstate(invalid="ignore"):
        return Signal((totals / minutes).astype(np.float32), is_working_day, is_own_range=is_own_range)


def _flow_signal(
    rows: _Rows,
    days: np.ndarray,
    is_working_day: np.ndarray,
    arrivals: np.ndarray,
    departures: np.ndarray,
    is_sparse: bool,
) -> Signal:
    net_flow, minutes = rows.by_slot((arrivals - departures) / rows.step, days)
    trips = rows.by_slot((arrivals + departures) / rows.step, days)[0].sum(axis=2)
    if not is_sparse:
        # Only the hour that the clocks repeat comes twice. Other repeats may be copies, or parts to add up.
        is_repeated = (minutes > SLOT_MINUTES).sum(axis=2) > max(SLOTS_PER_HOUR, rows.step / SLOT_MINUTES)
        for station, day in np.argwhere(is_repeated)[:1]:
            raise BadInput(
                f"series has several rows for one slot of station {rows.station_ids[station]} on {days[day]}:"
                " drop the repeats, or add them up."
            )
        net_flow /= np.where(minutes > 0, np.maximum(minutes / SLOT_MINUTES, 1), np.nan)
        trips[~minutes.any(axis=2)] = np.nan
    return flow_signal(net_flow.astype(np.float32), trips.astype(np.float32), is_working_day)
