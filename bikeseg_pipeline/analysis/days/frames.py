"""The kinds of days in one call, and the results as frames."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.days.activity import Activity, network_activity
from bikeseg_pipeline.analysis.days.grouping import group_days
from bikeseg_pipeline.analysis.days.options import DayOptions
from bikeseg_pipeline.analysis.days.unusual import unusual_reasons
from bikeseg_pipeline.analysis.station_signal import NamedSignal


@dataclass(frozen=True)
class DayTypes:
    """`days` has a row for each day. `curves` has each kind's mean activity by hour, on its usual days."""

    days: pd.DataFrame
    curves: pd.DataFrame


def classify_days(named: NamedSignal, options: DayOptions) -> DayTypes:
    activity = network_activity(named.signal)
    days, is_working_day = pd.DatetimeIndex(named.days), named.signal.is_working_day
    reasons = _reasons(named, activity, options)
    is_usual = reasons.isna().to_numpy()
    kinds = group_days(activity, days, is_working_day, is_usual)
    table = pd.DataFrame(
        {
            "day": days,
            "day_type": kinds,
            "is_unusual": ~is_usual,
            "reason": reasons,
            "signal": named.signal.kind,
            "activity": activity.daily.round(3),
        }
    )
    means = pd.DataFrame(activity.hourly[is_usual]).groupby(kinds[is_usual]).mean()
    curves = means.rename_axis(index="day_type").reset_index().melt("day_type", None, "hour", "activity")
    return DayTypes(table, curves.dropna().astype({"hour": int}).round(4))


def _reasons(named: NamedSignal, activity: Activity, options: DayOptions) -> pd.Series:
    """Why each day is unusual, and None for a usual one. The user's lists overrule what is detected."""
    reasons = np.full(len(named.days), None)
    if options.find_unusual:
        found = unusual_reasons(activity, named.days, named.signal.is_working_day, named.signal.kind)
        reasons[list(found)] = list(found.values())
    dates = pd.Index(pd.DatetimeIndex(named.days).date)
    reasons[dates.isin(options.include)] = None
    reasons[dates.isin(options.exclude)] = "excluded in the settings"
    return pd.Series(reasons, dtype=object)
