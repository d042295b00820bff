"""The generated city as the files an operator would hand over. Each is written a day at a time."""

from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from bikeseg_pipeline.demo.city import CENTRE, City
from bikeseg_pipeline.demo.csv_text import joined, text, write_csv
from bikeseg_pipeline.demo.planted import PRODUCTS
from bikeseg_pipeline.demo.polls import write_polls
from bikeseg_pipeline.demo.simulation import daily_rides, hourly_weather

FALSE_START_CHANCE = 0.005
LOST_END_CHANCE = 0.005
UNLISTED_CHANCE = 0.001


def write_city(city: City, folder: Path, poll_minutes: int | None = 15) -> None:
    """Write GIRA polls (none if `poll_minutes` is None) and trips, the two lists, and the weather."""
    if poll_minutes is not None:
        write_polls(city, folder / "polls", poll_minutes)
    _write_trips(city, folder / "trips")
    _write_products(folder)
    _write_weather(city, folder)
    write_csv(
        folder / "stations.csv",
        {
            "station_id": text(city.station_ids),
            "name": text(city.names),
            "lat": text(city.lat),
            "lon": text(city.lon),
            "capacity": text(city.capacity),
            "zone": text(city.zones),
        },
    )


def write_fare_taps(city: City, folder: Path) -> None:
    """Write the same rides as MBTA fare taps, with a stop and a product list that a few taps do not match."""
    cards, stops, tickets = text(city.rider_ids), text(city.station_ids), text(list(PRODUCTS))
    for day, rides in enumerate(daily_rides(city)):
        is_unlisted = city.random("taps", day).random((2, len(rides.rider))) < UNLISTED_CHANCE
        write_csv(
            folder / "taps" / f"taps-{city.days[day]}.csv",
            {
                "card": cards.take(rides.rider),
                "trxtime": text(rides.local_start.astype("datetime64[s]")),
                "origin": pc.if_else(is_unlisted[0], "99999", stops.take(rides.origin)),
                "tickettypeid": pc.if_else(is_unlisted[1], "99", tickets.take(rides.ticket)),
            },
        )
    write_csv(folder / "stops.csv", {"origin": stops, "name": text(city.names), "zipcode": text(city.zones)})
    _write_products(folder)


def _write_trips(city: City, folder: Path) -> None:
    riders, stations, tickets = text(city.rider_ids), text(city.station_ids), text(list(PRODUCTS))
    bikes = joined("E", text(1000 + np.arange(12 * len(stations))))
    written = 0
    for day, rides in enumerate(daily_rides(city)):
        random, count = city.random("trips", day), len(rides.rider)
        is_false_start = random.random(count) < FALSE_START_CHANCE
        is_end_lost = ~is_false_start & (random.random(count) < LOST_END_CHANCE)
        destination = np.where(is_false_start, rides.origin, rides.destination)
        distance_km = np.where(is_false_start, 0, rides.distance_km)
        minutes = np.where(is_false_start, 0.4, rides.minutes)
        bike = random.integers(len(bikes), size=count)
        write_csv(
            folder / f"gira-trips-{city.days[day]}.csv",
            {
                "id": text(written + 1 + np.arange(count)),
                "date_start": text(rides.local_start),
                "date_end": text(rides.local_start + (minutes * 6e7).astype("timedelta64[us]")),
                "distance": text(np.ma.array((1000 * distance_km).astype(int), mask=bike % 2 == 1)),
                "station_start": stations.take(rides.origin),
                "station_end": pc.if_else(is_end_lost, "NUL", stations.take(destination)),
                "bike_rfid": bikes.take(bike),
                "geom": "",
                "num_vertices": "",
                "Tipo_Bicicleta": pc.if_else(bike % 3 > 0, "E", "C"),
                "rider_id": riders.take(rides.rider),
                "ticket_id": tickets.take(rides.ticket),
            },
        )
        written += count


def _write_products(folder: Path) -> None:
    names = ["tariff", "servicebrand", "usertype", "zonecr"]
    columns = dict(zip(names, map(text, zip(*PRODUCTS.values(), strict=True)), strict=True))
    write_csv(folder / "products.csv", {"tickettypeid": text(list(PRODUCTS)), **columns})


def _write_weather(city: City, folder: Path) -> None:
    hours, weather = hourly_weather(city)
    write_csv(
        folder / "weather.csv",
        {
            "time": text(np.datetime_as_string(hours, unit="m")),
            **{name: text(values.round(1)) for name, values in weather.items()},
        },
        preamble="latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation\n"
        f"{CENTRE[0]},{CENTRE[1]},50.0,0,GMT,GMT\n\n",
    )
