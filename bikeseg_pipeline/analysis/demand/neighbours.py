"""What the stations nearby could do for a rider who was turned away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numba import njit
from scipy.spatial import KDTree

from bikeseg_pipeline.analysis.demand.history import RETURNS, Hours, Intervals
from bikeseg_pipeline.analysis.demand.likelihood import Losses
from bikeseg_pipeline.geography import KM_PER_DEGREE

NEIGHBOURS = 16
_STEPS_PER_HOUR = 6
_NEGLIGIBLE = 1e-3
# A long period is worked through in windows of so many stations times steps, to bound the memory.
_CELLS_AT_ONCE = 20_000_000


@dataclass(frozen=True)
class Neighbours:
    """Stations are not polled at the same times, so their intervals meet on a grid of steps."""

    # Each station's nearest others, nearest first, as (stations, NEIGHBOURS). Where there are fewer, -1.
    nearest: np.ndarray
    metres: np.ndarray
    intervals: Intervals
    # The steps that each interval covers, from the first to before the last: (intervals, 2).
    covered: np.ndarray
    steps: int

    @classmethod
    def of(cls, stations: pd.DataFrame, intervals: Intervals, hours: Hours) -> "Neighbours":
        nearest, metres = _nearest(stations[["lat", "lon"]].to_numpy(float, na_value=np.nan))
        return cls(
            nearest, metres, intervals, _covered(intervals, hours.start), _STEPS_PER_HOUR * len(hours.start)
        )

    def overflow(self, losses: Losses) -> np.ndarray:
        """For each interval, the riders who come to its station because others are full."""
        received, served = (np.zeros(len(self.covered), np.float32) for _ in range(2))
        for window in self._windows():
            sent = self._divert(self.nearest, losses, RETURNS, window, served)
            _receive(self.intervals, self.covered, window, sent, received)
            del sent
        return received

    def served_within(self, metres: float, losses: Losses, direction: int) -> np.ndarray:
        """For each interval, its lost trips that a station this near could have served."""
        served = np.zeros(len(self.covered), np.float32)
        for window in self._windows():
            self._divert(np.where(self.metres <= metres, self.nearest, -1), losses, direction, window, served)
        return served

    def _windows(self) -> list[tuple[int, int]]:
        width = max(_CELLS_AT_ONCE // len(self.nearest), 1)
        return [(first, min(first + width, self.steps)) for first in range(0, self.steps, width)]

    def _divert(
        self, nearest: np.ndarray, losses: Losses, direction: int, window: tuple[int, int], served: np.ndarray
    ) -> np.ndarray:
        lost, open_percent = losses.lost[:, direction], losses.open_percent[:, direction]
        return _divert(self.intervals.station, self.covered, lost, open_percent, nearest, window, served)


def _nearest(degrees: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    nearest, metres = np.full((len(degrees), NEIGHBOURS), -1), np.full((len(degrees), NEIGHBOURS), np.inf)
    placed = np.flatnonzero(np.isfinite(degrees).all(axis=1))
    if not len(placed):
        return nearest, metres
    points = 1000 * KM_PER_DEGREE * degrees[placed] * [1, np.cos(np.radians(np.median(degrees[placed, 0])))]
    distance, found = KDTree(points).query(points, NEIGHBOURS + 1)
    # A station need not be its own first hit, as two may share a position.
    others = np.argsort(found == np.arange(len(placed))[:, None], axis=1, kind="stable")[:, :-1]
    nearest[placed] = np.append(placed, -1)[np.take_along_axis(found, others, 1)]
    metres[placed] = np.take_along_axis(distance, others, 1)
    return nearest, metres


@njit(cache=True, nogil=True)
def _covered(intervals: Intervals, hour_starts: np.ndarray) -> np.ndarray:
    _, start, hour, length_h, _, _ = intervals
    covered, steps = np.zeros((len(hour), 2), np.int32), _STEPS_PER_HOUR * len(hour_starts)
    for row in range(len(hour)):
        if hour[row] >= 0:
            begin = (hour[row] + (start[row] - hour_starts[hour[row]]) / 3600) * _STEPS_PER_HOUR + 0.5
            first = min(max(int(begin), 0), steps - 1)
            covered[row, 0] = first
            covered[row, 1] = min(max(int(begin + length_h[row] * _STEPS_PER_HOUR), first + 1), steps)
    return covered


@njit(cache=True, nogil=True, error_model="numpy")
def _divert(
    station: np.ndarray,
    covered: np.ndarray,
    lost: np.ndarray,
    open_percent: np.ndarray,
    nearest: np.ndarray,
    window: tuple[int, int],
    served: np.ndarray,
) -> np.ndarray:
    """Send the window's lost trips to the nearest stations in turn, until one can serve them.

    Adds each interval's that are `served`, and returns the riders who come to each station in each step.
    """
    begin, end = window
    is_open = np.zeros((len(nearest), end - begin), np.uint8)
    for row in range(len(station)):
        for step in range(max(covered[row, 0], begin) - begin, min(covered[row, 1], end) - begin):
            is_open[station[row], step] = open_percent[row]

    sent = np.zeros(is_open.shape, np.float32)
    for row in range(len(station)):
        if lost[row] < _NEGLIGIBLE:
            continue
        for step in range(max(covered[row, 0], begin) - begin, min(covered[row, 1], end) - begin):
            riders = lost[row] / (covered[row, 1] - covered[row, 0])
            for rank in range(NEIGHBOURS):
                other = nearest[station[row], rank]
                if other < 0 or riders < _NEGLIGIBLE / 10:
                    break
                sent[other, step] += riders
                served[row] += riders * is_open[other, step] * 0.01
                riders *= 1 - is_open[other, step] * 0.01
    return sent


@njit(cache=True, nogil=True, error_model="numpy")
def _receive(
    intervals: Intervals, covered: np.ndarray, window: tuple[int, int], sent: np.ndarray, received: np.ndarray
) -> None:
    station, _, _, length_h, _, _ = intervals
    begin, end = window
    for row in range(len(station)):
        first, last = covered[row, 0], covered[row, 1]
        for step in range(max(first, begin) - begin, min(last, end) - begin):
            if sent[station[row], step]:
                received[row] += sent[station[row], step] * length_h[row] * _STEPS_PER_HOUR / (last - first)
