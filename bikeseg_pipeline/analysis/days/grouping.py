"""The kinds of days: k-means on the network's hourly activity, and a true name for each kind."""

import calendar
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.days.activity import Activity
from bikeseg_pipeline.analysis.parallel import one_native_thread
from bikeseg_pipeline.analysis.station_signal import ratio

MOST_KINDS = 5
# A kind needs this many days, and two in a period of a fortnight or less.
MIN_DAYS = 3
# The least silhouette: for working days against days off, for other kinds that the calendar names, and for
# any.
WEEKEND_SILHOUETTE, CALENDAR_SILHOUETTE, DISTINCT_SILHOUETTE = 0.1, 0.35, 0.5
# The weather sways how much people ride more than when they do, so the amount counts by its fourth root.
AMOUNT_POWER = 0.25
SEASON = "29D"
# A name is true of this share of the kind's days.
TRUE_OF = 0.8
BUSIER_FROM = 1.25
BROAD_NAMES = ["Day off", "Working day"]


def group_days(
    activity: Activity, days: pd.DatetimeIndex, is_working_day: np.ndarray, is_usual: np.ndarray
) -> np.ndarray:
    """The name of each day's kind. The usual days make the kinds, and every day joins the nearest."""
    season = pd.Series(activity.daily, days).rolling(SEASON, center=True).mean().to_numpy()
    amounts = np.nan_to_num(ratio(activity.daily, season))
    curves = np.sqrt(activity.shares) * amounts[:, None] ** AMOUNT_POWER
    calendar_names = _calendar_names(days, is_working_day)

    kinds = np.full(len(days), _name_by_calendar(calendar_names, is_usual) or "Any day", dtype=object)
    most_kinds = 1
    for labels, silhouette in _groupings(curves, is_usual):
        groups = [is_usual & (labels == label) for label in range(labels.max() + 1)]
        names = [_name_by_calendar(calendar_names, is_member) for is_member in groups]
        if len(groups) > most_kinds and silhouette >= _least_silhouette(names):
            named = [
                name or _likeness(group, is_working_day, is_usual)
                for name, group in zip(names, groups, strict=True)
            ]
            described = _tell_apart(named, groups, amounts, activity.shares)
            if len(set(described)) == len(groups):
                kinds, most_kinds = np.array(described, dtype=object)[labels], len(groups)
    return kinds


def _least_silhouette(names: list[str | None]) -> float:
    """Chance does not follow the calendar, so kinds that do need less evidence."""
    if None in names or len(set(names)) < len(names):
        return DISTINCT_SILHOUETTE
    return WEEKEND_SILHOUETTE if set(names) == set(BROAD_NAMES) else CALENDAR_SILHOUETTE


def _groupings(curves: np.ndarray, is_usual: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """For ever larger k, the labels of all days and the mean silhouette of the least clear kind."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import pairwise_distances_argmin, silhouette_samples

    usual = curves[is_usual]
    min_days = MIN_DAYS if len(usual) > 14 else 2
    found = []
    with one_native_thread():
        for k in range(2, min(MOST_KINDS, len(np.unique(usual.round(4), axis=0)), len(usual) - 1) + 1):
            model = KMeans(k, n_init=5, random_state=0).fit(usual)
            # A few odd days are no kind: they join the nearest.
            centres = model.cluster_centers_[np.bincount(model.labels_, minlength=k) >= min_days]
            if len(centres) > 1:
                labels = pairwise_distances_argmin(curves, centres)
                # The mean of all days would let the many working days vouch for a split of the few days off.
                silhouettes = pd.Series(silhouette_samples(usual, labels[is_usual]))
                found.append((labels, silhouettes.groupby(labels[is_usual]).mean().min()))
    return found


def _calendar_names(days: pd.DatetimeIndex, is_working_day: np.ndarray) -> dict[str, np.ndarray]:
    """The days of which each name is true."""
    weekday = days.day_of_week.to_numpy()
    is_holiday = ~is_working_day & (weekday < calendar.SATURDAY)
    weekdays = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    names = {"Working day": is_working_day, "Day off": ~is_working_day}
    names |= {name: weekday == number for number, name in enumerate(weekdays)}
    names["Sunday or holiday"] = names["Sunday"] | is_holiday
    names |= {f"{one} or {other}": names[one] | names[other] for one, other in combinations(weekdays, 2)}
    return names


def _name_by_calendar(calendar_names: dict[str, np.ndarray], is_member: np.ndarray) -> str | None:
    """Of the names that are true of the members, the one whose days they match best, if well enough."""
    overlaps = {
        name: (is_named & is_member).sum() / (is_named | is_member).sum()
        for name, is_named in calendar_names.items()
        if is_member.any() and is_named[is_member].mean() >= TRUE_OF
    }
    for broad in BROAD_NAMES:
        # A holiday that looks like a working day should not turn "Day off" into "Saturday or Sunday".
        if broad in overlaps:
            overlaps[broad] = max(overlaps[broad] + 0.15, 0.6)
    best = max(overlaps, key=overlaps.__getitem__, default=None)
    return best if best and overlaps[best] >= 0.6 else None


def _likeness(is_member: np.ndarray, is_working_day: np.ndarray, is_usual: np.ndarray) -> str:
    """For a kind that has too many other days to be named after the calendar."""
    for name, is_named in (("Like a day off", ~is_working_day), ("Like a working day", is_working_day)):
        if (is_named & is_member).sum() >= max(1, TRUE_OF * (is_named & is_usual).sum()):
            return name
    return "Other day"


def _tell_apart(
    names: list[str], groups: list[np.ndarray], amounts: np.ndarray, shares: np.ndarray
) -> list[str]:
    """Two kinds of one name become the busy and the quiet one. Otherwise each gets the hour of its peak."""
    described = list(names)
    for name, count in Counter(names).items():
        namesakes = [position for position, other in enumerate(names) if other == name]
        amount = {position: amounts[groups[position]].mean() for position in namesakes}
        is_by_amount = count == 2 and max(amount.values()) > BUSIER_FROM * min(amount.values())
        for position in namesakes if count > 1 else []:
            if is_by_amount:
                how = "busy" if amount[position] == max(amount.values()) else "quiet"
            else:
                how = f"peak at {shares[groups[position]].mean(axis=0).argmax():02}:00"
            described[position] = f"{name}, {how}"
    return described
