"""Cell suppression: no published figure, and no difference of such figures, describes a small group.

A group is small if it has some riders, but fewer than `min_riders`. It is not enough to withhold the small
cells, as a total less the published cells gives them back. So cells are offered one by one, the largest
first, and one is published only if whatever it leaves over is not small either (complementary suppression).
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csc_array


def is_small(riders: ArrayLike, min_riders: int) -> np.ndarray:
    return np.greater(riders, 0) & np.less(riders, min_riders)


def rows_in(matrix: csc_array, column: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]


class TripParts:
    """The parts into which published counts of trips cut the columns of `trips` (riders, columns).

    Any sum or difference of those counts and the total is made of whole parts, so no part may be small.
    """

    def __init__(self, trips: csc_array, min_riders: int) -> None:
        self._trips, self._min_riders = trips, min_riders
        self._parts = [set(np.flatnonzero(np.diff(trips.indptr)).tolist())]
        self._part_of = dict.fromkeys(self._parts[0], 0)

    def publish(self, columns: Iterable[int]) -> bool:
        """Whether the trips of these columns together may be published. If so, they now count as such."""
        cuts = defaultdict(set)
        for column in self._part_of.keys() & columns:
            cuts[self._part_of[column]].add(column)
        for part, inside in cuts.items():
            if self._is_small(inside) or self._is_small(c for c in self._parts[part] if c not in inside):
                return False
        for part, inside in cuts.items():
            self._parts[part] -= inside
            self._part_of |= dict.fromkeys(inside, len(self._parts))
            self._parts.append(inside)
        return True

    def _is_small(self, columns: Iterable[int]) -> bool:
        riders: set[int] = set()
        for column in columns:
            riders.update(rows_in(self._trips, column)[: self._min_riders].tolist())
            if len(riders) >= self._min_riders:
                return False
        return bool(riders)


def safe_rider_counts(trips: csc_array, min_riders: int) -> np.ndarray:
    """Which columns of `trips` (riders, cells) may show their riders, if no trip is in two of them.

    The total less one cell counts the riders outside it. The total less all cells counts those who are not in
    exactly one.
    """
    is_safe = ~is_small(trips.shape[0] - np.diff(trips.indptr), min_riders)
    cells_of_rider = np.bincount(trips[:, is_safe].indices, minlength=trips.shape[0])
    return is_safe & ~is_small(np.count_nonzero(cells_of_rider != 1), min_riders)


def safe_overlapping_rider_counts(trips: csc_array, min_riders: int) -> np.ndarray:
    """Likewise for cells that may lie within each other: they must cut the riders into no small part."""
    part_of, is_safe = np.zeros(trips.shape[0], np.int64), np.zeros(trips.shape[1], bool)
    for cell in range(trips.shape[1]):
        cut = 2 * part_of
        cut[rows_in(trips, cell)] += 1
        sizes = np.bincount(cut)
        if not is_small(sizes, min_riders).any():
            part_of, is_safe[cell] = np.cumsum(sizes > 0)[cut], True
    return is_safe


def safe_flows(flows: pd.DataFrame, min_riders: int) -> pd.DataFrame:
    """The flows between months that may stand beside their segments' sizes, `from_riders` and `to_riders`.

    What the published flows leave of a segment must not be small. That rest bounds each withheld flow.
    `lifecycle` then publishes the riders who came and went only as far as that stays so.
    """
    key = ["month", "from_segment_id", "to_segment_id"]
    left: dict[tuple, int] = {}
    published = []
    for flow in flows.sort_values(key).sort_values("riders", ascending=False, kind="stable").itertuples():
        source, target = ("from", flow.month, flow.from_segment_id), ("to", flow.month, flow.to_segment_id)
        rests = {
            source: left.get(source, flow.from_riders) - flow.riders,
            target: left.get(target, flow.to_riders) - flow.riders,
        }
        if not is_small([flow.riders, *rests.values()], min_riders).any():
            left |= rests
            published.append(flow.Index)
    return flows.loc[published, [*key, "riders"]].sort_values(key, ignore_index=True)
