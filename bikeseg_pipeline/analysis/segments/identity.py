"""Which segment of one grouping is which of another, so that ids last."""

from collections.abc import Mapping

import numpy as np

from bikeseg_pipeline.analysis.segments.methods import membership

# The Jaccard overlap of stations that makes two segments the same: alone, or with the same use.
SAME_STATIONS, SAME_USE = 0.5, 0.2

Group = tuple[str, set[str]]


def lasting_ids(
    segments: Mapping[int, Group], earlier: Mapping[int, Group], highest_id: int = 0
) -> dict[int, int]:
    """An id for each segment, which is given as its name and its stations.

    One that carries on an `earlier` segment has that id. A new one gets an id above `highest_id`, the
    highest ever given, so that an id never comes to mean something else. Stations that are in only one
    of the two analyses do not count.
    """
    from scipy.optimize import linear_sum_assignment

    now = set().union(*(stations for _, stations in segments.values()))
    in_both = now & set().union(*(stations for _, stations in earlier.values()))
    earlier_ids = sorted(earlier)
    overlaps = np.zeros((len(segments), len(earlier)))
    for row, (name, stations) in enumerate(segments.values()):
        for column, (old_name, old_stations) in enumerate(map(earlier.__getitem__, earlier_ids)):
            overlap = len(stations & old_stations) / max(len((stations | old_stations) & in_both), 1)
            if overlap >= (SAME_USE if _first_word(name) == _first_word(old_name) else SAME_STATIONS):
                overlaps[row, column] = overlap

    pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
    kept = {row: earlier_ids[column] for row, column in pairs if overlaps[row, column]}
    first_new = max([highest_id, *earlier_ids]) + 1
    new_ids = iter(range(first_new, first_new + len(segments)))
    return {key: kept[row] if row in kept else next(new_ids) for row, key in enumerate(segments)}


def is_placed_alike(labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each station, whether its two segments are a pair in the pairing that shares the most stations."""
    from scipy.optimize import linear_sum_assignment

    one, other = membership(labels), membership(others)
    rows, columns = linear_sum_assignment(one.T.astype(float) @ other, maximize=True)
    return (one[:, rows] & other[:, columns]).any(axis=1)


def _first_word(name: str) -> str:
    return name.partition(" ")[0].rstrip(",")
