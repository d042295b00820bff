"""The model's rates and its few network-wide numbers, fitted by Fisher scoring."""

from dataclasses import dataclass

import numpy as np

from bikeseg_pipeline.analysis.demand.faults import visible_moves
from bikeseg_pipeline.analysis.demand.history import VAN_MIN_BIKES, History, Hours, Intervals
from bikeseg_pipeline.analysis.demand.likelihood import (
    GROUPING,
    REBOUND,
    VANS,
    Evidence,
    Losses,
    Model,
    weigh,
)
from bikeseg_pipeline.analysis.demand.neighbours import Neighbours
from bikeseg_pipeline.analysis.demand.shrinkage import RatePosterior
from bikeseg_pipeline.analysis.demand.trips import (
    IntervalTrips,
    grouping_of,
    trips_by_hour,
    trips_by_interval,
)
from bikeseg_pipeline.analysis.parallel import parallel_map

ROUNDS = 5
# These two are costly to change, so they change only in some rounds.
_GROUPING_ROUNDS, _OVERFLOW_ROUNDS = (1, 3), (0, 1, 3)
_FIRST_GROUPING, _MOST_GROUPING = 0.08, 0.5
_FIRST_VAN_RATE = 0.01
_REBOUND_RANGE = (-1.5, 0.5)
# A day's activity is drawn toward 1, and an hour's toward its day's, as if by this many trips.
_DAY_PRIOR_TRIPS, _HOUR_PRIOR_TRIPS = 5, 10
_KINDS = (slice(0, 24), slice(24, 48))


@dataclass(frozen=True)
class Fit:
    model: Model
    losses: Losses
    # Whether each interval rests on trips, and not on polls alone.
    is_followed: np.ndarray
    # Of the log rates, on days off and on working days: each (stations, 48, 48), by hour and then direction.
    covariances: list[np.ndarray]
    # The hours of each cell that the rates rest on: (stations, cells).
    observed_h: np.ndarray


@dataclass(frozen=True)
class CountedTrips:
    """All that the fit needs of the single trips, which take far more memory."""

    by_interval: IntervalTrips
    grouping: float
    # The hours of the days on which a station has trips but no reading: (stations, hours, 1).
    is_unpolled: np.ndarray
    # The trips of those hours, if there are such hours: (stations, hours, 2).
    unpolled: np.ndarray | None

    @classmethod
    def of(cls, history: History, intervals: Intervals) -> "CountedTrips":
        ends, hours, stations = history.trip_ends, history.hours, len(history.stations)
        grouping = min(round(grouping_of(ends), 2), _MOST_GROUPING)
        unpolled, is_unpolled = None, _is_unpolled(history)
        if is_unpolled.any():
            unpolled = trips_by_hour(ends, hours, stations)
            unpolled *= is_unpolled
        return cls(
            trips_by_interval(ends, intervals, hours, stations, grouping), grouping, is_unpolled, unpolled
        )


@dataclass(frozen=True)
class _UnpolledTrips:
    """Trips on days without a reading, and the hours that could serve them: (stations, hours, 2)."""

    trips: np.ndarray
    open_h: np.ndarray

    def add_to(self, evidence: Evidence, model: Model, hours: Hours) -> None:
        weight = (1 - model.grouping) / (1 + model.grouping)
        expected = model.rates.astype(np.float32)[:, hours.cell]
        expected *= self.open_h
        expected *= model.activity[:, None]
        evidence.information[..., :2] += weight * hours.by_cell(expected)
        evidence.activity[:, 1] += weight * expected.sum(axis=(0, 2))
        surplus = np.subtract(self.trips, expected, out=expected)
        evidence.score[:] += weight * hours.by_cell(surplus)
        evidence.activity[:, 0] += weight * surplus.sum(axis=(0, 2))


def fit(
    history: History, intervals: Intervals, counted: CountedTrips, known_h: np.ndarray, neighbours: Neighbours
) -> Fit:
    """`known_h` is the time that `intervals` cover, as (stations, hours, 1)."""
    hours, stations = history.hours, len(history.stations)
    trips = counted.by_interval
    has_trips = trips.is_followed.any() or history.is_covered_by_trips.any()
    grouping = counted.grouping if has_trips else _FIRST_GROUPING
    moves, open_h = map(
        hours.by_cell, visible_moves(intervals, stations, len(hours.start), 3 * VAN_MIN_BIKES)
    )
    observed_h = hours.by_cell(known_h)

    unpolled, is_unpolled = None, counted.is_unpolled
    if counted.unpolled is not None:
        # Such a day is taken to be as often empty and full as the station's days with readings.
        open_share = (open_h + 1) / (observed_h + 1)
        unpolled = _UnpolledTrips(counted.unpolled, open_share[:, hours.cell] * is_unpolled)
        moves, open_h = moves + hours.by_cell(unpolled.trips), open_h + hours.by_cell(unpolled.open_h)
        observed_h = observed_h + hours.by_cell(is_unpolled.astype(np.float32))

    model = Model(_rough_rates(moves, open_h), np.ones(len(hours.start)), grouping, 0.0, _FIRST_VAN_RATE)
    segments = history.stations.segment.fillna(-1).to_numpy(np.int64)
    posteriors = [RatePosterior(model.rates[:, kind], segments) for kind in _KINDS]
    diverted = np.zeros(len(intervals.hour), np.float32)
    for number in range(ROUNDS):
        evidence, losses = weigh(model, intervals, trips, hours, diverted)
        if number in _OVERFLOW_ROUNDS:
            diverted = neighbours.overflow(losses)
        del losses  # Before the next are made: they are as long as the readings.
        if unpolled:
            unpolled.add_to(evidence, model, hours)
        if not has_trips and number in _GROUPING_ROUNDS:
            step = evidence.network[GROUPING, 0] / (evidence.network[GROUPING, 1] + 100)
            grouping = float(np.clip(round(grouping + step, 2), 0, _MOST_GROUPING))
        # The first rates are too rough to tell a surplus.
        step = evidence.network[REBOUND, 0] / (evidence.network[REBOUND, 1] + 10) if number else 0
        model = Model(
            rates=_updated_rates(posteriors, evidence),
            activity=_updated_activity(model.activity, evidence, hours),
            grouping=grouping,
            rebound=float(np.clip(model.rebound + step, *_REBOUND_RANGE)),
            van_rate=float(
                (evidence.network[VANS, 0] + 1) / (evidence.network[VANS, 1] + 1 / _FIRST_VAN_RATE)
            ),
        )
    return Fit(
        model,
        weigh(model, intervals, trips, hours, diverted)[1],
        trips.is_followed,
        [posterior.covariance for posterior in posteriors],
        observed_h[..., 0],
    )


def _is_unpolled(history: History) -> np.ndarray:
    hours, is_unpolled = history.hours, history.is_covered_by_trips.copy()
    if is_unpolled.any():
        hour = hours.at(history.readings.time)
        is_unpolled[history.readings.station[hour >= 0], hours.day[hour[hour >= 0]]] = False
    return is_unpolled[:, hours.day, None]


def _rough_rates(moves: np.ndarray, open_h: np.ndarray) -> np.ndarray:
    """Visible moves an hour, drawn toward the network's day at the station's size."""
    mean = (moves.sum() + 1.0) / (open_h.sum() + 1.0)
    shape = (moves.sum(axis=0) + 1.0) / (open_h.sum(axis=0) + 1 / mean)
    size = (moves.sum(axis=(1, 2)) + 1) / ((shape * open_h).sum(axis=(1, 2)) + 1)
    return (moves + 1.0).astype(float) / (open_h + 1 / (size[:, None, None] * shape))


def _updated_rates(posteriors: list[RatePosterior], evidence: Evidence) -> np.ndarray:
    def update(kind: int) -> np.ndarray:
        posteriors[kind].update(evidence.score[:, _KINDS[kind]], evidence.information[:, _KINDS[kind]])
        return posteriors[kind].rates

    return np.concatenate(parallel_map(update, range(len(_KINDS))), axis=1)


def _updated_activity(activity: np.ndarray, evidence: Evidence, hours: Hours) -> np.ndarray:
    """The evidence is read as trips seen, against trips expected at an activity of 1."""
    seen, expected = evidence.activity.sum(axis=1).clip(0), evidence.activity[:, 1] / activity
    by_day = (np.bincount(hours.day, seen) + _DAY_PRIOR_TRIPS) / (
        np.bincount(hours.day, expected) + _DAY_PRIOR_TRIPS
    )
    activity = (seen + _HOUR_PRIOR_TRIPS) / (expected + _HOUR_PRIOR_TRIPS / by_day[hours.day])
    return activity * hours.cells[hours.cell] / np.bincount(hours.cell, activity)[hours.cell]
