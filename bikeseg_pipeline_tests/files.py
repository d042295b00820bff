"""Small input files for tests, and a way to compare warehouses."""

from datetime import datetime, timedelta

import numpy as np

from bikeseg_pipeline import catalog

DERIVED = ("stations", "series_days", "station_series", "enriched_series")


def status_file(*rows):
    """Each row is `station,time,bikes`, at a station with 10 docks."""
    return "station_id,time,bikes,capacity\n" + "".join(f"{row},10\n" for row in rows)


def trip_file(*rows, more=""):
    return f"started_at,ended_at,start_station_id,end_station_id{more}\n" + "".join(
        f"{row}\n" for row in rows
    )


def random_readings(seed, first, days, stations=3):
    """Rows for `status_file` at uneven times in UTC, with gaps of over two hours."""
    random = np.random.default_rng(seed)
    rows = []
    for station in range(stations):
        seconds = np.cumsum(random.choice([40, 300, 1700, 9000], 2000, p=[0.3, 0.4, 0.25, 0.05]))
        for second in seconds[seconds < days * 86400].tolist():
            time = datetime.fromisoformat(first) + timedelta(seconds=second)
            rows.append(f"S{station},{time}Z,{random.choice([0, 3, 7, 10, 12])}")
    return rows


def random_trips(seed, first, days, count=200, stations=3):
    random = np.random.default_rng(seed)
    rows = []
    for second in np.sort(random.integers(0, days * 86400, count)).tolist():
        start = datetime.fromisoformat(first) + timedelta(seconds=second)
        end = start + timedelta(seconds=int(random.integers(180, 9000)))
        rows.append(f"{start}Z,{end}Z,S{random.integers(stations)},S{random.integers(stations)}")
    return rows


def contents(city, tables=DERIVED):
    with city.warehouse.reading() as session:
        tables = tables or [table.name for table in catalog.all_tables() if not table.is_internal]
        return {table: session.digest(f"FROM {table}") for table in tables}
