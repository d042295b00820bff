"""Networks whose demand and lost trips are known, and what an operator would record of them."""

import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from benchmarks.harness import run_on_new_network
from bikeseg_pipeline.analysis.demand.history import History, Hours, Readings, TripEnds
from bikeseg_pipeline.demo import generate_city
from bikeseg_pipeline.demo.docks import Outcome, VanCalls, WantedRides, nearest_stations, play
from bikeseg_pipeline.demo.simulation import simulate


@dataclass(frozen=True)
class Network:
    """`stations` has `lat`, `lon`, `segment`, the usable `docks` and the `dead_docks`."""

    stations: pd.DataFrame
    days: pd.DataFrame
    timezone: str
    rides: WantedRides
    vans: VanCalls

    @cached_property
    def hours(self) -> Hours:
        return Hours.of(self.days, self.timezone)

    @cached_property
    def docks(self) -> np.ndarray:
        return self.stations.docks.to_numpy()

    @cached_property
    def outcome(self) -> Outcome:
        east = self.stations.lon * np.cos(np.radians(self.stations.lat.mean()))
        nearest = nearest_stations(np.column_stack([east, self.stations.lat]))
        return play(self.rides, self.vans, self.docks // 2, self.docks, nearest)

    @cached_property
    def lost_trips(self) -> np.ndarray:
        """Each station's lost pickups and returns on a mean day: (stations, 2)."""
        lost = (
            self.rides.origin[self.outcome.is_lost_pickup],
            self.rides.destination[self.outcome.is_lost_return],
        )
        return np.column_stack([np.bincount(at, minlength=len(self.docks)) for at in lost]) / len(self.days)

    def bikes_at(self, times: np.ndarray) -> np.ndarray:
        return self.docks // 2 + self.outcome.changes.total_by(times, len(self.docks))

    def with_docks(self, docks: np.ndarray) -> "Network":
        """The vans leave each station as full as before."""
        levels = np.rint(self.vans.level * (docks / self.docks)[self.vans.station]).astype(int)
        return replace(
            self, stations=self.stations.assign(docks=docks), vans=replace(self.vans, level=levels)
        )

    def history(self, poll_minutes: int, has_trips: bool = False, days: int | None = None) -> History:
        """What is recorded of its first `days`."""
        seen = self.days[:days].assign(has_trips=has_trips)
        hours, listed = Hours.of(seen, self.timezone), self.docks + self.stations.dead_docks.to_numpy()
        times = np.arange(hours.start[0], hours.start[-1] + 3601, 60.0 * poll_minutes)
        bikes, station = self.bikes_at(times).T, np.arange(len(listed), dtype=np.int32)
        readings = Readings(
            station.repeat(len(times)),
            np.tile(times, len(station)),
            bikes.astype(np.int16).ravel(),
            (listed[:, None] - bikes).astype(np.int16).ravel(),
        )
        stations = self.stations.assign(station_id=station.astype(str), capacity=listed)
        is_recorded = has_trips & (self.outcome.ended_at >= 0)
        ends = self._ends(is_recorded, self.outcome.ended_at, is_recorded)
        return History(stations, seen, hours, readings, ends, np.full((len(stations), len(seen)), has_trips))

    def wanted_ends(self) -> TripEnds:
        """Every pickup that was wanted, and every return at the station that it was meant for."""
        is_wanted = self.outcome.is_served | self.outcome.is_lost_pickup
        return self._ends(is_wanted, self.rides.destination, self.outcome.is_served)

    def _ends(self, is_start: np.ndarray, end_station: np.ndarray, is_end: np.ndarray) -> TripEnds:
        station = np.concatenate([self.rides.origin[is_start], end_station[is_end]]).astype(np.int32)
        time = np.concatenate([self.rides.start[is_start], self.rides.end[is_end]])
        direction = np.repeat(np.arange(2, dtype=np.int8), [is_start.sum(), is_end.sum()])
        order = np.lexsort((time, station))
        return TripEnds(station[order], time[order], direction[order])


def random_riders(seed: int, stations: int = 90, days: int = 42) -> Network:
    """Riders who come at random, more on some days than on others, to homes, offices and mixed places."""
    random, calendar = np.random.default_rng(seed), _calendar("2024-04-15", days)
    hours = Hours.of(calendar, "UTC")

    def peak(at: float, spread: float) -> np.ndarray:
        return np.exp(-((np.arange(24) + 0.5 - at) ** 2) / 2 / spread**2)

    plain = 0.1 + peak(14, 4.5)
    morning, evening, kind = (
        plain + 3 * peak(8.3, 1),
        plain + 2.5 * peak(18, 1.4),
        random.integers(3, size=stations),
    )
    working = np.array([[morning, evening], [evening, morning], [1.4 * plain, 1.4 * plain]])[kind]
    rates = np.concatenate([np.broadcast_to(plain, working.shape), working], axis=2)
    for shape, spread in (((stations, 1, 1), 0.5), ((stations, 2, 1), 0.15), (rates.shape, 0.15)):
        rates *= random.lognormal(0.07, spread, shape)

    counts = random.poisson(rates[:, 0, hours.cell] * random.lognormal(0, 0.25, days)[hours.day])
    origin, hour = np.divmod(np.arange(counts.size).repeat(counts.ravel()), len(hours.cell))
    destination = np.zeros_like(origin)
    for cell, pull in enumerate(rates[:, 1].T):
        is_in_cell = hours.cell[hour] == cell
        destination[is_in_cell] = random.choice(stations, is_in_cell.sum(), p=pull / pull.sum())
    start = hours.start[hour] + 3600 * random.random(len(hour))
    rides = WantedRides(
        start, start + random.gamma(3, 240, len(start)), origin, destination, np.full(len(start), -1)
    )
    lat, lon = 0.004 * stations**0.5 * random.random((2, stations))
    placed = pd.DataFrame(
        {"lat": lat, "lon": lon, "segment": kind, "docks": random.integers(12, 30, stations)}
    )
    return _with_vans_and_dead_docks(placed, calendar, "UTC", rides, random)


def demo_city(seed: int, stations: int = 90, days: int = 42, riders_a_station: int = 40) -> Network:
    """The demo's riders, who keep their habits, and its vans."""
    city = generate_city(stations, days, stations * riders_a_station, seed)
    calendar = _calendar(str(city.days[0]), days).assign(is_working_day=~city.is_day_off)
    played, midnights = list(simulate(city)), Hours.of(calendar, "UTC").start[::24]
    firsts = np.cumsum([0] + [len(day.wanted.start) for day in played])
    parts = [
        (
            w.start + midnight,
            w.end + midnight,
            w.origin,
            w.destination,
            np.where(w.follows < 0, -1, w.follows + first),
        )
        for w, midnight, first in zip((day.wanted for day in played), midnights, firsts, strict=False)
    ]
    calls = [
        (day.vans.time + midnight, day.vans.station, day.vans.level)
        for day, midnight in zip(played, midnights, strict=True)
    ]
    placed = pd.DataFrame(
        {
            "lat": city.lat,
            "lon": city.lon,
            "segment": pd.factorize(city.station_types)[0],
            "docks": city.usable_docks,
            "dead_docks": city.dead_docks,
        }
    )
    rides, vans = (map(np.concatenate, zip(*each, strict=True)) for each in (parts, calls))
    return Network(placed, calendar, "UTC", WantedRides(*rides), VanCalls(*vans))


def load_trips(files: Path, timezone: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Real trips and their stations, as bikeseg cleans and segments them."""
    with tempfile.TemporaryDirectory() as folder:
        run_on_new_network(Path(folder), files, timezone)
        with duckdb.connect(f"{folder}/data/city/warehouse.duckdb", read_only=True) as warehouse:
            trips = warehouse.sql(
                "SELECT epoch(started_at) AS start, epoch(ended_at) AS end, start_station_id AS origin,"
                " end_station_id AS destination FROM trips ORDER BY ALL"
            )
            stations = warehouse.sql(
                "SELECT station_id, lat, lon, segment_id AS segment FROM stations"
                " LEFT JOIN station_segments USING (station_id) WHERE lat IS NOT NULL ORDER BY ALL"
            )
            return trips.df().dropna(), stations.df()


def replay(
    trips: pd.DataFrame, stations: pd.DataFrame, timezone: str, first_day: str, seed: int, is_shuffled: bool
) -> Network:
    """Six weeks of real trips, wanted again at stations with 7 to 30 docks.

    Real trips stop when the real station is empty, which is often when the replayed one is. So they are no
    full record of the demand just where it matters. Shuffling whole hours among days of a kind breaks that
    link, and keeps the bursts within each hour.
    """
    random, calendar = np.random.default_rng(seed), _calendar(first_day, 42)
    hours = Hours.of(calendar, timezone)
    trips = trips[hours.at(trips.start.to_numpy()) >= 0]
    stations = stations[stations.station_id.isin(trips.origin)].set_index("station_id")
    trips = trips[trips.origin.isin(stations.index) & trips.destination.isin(stations.index)]
    moved_to = np.arange(len(hours.cell))
    for cell in np.unique(hours.cell) if is_shuffled else ():
        moved_to[hours.cell == cell] = random.permutation(moved_to[hours.cell == cell])
    shift = (hours.start[moved_to] - hours.start)[hours.at(trips.start.to_numpy())]
    origin, destination = (stations.index.get_indexer(trips[end]) for end in ("origin", "destination"))
    rides = WantedRides(
        trips.start.to_numpy() + shift,
        trips.end.to_numpy() + shift,
        origin,
        destination,
        np.full(len(trips), -1),
    )
    daily = np.bincount(origin, minlength=len(stations)) / len(calendar)
    docks = np.rint(7 + daily * random.uniform(0.2, 0.4, len(stations))).astype(int).clip(max=30)
    return _with_vans_and_dead_docks(
        stations.reset_index().assign(docks=docks), calendar, timezone, rides, random
    )


def _calendar(first_day: str, days: int) -> pd.DataFrame:
    dates = pd.date_range(first_day, periods=days)
    return pd.DataFrame({"day": dates, "is_working_day": dates.day_of_week < 5, "has_trips": False})


def _with_vans_and_dead_docks(
    stations: pd.DataFrame, days: pd.DataFrame, timezone: str, rides: WantedRides, random: np.random.Generator
) -> Network:
    """Vans call every other day, mostly by night, and leave a station half full."""
    hours = Hours.of(days, timezone)
    hour, station = np.nonzero(
        random.random((len(hours.cell), len(stations))) < np.where(hours.cell % 24 < 6, 0.06, 0.012)[:, None]
    )
    vans = VanCalls(
        hours.start[hour] + 3600 * random.random(len(hour)), station, stations.docks.to_numpy()[station] // 2
    )
    dead = (random.random(len(stations)) < 0.25) * random.integers(1, 4, len(stations))
    return Network(stations.assign(dead_docks=dead), days, timezone, rides, vans)
