"""The days that are unlike the comparable days around them, and why."""

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.days.activity import Activity
from bikeseg_pipeline.analysis.days.comparable import peer_medians
from bikeseg_pipeline.analysis.station_signal import SignalKind, ratio

# Against the peers' median: the least share of slots known, and of slots in which readings change.
LEAST_KNOWN, LEAST_CHANGING = 0.75, 0.6
# A departure counts if it is large, and also this many robust standard deviations of the network's own days.
DEVIATIONS = 3
QUIET_BELOW, BUSY_ABOVE, SHIFTED_ABOVE = 0.75, 1.5, 0.2
# Fewer deviations do for a day beside an unusual one, and for one that is off by this factor.
SPELL_DEVIATIONS, EXTREME_FACTOR = 1.5, 3
MAD_TO_DEVIATION = 1.4826


def unusual_reasons(
    activity: Activity, days: np.ndarray, is_working_day: np.ndarray, signal: SignalKind
) -> dict[int, str]:
    """Why each unusual day is so, by its position among `days`."""
    factor, shifted = _departures(activity, days, is_working_day, by_weekday=False)
    # What comes back every week, such as a market day, is not unusual.
    weekly_factor, weekly_shifted = _departures(activity, days, is_working_day, by_weekday=True)
    with np.errstate(divide="ignore"):
        log_factor = np.abs(np.log(factor))
    deviations = _deviations(log_factor, is_working_day)
    is_far = (deviations > DEVIATIONS) | (log_factor > np.log(EXTREME_FACTOR))
    is_quiet, is_busy = (
        _spells(days, is_far, is_large & (deviations > SPELL_DEVIATIONS))
        for is_large in (
            (factor < QUIET_BELOW) & ~(weekly_factor > np.sqrt(QUIET_BELOW)),
            (factor > BUSY_ABOVE) & ~(weekly_factor < np.sqrt(BUSY_ABOVE)),
        )
    )
    is_shifted = (shifted > SHIFTED_ABOVE) & ~(weekly_shifted < 0.75 * shifted)
    is_shifted &= _deviations(shifted, is_working_day) > DEVIATIONS
    usually_changing = peer_medians(activity.changing_slots, days, is_working_day)
    usually_known = np.median(activity.known_slots)

    reasons = {}
    for day, is_working in enumerate(is_working_day):
        peers = f"a usual {'working day' if is_working else 'day off'}"
        if activity.known_slots[day] < LEAST_KNOWN * usually_known:
            reasons[day] = f"only {activity.known_slots[day] / 3:.0f} hours are known"
        elif signal == "fill" and activity.changing_slots[day] < LEAST_CHANGING * usually_changing[day]:
            reasons[day] = (
                f"readings change in {activity.changing_slots[day]} slots, "
                f"against {usually_changing[day]:.0f} on {peers}"
            )
        elif is_quiet[day] or is_busy[day]:
            what = "trips" if signal == "flow" else "movement"
            reasons[day] = f"{100 * factor[day]:.0f} % of the {what} of {peers}"
        elif is_shifted[day]:
            reasons[day] = f"{100 * shifted[day]:.0f} % of its activity is at other hours than on {peers}"
    return reasons


def _departures(
    activity: Activity, days: np.ndarray, is_working_day: np.ndarray, by_weekday: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each day's activity over that of its peers, and the share of it that falls at other hours."""
    usual, usual_shares = (
        peer_medians(values, days, is_working_day, by_weekday) for values in (activity.daily, activity.shares)
    )
    return ratio(activity.daily, usual), np.abs(activity.shares - usual_shares).sum(axis=1) / 2


def _spells(days: np.ndarray, is_far: np.ndarray, is_large: np.ndarray) -> np.ndarray:
    """The runs of days with a large departure in which one is also an outlier, such as a holiday week."""
    follows_on = np.r_[False, is_large[:-1] & (np.diff(days) == np.timedelta64(1, "D"))]
    spell = np.cumsum(is_large & ~follows_on)
    return is_large & np.isin(spell, spell[is_large & is_far])


def _deviations(departures: np.ndarray, is_working_day: np.ndarray) -> np.ndarray:
    """Absolute departures, in robust standard deviations of those of the working days, or of the days off."""
    medians = pd.Series(departures).groupby(is_working_day).transform("median").to_numpy()
    with np.errstate(invalid="ignore"):
        return departures / (MAD_TO_DEVIATION * medians + 1e-9)
