"""The flows between stations and between segments, for one kind of day."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.flows.groups import UNKNOWN, count_riders, medians, rider_sets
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
    pair, keys = pd.factorize(trips.start.astype(np.int64) * stations + trips.end)
    # In order, so that ties are broken alike however the trips came.
    pair, keys = np.argsort(np.argsort(keys)).astype(np.int32)[pair], np.sort(keys)
    (start, end), part = np.divmod(keys, stations), PART_OF_HOUR[trips.hour]
    blocks = segment_of[start] * segments + segment_of[end]
    if (trips.rider != UNKNOWN).any():
        by_part = np.bincount(pair * len(DAY_PARTS) + part, minlength=len(keys) * len(DAY_PARTS))
        pairs = Pairs(start, end, by_part.reshape(len(keys), -1), rider_sets(pair, trips.rider, len(keys)))
        pooling = Pooling(pairs, segment_of, min_riders)
        keys[pooling.is_pooled], blocks[pooling.is_unassigned] = POOL, POOL
    return (
        _table(keys, stations, pair, part, trips, min_riders),
        _table(blocks, segments, pair, part, trips, min_riders),
    )


def _table(
    key_of_pair: np.ndarray, ends: int, pair: np.ndarray, part: np.ndarray, trips: Trips, min_riders: int
) -> pd.DataFrame:
    keys, row_of_pair = np.unique(key_of_pair, return_inverse=True)
    names = [*DAY_PARTS, OTHER_TIMES]
    cells = len(keys) * len(names)
    cell = row_of_pair.astype(np.int32)[pair] * len(names) + part
    is_shown = np.ones(cells, bool)
    if (trips.rider != UNKNOWN).any():
        cell = _merge_small_parts(cell, trips.rider, (len(keys), len(names)), min_riders)
        is_shown = ~is_small(count_riders(cell, trips.rider, cells), min_riders)
    counts = np.bincount(cell, minlength=cells)
    # Only the pool can still be small, if it has all the riders. Its trips are then no secret.
    minutes = np.where(is_shown, medians(cell, trips.seconds, cells) / 60, np.nan)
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


def _merge_small_parts(
    cell: np.ndarray, rider: np.ndarray, shape: tuple[int, int], min_riders: int
) -> np.ndarray:
    """Moves a pair's small parts of the day into its last cell, with the next smallest if they need it."""
    riders = count_riders(cell, rider, shape[0] * shape[1]).reshape(shape)
    cells = np.arange(riders.size, dtype=np.int32).reshape(shape)
    target = np.where(is_small(riders, min_riders), cells[:, -1:], cells)
    merged = count_riders(target.ravel()[cell], rider, riders.size).reshape(shape)[:, -1]
    short = np.flatnonzero(is_small(merged, min_riders))
    target[short, np.where(riders >= min_riders, riders, np.inf)[short].argmin(axis=1)] = cells[short, -1]
    return target.ravel()[cell]
