"""What changed between two periods, by more than it varies within them.

Working days and days off are compared apart, so a holiday more or less is no change.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.station_signal import MIN_TRIPS_PER_DAY, SignalKind, known_mean, ratio

# A change is clear at this many times the size that chance gives it. Stations are many, and so need more;
# a level most, as one number strays further from its expected size than a whole day's shape does.
CLEAR_FOR_NETWORK = 2.0
CLEAR_FOR_STATION = {"level": 4.0, "shape": 2.0}
# Smaller changes are not worth a word, however sure: a share of the network's figure; for a station, of its
# docks (fill) or of its mean hourly trips (flow).
LEAST_NETWORK_CHANGE = 0.05
LEAST_STATION_CHANGE = {"fill": 0.1, "flow": 0.3}
# With fewer days than this in either period, the variation within it is unknown.
FEWEST_DAYS = 3
LEAST_KNOWN_SHARE = 0.75
MOST_AUTOCORRELATION = 0.9
WEEK_SHARES = np.array([5, 2]) / 7
KINDS_OF_DAY = ("working days", "days off")
SPAN_HOURS = 3


class Days(NamedTuple):
    """One period. `values` is (items, days, features), NaN where unknown, with the days in order."""

    values: np.ndarray
    is_working_day: np.ndarray


class Difference(NamedTuple):
    gaps: np.ndarray
    """(items, kinds of day, features): the typical day after, less that before."""
    size: np.ndarray
    """(items,): the root mean square of the gaps, over a week."""
    chance: np.ndarray
    """(items,): the size to expect from the variation within the periods; NaN with too few days."""


def difference(before: Days, after: Days) -> Difference:
    periods = (before, after)
    typical = [_typical_days(period) for period in periods]
    gaps = typical[1] - typical[0]
    squares = known_mean(np.square(gaps), axis=2)
    weights = WEEK_SHARES * np.isfinite(squares)
    weights = ratio(weights, weights.sum(axis=1, keepdims=True))

    counts = [_known_days(period) for period in periods]
    sums = _residual_sums(before, typical[0]) + _residual_sums(after, typical[1])
    by_kind, products, pair_squares = sums[:, :2], sums[:, 2], sums[:, 3]
    spare_days = np.maximum(np.array(counts) - 1, 0).sum(axis=0)
    # A kind with few days borrows the variance of both kinds, as if from one more day.
    pooled = ratio(by_kind.sum(axis=1), spare_days.sum(axis=1))
    variances = (by_kind + pooled[:, None]) / (spare_days + 1)
    # A day resembles the day before, so n days tell less than n independent ones. The estimate of that from
    # short periods is too low by about (1 + 3 rho) / n.
    days = np.maximum(sum(count.sum(axis=1) for count in counts) / 2, 1)
    rho = np.nan_to_num(ratio(products, pair_squares))
    rho = np.clip(rho + (1 + 3 * rho) / days, 0, MOST_AUTOCORRELATION)
    inflation = np.minimum((1 + rho) / (1 - rho), days)
    of_means = variances * sum(1 / np.maximum(count, 1) for count in counts) * inflation[:, None]

    chance = np.sqrt((weights * of_means).sum(axis=1))
    chance[np.minimum(*(count.sum(axis=1) for count in counts)) < FEWEST_DAYS] = np.nan
    return Difference(gaps, np.sqrt((weights * np.nan_to_num(squares)).sum(axis=1)), chance)


def network_changes(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Each frame has a row for each day, in order: `is_working_day`, and a column for each measure.

    Returns `measure`, its daily means `before` and `after`, `change_share` and `is_clear`.
    """
    measures = before.columns.drop("is_working_day")
    periods = [
        Days(
            days[measures].to_numpy(float, na_value=np.nan).T[:, :, None],
            days["is_working_day"].to_numpy(bool),
        )
        for days in (before, after)
    ]
    old, new = (known_mean(period.values[:, :, 0], axis=1) for period in periods)
    # These figures vary in proportion to their size.
    found = difference(*(period._replace(values=np.log1p(period.values)) for period in periods))
    like_for_like = ratio(
        np.nan_to_num(found.gaps[:, :, 0]) @ WEEK_SHARES, np.isfinite(found.gaps[:, :, 0]) @ WEEK_SHARES
    )
    is_clear = (
        (np.abs(like_for_like) > CLEAR_FOR_NETWORK * found.chance)
        & (like_for_like * (new - old) > 0)
        & (np.abs(new - old) >= LEAST_NETWORK_CHANGE * old)
    )
    columns = {"before": old, "after": new, "change_share": ratio(new - old, old), "is_clear": is_clear}
    return pd.DataFrame({"measure": measures, **columns})[np.isfinite(old + new)]


def station_changes(before: Days, after: Days, signal: SignalKind) -> pd.DataFrame:
    """The features are fill at 24 hours, or departures at 24 hours and then arrivals.

    Returns, for each station, `status`; the `aspect` that changed most clearly, with its `change` and
    `usual_change`; and a `description` if the station has changed.
    """
    has_before, has_after = (_is_present(period, signal) for period in (before, after))
    is_absent, growth = ~has_before & ~has_after, 1.0
    if signal == "flow":
        # A few stray trips, as to another city's station, make no station.
        trips = [np.nansum(days.values, axis=2).mean(axis=1) for days in (before, after)]
        is_absent = np.maximum(*trips) < MIN_TRIPS_PER_DAY
        # A season moves all stations' trips alike, and is told once, for the network.
        old_trips, new_trips = (own[has_before & has_after].sum() for own in trips)
        growth = new_trips / old_trips if old_trips and new_trips else 1.0
    after = after._replace(values=after.values / np.float32(growth))
    old, new = _typical_days(before), _typical_days(after)
    unit = known_mean(np.hstack((old + new).swapaxes(0, 1)), axis=1) / 2 if signal == "flow" else np.ones(1)

    # A level drifts for days on end. Tested with the shape, its noise would hide a change of role.
    found = [
        difference(*parts) for parts in zip(_level_and_shape(before), _level_and_shape(after), strict=True)
    ]
    sizes = ratio(np.array([each.size for each in found]), unit)
    chances = ratio(np.array([each.chance for each in found]), unit)
    limits = np.maximum(np.c_[[*CLEAR_FOR_STATION.values()]] * chances, LEAST_STATION_CHANGE[signal])
    clearest = np.nan_to_num(sizes / limits).argmax(axis=0)
    change, usual, limit = (np.choose(clearest, each) for each in (sizes, chances, limits))
    status = np.select(
        [is_absent, ~has_before, ~has_after, np.isnan(change + usual), change > limit],
        ["absent", "new", "gone", "too little data", "changed"],
        "unchanged",
    )
    descriptions = [
        _largest_change(old[index], new[index], growth, signal) if own == "changed" else None
        for index, own in enumerate(status)
    ]
    measures = pd.DataFrame(
        {"aspect": np.array([*CLEAR_FOR_STATION])[clearest], "change": change, "usual_change": usual}
    )
    is_compared = pd.Series(np.isin(status, ["changed", "unchanged"]))
    return pd.DataFrame({"status": status, "description": descriptions}).join(measures[is_compared])


def _is_present(period: Days, signal: SignalKind) -> np.ndarray:
    """With any trip, or with half a day of readings: a last one holds for some hours after a station goes."""
    if signal == "flow":
        return np.nansum(period.values, axis=(1, 2)) > 0
    hours = np.isfinite(period.values).sum(axis=(1, 2))
    return hours > np.isfinite(period.values).sum(axis=2).max() / 2


def _level_and_shape(period: Days) -> tuple[Days, Days]:
    """Each day's mean, and its differences from that. A scrap of a day has neither."""
    hours = np.isfinite(period.values).sum(axis=2)
    level = known_mean(period.values, axis=2).astype(np.float32)[:, :, None]
    level[hours < LEAST_KNOWN_SHARE * hours.max(axis=1, keepdims=True)] = np.nan
    return period._replace(values=level), period._replace(values=period.values - level)


def _kinds(period: Days) -> tuple[np.ndarray, np.ndarray]:
    return period.is_working_day, ~period.is_working_day


def _typical_days(period: Days) -> np.ndarray:
    return np.stack([known_mean(period.values[:, kind], axis=1) for kind in _kinds(period)], axis=1)


def _known_days(period: Days) -> np.ndarray:
    """(items, kinds of day)."""
    is_known = np.isfinite(period.values).any(axis=2)
    return np.stack([is_known[:, kind].sum(axis=1) for kind in _kinds(period)], axis=1)


def _residual_sums(period: Days, typical: np.ndarray) -> np.ndarray:
    """(items, 4), of the days' differences from their typical day: the summed mean squares on each kind of
    day, and over pairs of successive days the summed mean products and mean squares."""
    residuals = period.values - typical.astype(np.float32)[:, (~period.is_working_day).astype(int)]
    squares = known_mean(np.square(residuals), axis=2)
    products = known_mean(residuals[:, 1:] * residuals[:, :-1], axis=2)
    pair_squares = (squares[:, 1:] + squares[:, :-1]) / 2
    parts = [*(squares[:, kind] for kind in _kinds(period)), products, pair_squares]
    return np.stack([np.nansum(part, axis=1) for part in parts], axis=1)


def _largest_change(before: np.ndarray, after: np.ndarray, growth: float, signal: SignalKind) -> str:
    """The hours that changed most, in the periods' own figures. The arrays are (kinds of day, features)."""
    old, new = (
        np.lib.stride_tricks.sliding_window_view(typical.reshape(2, -1, 24), SPAN_HOURS, axis=2)
        for typical in (before, after)
    )
    gaps = np.nan_to_num(new - old).sum(axis=3)
    where = kind, series, hour = np.unravel_index(np.argmax(WEEK_SHARES[:, None, None] * gaps**2), gaps.shape)
    when = f"on {KINDS_OF_DAY[kind]}, {hour:02}:00 to {hour + SPAN_HOURS:02}:00"
    if signal == "fill":
        return (
            f"from {100 * np.nanmean(old[where]):.0f} % to {100 * np.nanmean(new[where]):.0f} % full {when}"
        )
    trips = f"from {np.nansum(old[where]):.1f} to {growth * np.nansum(new[where]):.1f}"
    return f"{trips} {('departures', 'arrivals')[series]} {when}"
