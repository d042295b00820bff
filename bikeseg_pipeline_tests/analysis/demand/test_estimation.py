from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from benchmarks.demand.accuracy import score_dock_advice, score_estimates, score_targets_and_plans
from benchmarks.demand.networks import demo_city, random_riders
from bikeseg_pipeline.analysis.demand import advice, frames, neighbours
from bikeseg_pipeline.analysis.demand.estimation import estimate_demand
from bikeseg_pipeline.analysis.demand.history import UNLIMITED, Hours, Readings, TripEnds
from bikeseg_pipeline.analysis.demand.stock import stock_frame
from bikeseg_pipeline.demo.docks import WantedRides


@pytest.fixture(scope="module")
def network():
    return random_riders(seed=1, stations=40, days=28)


def with_readings(history, keep=slice(None), **changed):
    return replace(
        history, readings=Readings(*(c[keep] for c in vars(replace(history.readings, **changed)).values()))
    )


def lost(history):
    return frames.network_frame(history, estimate_demand(history)).iloc[0]


@pytest.mark.parametrize(
    ("minutes", "has_trips", "error"), [(10, True, 0.12), (10, False, 0.15), (60, False, 0.2)]
)
def test_lost_trips_vans_and_dead_docks_are_found(network, minutes, has_trips, error):
    score = score_estimates(network, minutes, has_trips)
    assert score["lost / truth"] == pytest.approx(1, abs=0.1)
    assert score["station error"] < error
    assert score["network in interval"] and score["stations in interval"] > 0.8
    assert score["if ever full"] >= 0.9
    assert min(score["vans found"], score["visits true"]) > 0.8


def test_riders_with_habits_who_overflow_into_other_stations():
    score = score_estimates(demo_city(seed=1, stations=40, days=28), 10)
    assert score["lost / truth"] == pytest.approx(1, abs=0.25)
    assert score["vans found"] > 0.95


def test_riders_in_groups_are_neither_more_riders_nor_vans(network):
    random, rides = np.random.default_rng(0), network.rides
    sizes = random.geometric(0.7, len(rides.start)) * (random.random(len(rides.start)) < 0.7)
    grouped = replace(network, rides=WantedRides(*(column.repeat(sizes) for column in vars(rides).values())))
    for has_trips in (False, True):
        found = lost(grouped.history(10, has_trips))
        assert found.group_size == pytest.approx(1 / 0.7, abs=0.06)
        assert found.pickups == pytest.approx(sizes.sum() / 28, rel=0.05)
        assert found.lost_trips == pytest.approx(grouped.lost_trips.sum(), rel=0.1)


def test_advice_saves_trips_on_held_out_days():
    network = random_riders(seed=2, stations=30, days=42)
    score = score_targets_and_plans(network, 10) | score_dock_advice(network, 10)
    assert score["targets / best"] > 0.85
    assert score["plan"] > 0.95 * score["best plan"] > score["toward half"]
    assert score["saved / claimed"] == pytest.approx(1, abs=0.2)
    assert score["docks save"] > 0.5 * score["docks claim"] > 0


def test_a_stuck_bike_and_a_frozen_feed_do_not_hide_or_invent_losses(network):
    history = network.history(10)
    readings, day = history.readings, (history.readings.time - history.hours.start[0]) // 86_400
    stuck, frozen = np.argsort(-network.lost_trips[:, 0])[:2]
    bikes, is_frozen = readings.bikes.copy(), (readings.station == frozen) & (day >= 7) & (day < 14)
    bikes[(readings.station == stuck) & (day >= 14)] += 1
    bikes[is_frozen] = 0
    faulty = with_readings(history, bikes=bikes, free=np.where(is_frozen, 9, readings.free))
    demand = estimate_demand(faulty)
    assert np.flatnonzero(frames.dock_frame(faulty, demand).stuck_bikes).tolist() == [stuck]
    assert demand.faults.is_frozen[is_frozen].all()
    found = frames.loss_frame(faulty, demand).lost_pickups[[stuck, frozen]]
    assert found.tolist() == pytest.approx(network.lost_trips[[stuck, frozen], 0], rel=0.25)


def test_an_alternative_must_be_near_and_able_to_serve(network):
    history = network.history(10)
    apart = lost(replace(history, stations=history.stations.assign(lat=np.arange(40) / 100)))
    together = lost(replace(history, stations=history.stations.assign(lat=0.0, lon=0.0)))
    unplaced = lost(replace(history, stations=history.stations.assign(lat=np.nan, segment=np.nan)))
    assert apart.lost_with_alternative == unplaced.lost_with_alternative == 0
    assert together.lost_with_alternative > 0.95 * together.lost_trips


def test_a_network_that_closes_at_night_has_no_demand_then(network):
    history = network.history(10)
    history = with_readings(
        history, bikes=np.where(history.readings.time % 86_400 < 5 * 3600, -1, history.readings.bikes)
    )
    assert frames.demand_frame(history, estimate_demand(history)).hour.min() == 5


def test_stations_without_docks_lose_no_returns(network):
    history = network.history(30)
    history = with_readings(history, free=np.full_like(history.readings.free, UNLIMITED))
    demand = estimate_demand(history)
    docks = frames.dock_frame(history, demand)
    assert np.nansum(demand.lost[..., 1]) == 0 < np.nansum(demand.lost[..., 0])
    assert docks.usable_docks.isna().all() and not docks.dead_docks.any()
    assert len(advice.target_frame(history, demand, docks, 24)) == 40 * 48
    assert advice.dock_advice_frames(history, demand, docks, 10)[0].empty


@pytest.mark.parametrize("polls", [0, 1])
def test_trips_alone_give_their_own_rates_and_no_losses(network, polls):
    history = network.history(10, has_trips=True)
    history = with_readings(history, history.readings.time > history.hours.start[-1] + 3601 - 600 * polls)
    found = lost(history)
    assert found.pickups == pytest.approx(network.outcome.is_served.sum() / 28, rel=0.02)
    assert found.source == "trips" and np.isnan(found.lost_trips)


def test_a_station_that_the_trip_files_lack_is_judged_by_its_polls(network):
    history, missing = network.history(10, has_trips=True), network.lost_trips.sum(axis=1).argmax()
    ends = TripEnds(*(column[history.trip_ends.station != missing] for column in history.trip_ends))
    history = replace(history, trip_ends=ends)
    found = frames.loss_frame(history, estimate_demand(history)).lost_trips[missing]
    assert found == pytest.approx(network.lost_trips[missing].sum(), rel=0.2)


@pytest.mark.parametrize("seconds", [-90, 90, 3600])
def test_trips_on_another_clock_invent_neither_vans_nor_losses(network, seconds):
    history = network.history(10, has_trips=True)
    history = replace(history, trip_ends=history.trip_ends._replace(time=history.trip_ends.time + seconds))
    demand = estimate_demand(history)
    assert frames.network_frame(history, demand).lost_trips[0] == pytest.approx(
        network.lost_trips.sum(), rel=0.1
    )
    assert len(demand.van_visits) == pytest.approx(np.count_nonzero(network.outcome.van_bikes), rel=0.05)


def test_the_stock_is_the_deepest_dip_on_nine_days_in_ten(network):
    history = network.history(60, has_trips=True)
    ends = pd.DataFrame(history.trip_ends._asdict()).query("station == 3")
    day = (ends.time - history.hours.start[4]) // 86_400
    dips = (1 - 2 * ends.direction.astype(int)).groupby(day).cumsum().groupby(day).max().clip(0)
    working = np.sort(dips.loc[np.flatnonzero(history.days.is_working_day)])
    assert (
        stock_frame(history).query("station_id == '3' and is_working_day").bikes_needed.item() == working[18]
    )


@pytest.mark.parametrize("seed", range(8))
def test_any_scraps_of_data_give_sound_tables(seed):
    random = np.random.default_rng(seed)
    network = random_riders(seed, stations=int(random.integers(2, 6)), days=int(random.integers(1, 9)))
    history = network.history(int(random.choice([1, 10, 100])), has_trips=bool(seed % 2))
    rows = len(history.readings.time)
    wild = np.where(
        random.random(rows) < 0.03, random.integers(-1, 300, rows), history.readings.bikes
    ).astype(np.int16)
    history = with_readings(history, random.random(rows) < random.choice([0.05, 0.9]), bikes=wild)
    history = replace(
        history, trip_ends=TripEnds(*(column[:: 1 + seed // 4] for column in history.trip_ends))
    )
    demand = estimate_demand(history)
    table, docks = frames.demand_frame(history, demand).fillna(0), frames.dock_frame(history, demand)
    assert np.isfinite(table.select_dtypes(float)).all(axis=None)
    assert table.eval("0 <= lost_pickups <= pickups and 0 <= lost_returns <= returns").all()
    assert frames.loss_frame(history, demand).eval("lost_trips_low <= lost_trips <= lost_trips_high").all()
    assert (
        advice.target_frame(history, demand, docks, 24)
        .eval("0 <= low_bikes <= target_bikes <= high_bikes")
        .all()
    )
    advised, _ = advice.dock_advice_frames(history, demand, docks, 10)
    assert advised.advised_docks.sum() == advised.usable_docks.sum()


@pytest.mark.parametrize(
    ("timezone", "day", "hours"),
    [
        ("Europe/Lisbon", date(2024, 3, 31), 23),
        ("Europe/Oslo", date(2024, 10, 27), 25),
        ("Asia/Kathmandu", date(2024, 1, 1), 24),
    ],
)
def test_hours_follow_the_local_clock(timezone, day, hours):
    found = Hours.of(pd.DataFrame({"day": [day], "is_working_day": False, "has_trips": False}), timezone)
    noon = pd.Timestamp(day).replace(hour=12).tz_localize(timezone).timestamp()
    assert len(found.start) == hours
    assert found.cell[found.at(np.array([noon - 1, noon]))].tolist() == [11, 12]
    assert found.at(np.array([noon + 86_400, noon - 86_400])).tolist() == [-1, -1]


def test_a_period_in_windows_gives_the_same_as_in_one_piece(network, monkeypatch):
    history = network.history(60)
    whole = estimate_demand(history)
    monkeypatch.setattr(neighbours, "_CELLS_AT_ONCE", 40 * 1001)
    in_windows = estimate_demand(history)
    assert np.nansum(whole.lost_nearby) > 0
    np.testing.assert_array_equal(in_windows.rates, whole.rates)
    np.testing.assert_array_equal(in_windows.lost_nearby, whole.lost_nearby)
