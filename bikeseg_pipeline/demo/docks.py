"""Wanted rides played through stations with few bikes and docks, so that what is lost is known exactly."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial import KDTree

# A rider who finds this many stations full in a row hands the bike to the operator.
STATIONS_TRIED = 40
VAN_MIN_BIKES = 5


@dataclass(frozen=True)
class WantedRides:
    """Times are in seconds. `follows` is the ride without which this one is not wanted, or -1."""

    start: np.ndarray
    end: np.ndarray
    origin: np.ndarray
    destination: np.ndarray
    follows: np.ndarray


@dataclass(frozen=True)
class VanCalls:
    """At each call, a van brings the station to `level`, unless that would move too few bikes."""

    time: np.ndarray
    station: np.ndarray
    level: np.ndarray


class Changes(NamedTuple):
    """Bikes that came to stations or left them."""

    time: np.ndarray
    station: np.ndarray
    bikes: np.ndarray

    def total_by(self, times: np.ndarray | list[float], stations: int) -> np.ndarray:
        """The sum of the changes up to each of the rising `times`, as (times, stations)."""
        cells = np.searchsorted(times, self.time) * stations + self.station
        sums = np.bincount(cells, self.bikes, (len(times) + 1) * stations).reshape(-1, stations)
        return sums[:-1].cumsum(axis=0).astype(np.int64)


@dataclass(frozen=True)
class Outcome:
    """What became of each ride and each van call. `ended_at` is a station, or -1."""

    is_served: np.ndarray
    is_lost_pickup: np.ndarray
    is_lost_return: np.ndarray
    ended_at: np.ndarray
    van_bikes: np.ndarray
    changes: Changes


def nearest_stations(east_north: np.ndarray) -> np.ndarray:
    """For each station, the stations that a rider tries in turn: itself, then the others by distance."""
    _, nearest = KDTree(east_north).query(east_north, min(STATIONS_TRIED, len(east_north)))
    return np.column_stack([np.arange(len(east_north)), nearest])


def play(
    rides: WantedRides, vans: VanCalls, bikes: np.ndarray, docks: np.ndarray, nearest: np.ndarray
) -> Outcome:
    """Start with `bikes`. A rider at an empty station gives up, and one at a full station rides on."""
    count = len(rides.start)
    time = np.concatenate([rides.start, rides.end, vans.time])
    station = np.concatenate([rides.origin, rides.destination, vans.station]).astype(np.int64)
    order = np.argsort(time, kind="stable")
    change, is_lost = _play(order, station, rides.follows, vans.level, bikes.copy(), docks, nearest)
    return Outcome(
        is_served=change[:count] != 0,
        is_lost_pickup=is_lost[:count],
        is_lost_return=is_lost[count : 2 * count],
        ended_at=np.where(change[count : 2 * count] != 0, station[count : 2 * count], -1),
        van_bikes=change[2 * count :],
        changes=Changes(time, station, change),
    )


@njit(cache=True)
def _play(
    order: np.ndarray,
    station: np.ndarray,
    follows: np.ndarray,
    van_level: np.ndarray,
    bikes: np.ndarray,
    docks: np.ndarray,
    nearest: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Events are the pickups, then the returns, then the van calls. A diverted return changes `station`."""
    rides = len(follows)
    change, is_lost = np.zeros(len(order), np.int64), np.zeros(len(order), np.bool_)
    for event in order:
        here = station[event]
        if event < rides:
            if follows[event] < 0 or not is_lost[follows[event]]:
                is_lost[event] = bikes[here] == 0
                change[event] = 0 if is_lost[event] else -1
        elif event >= 2 * rides:
            wanted = min(van_level[event - 2 * rides], docks[here]) - bikes[here]
            change[event] = wanted if abs(wanted) >= VAN_MIN_BIKES else 0
        elif change[event - rides]:
            is_lost[event] = bikes[here] >= docks[here]
            for other in nearest[here]:
                if bikes[other] < docks[other]:
                    station[event], change[event] = other, 1
                    break
        bikes[station[event]] += change[event]
    return change, is_lost
