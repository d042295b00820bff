"""The bikes and free docks that a station needs at dawn to serve a day's trips without a van."""

import numpy as np
import pandas as pd
from numba import njit

from bikeseg_pipeline.analysis.demand.history import DAWN_HOUR, History, Hours, TripEnds, hour_at

# The stock is enough on this share of days.
ENOUGH = 0.9


def stock_frame(history: History) -> pd.DataFrame:
    """By station and kind of day: `days`, `bikes_needed`, `free_docks_needed` and `docks_needed`."""
    swings = _swings(history.trip_ends, history.hours, len(history.stations), len(history.days))
    station, day = np.nonzero(history.is_covered_by_trips)
    bikes, free = swings[station, day].T
    days = pd.DataFrame(
        {
            "station_id": history.stations.station_id.array[station],
            "is_working_day": history.days.is_working_day.to_numpy(bool)[day],
            "bikes_needed": bikes,
            "free_docks_needed": free,
            "docks_needed": bikes + free,
        }
    ).groupby(["station_id", "is_working_day"])
    return days.quantile(ENOUGH, interpolation="higher").assign(days=days.size()).reset_index()


@njit(cache=True, nogil=True)
def _swings(ends: TripEnds, hours: Hours, stations: int, days: int) -> np.ndarray:
    """How far trips take each station below and above its bikes at each dawn: (stations, days, 2)."""
    swings, net = np.zeros((stations, days, 2), np.int64), np.zeros((stations, days), np.int64)
    hour = -1
    for row, station in enumerate(ends.station):
        # The hours before dawn belong to the day before, if that is in the period.
        hour = hour_at(hours.start, ends.time[row] - 3600 * DAWN_HOUR, hour)
        if hour >= 0:
            day = hours.day[hour]
            net[station, day] += 2 * ends.direction[row] - 1
            swings[station, day, 0] = max(swings[station, day, 0], -net[station, day])
            swings[station, day, 1] = max(swings[station, day, 1], net[station, day])
    return swings
