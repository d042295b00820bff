"""Compiled summaries of a row's past. No function here reads a slot from a case's origin on."""

import numpy as np
from numba import njit

from bikeseg_pipeline.analysis.forecasts.cases import Cases
from bikeseg_pipeline.analysis.forecasts.grid import EarlierDays
from bikeseg_pipeline.analysis.forecasts.spans import HISTORY_DAYS, SLOTS_PER_DAY

RECENT_HALF_LIFE_DAYS = 3
_RECENCY = 0.5 ** (np.arange(HISTORY_DAYS) / RECENT_HALF_LIFE_DAYS)


@njit(cache=True, nogil=True, error_model="numpy")
def trailing(values: np.ndarray, cases: Cases, spans: np.ndarray) -> np.ndarray:
    """The mean, the least, the most and the mean absolute step of the last slots: (4, spans, cases, 1).

    `spans` are rising numbers of slots. A summary of nothing is NaN.
    """
    found = np.empty((4, len(spans), len(cases.row), 1), np.float32)
    for case in range(len(cases.row)):
        series, since, origin = values[cases.row[case]], cases.since[case], cases.origin[case]
        total = count = moved = steps = 0.0
        least, most, later, slot = np.inf, -np.inf, np.nan, origin - 1
        for span in range(len(spans)):
            while slot >= max(origin - spans[span], since):
                value = series[slot]
                if not np.isnan(value):
                    total, count, least, most = total + value, count + 1, min(least, value), max(most, value)
                    if not np.isnan(later):
                        moved, steps = moved + abs(later - value), steps + 1
                later, slot = value, slot - 1
            found[0, span, case, 0] = total / count
            found[1, span, case, 0] = least if count else np.nan
            found[2, span, case, 0] = most if count else np.nan
            found[3, span, case, 0] = moved / steps
    return found


@njit(cache=True, nogil=True, error_model="numpy")
def typical(values: np.ndarray, cases: Cases, days: EarlierDays, reach: int) -> np.ndarray:
    """The weighted mean within `reach` slots of each target's time on earlier days.

    Returns that mean, the mean in which recent days count more, and the days' weight: (3, cases, targets).
    """
    found = np.empty((3, *cases.target.shape), np.float32)
    for case in range(len(cases.row)):
        series, since, origin = values[cases.row[case]], cases.since[case], cases.origin[case]
        for column, target in enumerate(cases.target[case]):
            total = weights = recent_total = recent_weights = 0.0
            for day in range(HISTORY_DAYS):
                centre = days.slot[target, day]
                if centre < 0:
                    continue
                summed = count = 0.0
                for slot in range(max(centre - reach, since), min(centre + reach + 1, origin)):
                    if not np.isnan(series[slot]):
                        summed, count = summed + series[slot], count + 1
                weight = days.weight[target, day]
                total, weights = total + weight * summed, weights + weight * count
                weight *= _RECENCY[day]
                recent_total, recent_weights = recent_total + weight * summed, recent_weights + weight * count
            found[0, case, column] = total / weights
            found[1, case, column] = recent_total / recent_weights
            found[2, case, column] = weights / (2 * reach + 1)
    return found


@njit(cache=True, nogil=True, error_model="numpy")
def analogues(
    bikes: np.ndarray, empty: np.ndarray, full: np.ndarray, cases: Cases, days: EarlierDays, now: np.ndarray
) -> np.ndarray:
    """What earlier days did between the clock times of the origin and the target: (9, cases, targets).

    In order: the mean change, its spread, the spread of the level reached, the slope of that level on the
    starting one, and the share of days without a change. Then, with more weight for days that began near the
    bikes `now`: the mean change, the chances of empty and of full, and the weight.
    """
    found = np.empty((9, *cases.target.shape), np.float32)
    for case in range(len(cases.row)):
        row, since, origin = cases.row[case], cases.since[case], cases.origin[case]
        width = 1 + 0.15 * now[case]
        for column, target in enumerate(cases.target[case]):
            weights = starts = ends = starts2 = ends2 = products = still = 0.0
            near = near_change = near_empty = near_full = 0.0
            for day in range(HISTORY_DAYS):
                last = days.slot[target, day]
                first = last - (target - origin + 1)
                if first < since or last >= origin:
                    continue
                start, end, weight = (
                    float(np.float64(bikes[row, first])),
                    float(np.float64(bikes[row, last])),
                    days.weight[target, day],
                )
                if np.isnan(start + end):
                    continue
                weights, starts, ends = weights + weight, starts + weight * start, ends + weight * end
                starts2, ends2 = starts2 + weight * start**2, ends2 + weight * end**2
                products, still = products + weight * start * end, still + weight * (start == end)
                weight /= 1 + ((start - now[case]) / width) ** 2
                near, near_change = near + weight, near_change + weight * (end - start)
                near_empty += weight * empty[row, last]
                near_full += weight * full[row, last]
            start, end = starts / weights, ends / weights
            start_variance, end_variance = starts2 / weights - start**2, ends2 / weights - end**2
            covariance = products / weights - start * end
            found[0, case, column] = end - start
            found[1, case, column] = np.sqrt(abs(start_variance + end_variance - 2 * covariance))
            found[2, case, column] = np.sqrt(abs(end_variance))
            found[3, case, column] = (covariance + 0.5) / (start_variance + 1)
            found[4, case, column] = still / weights
            found[5, case, column] = near_change / near
            found[6, case, column] = near_empty / near
            found[7, case, column] = near_full / near
            found[8, case, column] = near
    return found


@njit(cache=True, nogil=True, error_model="numpy")
def replays(
    bikes: np.ndarray, cases: Cases, days: EarlierDays, now: np.ndarray, room: np.ndarray
) -> np.ndarray:
    """Play each earlier day's rises and drops from the bikes `now`, between none and `room`.

    Returns the mean level at each target, its spread, and the shares of days that end empty and full:
    (4, cases, targets).
    """
    found = np.empty((4, *cases.target.shape), np.float32)
    for case in range(len(cases.row)):
        series, since, origin = bikes[cases.row[case]], cases.since[case], cases.origin[case]
        slot = origin
        levels = np.full(HISTORY_DAYS, now[case], np.float32)
        is_seen = np.zeros(HISTORY_DAYS, np.bool_)
        for column, target in enumerate(cases.target[case]):
            while slot <= target:
                for day in range(HISTORY_DAYS):
                    earlier = days.slot[slot, day]
                    if since < earlier < origin:
                        change = series[earlier] - series[earlier - 1]
                        if not np.isnan(change):
                            levels[day] = min(max(levels[day] + change, np.float32(0)), room[case])
                            is_seen[day] = True
                slot += 1
            weights = total = squares = empty = full = 0.0
            for day in range(HISTORY_DAYS):
                weight, level = days.weight[target, day] * is_seen[day], np.float64(levels[day])
                weights, total, squares = (
                    weights + weight,
                    total + weight * level,
                    squares + weight * level**2,
                )
                empty, full = empty + weight * (level < 0.75), full + weight * (level > room[case] - 0.75)
            found[0, case, column] = total / weights
            found[1, case, column] = np.sqrt(abs(squares / weights - (total / weights) ** 2))
            found[2, case, column] = empty / weights
            found[3, case, column] = full / weights
    return found


@njit(cache=True, nogil=True, error_model="numpy")
def variogram(bikes: np.ndarray, cases: Cases, lags: np.ndarray) -> np.ndarray:
    """The root mean square change over each lag, in the last two weeks: (lags, cases, 1)."""
    found = np.empty((len(lags), len(cases.row), 1), np.float32)
    for case in range(len(cases.row)):
        series, since, origin = bikes[cases.row[case]], cases.since[case], cases.origin[case]
        for column, lag in enumerate(lags):
            squares = count = 0.0
            for slot in range(origin - 1, max(origin - 14 * SLOTS_PER_DAY, since + lag - 1), -5):
                change = series[slot] - series[slot - lag]
                if not np.isnan(change):
                    squares, count = squares + change**2, count + 1
            found[column, case, 0] = np.sqrt(squares / count)
    return found


@njit(cache=True, nogil=True)
def unchanged_for(bikes: np.ndarray, cases: Cases) -> np.ndarray:
    """For how many slots the latest level has held, up to a week: (cases, 1)."""
    found = np.zeros((len(cases.row), 1), np.float32)
    for case in range(len(cases.row)):
        series, since, origin = bikes[cases.row[case]], cases.since[case], cases.origin[case]
        for slot in range(origin - 2, max(origin - 7 * SLOTS_PER_DAY, since - 1), -1):
            if abs(series[slot] - series[origin - 1]) > 0.01:
                break
            found[case, 0] += 1
    return found


@njit(cache=True, nogil=True)
def known_slots(values: np.ndarray, cases: Cases) -> np.ndarray:
    """How many slots of the last HISTORY_DAYS have a value: (cases, 1)."""
    found = np.zeros((len(cases.row), 1), np.int64)
    for case in range(len(cases.row)):
        series, since, origin = values[cases.row[case]], cases.since[case], cases.origin[case]
        for value in series[max(origin - HISTORY_DAYS * SLOTS_PER_DAY, since) : origin]:
            found[case, 0] += not np.isnan(value)
    return found
