"""The generated city's stations, riders and calendar."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product

import holidays
import numpy as np

from bikeseg_pipeline.demo.planted import RIDER_TYPES, STATION_TYPES

TIMEZONE = "Europe/Lisbon"
COUNTRY = "PT"
CENTRE = (38.728, -9.15)
KM_PER_DEGREE = (111.0, 86.8)
RIDERS_PER_STATION = 40
FEWEST_DOCKS = 14
DEAD_DOCKS_CHANCE = 0.2
STUCK_BIKE_CHANCE = 0.05

_NEIGHBOURHOOD_CYCLE = [*STATION_TYPES, "residential", "office", "residential"]
_WAYS = ["Rua", "Avenida", "Largo", "Praça", "Travessa", "Calçada", "Alameda", "Jardim"]
_NAMESAKES = [
    *("das Amendoeiras", "do Farol", "dos Tanoeiros", "da Nora", "das Gaivotas", "do Moinho", "da Maré"),
    *("dos Plátanos", "do Relógio", "da Cisterna", "das Oficinas", "do Pomar", "dos Cartógrafos"),
    *("da Bússola", "do Coreto", "das Andorinhas", "do Lagar", "dos Azulejos", "da Estação", "do Mirante"),
]


@dataclass(frozen=True)
class City:
    """The truth behind the files. Arrays run over stations, over riders or over days."""

    seed: int
    station_ids: np.ndarray
    station_types: np.ndarray
    names: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    capacity: np.ndarray
    dead_docks: np.ndarray
    stuck_bikes: np.ndarray
    night_fill: np.ndarray
    zones: np.ndarray
    rider_ids: np.ndarray
    rider_types: np.ndarray
    homes: np.ndarray
    destinations: np.ndarray
    days: list[date]
    is_day_off: np.ndarray
    is_rainy: np.ndarray
    timezone: str = TIMEZONE
    country: str = COUNTRY

    @property
    def usable_docks(self) -> np.ndarray:
        """The docks that riders can fill and empty."""
        return self.capacity - self.dead_docks - self.stuck_bikes

    def random(self, purpose: str, day: int = 0) -> np.random.Generator:
        """Random numbers of their own for each purpose and day, so that one does not disturb another."""
        return np.random.default_rng([self.seed, day, *purpose.encode()])

    def activity(self, day: int) -> float:
        """The share of the usual rides that are wanted on a day. Fewer of them then find no bike."""
        return 0.65 if self.is_rainy[day] else 1.0


def generate_city(
    stations: int = 60,
    days: int = 28,
    riders: int | None = None,
    seed: int = 0,
    first_day: date = date(2024, 4, 17),
) -> City:
    """Plant a city. It has 40 riders a station unless told otherwise, and each makes about a trip a day."""
    if stations < len(STATION_TYPES):
        raise ValueError(f"stations must be at least {len(STATION_TYPES)}, one of each type")
    riders = RIDERS_PER_STATION * stations if riders is None else riders
    random = np.random.default_rng(seed)

    neighbourhoods = max(len(STATION_TYPES), round(2 * stations**0.5))
    kinds = np.resize(_NEIGHBOURHOOD_CYCLE, neighbourhoods)
    neighbourhood = np.arange(stations) * neighbourhoods // stations
    station_types = kinds[neighbourhood]
    centres_km = np.array([STATION_TYPES[kind].centre_km for kind in kinds])
    spreads_km = np.array([STATION_TYPES[kind].spread_km for kind in kinds])
    centres_km += spreads_km * random.uniform(-1, 1, (neighbourhoods, 2))
    east_km, north_km = (centres_km[neighbourhood] + random.normal(0, 0.22, (stations, 2))).T

    shares = [kind.share for kind in RIDER_TYPES.values()]
    rider_types = random.choice(np.array(list(RIDER_TYPES), dtype=object), riders, p=shares)
    destinations = np.zeros(riders, dtype=np.int64)
    for name, kind in RIDER_TYPES.items():
        is_of_type = rider_types == name
        places = np.flatnonzero(station_types == kind.destination)
        destinations[is_of_type] = random.choice(places, is_of_type.sum())

    names, size_percent = _street_names(stations, random), random.integers(82, 123, stations)
    homes = random.choice(np.flatnonzero(station_types == "residential"), riders)
    night_fill = np.array([STATION_TYPES[kind].night_fill for kind in station_types])
    needed = _daily_swing(rider_types, homes, destinations, stations) / np.maximum(night_fill, 1 - night_fill)

    dates = [first_day + timedelta(days=day) for day in range(days)]
    calendar = holidays.country_holidays(COUNTRY)
    is_rainy = random.permutation(days) < days // 7
    return City(
        seed=seed,
        station_ids=(101 + np.arange(stations)).astype(str),
        station_types=station_types,
        names=names,
        lat=(CENTRE[0] + north_km / KM_PER_DEGREE[0]).round(6),
        lon=(CENTRE[1] + east_km / KM_PER_DEGREE[1]).round(6),
        capacity=np.maximum(needed * size_percent // 100, FEWEST_DOCKS).astype(np.int64),
        dead_docks=(random.random(stations) < DEAD_DOCKS_CHANCE) * random.integers(1, 4, stations),
        stuck_bikes=(random.random(stations) < STUCK_BIKE_CHANCE).astype(np.int64),
        night_fill=night_fill,
        zones=(1000 + 50 * neighbourhood).astype(str),
        rider_ids=np.char.add("R", (1_000_000 + np.arange(riders)).astype("U8")),
        rider_types=rider_types,
        homes=homes,
        destinations=destinations,
        days=dates,
        is_day_off=np.array([day.weekday() >= 5 or day in calendar for day in dates]),
        is_rainy=is_rainy,
    )


def _daily_swing(
    rider_types: np.ndarray, homes: np.ndarray, destinations: np.ndarray, stations: int
) -> np.ndarray:
    """The most bikes that riders' habits take from each station, or bring to it, on a usual day."""
    swing = np.zeros(stations)
    for name, kind in RIDER_TYPES.items():
        is_of_type = rider_types == name
        chance = max(kind.working_day_chance, kind.day_off_chance)
        swing += chance * np.bincount(destinations[is_of_type], minlength=stations)
        if kind.hours[0] < 12:
            swing += kind.working_day_chance * np.bincount(homes[is_of_type], minlength=stations)
    return swing


def _street_names(count: int, random: np.random.Generator) -> np.ndarray:
    """Distinct names: streets first, and street corners when those run out."""
    streets = random.permutation([f"{way} {namesake}" for way, namesake in product(_WAYS, _NAMESAKES)])
    laps, places = np.divmod(np.arange(count), len(streets))
    corners = np.char.add(" / ", streets[(places + laps) % len(streets)])
    return np.char.add(streets[places], np.where(laps > 0, corners, ""))
