"""The stations that say something about a station: its segment, its neighbours and the whole network."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from bikeseg_pipeline.analysis.forecasts.grid import Grid
from bikeseg_pipeline.analysis.forecasts.spans import SLOTS_PER_DAY

NEIGHBOURS = 6
MOST_SEGMENTS = 8
STATIONS_PER_SEGMENT = 15


@dataclass(frozen=True)
class Groups:
    """A group is a row of `members`, which is (groups, stations). The other arrays give each station's."""

    members: sparse.csr_array
    segment: np.ndarray
    neighbours: np.ndarray
    network: np.ndarray

    @classmethod
    def of(cls, stations: pd.DataFrame) -> "Groups":
        """A station without a segment takes that of the nearest one that has one, or else the network's."""
        count, points = len(stations), _points(stations)
        is_placed = np.isfinite(points).all(axis=1)
        segment, names = pd.factorize(stations["segment_id"], sort=True)
        known, lacking = np.flatnonzero(is_placed & (segment >= 0)), is_placed & (segment < 0)
        if len(known):
            segment[lacking] = segment[known[KDTree(points[known]).query(points[lacking])[1]]]

        everyone, placed = np.arange(count), np.flatnonzero(is_placed)
        segment, neighbours = segment + 1, np.zeros(count, np.int64)
        groups, members = [np.zeros(count, np.int64), segment[segment > 0]], [everyone, everyone[segment > 0]]
        if len(placed) > 1:
            neighbours[placed] = 1 + len(names) + np.arange(len(placed))
            ranks = np.arange(2, min(NEIGHBOURS + 1, len(placed)) + 1)
            groups.append(neighbours[placed].repeat(len(ranks)))
            members.append(placed[KDTree(points[placed]).query(points[placed], ranks)[1]].ravel())
        group, member = np.concatenate(groups), np.concatenate(members)
        matrix = sparse.csr_array((np.ones(len(group), np.float32), (group, member)))
        return cls(matrix, segment, neighbours, np.zeros(count, np.int64))

    def means(self, values: np.ndarray) -> np.ndarray:
        """From (stations, slots) to each group's mean of the known values: (groups, slots)."""
        is_known = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            return (self.members @ np.where(is_known, values, 0)) / (
                self.members @ is_known.astype(np.float32)
            )

    def network_mean(self, values: np.ndarray) -> np.ndarray:
        return replace(self, members=self.members[:1]).means(values)[0]


def find_segments(grid: Grid, measures: list[np.ndarray]) -> np.ndarray:
    """Group the stations by the shape of their mean working day and day off. NaN for one without data."""
    from scipy.cluster.hierarchy import fcluster, linkage

    hour = (grid.clock_slots % SLOTS_PER_DAY // 3 + 24 * grid.is_working_day)[: grid.length]
    hours = pd.concat([pd.DataFrame(values.T).groupby(hour).mean() for values in measures]).T
    hours = hours.dropna(how="all")
    shapes = hours.sub(hours.mean(axis=1), axis=0).div(hours.std(axis=1) + 0.1, axis=0).fillna(0)
    segments = np.full(len(grid.station_ids), np.nan)
    count = min(MOST_SEGMENTS, len(shapes) // STATIONS_PER_SEGMENT)
    segments[shapes.index] = fcluster(linkage(shapes, "ward"), count, "maxclust") if count > 1 else 1
    return segments


def _points(stations: pd.DataFrame) -> np.ndarray:
    lat, lon = stations["lat"].to_numpy(), stations["lon"].to_numpy()
    return np.column_stack(
        [lat, lon * np.cos(np.radians(stations["lat"].median() if np.isfinite(lat).any() else 0))]
    )
