"""What the models of bikes and of trips are both told, and how features become a matrix."""

from collections.abc import Callable, Sequence

import numpy as np

from bikeseg_pipeline.analysis.forecasts import lookback
from bikeseg_pipeline.analysis.forecasts.cases import LONGEST_SILENCE, Cases
from bikeseg_pipeline.analysis.forecasts.grid import EarlierDays, Grid
from bikeseg_pipeline.analysis.forecasts.spans import SLOTS_PER_DAY
from bikeseg_pipeline.analysis.parallel import parallel_map

# Each feature is (cases, targets), or (cases, 1) if it is the same for all targets. NaN is unknown.
Features = dict[str, np.ndarray]

SPANS = {"hour": 3, "three_hours": 9, "day": SLOTS_PER_DAY, "week": 7 * SLOTS_PER_DAY}
SPAN_SLOTS = np.array(list(SPANS.values()))
# Few enough for their features to stay in the processor's cache.
ROWS_PER_CHUNK = 6000


def known(values: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    return np.where(np.isnan(values), otherwise, values)


def as_matrix(features: Sequence[np.ndarray], cases: Cases) -> np.ndarray:
    """(cases * targets, features)."""
    columns = np.empty((len(features), *cases.target.shape), np.float32)
    for column, values in zip(columns, features, strict=True):
        column[:] = values
    return columns.reshape(len(features), -1).T


def in_chunks(work: Callable[[Cases], Sequence[np.ndarray]], cases: Cases) -> list[np.ndarray]:
    """Do the work on a few cases at a time, and join each of its results."""
    size = ROWS_PER_CHUNK // cases.target.shape[1] + 1
    parts = [cases.part(slice(first, first + size)) for first in range(0, len(cases.row), size)]
    return [np.concatenate(results) for results in zip(*parallel_map(work, parts), strict=True)]


def calendar_features(grid: Grid, cases: Cases) -> Features:
    angle = (2 * np.pi / SLOTS_PER_DAY * (grid.clock_slots % SLOTS_PER_DAY)).astype(np.float32)
    steps, origin = cases.steps.astype(np.float32), cases.origin[:, None]
    return {
        "log_steps": np.log(np.minimum(steps, LONGEST_SILENCE)),
        "steps": np.minimum(steps, 1.5 * SLOTS_PER_DAY),
        "is_next_slot": steps == 1,
        "target_sin": np.sin(angle)[cases.target],
        "target_cos": np.cos(angle)[cases.target],
        "target_sin2": np.sin(2 * angle)[cases.target],
        "target_cos2": np.cos(2 * angle)[cases.target],
        "origin_sin": np.sin(angle)[origin],
        "origin_cos": np.cos(angle)[origin],
        "target_is_working": grid.is_working_day[cases.target],
        "origin_is_working": grid.is_working_day[origin],
    }


def network_surprise(activity: np.ndarray, days: EarlierDays) -> Features:
    """From the network's activity in each slot, the log of its ratio to the usual, up to the end of each.

    This is how rain or an event shows, without any weather data.
    """
    slots = np.arange(len(activity))
    cases = Cases(0 * slots, 0 * slots, slots, slots[:, None].copy())
    usual = lookback.typical(activity[None], cases, days, 0)[0, :, 0]
    both = np.stack([activity + 0 * usual, usual + 0 * activity])
    seen, expected = (
        lookback.trailing(both, cases._replace(row=cases.row + row, origin=slots + 1), SPAN_SLOTS)[0, ..., 0]
        for row in (0, 1)
    )
    # A quiet night says little, however far it is from the usual.
    floor = 0.2 * expected[-1] + 1e-3
    return {
        f"network_surprise_{span}": np.log((seen[index] + floor) / (expected[index] + floor))
        for index, span in enumerate(list(SPANS)[:-1])
    }
