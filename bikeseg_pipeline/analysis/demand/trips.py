"""Trips set against the polls: when a station could serve riders, and what only a van explains."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from bikeseg_pipeline.analysis.demand.history import (
    PICKUPS,
    RETURNS,
    VAN_MIN_BIKES,
    Hours,
    Intervals,
    TripEnds,
    first_rows,
    hour_at,
)

# Riders who start at one station within this time may be a group.
TOGETHER_S = 300
# Trips may leave at most this share of a station's changes unexplained. If they leave more, its polls are
# used alone: the trip files may call it by another id, round their times, or keep another clock.
_MOST_UNEXPLAINED = 0.6


class IntervalTrips(NamedTuple):
    """For each interval. The first two are (intervals, 2)."""

    trips: np.ndarray
    # The hours without supply. With a little supply, an hour counts by the share of a group that is lost.
    shortage_h: np.ndarray
    van_bikes: np.ndarray
    # Whether the three above are to be used.
    is_followed: np.ndarray


def grouping_of(ends: TripEnds) -> float:
    """The chance that a rider is followed by another of the same group.

    Pairs of starts up to TOGETHER_S apart are groups or chance. Pairs in the next such span show the chance.
    """
    starts = near = next_near = 0
    for first, last in pairwise(first_rows(ends.station, ends.station.max(initial=0) + 1)):
        times = ends.time[first:last][ends.direction[first:last] == PICKUPS]
        starts += len(times)
        near += _pairs_within(times, TOGETHER_S)
        next_near += _pairs_within(times, 2 * TOGETHER_S)
    companions = max(2 * near - next_near, 0) / max(starts, 1)
    return companions / (1 + companions)


def trips_by_interval(
    ends: TripEnds, intervals: Intervals, hours: Hours, stations: int, grouping: float
) -> IntervalTrips:
    rows = len(intervals.hour)
    is_followed = (intervals.hour >= 0) & hours.has_trips[intervals.hour]
    found = IntervalTrips(
        np.zeros((rows, 2), np.int16), np.zeros((rows, 2), np.float32), np.zeros(rows, np.int16), is_followed
    )
    if is_followed.any():
        unexplained, changes = _follow(
            ends, intervals, stations, np.append(grouping ** np.arange(8), 0), found
        )
        is_followed &= (unexplained <= _MOST_UNEXPLAINED * changes)[intervals.station]
        _keep_vans(found.van_bikes)
    return found


def _keep_vans(unexplained: np.ndarray) -> None:
    """A change that the interval before or after undoes is no van, but a feed that lags behind the trips."""
    padded = np.pad(unexplained, 1)
    for other in (0, padded[:-2], padded[2:]):
        unexplained[np.abs(padded[1:-1] + other) < VAN_MIN_BIKES] = 0


@njit(cache=True, nogil=True)
def trips_by_hour(ends: TripEnds, hours: Hours, stations: int) -> np.ndarray:
    """(stations, hours, 2)"""
    trips, hour = np.zeros((stations, len(hours.start), 2), np.float32), -1
    for row, station in enumerate(ends.station):
        hour = hour_at(hours.start, ends.time[row], hour)
        if hour >= 0:
            trips[station, hour, ends.direction[row]] += 1
    return trips


@njit(cache=True, nogil=True)
def _pairs_within(times: np.ndarray, span: float) -> int:
    pairs = first = 0
    for last, time in enumerate(times):
        while times[first] <= time - span:
            first += 1
        pairs += last - first
    return pairs


@njit(cache=True, nogil=True)
def _follow(
    ends: TripEnds, intervals: Intervals, stations: int, share_lost: np.ndarray, found: IntervalTrips
) -> np.ndarray:
    """Follow each station's bikes from poll to poll, trip by trip. `share_lost` is by the supply left.

    Returns the unexplained changes and all changes, with vans' counted as small: (2, stations).
    """
    station, start, _, _, change, supply = intervals
    trips, shortage_h, van_bikes, is_followed = found
    totals = np.zeros((2, stations))
    last, far = 0, len(share_lost) - 1
    for row in range(len(station)):
        if not is_followed[row]:
            continue
        since, until, end = start[row], start[row + 1], last
        while end < len(ends.time) and (ends.station[end], ends.time[end]) <= (station[row], since):
            end += 1
        last = end
        while last < len(ends.time) and ends.station[last] == station[row] and ends.time[last] <= until:
            trips[row, ends.direction[last]] += 1
            last += 1
        unexplained = van_bikes[row] = change[row] - trips[row, RETURNS] + trips[row, PICKUPS]
        totals[0, station[row]] += min(abs(unexplained), VAN_MIN_BIKES)
        totals[1, station[row]] += min(abs(change[row]), VAN_MIN_BIKES)

        bikes, docks, halfway = int(supply[row, PICKUPS]), int(supply[row, RETURNS]), (since + until) / 2
        while since < until:
            time, step = (ends.time[end], 2 * ends.direction[end] - 1) if end < last else (until, 0)
            # What the trips do not explain came halfway, or before a trip that needed it.
            if unexplained and time > halfway:
                time, step, unexplained = halfway, unexplained, 0
            elif unexplained and min(bikes + step, docks - step) < 0:
                time, step, unexplained = (since + time) / 2, unexplained, 0
            else:
                end += 1
            shortage_h[row, PICKUPS] += (time - since) / 3600 * share_lost[min(max(bikes, 0), far)]
            shortage_h[row, RETURNS] += (time - since) / 3600 * share_lost[min(max(docks, 0), far)]
            since, bikes, docks = time, bikes + step, docks - step
    return totals
