"""The default search: grow candidates around many seed curves, and always take the largest."""

import heapq
from itertools import count

import numpy as np

from bikeseg_pipeline.analysis.biclustering.grid import Block, Grid
from bikeseg_pipeline.analysis.biclustering.moments import kernel

# The search may visit this many cells, and this many more for each curve, so its time is linear.
BASE_VISITS = 5_500_000
VISITS_PER_CURVE = 45
VISITS_PER_CALL = 1000
# This share is spent before the first bicluster is taken; the rest is earned as curves are assigned.
OPENING_SHARE = 0.1
# A bicluster with a smaller share of the curves tells nothing about the network.
LEAST_SHARE = 1e-4
MOST_BARREN_SEEDS = 30
# A candidate of one day ranks as if it were this much larger. One of several days blocks its stations on
# all of them, and leaves smaller rectangles to the others.
ONE_DAY_BONUS = 1.3
# When this many biclusters are found, they exchange stations.
EXCHANGE_AT = 32


def search_largest_first(grid: Grid, delta: float) -> list[Block]:
    """Biclusters in about the order found."""
    is_free = np.ones_like(grid.is_known)
    seeds = np.random.default_rng(0).permutation(np.flatnonzero(grid.is_known)).tolist()
    curve_count = len(seeds)
    least_size = max(2, int(LEAST_SHARE * curve_count))
    budget = BASE_VISITS + VISITS_PER_CURVE * curve_count
    credit, barren_seeds = OPENING_SHARE * budget, 0
    candidates: list[tuple[float, int, int, Block]] = []
    tie_breakers = count()
    found = []

    while candidates or (seeds and (credit > 0 or barren_seeds < MOST_BARREN_SEEDS)):
        if seeds and (credit > 0 or not candidates):
            seed = seeds.pop()
        else:
            _, _, seed, block = heapq.heappop(candidates)
            if _take(is_free, block.stations, block.days):
                found.append(block)
                credit += (1 - OPENING_SHARE) * budget * block.size / curve_count
                if len(found) == EXCHANGE_AT:
                    found = grid.exchange_stations(found, delta)
                    seeds += _mark_taken(is_free, found, grid.is_known)
        if is_free.flat[seed]:
            block, visits = grid.grow(is_free, seed, delta)
            credit -= visits + VISITS_PER_CALL
            barren_seeds = 0 if block.size >= least_size else barren_seeds + 1
            if block.size >= least_size:
                rank = -block.size * (ONE_DAY_BONUS if len(block.days) == 1 else 1)
                heapq.heappush(candidates, (rank, next(tie_breakers), seed, block))
    return found


@kernel
def _take(is_free: np.ndarray, stations: np.ndarray, days: np.ndarray) -> bool:
    """Take the cells if all are still free, and tell whether they were."""
    for station in stations:
        for day in days:
            if not is_free[station, day]:
                return False
    for station in stations:
        for day in days:
            is_free[station, day] = False
    return True


def _mark_taken(is_free: np.ndarray, found: list[Block], is_known: np.ndarray) -> list[int]:
    """Make `is_free` true of `found` again, and return the curves that this sets free."""
    was_taken = ~is_free & is_known
    is_free[:] = True
    for block in found:
        is_free[block.cells] = False
    return np.flatnonzero(was_taken & is_free).tolist()
