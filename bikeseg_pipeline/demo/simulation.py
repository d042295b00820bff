"""The generated city day by day, before it is written down: its rides, its vans, its bikes, its weather."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bikeseg_pipeline.demo.city import KM_PER_DEGREE, City
from bikeseg_pipeline.demo.docks import Changes, Outcome, VanCalls, WantedRides, nearest_stations, play
from bikeseg_pipeline.demo.planted import PRODUCTS, RIDER_TYPES, SINGLE_RIDE

ERRAND_CHANCE = 0.07
SINGLE_RIDE_CHANCE = 0.04
NIGHT_VAN_CHANCE = 0.8
DAY_VAN_CHANCE = 0.05
SPEED_KM_H = 14
DETOUR = 1.3


@dataclass(frozen=True)
class Rides:
    """A day's rides in order of time. Riders, stations and tickets are positions in their lists."""

    rider: np.ndarray
    origin: np.ndarray
    destination: np.ndarray
    ticket: np.ndarray
    local_start: np.ndarray
    minutes: np.ndarray
    distance_km: np.ndarray


@dataclass(frozen=True)
class Day:
    """What was wanted on a day and what came of it. Times are seconds from midnight on the local clock."""

    wanted: WantedRides
    vans: VanCalls
    outcome: Outcome
    rides: Rides
    # These two give the bikes at any time. The changes include the ends of rides from the day before.
    midnight_bikes: np.ndarray
    changes: Changes


def daily_rides(city: City) -> Iterator[Rides]:
    """The rides that took place."""
    return (day.rides for day in simulate(city))


def simulate(city: City) -> Iterator[Day]:
    """Each day starts with the bikes where the day before left them."""
    km = np.column_stack([city.lat, city.lon]) * KM_PER_DEGREE
    nearest, docks = nearest_stations(km), city.usable_docks
    night_bikes = np.rint(city.night_fill * docks).astype(np.int64)
    bikes, late = night_bikes, Changes(*np.zeros((3, 0), np.int64))
    for day, (wanted, rider, ticket) in enumerate(_wanted_rides(city, km)):
        vans = _van_calls(city, day, night_bikes)
        outcome = play(wanted, vans, bikes + late.total_by([np.inf], len(docks))[0], docks, nearest)
        made = np.flatnonzero(outcome.is_served & (outcome.ended_at >= 0))
        made = made[np.argsort(wanted.start[made])]
        origin, destination = wanted.origin[made], outcome.ended_at[made]
        rides = Rides(
            rider=rider[made],
            origin=origin,
            destination=destination,
            ticket=ticket[made],
            local_start=np.datetime64(city.days[day], "us") + (wanted.start[made] * 1e6).astype("m8[us]"),
            minutes=(wanted.end - wanted.start)[made] / 60,
            distance_km=DETOUR * np.hypot(*(km[origin] - km[destination]).T),
        )
        changes = Changes(*map(np.concatenate, zip(late, outcome.changes, strict=True)))
        yield Day(wanted, vans, outcome, rides, bikes, changes)
        bikes, is_late = bikes + changes.total_by([86_400], len(docks))[0], changes.time > 86_400
        late = Changes(changes.time[is_late] - 86_400, changes.station[is_late], changes.bikes[is_late])


def docked_bikes(city: City, day: Day, local_seconds: np.ndarray) -> np.ndarray:
    """The bikes that each station shows, as (times, stations)."""
    times, rows = np.unique(local_seconds, return_inverse=True)
    bikes = day.midnight_bikes + day.changes.total_by(times, len(city.station_ids))[rows]
    # A ride that ends after midnight was played before the next day's first ones, which may be earlier.
    return bikes.clip(0, city.usable_docks) + city.stuck_bikes


def _wanted_rides(city: City, km: np.ndarray) -> Iterator[tuple[WantedRides, np.ndarray, np.ndarray]]:
    """Each day's rides with their riders and tickets.

    Each rider may follow their habit, out and back, and may run an errand between any two stations.
    """
    kinds = list(RIDER_TYPES.values())
    kind_of = np.zeros(len(city.rider_ids), dtype=np.int64)
    for position, name in enumerate(RIDER_TYPES):
        kind_of[city.rider_types == name] = position
    spread_h = np.array([kind.spread_h for kind in kinds])[kind_of]
    ride_back_chance = np.array([kind.ride_back_chance for kind in kinds])[kind_of]
    own_shift_h = city.random("habits").normal(0, 0.2, (len(kind_of), 1))
    usual_hours = np.array([kind.hours for kind in kinds])[kind_of] + own_shift_h
    usual_ticket = np.array([list(PRODUCTS).index(kind.ticket_id) for kind in kinds])[kind_of]

    for day in range(len(city.days)):
        random = city.random("rides", day)
        chances = [k.day_off_chance if city.is_day_off[day] else k.working_day_chance for k in kinds]
        luck = random.random((2, len(kind_of))) / city.activity(day)
        out = np.flatnonzero(luck[0] < np.array(chances)[kind_of])
        errands = np.flatnonzero(luck[1] < ERRAND_CHANCE)
        anywhere = random.integers(len(city.station_ids), size=(2, len(errands)))
        habit_hours = random.normal(usual_hours[out].T, spread_h[out])
        rides_back = np.flatnonzero(random.random(len(out)) < ride_back_chance[out])
        errand_hours = random.triangular(5, 15, 24, len(errands))
        start = 3600 * (np.concatenate([habit_hours[0], habit_hours[1, rides_back], errand_hours]) % 24)

        back = out[rides_back]
        rider = np.concatenate([out, back, errands])
        origin = np.concatenate([city.homes[out], city.destinations[back], anywhere[0]])
        destination = np.concatenate([city.destinations[out], city.homes[back], anywhere[1]])
        # Who found no bike to ride out does not ride back.
        follows = np.concatenate([np.full(len(out), -1), rides_back, np.full(len(errands), -1)])
        is_single = random.random(len(rider)) < SINGLE_RIDE_CHANCE
        minutes = 2 + random.gamma(2, 1.2, len(rider))
        minutes += 60 * DETOUR * np.hypot(*(km[origin] - km[destination]).T) / SPEED_KM_H
        ticket = np.where(is_single, list(PRODUCTS).index(SINGLE_RIDE), usual_ticket[rider])
        yield WantedRides(start, start + 60 * minutes, origin, destination, follows), rider, ticket


def _van_calls(city: City, day: int, night_bikes: np.ndarray) -> VanCalls:
    """Most stations get their night's bikes back before dawn, and a few are brought to half by day."""
    random = city.random("vans", day)
    by_night, by_day = (
        np.flatnonzero(random.random(len(night_bikes)) < chance)
        for chance in (NIGHT_VAN_CHANCE, DAY_VAN_CHANCE)
    )
    return VanCalls(
        time=3600
        * np.concatenate([random.uniform(1, 5.5, len(by_night)), random.uniform(10, 20, len(by_day))]),
        station=np.concatenate([by_night, by_day]),
        level=np.concatenate([night_bikes[by_night], city.usable_docks[by_day] // 2]),
    )


def hourly_weather(city: City) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """UTC hours that cover the period, and the weather under Open-Meteo's names."""
    random = city.random("weather")
    steps = np.arange(-1, 24 * len(city.days) + 1)
    hour, is_wet = steps % 24, city.is_rainy[(steps // 24).clip(0, len(city.days) - 1)]
    is_raining = is_wet & (hour >= 6) & (hour <= 21)
    warmth = np.cos((hour - 15) * np.pi / 12)
    sun = np.cos((hour - 13) * np.pi / 14).clip(0)
    wind = 11 + 4 * warmth + 9 * is_wet + random.gamma(2, 1.2, len(steps))
    return np.datetime64(city.days[0], "h") + steps, {
        "temperature_2m (°C)": random.normal(17 + 4.5 * warmth - 3 * is_wet, 0.6),
        "relative_humidity_2m (%)": random.normal(66 - 14 * warmth + 20 * is_wet, 3).clip(0, 100).round(),
        "precipitation (mm)": is_raining * random.gamma(2, 0.6, len(steps)),
        "surface_pressure (hPa)": random.normal(1012 - 9 * is_wet, 0.7),
        "shortwave_radiation (W/m²)": (sun * np.where(is_wet, 250, 850)).round(),
        "wind_speed_10m (km/h)": wind,
        "wind_direction_10m (°)": random.normal(np.where(is_wet, 220, 335), 20).round() % 360,
        "wind_gusts_10m (km/h)": 1.8 * wind,
    }
