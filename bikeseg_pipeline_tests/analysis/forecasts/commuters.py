"""A network whose rates are known: homes empty in the morning and fill in the evening, and offices the reverse."""

import numpy as np
import pandas as pd

DOCKS = 20
ZONE = "Europe/Lisbon"


def commuters(stations=12, days=10, first_day="2024-05-06", seed=0):
    """The series, with each slot's true `rate` of departures, and the stations. Even ones are homes."""
    random = np.random.default_rng(seed)
    start, end = (
        pd.Timestamp(day, tz=ZONE) for day in pd.Timestamp(first_day) + pd.to_timedelta([0, days], "D")
    )
    times = pd.date_range(start, end, freq="20min", inclusive="left")
    hour, is_working = np.array(times.hour + times.minute / 60), np.array(times.day_of_week < 5)
    morning, evening = (0.15 + 2 * is_working * np.exp(-((hour - peak) ** 2) / 1.5) for peak in (8, 18))
    is_home = np.arange(stations) % 2 == 0
    out, back = (
        np.where(is_home, a[:, None], b[:, None]) for a, b in ((morning, evening), (evening, morning))
    )
    departures, arrivals = random.poisson(out), random.poisson(back)
    levels = [np.where(is_home, DOCKS - 3, 3)]
    for change in arrivals - departures:
        levels.append((levels[-1] + change).clip(0, DOCKS))
    before, after = np.array(levels[:-1]), np.array(levels[1:])
    share = random.random(before.shape)
    bikes = before + share * (after - before)
    ids = [f"s{number:02}" for number in range(stations)]
    columns = {
        "bikes": bikes,
        "last_bikes": after,
        "fill": bikes / DOCKS,
        "minutes_empty": 20 * ((1 - share) * (before == 0) + share * (after == 0)),
        "minutes_full": 20 * ((1 - share) * (before == DOCKS) + share * (after == DOCKS)),
        "departures": departures,
        "arrivals": arrivals,
        "rate": out,
    }
    series = pd.DataFrame(
        {
            "station_id": np.tile(ids, len(times)),
            "slot_start": times.repeat(stations),
            "is_working_day": is_working.repeat(stations),
            **{name: values.ravel().astype(float) for name, values in columns.items()},
        }
    )
    lat, lon = 0.02 * random.random((2, stations))
    return series, pd.DataFrame(
        {"station_id": ids, "capacity": DOCKS, "lat": 38.7 + lat, "lon": lon - 9.1, "segment_id": is_home * 1}
    )


def split(series, origin):
    """The history before a local time, and the calendar of the 72 slots from it."""
    origin = pd.Timestamp(origin, tz=ZONE)
    times = pd.date_range(origin, periods=72, freq="20min")
    return series[series.slot_start < origin], pd.DataFrame(
        {"slot_start": times, "is_working_day": times.day_of_week < 5}
    )
