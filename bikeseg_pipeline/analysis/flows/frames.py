"""The flows between stations and between segments, for one kind of day."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.flows.groups import count_riders, medians, rider_sets, some_riders
from bikeseg_pipeline.analysis.flows.pooling import Pairs, Pooling
from bikeseg_pipeline.analysis.riders.suppression import is_small

DAY_PARTS = {
    "morning": range(6, 10),
    "midday": range(10, 16),
    "evening": range(16, 20),
    "night": range(20, 30),
}
OTHER_TIMES = "other"
POOL = -1
PART_OF_HOUR = np.roll([part for part, hours in enumerate(DAY_PARTS.values()) for _ in hours], 6).astype("i1")


@dataclass(frozen=True)
class Trips:
    """Arrays of whole numbers over the trips. Stations count from 0; riders and seconds may be UNKNOWN."""

    start: np.ndarray
    end: np.ndarray
    hour: np.ndarray
    rider: np.ndarray
    seconds: np.ndarray


def count_flows(trips: Trips, segment_of: np.ndarray, min_riders: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stations' table and the segments', given each station's segment as a number from 0.

    Each has `start` and `end`, which are POOL in the pooled rows, `day_part`, `trips` and `median_minutes`.
    """
    stations, segments = len(segment_of), segment_of.max() + 1
    keys, cells = _pairs_and_parts(trips, stations, min_riders)
    start, end = np.divmod(keys, stations)
    blocks = segment_of[start] * segments + segment_of[end]
    if len(cells.riders):
        riders = rider_sets(cells.of_riders // len(DAY_PARTS), cells.riders, len(keys))
        pooling = Pooling(Pairs(start, end, cells.trips, riders), segment_of, min_riders)
        keys[pooling.is_pooled], blocks[pooling.is_unassigned] = POOL, POOL
    return (
        _table(keys, stations, cells, trips.seconds, min_riders),
        _table(blocks, segments, cells, trips.seconds, min_riders),
    )


@dataclass(frozen=True)
class _Cells:
    """A cell is a pair of stations in a part of the day."""

    trips: np.ndarray
    """(pairs, parts)"""
    of_trips: np.ndarray
    """Each trip's cell, as a position in that array."""
    of_riders: np.ndarray
    riders: np.ndarray
    """Some riders of each cell, beside their cells in `of_riders`."""


def _pairs_and_parts(trips: Trips, stations: int, min_riders: int) -> tuple[np.ndarray, _Cells]:
    """The pairs that have trips, as start x stations + end, and their cells."""
    key: np.ndarray = trips.start.astype(np.int32 if stations**2 < 2**31 else np.int64) * stations
    key += trips.end
    # A table of all pairs is faster than hashing, and its untouched parts take no memory.
    first_cell = np.zeros(stations**2, np.int32)
    first_cell[key] = 1
    keys = np.flatnonzero(first_cell)
    first_cell[keys] = len(DAY_PARTS) * np.arange(len(keys))
    cell = first_cell[key]
    cell += PART_OF_HOUR[trips.hour]
    counts = np.zeros((len(keys), len(DAY_PARTS)), np.int64)
    np.add.at(counts.ravel(), cell, 1)
    return keys, _Cells(counts, cell, *some_riders(cell, trips.rider, min_riders))


def _table(
    key_of_pair: np.ndarray, ends: int, cells: _Cells, seconds: np.ndarray, min_riders: int
) -> pd.DataFrame:
    keys, position = np.unique(key_of_pair, return_inverse=True)
    names = [*DAY_PARTS, OTHER_TIMES]
    rows = len(keys) * len(names)
    row_of_cell = (position[:, None] * len(names) + np.arange(len(DAY_PARTS))).astype(np.int32).ravel()
    is_withheld = np.zeros(rows, bool)
    if len(cells.riders):
        shape = (len(keys), len(names))
        row_of_cell = _merged_rows(row_of_cell[cells.of_riders], cells.riders, shape, min_riders)[row_of_cell]
        # Only the pool can still be small, if it has all the riders. Its trips are then no secret.
        is_withheld = is_small(count_riders(row_of_cell[cells.of_riders], cells.riders, rows), min_riders)
    counts = np.bincount(row_of_cell, cells.trips.ravel(), rows)
    minutes = np.where(is_withheld, np.nan, medians(row_of_cell[cells.of_trips], seconds, rows) / 60)
    used = np.flatnonzero(counts)
    key = keys[used // len(names)]
    return pd.DataFrame(
        {
            "start": np.where(key == POOL, POOL, key // ends).astype(np.int32),
            "end": np.where(key == POOL, POOL, key % ends).astype(np.int32),
            "day_part": pd.Categorical.from_codes(used % len(names), names),
            "trips": counts[used].astype(np.int32),
            "median_minutes": minutes[used].round(1),
        }
    )


def _merged_rows(row: np.ndarray, rider: np.ndarray, shape: tuple[int, int], min_riders: int) -> np.ndarray:
    """Where rows go: a pair's small parts of the day into its last, with the next smallest if needed."""
    riders = count_riders(row, rider, shape[0] * shape[1]).reshape(shape)
    rows = np.arange(riders.size, dtype=np.int32).reshape(shape)
    target = np.where(is_small(riders, min_riders), rows[:, -1:], rows)
    merged = count_riders(target.ravel()[row], rider, riders.size).reshape(shape)[:, -1]
    short = np.flatnonzero(is_small(merged, min_riders))
    target[short, np.where(riders >= min_riders, riders, np.inf)[short].argmin(axis=1)] = rows[short, -1]
    return target.ravel()
