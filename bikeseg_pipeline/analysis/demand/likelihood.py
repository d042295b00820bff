"""One pass over the intervals: what they say about the model, and the trips that were lost in them.

In an interval, a station's log rate in one direction is the sum of
- its log rate in that cell, tilted toward the hours before and after;
- the log of the network's activity in that hour of that day;
- `rebound` times the station's recent surplus of pickups over returns, with the opposite sign for returns.
The riders that full neighbours turn away come on top of its own returns.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from bikeseg_pipeline.analysis.demand import transitions as table
from bikeseg_pipeline.analysis.demand.history import (
    CELLS,
    PICKUPS,
    RETURNS,
    VAN_MIN_BIKES,
    Hours,
    Intervals,
    first_rows,
)
from bikeseg_pipeline.analysis.demand.trips import IntervalTrips
from bikeseg_pipeline.analysis.parallel import parallel_map

# A surplus fades over this time.
MEMORY_H = 4.0
# A van's load is as likely to be any of this many numbers, counting both signs.
_VAN_LOADS = 24
_STEEPEST_TILT = 3.0
# From this supply on, the end of the station is too far off to matter.
_FAR = 10
# With this supply at both polls, no trip was lost between them.
_SAFE = 5
_TOP = table.LEVELS - 3
# Fixed, so that sums are the same on any number of cores.
_PARTS = 8

GROUPING, REBOUND, VANS = range(3)

_inlined = njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)


class Model(NamedTuple):
    rates: np.ndarray  # riders an hour: (stations, cells, 2)
    activity: np.ndarray  # by hour of the period; its mean in each cell is 1
    grouping: float  # the chance that a rider is followed by another of the same group
    rebound: float  # negative if a surplus of pickups is followed by fewer pickups and more returns
    van_rate: float  # visits an hour to one station


class Evidence(NamedTuple):
    """Scores (derivatives of the log-likelihood) and Fisher information, which add up over data."""

    # By the log rates of pickups and returns: (stations, cells, 2).
    score: np.ndarray
    # Pickups with pickups, returns with returns, and one with the other: (stations, cells, 3).
    information: np.ndarray
    # The score and information of the log activity: (hours, 2).
    activity: np.ndarray
    # Those of GROUPING and REBOUND, and the VANS' visits with the hours that polls alone cover: (3, 2).
    network: np.ndarray


class Losses(NamedTuple):
    """Expected lost trips and the share that could be served, as (intervals, 2); and what vans left."""

    lost: np.ndarray
    open_percent: np.ndarray
    van_bikes: np.ndarray

    @classmethod
    def blank(cls, intervals: int) -> "Losses":
        return cls(
            np.zeros((intervals, 2), np.float32),
            np.zeros((intervals, 2), np.uint8),
            np.zeros(intervals, np.int16),
        )


def weigh(
    model: Model, intervals: Intervals, trips: IntervalTrips, hours: Hours, diverted: np.ndarray
) -> tuple[Evidence, Losses]:
    """`diverted` are the riders that full neighbours send to the station in each interval."""
    losses = Losses.blank(len(diverted))
    stations = len(model.rates)
    by_hour = np.log(model.rates).reshape(stations, 2, 24, 2)
    tilt = (np.roll(by_hour, -1, axis=2) - np.roll(by_hour, 1, axis=2)) / 2
    score, information = np.zeros((stations, CELLS, 2)), np.zeros((stations, CELLS, 3))
    needs_table = np.count_nonzero(trips.is_followed) < np.count_nonzero(intervals.hour >= 0)
    weigh_rows = partial(
        _weigh,
        intervals,
        trips,
        hours,
        diverted,
        by_hour.reshape(score.shape),
        tilt.clip(-_STEEPEST_TILT, _STEEPEST_TILT).reshape(score.shape),
        np.log(model.activity),
        model,
        table.transitions(model.grouping) if needs_table else table.NO_TRANSITIONS,
        score,
        information,
        losses,
    )
    cuts = first_rows(intervals.station, stations)[np.linspace(0, stations, _PARTS + 1).astype(int)]
    activity, network = (
        np.sum(sums, axis=0) for sums in zip(*parallel_map(weigh_rows, pairwise(cuts)), strict=True)
    )
    return Evidence(score, information, activity, network), losses


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _weigh(
    intervals: Intervals,
    trips: IntervalTrips,
    hours: Hours,
    diverted: np.ndarray,
    log_rates: np.ndarray,
    tilts: np.ndarray,
    log_activity: np.ndarray,
    model: Model,
    transitions: table.Transitions,
    score: np.ndarray,
    information: np.ndarray,
    losses: Losses,
    rows: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray]:
    station, start, hour, length_h, change, supply = intervals
    hour_start, _, cell_of_hour, _ = hours
    trip_counts, shortage_h, unexplained, is_followed = trips
    _, _, grouping, rebound, van_rate = model
    lost, open_percent, van_bikes = losses
    outcomes, fisher = transitions
    activity, network = np.zeros((len(hour_start), 2)), np.zeros((3, 2))
    recent_surplus = recent_information = 0.0
    for row in range(rows[0], rows[1]):
        s, h, length = station[row], hour[row], length_h[row]
        if h < 0:
            recent_surplus = recent_information = 0.0
            continue

        # The logs of the pickups and returns that are wanted in the interval.
        cell, surplus = cell_of_hour[h], min(max(recent_surplus / (2 + recent_information), -1.0), 1.0)
        shared, from_hour = np.log(length) + log_activity[h], (start[row] - hour_start[h]) * (1 / 3600)
        log_pickups = log_rates[s, cell, PICKUPS] + _tilted(tilts[s, cell, PICKUPS], from_hour, length)
        log_returns = log_rates[s, cell, RETURNS] + _tilted(tilts[s, cell, RETURNS], from_hour, length)
        log_pickups += shared + rebound * surplus
        log_returns += shared - rebound * surplus
        own = 1.0  # The share of those returns that were meant for this station.
        if diverted[row] > 1e-3:
            returns = np.exp(log_returns) + diverted[row]
            own, log_returns = 1 - diverted[row] / returns, np.log(returns)

        # What the interval says of them, and the shares of them that found no supply.
        if is_followed[row]:
            no_bike, no_dock = shortage_h[row, PICKUPS] / length, shortage_h[row, RETURNS] / length
            pickups, returns = (
                np.exp(log_pickups) * max(1 - no_bike, 0),
                np.exp(log_returns) * max(1 - no_dock, 0),
            )
            said = _from_trips(
                trip_counts[row, PICKUPS], trip_counts[row, RETURNS], pickups, returns, grouping
            )
            van_bikes[row] = unexplained[row]
        else:
            bikes, docks, van_chance = (
                supply[row, PICKUPS],
                supply[row, RETURNS],
                van_rate * length / _VAN_LOADS,
            )
            # The table is read from the side of the supply that is nearer to running out.
            if bikes + change[row] <= docks:
                said = _from_polls(outcomes, fisher, log_pickups, log_returns, bikes, change[row], van_chance)
            else:
                said = _swapped(
                    _from_polls(outcomes, fisher, log_returns, log_pickups, docks, -change[row], van_chance)
                )
            no_bike = _lost_share(outcomes, log_pickups, log_returns, bikes, change[row], said.by_van)
            no_dock = _lost_share(outcomes, log_returns, log_pickups, docks, -change[row], said.by_van)
            van_bikes[row] = change[row] * (said.by_van > 0.5)
            network[GROUPING, 0] += said.grouping_score
            network[GROUPING, 1] += said.grouping_information
            network[VANS, 0] += said.by_van
            network[VANS, 1] += length
        lost[row, PICKUPS] = no_bike * np.exp(log_pickups) if no_bike > 0 else 0
        lost[row, RETURNS] = no_dock * np.exp(log_returns) * own if no_dock > 0 else 0
        open_percent[row, PICKUPS] = 100.5 - 100 * min(no_bike, 1.0)
        open_percent[row, RETURNS] = 100.5 - 100 * min(no_dock, 1.0)

        pickup_score, return_score, pickup_information, return_information, mixed, _, _, _ = said
        activity[h, 0] += pickup_score + return_score
        activity[h, 1] += pickup_information + return_information + 2 * mixed
        return_score, return_information, mixed = own * return_score, own**2 * return_information, own * mixed
        score[s, cell, PICKUPS] += pickup_score
        score[s, cell, RETURNS] += return_score
        information[s, cell, PICKUPS] += pickup_information
        information[s, cell, RETURNS] += return_information
        information[s, cell, 2] += mixed

        net_score, net_information = (
            pickup_score - return_score,
            pickup_information + return_information - 2 * mixed,
        )
        network[REBOUND, 0] += net_score * surplus
        network[REBOUND, 1] += net_information * surplus**2
        fading = 1 / (1 + length * (1 / MEMORY_H))
        recent_surplus = fading * recent_surplus + net_score + rebound * surplus * net_information
        recent_information = fading * recent_information + net_information
    return activity, network


class _Said(NamedTuple):
    """One interval's evidence on its two log rates and on the grouping, and the chance that a van came."""

    first_score: float
    second_score: float
    first_information: float
    second_information: float
    mixed_information: float
    grouping_score: float
    grouping_information: float
    by_van: float


@_inlined
def _swapped(said: _Said) -> _Said:
    return _Said(said[1], said[0], said[3], said[2], said[4], said[5], said[6], said[7])


@_inlined
def _tilted(tilt: float, from_hour: float, length: float) -> float:
    """What a tilt adds to an interval's log rate. The second term keeps the hour's mean rate as it was."""
    return tilt * (from_hour + (length - 1) / 2) - tilt**2 * max(1 - length**2, 0) * (1 / 24)


@_inlined
def _from_trips(departures: int, arrivals: int, pickups: float, returns: float, grouping: float) -> _Said:
    """Trips come in groups, so each says less than an independent one."""
    weight = (1 - grouping) / (1 + grouping)
    scores = weight * (departures - pickups), weight * (arrivals - returns)
    return _Said(scores[0], scores[1], weight * pickups, weight * returns, 0.0, 0.0, 0.0, 0.0)


@_inlined
def _from_polls(
    outcomes: np.ndarray,
    fisher: np.ndarray,
    log_use: float,
    log_renew: float,
    supply: int,
    change: int,
    van_chance: float,
) -> _Said:
    ratio, size, use_offset, renew_offset = _nearest_rates(log_use, log_renew)
    before, after = _levels(supply, change)
    by_riders = 1.0
    if abs(change) >= VAN_MIN_BIKES:
        chance = outcomes[ratio, size, before, after, table.CHANCE]
        by_riders = chance / (chance + van_chance)
    using = by_riders * fisher[ratio, size, before, table.USE_USE]
    renewing = by_riders * fisher[ratio, size, before, table.RENEW_RENEW]
    mixed = by_riders * fisher[ratio, size, before, table.USE_RENEW]
    use_score = by_riders * outcomes[ratio, size, before, after, table.USE_SCORE]
    renew_score = by_riders * outcomes[ratio, size, before, after, table.RENEW_SCORE]
    return _Said(
        # The scores are carried from the table's rates to the exact ones along their expected slopes.
        use_score - using * use_offset - mixed * renew_offset,
        renew_score - mixed * use_offset - renewing * renew_offset,
        using,
        renewing,
        mixed,
        by_riders * outcomes[ratio, size, before, after, table.GROUPING_SCORE],
        by_riders * fisher[ratio, size, before, table.GROUPING_GROUPING],
        1 - by_riders,
    )


@_inlined
def _lost_share(
    outcomes: np.ndarray, log_use: float, log_renew: float, supply: int, change: int, by_van: float
) -> float:
    if min(supply, supply + change) >= _SAFE:
        return 0.0
    ratio, size, _, _ = _nearest_rates(log_use, log_renew)
    before, after = _levels(supply, change)
    # On average, a van comes in the middle of the interval.
    around_van = ((before == 0) + (after == 0)) / 2
    return (1 - by_van) * outcomes[ratio, size, before, after, table.LOST_SHARE] + by_van * around_van


@_inlined
def _nearest_rates(log_use: float, log_renew: float) -> tuple[int, int, float, float]:
    """The table's nearest ratio and size, and how far the two log rates lie from those."""
    log_size = max(log_use, log_renew, table.FIRST_LOG_SIZE)
    log_ratio = min(max(log_use - log_renew, table.FIRST_LOG_RATIO), -table.FIRST_LOG_RATIO)
    size = min(int((log_size - table.FIRST_LOG_SIZE) * (1 / table.LOG_SIZE_STEP) + 0.5), table.SIZES - 1)
    ratio = int((log_ratio - table.FIRST_LOG_RATIO) * (1 / table.LOG_RATIO_STEP) + 0.5)
    offset = log_size - table.FIRST_LOG_SIZE - size * table.LOG_SIZE_STEP
    tabulated = table.FIRST_LOG_RATIO + ratio * table.LOG_RATIO_STEP
    return (
        ratio,
        size,
        offset + min(log_ratio, 0) - min(tabulated, 0),
        offset - max(log_ratio, 0) + max(tabulated, 0),
    )


@_inlined
def _levels(supply: int, change: int) -> tuple[int, int]:
    """The table's levels for a supply before and after a change."""
    after = max(supply + change, 0)
    shift = max(min(supply, after) - max(min(_FAR, _TOP - abs(change)), 1), 0)
    return min(supply - shift, _TOP), min(after - shift, _TOP)
