from datetime import date

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.demo import generate_city, write_city, write_fare_taps
from bikeseg_pipeline.demo.docks import VanCalls, WantedRides, nearest_stations, play
from bikeseg_pipeline.demo.simulation import docked_bikes, simulate


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.csv")}


def read(folder, pattern):
    files = [path for path in sorted(folder.glob(pattern)) if "retry" not in path.name]
    return pd.concat([pd.read_csv(path, dtype=str) for path in files], ignore_index=True)


@pytest.fixture(scope="module")
def city():
    return generate_city(stations=20, days=14)


@pytest.fixture(scope="module")
def folder(city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("city")
    write_city(city, folder)
    return folder


def test_the_seed_decides_every_byte(folder, tmp_path):
    write_city(generate_city(stations=20, days=14), tmp_path / "same")
    write_city(generate_city(stations=20, days=14, seed=1), tmp_path / "other")
    assert contents(tmp_path / "same") == contents(folder)
    assert contents(tmp_path / "other") != contents(folder)


def test_polls_have_the_faults_of_real_ones(folder):
    polls = read(folder, "polls/*")
    polls["station"] = polls.desig_comercial.str.split(" - ").str[0]
    twins = polls[polls.station != polls.id_expl]
    assert set(twins.estado) == {"repair"}
    assert twins.update_date.max() < "2023"
    assert polls.groupby("station").desig_comercial.nunique().max() == 2
    assert polls.drop(twins.index).duplicated().any()
    assert b"404 Not Found" in contents(folder).values()


def test_offices_fill_in_the_morning_as_homes_empty(city, folder):
    trips = read(folder, "trips/*")
    morning = trips[pd.to_datetime(trips.date_start).dt.hour < 10]
    net_flow = morning.station_end.value_counts().sub(morning.station_start.value_counts(), fill_value=0)
    noon = read(folder, "polls/*").query("update_date_hour == '11' and estado == 'active'")
    fill = noon.racio.astype(float).groupby(noon.id_expl).mean()
    offices, homes = (city.station_ids[city.station_types == kind] for kind in ("office", "residential"))
    assert net_flow[offices].min() > 0 > net_flow[homes].max()
    assert fill[offices].min() > 0.5 > fill[homes].max()


def test_rain_keeps_riders_at_home(city, folder):
    trips = read(folder, "trips/*").date_start.str[:10].value_counts().sort_index().to_numpy()
    weather = pd.read_csv(folder / "weather.csv", skiprows=3)
    rain = weather.groupby(weather.time.str[:10])["precipitation (mm)"].sum()
    is_wet = rain[[str(day) for day in city.days]].to_numpy() > 0
    assert trips[is_wet & ~city.is_day_off].max() < trips[~is_wet & ~city.is_day_off].min()


def test_taps_are_the_same_rides(city, folder, tmp_path):
    write_fare_taps(city, tmp_path)
    taps, trips = read(tmp_path, "taps/*"), read(folder, "trips/*")
    assert taps.card.equals(trips.rider_id)
    assert 0.99 < taps.origin.isin(read(tmp_path, "stops.csv").origin).mean() < 1


def test_polls_follow_the_clock_change(tmp_path):
    write_city(generate_city(stations=5, days=1, first_day=date(2024, 3, 31)), tmp_path)
    stamps = read(tmp_path, "polls/*").query("estado == 'active'").update_date
    assert stamps.min() >= "2024-03-31 00:00"
    assert "2024-03-31 22:00" < stamps.max() < "2024-03-31 23:00"


def test_a_large_city_has_distinct_names():
    assert len(np.unique(generate_city(stations=2000, riders=10).names)) == 2000


def test_polls_trips_and_vans_account_for_every_bike(city):
    days = list(simulate(city))
    bikes = days[0].midnight_bikes.copy()
    for day in days:
        np.subtract.at(bikes, day.rides.origin, 1)
        np.add.at(bikes, day.rides.destination, 1)
        np.add.at(bikes, day.vans.station, day.outcome.van_bikes)
    assert (docked_bikes(city, days[-1], np.array([2 * 86_400]))[0] == bikes + city.stuck_bikes).all()
    assert 0.01 < np.mean([day.outcome.is_lost_pickup.mean() for day in days]) < 0.1


def test_a_rider_gives_up_at_an_empty_station_and_rides_on_from_a_full_one():
    # Station 0 has one bike, 1 is full, and 2 is next door to 1. The last ride is the second's way back.
    rides = WantedRides(*np.array([[0, 1, 30], [10, 11, 40], [0, 0, 1], [1, 1, 0], [-1, -1, 1]]))
    vans = VanCalls(*np.array([[50, 50], [0, 2], [6, 3]]))
    nearest = nearest_stations(np.array([[0, 0], [9, 0], [10, 0]]))
    outcome = play(rides, vans, np.array([1, 2, 0]), np.array([8, 2, 8]), nearest)
    assert outcome.is_lost_pickup.tolist() == [False, True, False]
    assert outcome.is_lost_return.tolist() == [True, False, False]
    assert outcome.ended_at.tolist() == [2, -1, -1]
    assert outcome.van_bikes.tolist() == [6, 0]
