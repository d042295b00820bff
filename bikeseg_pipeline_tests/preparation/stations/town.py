"""Trip files for invented stations, where the truth is known."""

from datetime import date, timedelta
from typing import NamedTuple

import pandas as pd

FIRST_DAY = date(2024, 3, 1)
COLUMNS = ["station_id", "station_name", "lat", "lng"]


class Stop(NamedTuple):
    """A station as a file writes it."""

    id: str
    name: str | None = None
    north_m: float | None = None
    """How far it is from a fixed point."""

    @property
    def cells(self):
        position = (None, None) if self.north_m is None else (38.7 + self.north_m / 111_195, -9.1)
        return self.id, self.name, *position


HUB = Stop("hub", "Central", -3000)


def day(number):
    return FIRST_DAY + timedelta(number)


def trip(time, start, end):
    """The ends are `Stop`s, or their cells."""
    row = {"started_at": time, "ended_at": time + pd.Timedelta(minutes=10)}
    for side, stop in (("start", start), ("end", end)):
        row |= {f"{side}_{c}": cell for c, cell in zip(COLUMNS, getattr(stop, "cells", stop), strict=True)}
    return row


def used(stop, days, out=2, back=2):
    """On each of the days, trips from the stop to the hub from 08:00 on, and back from 17:00 on."""
    at = [(n, 8, stop, HUB) for n in range(out)] + [(n, 17, HUB, stop) for n in range(back)]
    return [
        trip(pd.Timestamp(day(number)) + pd.Timedelta(hours=hour, minutes=n), start, end)
        for number in days
        for n, hour, start, end in at
    ]


def csv(*trips):
    """A file of all these lists of trips."""
    rows = pd.DataFrame([row for some in trips for row in some])
    return rows.assign(ride_id=[f"r{number}" for number in rows.index]).to_csv(index=False)


def meanings(city):
    """For each id at which kept trips start, the stations that it stands for. None is no station."""
    return dict(
        city.rows(
            "SELECT raw.start_station_id, list(DISTINCT trips.start_station_id ORDER BY trips.start_station_id)"
            " FROM raw_trips AS raw JOIN trips USING (file_id, trip_id) GROUP BY ALL"
        )
    )
