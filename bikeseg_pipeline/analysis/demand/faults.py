"""Stuck bikes, dead docks and frozen readings: what a feed shows as available, and no rider can use.

All three leave the same trace. A count stays put, or never passes some level, for so long that riders
would have moved it many times over. The evidence is the number of moves that were expected and did not come.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from bikeseg_pipeline.analysis.demand.history import PICKUPS, RETURNS, UNLIMITED, Hours, Intervals, first_rows

# The evidence needed for a level that is not passed in a spell: this much, and one more move for each
# bike or dock. Many spells are tried, and one may be a lull.
MOVES_IN_SPELL = 10.0
# Docks stay dead for weeks, so the whole period is one likely spell, which needs less.
MOVES_IN_PERIOD, MOVES_A_DOCK_IN_PERIOD = 2.5, 0.3
MOVES_FROZEN = 30.0
# A reading with less than this share of the station's usual places says nothing of its dead docks.
_USUAL_SIZE = 0.8


class Faults(NamedTuple):
    """For each reading: stuck bikes and dead docks as (readings, 2), and whether it is frozen."""

    unusable: np.ndarray
    is_frozen: np.ndarray


def find_faults(intervals: Intervals, hours: Hours, stations: int) -> Faults:
    moves, open_h = visible_moves(intervals, stations, len(hours.start), 1)
    rates = hours.by_cell(moves) / (hours.by_cell(open_h) + 1)
    activity = (moves.sum(axis=(0, 2)) + 1) / (np.einsum("shd,shd->h", rates[:, hours.cell], open_h) + 1)
    faults = Faults(np.zeros_like(intervals.supply), np.zeros(len(intervals.hour), bool))
    _find(first_rows(intervals.station, stations), intervals, hours.cell, rates, activity, faults)
    return faults


@njit(cache=True, nogil=True)
def visible_moves(
    intervals: Intervals, stations: int, hours: int, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """The falls in each supply, up to `most` an interval, and the hours in which it could have fallen."""
    moves, open_h = np.zeros((stations, hours, 2), np.float32), np.zeros((stations, hours, 2), np.float32)
    station, _, hour, length_h, change, supply = intervals
    for row in range(len(station)):
        for direction in range(2):
            if hour[row] >= 0 and supply[row, direction] > 0:
                fall = (2 * direction - 1) * change[row]
                moves[station[row], hour[row], direction] += min(max(fall, 0), most)
                open_h[station[row], hour[row], direction] += length_h[row]
    return moves, open_h


@njit(cache=True, nogil=True)
def _find(
    firsts: np.ndarray,
    intervals: Intervals,
    cell: np.ndarray,
    rates: np.ndarray,
    activity: np.ndarray,
    faults: Faults,
) -> None:
    for station in range(len(firsts) - 1):
        rows = slice(firsts[station], firsts[station + 1])
        hour, length_h, supply = intervals.hour[rows], intervals.length_h[rows], intervals.supply[rows]
        expected, places, is_used = np.zeros(supply.shape), 0.0, np.zeros(len(hour), np.bool_)
        for row in range(len(hour)):
            is_used[row] = supply[row, PICKUPS] >= 0
            places += is_used[row] * (supply[row, PICKUPS] + supply[row, RETURNS])
            for direction in range(2):
                if hour[row] >= 0 and supply[row, direction] > 0:
                    rate = rates[station, cell[hour[row]], direction] * activity[hour[row]]
                    expected[row, direction] = rate * length_h[row]
        least_places = _USUAL_SIZE * places / max(is_used.sum(), 1)

        is_frozen = faults.is_frozen[rows]
        _mark_frozen(supply, expected, is_frozen)
        for direction in range(2):
            for row in range(len(hour)):
                is_small = direction == RETURNS and supply[row, PICKUPS] + supply[row, RETURNS] < least_places
                is_used[row] &= not (is_frozen[row] or is_small)
            _mark_floors(supply, expected, is_used, direction, faults.unusable[rows])


@njit(cache=True, nogil=True)
def _mark_frozen(supply: np.ndarray, expected: np.ndarray, is_frozen: np.ndarray) -> None:
    """Where both kinds of move are possible and only one is missing, a dock is dead or a bike is stuck."""
    begin, pickups, returns = 0, 0.0, 0.0
    for row in range(len(supply) + 1):
        if row == len(supply) or supply[row, PICKUPS] != supply[begin, PICKUPS]:
            fewer = min(pickups, returns)
            if pickups + returns >= MOVES_FROZEN and (fewer == 0 or fewer >= MOVES_IN_SPELL):
                is_frozen[begin:row] = True
            begin, pickups, returns = row, 0.0, 0.0
        if row < len(supply):
            pickups, returns = pickups + expected[row, PICKUPS], returns + expected[row, RETURNS]


@njit(cache=True, nogil=True)
def _mark_floors(
    supply: np.ndarray, expected: np.ndarray, is_used: np.ndarray, direction: int, floors: np.ndarray
) -> None:
    """Give each reading the highest level that the supply rests on and never passes in a spell around it."""
    rows = len(supply)
    # A stack of the spells that are still open, with the lowest level at the bottom.
    level, begin, moves, top = np.empty(rows, np.int64), np.empty(rows, np.int64), np.empty(rows), -1
    for row in range(rows + 1):
        if row < rows and not is_used[row]:
            continue
        now, since = supply[row, direction] if row < rows else -1, row if top >= 0 else 0
        while top >= 0 and level[top] > now:
            since, needed = begin[top], MOVES_IN_SPELL + level[top]
            if direction == RETURNS and since == 0 and row == rows:
                needed = MOVES_IN_PERIOD + MOVES_A_DOCK_IN_PERIOD * level[top]
            if moves[top] >= needed and 0 < level[top] < UNLIMITED:
                for inside in range(since, row):
                    floor = min(level[top], supply[inside, direction])
                    floors[inside, direction] = max(floors[inside, direction], floor)
            top -= 1
        if row < rows:
            if top < 0 or level[top] < now:
                top += 1
                level[top], begin[top], moves[top] = now, since, 0.0
            moves[top] += expected[row, direction]
