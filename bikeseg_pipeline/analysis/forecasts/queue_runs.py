"""The queue model of demand, run forward from each origin with rates from the days before it.

The rates are plainer than the demand step's, as they must be found anew for every origin.
"""

import numpy as np
from numba import njit

from bikeseg_pipeline.analysis.demand.queue import run_forward
from bikeseg_pipeline.analysis.forecasts.cases import Cases
from bikeseg_pipeline.analysis.forecasts.grid import EarlierDays
from bikeseg_pipeline.analysis.forecasts.spans import HISTORY_DAYS, SLOT_MINUTES, SLOTS_PER_DAY

# A larger change within a slot is taken for a van.
MOST_RIDERS = 9
GROUPING = 0.2
# The network's day, scaled to the station, counts as much as this many trips of the station's own.
NETWORK_TRIPS = 3.0
# The queue is followed this many bikes to either side, so that a huge station takes no longer than others.
REACH = 40
_SLOTS_PER_HOUR = 60 // SLOT_MINUTES


@njit(cache=True, nogil=True)
def count_flows(last_bikes: np.ndarray, minutes_empty: np.ndarray, minutes_full: np.ndarray) -> np.ndarray:
    """Each slot's drop and rise, and the shares of it in which a bike and a dock were to be had.

    All four are 0 where unknown. The last row sums the network: (stations + 1, slots, 4).
    """
    stations, slots = last_bikes.shape
    flows = np.zeros((stations + 1, slots, 4), np.float32)
    for row in range(stations):
        for slot in range(1, slots):
            change = last_bikes[row, slot] - last_bikes[row, slot - 1]
            if abs(change) <= MOST_RIDERS:
                empty, full = minutes_empty[row, slot], minutes_full[row, slot]
                flows[row, slot, 0], flows[row, slot, 1] = max(-change, 0), max(change, 0)
                flows[row, slot, 2] = max(1 - empty / SLOT_MINUTES, 0) if empty > 0 else 1
                flows[row, slot, 3] = max(1 - full / SLOT_MINUTES, 0) if full > 0 else 1
                for kind in range(4):
                    flows[stations, slot, kind] += flows[row, slot, kind]
    return flows


@njit(cache=True, nogil=True)
def run_queues(
    flows: np.ndarray, cases: Cases, days: EarlierDays, now: np.ndarray, docks: np.ndarray
) -> np.ndarray:
    """The mean change, its spread, and the chances of no bike and of no dock: (4, cases, targets)."""
    found = np.empty((4, *cases.target.shape), np.float32)
    for case in range(len(cases.row)):
        origin, bikes, top = cases.origin[case], round(now[case]), round(docks[case])
        levels = np.arange(max(bikes - REACH, 0), min(bikes + REACH, top) + 1)
        start = (levels == bikes).astype(np.float64)
        rates = _rates(
            flows[cases.row[case]], flows[-1], days, cases.since[case], origin, cases.target[case, -1]
        )
        path = run_forward(start, rates, GROUPING)[0]
        for column, target in enumerate(cases.target[case]):
            before, after = path[target - origin - 1] if target > origin else start, path[target - origin]
            mean = square = 0.0
            for index, level in enumerate(levels):
                chance, change = (before[index] + after[index]) / 2, level - bikes
                mean, square = mean + chance * change, square + chance * change**2
            found[0, case, column], found[1, case, column] = mean, np.sqrt(abs(square - mean**2))
            found[2, case, column] = (before[0] + after[0]) / 2 * (levels[0] == 0)
            found[3, case, column] = (before[-1] + after[-1]) / 2 * (levels[-1] == top)
    return found


@njit(cache=True, nogil=True)
def _rates(
    own: np.ndarray, network: np.ndarray, days: EarlierDays, since: int, origin: int, last: int
) -> np.ndarray:
    """The pickups and returns wanted in each slot up to `last`: riders over the time to serve them."""
    rates = np.empty((last - origin + 1, 2))
    overall, hour = np.zeros((2, 4), np.float32), np.empty((2, 4), np.float32)
    first = max(origin - HISTORY_DAYS * SLOTS_PER_DAY, since)
    _add(overall[0], own, first, origin, np.float32(1))
    _add(overall[1], network, first, origin, np.float32(1))
    for step in range(0, len(rates), _SLOTS_PER_HOUR):
        middle = min(origin + step + 1, len(days.slot) - 1)
        hour[:] = 0
        for day in range(HISTORY_DAYS):
            centre = days.slot[middle, day]
            if centre >= 0:
                end, weight = min(centre + 2, origin), days.weight[middle, day]
                _add(hour[0], own, max(centre - 1, since), end, weight)
                _add(hour[1], network, max(centre - 1, 0), end, weight)
        for side in range(2):
            usual = (overall[1, side] + 0.1) / (overall[1, side + 2] + 1)
            size = (overall[0, side] + NETWORK_TRIPS) / (overall[0, side + 2] * usual + NETWORK_TRIPS)
            prior = size * (hour[1, side] + usual) / (hour[1, side + 2] + 1)
            rate = (hour[0, side] + NETWORK_TRIPS) / (hour[0, side + 2] + NETWORK_TRIPS / prior)
            rates[step : step + _SLOTS_PER_HOUR, side] = min(rate, MOST_RIDERS)
    return rates


@njit(cache=True, nogil=True)
def _add(sums: np.ndarray, flows: np.ndarray, first: int, end: int, weight: np.float32) -> None:
    drops = rises = with_bikes = with_docks = np.float32(0)
    for slot in range(first, end):
        drops, rises = drops + flows[slot, 0], rises + flows[slot, 1]
        with_bikes, with_docks = with_bikes + flows[slot, 2], with_docks + flows[slot, 3]
    sums[0], sums[1] = sums[0] + weight * drops, sums[1] + weight * rises
    sums[2], sums[3] = sums[2] + weight * with_bikes, sums[3] + weight * with_docks
