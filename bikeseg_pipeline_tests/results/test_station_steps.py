"""Segments, rebalancing and biclusters, from files to tables."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from bikeseg_pipeline.demo import generate_city
from bikeseg_pipeline.preparation.series.signal import read_signal

UP_TO = ("segment_history", "segment_rebalancing", "segment_effects")
HOMES = [f"home{number}" for number in range(4)]
OFFICES = [f"office{number}" for number in range(4)]
# 25 April, a Thursday, is a holiday in Portugal.
WEEK, NEXT_WEEK = pd.date_range("2024-04-22", periods=7), pd.date_range("2024-04-29", periods=7)
RAINY_DAY = date(2024, 4, 23)


def commuters(days, homes=HOMES, offices=OFFICES):
    """On working days, each home's 20 bikes are at an office from 08:00 to 18:00; 10 in the rain."""
    lines = ["station_id,time,bikes,capacity"]
    for time in pd.date_range(days[0], periods=24 * len(days), freq="h"):
        is_working = time.weekday() < 5 and time.day not in (25, 1) and 8 <= time.hour < 18
        away = is_working * (10 if time.date() == RAINY_DAY else 20)
        lines += [f"{home},{time},{20 - away},20" for home in homes]
        lines += [f"{office},{time},{away},20" for office in offices]
    return "\n".join(lines)


@pytest.fixture
def town(city):
    city.add(country="PT").write("week.csv", commuters(WEEK))
    return city


def test_rebalancing_figures_by_hand(town):
    hours = pd.date_range(WEEK[0], periods=7 * 24, freq="h")
    weather = pd.DataFrame({"time": hours, "precipitation": hours.date == RAINY_DAY, "temperature_2m": 15.0})
    town.write("weather.csv", weather.astype({"precipitation": float}).to_csv(index=False))
    town.run(up_to=UP_TO)

    figures = (
        "days, minutes_empty, empty_hours, minutes_full, full_hours, morning_peak_bikes, evening_peak_bikes"
    )
    # Empty for ten hours on three working days of four; it loses 20, 10, 20 and 20 bikes.
    expected = [(4, 450, "08:00-18:00", 840, "00:00-08:00, 18:00-24:00", -17.5, 17.5)]
    working = "day_kind = 'working day'"
    assert (
        town.rows(f"SELECT {figures} FROM station_rebalancing WHERE station_id = 'home0' AND {working}")
        == expected
    )
    of_homes = "JOIN segments USING (segment_id) WHERE name = 'Residential'"
    assert town.rows(f"SELECT {figures} FROM segment_rebalancing {of_homes} AND {working}") == expected
    assert town.rows(
        f"SELECT effect, change, days_with, days_without FROM segment_effects {of_homes}"
        " AND kind <> 'holiday' ORDER BY 1"
    ) == [
        ("holiday", -1, 1, 4),
        ("rain on days off", None, 0, 3),
        ("rain on working days", -0.5, 1, 3),
    ]
    assert "keys_and_ranges" not in town.failed_checks()


def test_unknown_hours_do_not_count_as_served(city):
    """All are empty whenever they are read. The network is open from 06:00 to 22:00."""
    hours = {"whole": range(6, 22), "patchy": range(6, 18), "glimpsed": range(6, 9)}
    lines = [
        f"{station},2024-04-08 {hour:02}:{minute:02},0,9"
        for station, known in hours.items()
        for hour in known
        for minute in range(0, 60, 5)
    ]
    city.write("day.csv", "\n".join(["station_id,time,bikes,capacity", *lines]))
    city.add(hold_minutes=5).run(up_to=["station_rebalancing"])
    found = dict(city.rows("SELECT station_id, minutes_empty FROM station_rebalancing"))
    assert found == {"whole": 16 * 60, "patchy": 16 * 60, "glimpsed": None}


def test_trips_alone_show_no_outage(city):
    times = pd.date_range("2024-04-08", periods=96, freq="30min")
    trips = pd.DataFrame({"started_at": times, "ended_at": times + pd.Timedelta("10min")})
    city.write("trips.csv", trips.assign(start_station_id="a", end_station_id="b").to_csv(index=False))
    city.run(up_to=["station_rebalancing"])
    assert city.rows("SELECT minutes_empty, minutes_full FROM station_rebalancing") == [(None, None)] * 2


def test_one_station_has_biclusters_and_a_reason_for_no_segments(city):
    city.write("one.csv", commuters(NEXT_WEEK, ["home"], []))
    city.run()
    assert "2 stations" in city.skipped("find_segments")
    assert city.rows("SELECT type, days FROM biclusters") == [("residential", 4), ("always full", 3)]


@pytest.mark.parametrize(("day", "slots_known"), [("2024-03-31", 69), ("2024-10-27", 72)])
def test_a_clock_change_day_lies_on_the_wall_clock(city, day, slots_known):
    start = pd.Timestamp(day, tz="Europe/Lisbon")
    times = pd.date_range(start, start + pd.DateOffset(days=1), freq="h")
    city.write(
        "day.csv", "station_id,time,fill\n" + "\n".join(f"a,{time},{time.hour / 100}" for time in times)
    )
    with city.load().warehouse.reading() as session:
        slots = read_signal(session, "auto").signal.values[0, 0]
    is_known = ~np.isnan(slots)
    assert is_known.sum() == slots_known
    assert slots[is_known] == pytest.approx((np.arange(72) // 3 / 100)[is_known])


def test_the_demo_citys_types_are_found_and_named(demo):
    city = generate_city()
    found = demo.query("FROM station_segments JOIN segments USING (segment_id)").set_index("station_id")
    places = found.place[city.station_ids]
    assert adjusted_rand_score(city.station_types, found.segment_id[city.station_ids]) == 1
    assert dict(zip(city.station_types, places, strict=True)) == {
        "residential": "Residential",
        "office": "Workplace",
        "campus": "Workplace",
        "waterfront": "Leisure",
        "nightlife": "Night life",
    }
    assert demo.value("SELECT max(change) FROM segment_effects WHERE effect = 'rain on working days'") < 0


def test_gira_segments_hold_on_the_next_three_weeks(gira):
    later = gira.query(
        "SELECT station_id, slot_start, is_working_day, hour, minute, fill FROM enriched_series"
        " WHERE day BETWEEN '2024-04-15' AND '2024-05-05'"
    )
    later = later[later.fill.notna().groupby(later.station_id).transform("mean") > 0.9]
    days = later.pivot_table("fill", "station_id", ["is_working_day", "hour", "minute"])
    labels = gira.query("FROM station_segments").set_index("station_id").segment_id
    weights = np.where(days.columns.get_level_values("is_working_day"), 5, 2)
    unexplained = sum(
        len(own) * own.var(ddof=0) @ weights
        for _, own in days.groupby(labels.reindex(days.index, fill_value=-1))
    )
    assert 1 - unexplained / (len(days) * days.var(ddof=0) @ weights) >= 0.60
    assert labels.nunique() <= 8
    assert labels.value_counts().min() >= 5
