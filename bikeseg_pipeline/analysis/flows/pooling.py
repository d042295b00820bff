"""Which pairs of stations are pooled, so that no small pair is published or can be worked out.

A pair is small if it has some riders, but fewer than `min_riders`. A reader is taken to know each station's
departures and arrivals in each part of the day, and both tables of flows. Two rules hold against that:

1. What the published rows leave of a total is not small.
2. Each small pair might have no trips at all. Its trips A-B and some pooled trips C-D can be swapped for
   A-D and C-B, which changes no published figure.

The fewest trips that will do are pooled beside the small pairs (complementary suppression).
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from bikeseg_pipeline.analysis.flows.groups import count_riders
from bikeseg_pipeline.analysis.riders.suppression import is_small


@dataclass(frozen=True)
class Pairs:
    """The pairs of stations that have trips on one kind of day."""

    start: np.ndarray
    end: np.ndarray
    trips: np.ndarray
    """(pairs, parts of the day)"""
    riders: csr_array
    """(pairs, riders). `min_riders` of a pair's riders are enough."""


class Pooling:
    """`is_pooled` marks the pairs without a row of their own, `is_unassigned` those in no segments' row."""

    def __init__(self, pairs: Pairs, segment_of: np.ndarray, min_riders: int) -> None:
        self._pairs, self._segment_of, self._min_riders = pairs, segment_of, min_riders
        self._from, self._to = segment_of[pairs.start], segment_of[pairs.end]
        self._block = self._from * (segment_of.max() + 1) + self._to
        self._totals = pairs.trips.sum(axis=1)
        self._is_small = is_small(np.diff(pairs.riders.indptr), min_riders)
        self.is_unassigned = self._in_small_group(self._block, np.ones_like(self._is_small))
        self.is_pooled = self._is_small | self.is_unassigned

        self._cover_small_blocks()
        settled = 0
        while settled != (withheld := self.is_pooled.sum() + self.is_unassigned.sum()):
            settled = withheld
            self._leave_no_small_rest()
            for part in range(pairs.trips.shape[1]):
                for pair in np.flatnonzero(self._may_be_exposed(part)).tolist():
                    self._cover_pair(pair, part)

    def _in_small_group(self, group: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
        """For each pair, whether the counted pairs of its group have too few riders together."""
        riders = self._pairs.riders[is_counted]
        groups = np.repeat(group[is_counted], np.diff(riders.indptr))
        return is_small(count_riders(groups, riders.indices, group.max() + 1), self._min_riders)[group]

    def _leave_no_small_rest(self) -> None:
        everything = np.zeros_like(self._block)
        for group in (self._from, self._to, everything):
            self.is_unassigned |= self._top_up(group, self.is_unassigned, ~self.is_unassigned)
        self.is_unassigned |= self._in_small_group(self._block, ~self.is_unassigned)
        self.is_pooled |= self.is_unassigned
        self.is_pooled |= self._top_up(self._block, self.is_pooled & ~self.is_unassigned, ~self.is_pooled)
        for group in (self._pairs.start, self._pairs.end, everything):
            self.is_pooled |= self._top_up(group, self.is_pooled, ~self.is_pooled)

    def _top_up(self, group: np.ndarray, is_in_rest: np.ndarray, is_on_offer: np.ndarray) -> np.ndarray:
        """The cheapest of the pairs on offer with which no group's rest is small."""
        is_short, is_added = self._in_small_group(group, is_in_rest), np.zeros_like(is_in_rest)
        short = np.flatnonzero(is_short & (is_in_rest | is_on_offer))
        short = short[
            np.lexsort((self._totals[short], ~self.is_pooled[short], ~is_in_rest[short], group[short]))
        ]
        starts, indices = self._pairs.riders.indptr, self._pairs.riders.indices
        for members in np.split(short, np.flatnonzero(np.diff(group[short])) + 1):
            riders: set[int] = set()
            for pair in members:
                riders.update(indices[starts[pair] : starts[pair + 1]][: self._min_riders])
                is_added[pair] = True
                if len(riders) >= self._min_riders:
                    break
        return is_added

    def _cover_small_blocks(self) -> None:
        """Rule 2 for a small pair of segments. Any of their rows may lack trips, so only C-D matters."""
        is_in_small_block = self.is_unassigned.copy()
        for block in np.unique(self._block[is_in_small_block]):
            own = np.flatnonzero(self._block == block)
            is_apart = (self._from != self._from[own[0]]) & (self._to != self._to[own[0]])
            for trips, needed in zip(self._pairs.trips.T, self._pairs.trips[own].sum(axis=0), strict=True):
                others = np.flatnonzero(is_apart & (trips > 0))
                costs = self._totals[others] * (
                    1.0 * ~self.is_unassigned[others] + 1e3 * ~self.is_pooled[others]
                )
                taken = others[_cheapest(costs / trips[others], trips[others], needed)]
                self.is_unassigned[taken] = self.is_pooled[taken] = True

    def _may_be_exposed(self, part: int) -> np.ndarray:
        """The small pairs that lack room for a swap within the segment of their start, and of their end."""
        pairs, stations = self._pairs, len(self._segment_of)
        is_exposed = self._is_small & (pairs.trips[:, part] > 0)
        for rows, columns, segments in (
            (pairs.start, pairs.end, self._from),
            (pairs.end, pairs.start, self._to),
        ):
            for segment in np.unique(segments[is_exposed]):
                own = np.flatnonzero(segments == segment)
                row = (np.cumsum(self._segment_of == segment) - 1)[rows[own]]
                room = _room_for_swaps(
                    row, columns[own], stations, pairs.trips[own, part], self.is_pooled[own]
                )
                is_exposed[own] &= room < pairs.trips[own, part]
        return is_exposed

    def _cover_pair(self, pair: int, part: int) -> None:
        start, end, trips = self._pairs.start, self._pairs.end, self._pairs.trips[:, part]
        others = np.flatnonzero((start != start[pair]) & (end != end[pair]) & (trips > 0))
        shown = self._totals * ~self.is_pooled
        is_in_row, is_in_column = start == start[pair], end == end[pair]
        row, column = (
            np.bincount(ends[is_in], shown[is_in], len(self._segment_of))
            for ends, is_in in ((end, is_in_row), (start, is_in_column))
        )
        # A swap across segments would change their rows, so both pairs must then be in none.
        is_across = (self._from[others] != self._from[pair]) & (self._to[others] != self._to[pair])
        assigned = self._totals * ~self.is_unassigned
        costs = shown[others] + row[end[others]] + column[start[others]]
        chosen = _cheapest(
            costs + is_across * (assigned[others] + assigned[pair]), trips[others], trips[pair]
        )
        taken, across = others[chosen], others[chosen[is_across[chosen]]]
        self.is_pooled[taken] = True
        self.is_pooled |= is_in_row & np.isin(end, end[taken]) | is_in_column & np.isin(start, start[taken])
        if len(across):
            self.is_unassigned[[pair, *across]] = True


def _cheapest(costs: np.ndarray, trips: np.ndarray, needed: int) -> np.ndarray:
    """The positions of the cheapest that have the needed trips together.

    If all have too few, the stations' totals show that there are trips, and one will do to hide how many.
    """
    order = np.argsort(costs, kind="stable")
    before = np.cumsum(trips[order]) - trips[order]
    return order[before < (needed if trips.sum() >= needed else min(needed, 1))]


def _room_for_swaps(
    row: np.ndarray, column: np.ndarray, columns: int, trips: np.ndarray, is_pooled: np.ndarray
) -> np.ndarray:
    """For each pooled cell A-B, the pooled trips C-D for which neither A-D nor C-B is published."""
    shape = (row.max() + 1, columns)
    pooled = np.zeros(shape)
    pooled[row, column] = trips * is_pooled
    published = csr_array((np.ones((~is_pooled).sum()), (row[~is_pooled], column[~is_pooled])), shape=shape)
    by_start = pooled.sum(axis=1) - published @ pooled.T  # [A, C]: summed over the D that A may swap to.
    room = by_start.sum(axis=1, keepdims=True) - by_start @ published
    room -= pooled.sum(axis=1, keepdims=True) + pooled.sum(axis=0) - pooled  # C is not A, and D is not B.
    return room[row, column]
