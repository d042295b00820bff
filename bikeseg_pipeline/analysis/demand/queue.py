"""A station as a queue of bikes, with as many places as it has usable docks.

`rates` are the pickups and returns wanted in each of some consecutive spans of time, as (spans, 2). Riders
come at random, in groups: `grouping` is the chance that a rider is followed by another. A group takes what
there is, and the rest of it is lost. Both functions are exact, by uniformization.
"""

import numpy as np
from numba import njit

# The chance of more groups in a span than are followed up.
_TAIL = 1e-6
# A busier span is cut into pieces, as the chance of no group at all would underflow.
_MOST_GROUPS = 200


@njit(cache=True, nogil=True, fastmath=True)
def expected_losses(
    rates: np.ndarray, afterwards: np.ndarray, grouping: float, discount: float, is_dockless: bool
) -> np.ndarray:
    """The trips lost from the start of each span on, by the bikes then: (spans, docks + 1).

    `afterwards` are those lost after the last span, by the bikes at its end. Each span counts `discount`
    times as much as the one before it. A dockless station loses no returns.
    """
    docks = len(afterwards) - 1
    losses = np.zeros((len(rates), docks + 1))
    left_over = grouping ** np.arange(docks + 1)
    later, after_pickup = afterwards.copy(), np.zeros(docks + 1)
    for span in range(len(rates) - 1, -1, -1):
        later *= discount
        pieces, groups, pickups = _pieces(rates[span], grouping)
        for _ in range(pieces):
            chance = np.exp(-groups)
            after_groups, tail, count = later.copy(), 1 - chance, 0
            later *= chance
            while tail > _TAIL:
                count += 1
                chance *= groups / count
                tail -= chance
                weight = chance + tail * (tail <= _TAIL)
                # A group's size is geometric, so each level's mean follows from its neighbour's.
                mean = after_groups[0]
                for bikes in range(docks + 1):
                    after_pickup[bikes] = mean + left_over[bikes] / (1 - grouping)
                    mean = (1 - grouping) * after_groups[bikes] + grouping * mean
                mean = after_groups[docks]
                for bikes in range(docks, -1, -1):
                    after_return = mean + (0 if is_dockless else left_over[docks - bikes] / (1 - grouping))
                    mean = (1 - grouping) * after_groups[bikes] + grouping * mean
                    after_groups[bikes] = pickups * after_pickup[bikes] + (1 - pickups) * after_return
                    later[bikes] += weight * after_groups[bikes]
        for bikes in range(docks + 1):
            losses[span, bikes] = later[bikes]
    return losses


@njit(cache=True, nogil=True, fastmath=True)
def run_forward(chances: np.ndarray, rates: np.ndarray, grouping: float) -> tuple[np.ndarray, np.ndarray]:
    """From the chance of each number of bikes now, those at the end of each span, and the trips lost in it.

    The results are (spans, docks + 1) and (spans, 2).
    """
    docks = len(chances) - 1
    path, lost = np.zeros((len(rates), docks + 1)), np.zeros((len(rates), 2))
    left_over = grouping ** np.arange(docks + 1)
    now, after = chances.copy(), np.zeros(docks + 1)
    for span in range(len(rates)):
        pieces, groups, pickups = _pieces(rates[span], grouping)
        for _ in range(pieces):
            chance = np.exp(-groups)
            before, tail, count = now.copy(), 1 - chance, 0
            now *= chance
            while tail > _TAIL:
                # `tail` is the chance that this group comes, and `passing` that it reaches a level.
                passing = no_bike = no_dock = 0.0
                for bikes in range(docks, -1, -1):
                    after[bikes] = pickups * ((1 - grouping) * passing if bikes else passing + before[0])
                    passing = before[bikes] + grouping * passing
                    no_bike += before[bikes] * left_over[bikes]
                    no_dock += before[bikes] * left_over[docks - bikes]
                lost[span, 0] += tail * pickups * no_bike / (1 - grouping)
                lost[span, 1] += tail * (1 - pickups) * no_dock / (1 - grouping)
                count += 1
                chance *= groups / count
                tail -= chance
                weight, passing = chance + tail * (tail <= _TAIL), 0.0
                for bikes in range(docks + 1):
                    arriving = (1 - grouping) * passing if bikes < docks else passing + before[docks]
                    passing = before[bikes] + grouping * passing
                    before[bikes] = after[bikes] + (1 - pickups) * arriving
                    now[bikes] += weight * before[bikes]
        for bikes in range(docks + 1):
            path[span, bikes] = now[bikes]
    return path, lost


@njit(cache=True, nogil=True)
def _pieces(rates: np.ndarray, grouping: float) -> tuple[int, float, float]:
    """The pieces of a span, the groups expected in each, and the share of them that want bikes."""
    riders = rates[0] + rates[1]
    pieces = int(riders / _MOST_GROUPS) + 1
    return pieces, (1 - grouping) * riders / pieces, rates[0] / riders if riders > 0 else 0.0
