"""From a network's history to its demand and its lost trips."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.demand.faults import Faults, find_faults
from bikeseg_pipeline.analysis.demand.fitting import CountedTrips, Fit, fit
from bikeseg_pipeline.analysis.demand.history import PICKUPS, RETURNS, History, Intervals, Readings
from bikeseg_pipeline.analysis.demand.neighbours import Neighbours
from bikeseg_pipeline.analysis.parallel import parallel_map

# The network counts as closed in an hour that is seen less than this share of the best-seen one.
_LEAST_SEEN = 0.05


@dataclass(frozen=True)
class Demand:
    """The first three are means for an hour, as (stations, cells, 2), and NaN where they cannot be known."""

    rates: np.ndarray
    lost: np.ndarray
    # The part of `lost` that a station nearby could have served.
    lost_nearby: np.ndarray
    # The sampling variance of each station's lost trips on a mean day.
    lost_variance: np.ndarray
    # Mean minutes of the hour in which the only free docks were dead ones: (stations, cells).
    minutes_at_dead_docks: np.ndarray
    grouping: float
    # The mean time between polls, where they are all that is known; else 0.
    poll_minutes: float
    has_trips: bool
    faults: Faults
    # Without what is unusable or frozen.
    intervals: Intervals
    # `station`, `start`, `end`, and the `bikes` left, which are negative if taken.
    van_visits: pd.DataFrame

    @property
    def has_losses(self) -> np.ndarray:
        """Whether each station's readings say anything of its lost trips."""
        return ~np.isnan(self.lost).all(axis=(1, 2))


@dataclass(frozen=True)
class Observations:
    """A history with its faults taken out and its trips counted."""

    faults: Faults
    intervals: Intervals
    trips: CountedTrips
    has_trips: bool

    @classmethod
    def of(cls, history: History, hold_minutes: float) -> "Observations":
        """Readings more than `hold_minutes` apart leave the time between them unknown."""
        hours, readings = history.hours, history.readings
        faults = find_faults(Intervals.between(readings, hours, hold_minutes), hours, len(history.stations))
        bikes = np.where(faults.is_frozen, -1, readings.bikes - faults.unusable[:, 0])
        usable = Readings(readings.station, readings.time, bikes, readings.free - faults.unusable[:, 1])
        intervals = Intervals.between(usable, hours, hold_minutes)
        return cls(faults, intervals, CountedTrips.of(history, intervals), len(history.trip_ends.time) > 0)


def estimate_demand(history: History, hold_minutes: float = 120, nearby_m: float = 300) -> Demand:
    return demand_from(history, Observations.of(history, hold_minutes), nearby_m)


def demand_from(history: History, seen: Observations, nearby_m: float) -> Demand:
    """It does not use the history's `trip_ends`."""
    hours, stations, intervals = history.hours, len(history.stations), seen.intervals
    known_by_hour = intervals.by_hour(intervals.length_h[:, None], stations, hours)

    neighbours = Neighbours.of(history.stations, intervals, hours)
    fitted = fit(history, intervals, seen.trips, known_by_hour, neighbours)
    losses, known_h = fitted.losses, hours.by_cell(known_by_hour)
    lost = hours.by_cell(intervals.by_hour(losses.lost, stations, hours))

    def served_nearby(direction: int) -> np.ndarray:
        served = neighbours.served_within(nearby_m, losses, direction)
        return intervals.by_hour(served[:, None], stations, hours)

    lost_nearby = hours.by_cell(np.concatenate(parallel_map(served_nearby, (PICKUPS, RETURNS)), axis=2))

    seen_h = fitted.observed_h.sum(axis=0).reshape(2, 24)
    is_open = (seen_h > _LEAST_SEEN * seen_h.max(axis=1, keepdims=True)).ravel()
    has_rates = is_open & (fitted.observed_h.sum(axis=1, keepdims=True) > 0)
    known_h = np.where(has_rates[..., None] & (known_h > 0), known_h.astype(float), np.nan)
    lost = lost / known_h
    is_secretly_full = (intervals.supply[:, RETURNS] == 0) & (history.readings.free > 0)
    full_h = intervals.by_hour((is_secretly_full * intervals.length_h)[:, None], stations, hours)
    by_polls = intervals.length_h[(intervals.hour >= 0) & ~fitted.is_followed]
    return Demand(
        # A busy spell can lose more than the mean rate, where few hours are known.
        rates=np.where(has_rates[..., None], np.fmax(fitted.model.rates, lost), np.nan),
        lost=lost,
        lost_nearby=np.minimum(lost_nearby / known_h, lost),
        lost_variance=_lost_variance(lost, known_h, np.repeat(history.day_shares, 24), fitted),
        minutes_at_dead_docks=60 * (hours.by_cell(full_h) / known_h)[..., 0],
        grouping=fitted.model.grouping,
        poll_minutes=60 * float(by_polls.mean(dtype=float)) if len(by_polls) else 0.0,
        has_trips=seen.has_trips,
        faults=seen.faults,
        intervals=intervals,
        van_visits=_van_visits(intervals, losses.van_bikes),
    )


def _lost_variance(lost: np.ndarray, known_h: np.ndarray, shares: np.ndarray, fitted: Fit) -> np.ndarray:
    """What the rates leave open, and the chance in how many riders came while a station was short."""
    weighted = np.nan_to_num(lost) * shares[:, None]
    by_kind = weighted.reshape(len(lost), 2, -1)
    of_rates = sum(
        np.vecdot(by_kind[:, kind], np.matvec(covariance, by_kind[:, kind]))
        for kind, covariance in enumerate(fitted.covariances)
    )
    dispersion = (1 + fitted.model.grouping) / (1 - fitted.model.grouping)
    return of_rates + dispersion * np.nansum(weighted * shares[:, None] / np.maximum(known_h, 1), axis=(1, 2))


def _van_visits(intervals: Intervals, van_bikes: np.ndarray) -> pd.DataFrame:
    """A van that is at work over several polls makes one visit."""
    rows = np.flatnonzero(van_bikes)
    is_new = (np.diff(rows, prepend=-2) > 1) | (np.diff(np.sign(van_bikes[rows]), prepend=0) != 0)
    parts = pd.DataFrame(
        {
            "station": intervals.station[rows],
            "start": intervals.start[rows],
            "end": intervals.start[rows + 1],
            "bikes": van_bikes[rows].astype(int),
        }
    )
    return parts.groupby(is_new.cumsum()).agg(
        {"station": "first", "start": "first", "end": "last", "bikes": "sum"}
    )
