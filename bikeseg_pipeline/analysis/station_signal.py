"""What the station analyses start from: a number for each station, day and 20 minutes of the clock."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

SLOT_MINUTES = 20
SLOTS_PER_HOUR = 60 // SLOT_MINUTES
SLOTS_PER_DAY = 24 * SLOTS_PER_HOUR

# The network is closed while it has fewer than this share of its usual number of known stations.
CLOSED_BELOW = 0.1
# A time of day is a regular one if the network is open then on this share of its days.
REGULAR_FROM = 1 / 3
MIN_TRIPS_PER_DAY = 1.0
# A station with a capacity in under this share of its slots is measured against its own range: the sum of
# these quantiles of its bikes. Empty stays 0, and a station with 6 to 14 bikes swings around 0.5.
OWN_RANGE_BELOW, OWN_RANGE_QUANTILES = 0.9, (0.02, 0.998)
# Above this share of such stations, a group is not described as so and so full.
OWN_RANGE_SHARE = 0.2

SignalKind = Literal["fill", "flow"]


@dataclass(frozen=True)
class Signal:
    """`values` is (stations, days, 72), NaN where unknown. The days are in order, but may have gaps.

    Fill is the share of docks with a bike. Flow is arrivals less departures an hour, as a share of the
    station's daily traffic, and `daily_trips` (stations, days) is then given.
    """

    values: np.ndarray
    is_working_day: np.ndarray
    daily_trips: np.ndarray | None = None
    is_own_range: np.ndarray | None = None
    """Under fill, the stations whose values are shares of their own range, for lack of a capacity."""

    def has_own_range(self, stations: np.ndarray) -> bool:
        """Whether so many of these stations lack a capacity that "% full" would be untrue of them."""
        return self.is_own_range is not None and bool(self.is_own_range[stations].mean() > OWN_RANGE_SHARE)

    @property
    def kind(self) -> SignalKind:
        return "fill" if self.daily_trips is None else "flow"

    @cached_property
    def traffic(self) -> np.ndarray:
        """Under flow, the mean daily arrivals and departures by which each station's values were divided."""
        assert self.daily_trips is not None
        return np.maximum(_mean_trips(self.daily_trips), MIN_TRIPS_PER_DAY)

    @property
    def is_too_quiet(self) -> np.ndarray:
        """Stations whose flow is a few stray trips, which the scaling would blow up."""
        if self.daily_trips is None:
            return np.zeros(len(self.values), dtype=bool)
        return _mean_trips(self.daily_trips) < MIN_TRIPS_PER_DAY


@dataclass(frozen=True)
class NamedSignal:
    """A signal with the id of each of its stations and the date of each of its days."""

    signal: Signal
    station_ids: np.ndarray
    days: np.ndarray

    def ids_of(self, positions: np.ndarray) -> pd.Categorical:
        """As categories, since some frames repeat each id thousands of times."""
        return pd.Categorical.from_codes(positions, self.station_ids)


def preferred_signals(wanted: str, fill_days: int, flow_days: int) -> list[str]:
    """The kinds to try in turn. auto is fill, unless trips cover over twice as many days."""
    if wanted != "auto":
        return [wanted]
    return ["flow", "fill"] if flow_days > 2 * fill_days else ["fill", "flow"]


def flow_signal(net_flow: np.ndarray, daily_trips: np.ndarray, is_working_day: np.ndarray) -> Signal:
    """Scale `net_flow` (stations, days, 72) in place by `daily_trips` (stations, days), NaN where unknown.

    A station is taken to be out of service before its first trip and after its last.
    """
    has_trips = daily_trips > 0
    has_opened = np.logical_or.accumulate(has_trips, axis=1)
    is_in_service = has_opened & np.logical_or.accumulate(has_trips[:, ::-1], axis=1)[:, ::-1]
    daily_trips = np.where(is_in_service, daily_trips, np.nan)
    net_flow[~is_in_service] = np.nan
    signal = Signal(net_flow, is_working_day, daily_trips)
    net_flow *= (SLOTS_PER_HOUR / signal.traffic)[:, None, None]
    return signal


def _mean_trips(daily_trips: np.ndarray) -> np.ndarray:
    return np.nan_to_num(known_mean(daily_trips, axis=1))


def open_times(is_known: np.ndarray) -> np.ndarray:
    """(stations, days, times) -> (days, times): when the network is open. Other times count against none."""
    stations = is_known.sum(axis=0)
    if not stations.any():
        return stations > 0
    return stations > CLOSED_BELOW * np.quantile(stations[stations > 0], 0.9)


def regular_times(is_open: np.ndarray) -> np.ndarray:
    """(days, times) -> (times,): the times of day at which the network is usually open."""
    days_open = is_open.sum(axis=0)
    return (days_open > 0) & (days_open >= REGULAR_FROM * days_open.max())


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, and NaN where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def known_mean(values: np.ndarray, axis: int) -> np.ndarray:
    """The mean of what is known along an axis, and NaN, without a warning, where nothing is."""
    is_known = ~np.isnan(values)
    return ratio(np.where(is_known, values, 0).sum(axis=axis, dtype=np.float64), is_known.sum(axis=axis))


def bridge_gaps(rows: np.ndarray) -> np.ndarray:
    """A copy with straight lines across each row's NaNs. A row with nothing known stays so."""
    bridged, steps = rows.copy(), np.arange(rows.shape[1])
    is_gap = np.isnan(rows)
    for row in np.flatnonzero(is_gap.any(axis=1) & ~is_gap.all(axis=1)):
        bridged[row] = np.interp(steps, steps[~is_gap[row]], rows[row, ~is_gap[row]])
    return bridged
