"""How much goes on in the whole network, in each hour of each day."""

from dataclasses import dataclass

import numpy as np

from bikeseg_pipeline.analysis.station_signal import SLOTS_PER_HOUR, Signal, known_mean, open_times, ratio

SMOOTHING_HOURS = 0.7


@dataclass(frozen=True)
class Activity:
    """Under flow, activity is trips. Under fill, it is the mean station's summed changes of fill."""

    hourly: np.ndarray
    """(days, 24), NaN where the network is closed or unknown."""
    known_slots: np.ndarray
    """(days,): the slots in which the network is known."""
    changing_slots: np.ndarray
    """(days,): those in which some station changes."""

    @property
    def daily(self) -> np.ndarray:
        return np.nansum(self.hourly, axis=1)

    @property
    def shares(self) -> np.ndarray:
        """(days, 24): each hour's share of its day, smoothed, so that a peak may come a little late."""
        hours = np.arange(24)
        smoothed = np.nan_to_num(self.hourly) @ np.exp(
            -0.5 * ((hours[:, None] - hours) / SMOOTHING_HOURS) ** 2
        )
        return np.nan_to_num(ratio(smoothed, smoothed.sum(axis=1, keepdims=True)))


def network_activity(signal: Signal) -> Activity:
    # A day at a time, as the signal of a large network takes too much memory to copy.
    by_slot = np.array([_slot_activity(signal, day) for day in range(signal.values.shape[1])])
    is_open = open_times(~np.isnan(signal.values))
    by_slot[~is_open] = np.nan
    hourly = known_mean(by_slot.reshape(len(by_slot), 24, SLOTS_PER_HOUR), axis=2) * SLOTS_PER_HOUR
    return Activity(hourly, is_open.sum(axis=1), (by_slot > 0).sum(axis=1))


def _slot_activity(signal: Signal, day: int) -> np.ndarray:
    values = signal.values[:, day]
    if signal.daily_trips is None:
        return known_mean(np.abs(np.diff(values, axis=1, prepend=values[:, :1])), axis=0)
    # Net flow misses the trips that cancel within a slot, so it only spreads the day's trips over the clock.
    moved = np.nansum(np.abs(values) * signal.traffic[:, None], axis=0)
    trips = np.nansum(signal.daily_trips[:, day]) / 2
    return trips * (moved / moved.sum() if moved.any() else np.full(len(moved), 1 / len(moved)))
