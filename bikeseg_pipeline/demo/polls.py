"""The generated city's station status as GIRA polls, with the faults that the real ones have."""

from datetime import datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow.compute as pc

from bikeseg_pipeline.demo.city import City
from bikeseg_pipeline.demo.csv_text import joined, text, write_csv
from bikeseg_pipeline.demo.simulation import docked_bikes, simulate

RETIRED_TWINS = 2
RETIRED_AT = np.datetime64("2022-04-07T11:56:26")
MISSED_POLL_CHANCE = 0.03
STALE_POLL_CHANCE = 0.03
REPAIR_CHANCE = 0.01


def write_polls(city: City, folder: Path, poll_minutes: int) -> None:
    """Write a file of polls for each day, and one failed poll."""
    stations = len(city.station_ids)
    twins = city.random("twins").choice(stations, RETIRED_TWINS, replace=False)
    listed = np.concatenate([np.arange(stations), twins])
    source_ids = text(101 + np.arange(len(listed)))
    lon, lat = text(city.lon[listed]), text(city.lat[listed])
    boxes = joined('"', joined(lon, lat, lon, lat, by=", "), '"')
    full_names = joined(text(city.station_ids[listed]), text(city.names[listed]), by=" - ")
    short_names = pc.replace_substring(full_names, "Avenida", "Av.")

    for day, (date, played) in enumerate(zip(city.days, simulate(city), strict=True)):
        polled_at, local_hours = _poll_times(city, day, poll_minutes)
        random = city.random("readings", day)
        bikes = docked_bikes(city, played, 3600 * local_hours)[:, listed]
        is_in_repair = (random.random(len(listed)) < REPAIR_CHANCE) & (abs(local_hours - 11) < 2)[:, None]
        is_in_repair[:, stations:] = True
        bikes[is_in_repair] = 0
        updated_at = polled_at[:, None] + random.integers(0, 30, len(listed))
        updated_at[:, stations:] = RETIRED_AT

        row = np.tile(np.arange(len(listed)), len(polled_at))
        docks, stamps = city.capacity[listed][row], text(updated_at.ravel())
        write_csv(
            folder / f"gira-polls-{date}.csv",
            {
                "id_expl": source_ids.take(row),
                "id_planeamento": source_ids.take(row),
                "desig_comercial": (short_names if day < len(city.days) // 4 else full_names).take(row),
                "tipo_servico_niveis": "A",
                "num_bicicletas": text(bikes.ravel()),
                "num_docas": text(docks),
                "racio": text((bikes.ravel() / docks).round(2)),
                "estado": pc.if_else(is_in_repair.ravel(), "repair", "active"),
                "update_date": stamps,
                "bbox": boxes.take(row),
                "update_date_hour": text(updated_at.ravel().astype(np.int64) // 3600 % 24),
                "update_date_only": pc.utf8_slice_codeunits(stamps, 0, 10),
                "longitude": lon.take(row),
                "latitude": lat.take(row),
            },
        )
    (folder / f"gira-polls-{city.days[len(city.days) // 2]}-retry.csv").write_text("404 Not Found")


def _poll_times(city: City, day: int, poll_minutes: int) -> tuple[np.ndarray, np.ndarray]:
    """A local day's polls in UTC and in local hours. Some are missed, and some repeat the one before."""
    zone, random = ZoneInfo(city.timezone), city.random("polls", day)
    midnight = datetime.combine(city.days[day], time(), zone)
    seconds = np.arange(midnight.timestamp(), (midnight + timedelta(days=1)).timestamp(), 60 * poll_minutes)
    clocks = [datetime.fromtimestamp(second, zone) for second in seconds]
    hours = np.array([clock.hour + clock.minute / 60 for clock in clocks])

    is_outage = (day % 20 == 12) & (hours >= 1) & (hours < 5)
    polls = np.flatnonzero((random.random(len(hours)) >= MISSED_POLL_CHANCE) & ~is_outage)
    polls = np.repeat(polls, 1 + (random.random(len(polls)) < STALE_POLL_CHANCE))
    return seconds[polls].astype(np.int64).astype("datetime64[s]"), hours[polls]
