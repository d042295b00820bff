"""The series against a slow, obvious computation, and against itself in any order."""

import io
import random
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.ingest.removal import remove_file
from bikeseg_pipeline.preparation.series.tables import STATION_SERIES
from bikeseg_pipeline.warehouse.checks import checks_of
from bikeseg_pipeline_tests.files import contents, random_readings, random_trips, status_file, trip_file

SLOT = pd.Timedelta(minutes=20)


def second_by_second(rows, zone):
    readings = pd.read_csv(io.StringIO(status_file(*rows)), parse_dates=["time"])
    midnight = readings.time.min().tz_convert(zone).normalize()
    last_slot_ends = midnight + ((readings.time.max() - midnight) // SLOT + 1) * SLOT
    for station, own in readings.groupby("station_id"):
        seconds = pd.date_range(own.time.min(), last_slot_ends.tz_convert("UTC"), freq="s", inclusive="left")
        yield station, own.set_index("time").bikes.reindex(seconds).ffill(limit=7199)


@pytest.mark.parametrize(
    ("zone", "first", "slots"),
    [
        ("Europe/Lisbon", "2024-03-30", 69),
        ("America/New_York", "2023-11-04", 75),
        ("Asia/Kathmandu", "2024-01-01", 72),
    ],
)
def test_against_a_second_by_second_count(new_city, zone, first, slots):
    city = new_city("city", timezone=zone)
    readings, trips = random_readings(1, first, 3), random_trips(1, first, 3)
    city.write("status.csv", status_file(*readings))
    city.write("trips.csv", trip_file(*trips))
    series = city.load().query("FROM enriched_series").set_index(["station_id", "slot_start"]).sort_index()

    second_day = series[series.day == pd.Timestamp(first) + pd.Timedelta(days=1)].loc["S0"]
    assert (len(second_day), second_day.hour.iloc[0], second_day.minute.iloc[0]) == (slots, 0, 0)
    journeys = pd.read_csv(io.StringIO(trip_file(*trips)), parse_dates=["started_at", "ended_at"])
    for station, bikes in second_by_second(readings, zone):
        found = series.loc[station]
        for start, slot in found.iloc[::3].iterrows():
            known = bikes[start : start + SLOT - pd.Timedelta(seconds=1)].dropna()
            expected = [
                known.mean(),
                (known / 10).clip(upper=1).mean(),
                (known == 0).sum() / 60,
                (known >= 10).sum() / 60,
                known.iloc[-1] if len(known) else np.nan,
            ]
            np.testing.assert_allclose(
                slot[["bikes", "fill", "minutes_empty", "minutes_full", "last_bikes"]].astype(float),
                expected if len(known) else np.nan,
                atol=1e-9,
            )
        for column, at, side in (("departures", "started_at", "start"), ("arrivals", "ended_at", "end")):
            times = journeys[at][journeys[f"{side}_station_id"] == station]
            counts = [((times >= start) & (times < start + SLOT)).sum() for start in second_day.index]
            assert found[column][second_day.index].tolist() == counts
        for hours in (1, 24):
            earlier = found.bikes.reindex(found.index - pd.Timedelta(hours=hours))
            np.testing.assert_array_equal(found[f"bikes_{hours}h_before"], earlier)


def test_quiet_slots_are_zero_only_on_days_that_trips_cover(city):
    busy = [
        f"2024-01-{day} 08:{minute},2024-01-{day} 09:{minute},A,B"
        for day in (10, 12)
        for minute in range(10, 50)
    ]
    city.write("trips.csv", trip_file(*busy, "2024-01-13 00:10,2024-01-13 00:30,A,B"))
    city.write("status.csv", status_file("A,2024-01-14 08:00,1"))
    days = "SELECT day(day), count(departures), sum(departures) FROM station_series WHERE station_id = 'A' GROUP BY ALL ORDER BY 1"
    assert city.load().rows(days) == [(10, 72, 40), (12, 72, 40), (13, 1, 1), (14, 0, None)]


def test_the_hold_is_a_setting(city):
    city.write("a.csv", status_file("A,2024-01-10 08:00,1", "B,2024-01-10 20:00,1"))
    known = "SELECT sum(minutes_known) FROM enriched_series WHERE station_id = 'A'"
    assert city.load().value(known) == 120
    assert city.add(hold_minutes=30).load().value(known) == 30


def day_versions(city):
    return {
        *city.rows(
            "SELECT day, version FROM table_versions WHERE table_name = 'station_series' AND day NOT NULL"
        )
    }


def test_a_new_day_changes_only_the_days_that_it_reaches(city):
    for day in range(1, 15):
        city.write(f"{day}.csv", status_file(f"A,2024-01-{day:02} 23:30,{day}"))
    before = day_versions(city.load())
    city.write("late.csv", status_file("A,2024-01-03 23:40,0"))
    assert sorted(day.day for day, _ in day_versions(city.load()) - before) == [3, 4, 5, 10, 11]
    week_later = "SELECT bikes_168h_before FROM enriched_series WHERE slot_start = '2024-01-11 00:40'"
    assert city.value(week_later) == 0


@pytest.mark.parametrize("seed", range(2))
def test_any_split_and_order_gives_the_same_tables(new_city, seed):
    chance, first = random.Random(seed), date(2024, 3, 26)
    readings = sorted(random_readings(seed, str(first), 11), key=lambda row: row[3:])
    files = {
        f"status {n}.csv": status_file(*readings[n * len(readings) // 3 : (n + 1) * len(readings) // 3])
        for n in range(3)
    }
    files |= {
        f"trips {n}.csv": trip_file(*random_trips(seed + n, str(first + timedelta(5 * n)), 5, stations=3 + n))
        for n in range(2)
    }
    whole, pieces = new_city("whole"), new_city("pieces")
    for name in chance.sample(sorted(files), len(files)):
        whole.write(name, files[name])
        pieces.write(name, files[name])
        pieces.load()
    assert contents(pieces) == contents(whole.load())

    with pieces.warehouse.transaction() as session:
        session.execute("UPDATE station_series SET fill = 0, arrivals = 0; DELETE FROM series_slots")
    cuts = [0, *sorted(chance.sample(range(1, 11), 2)), 13]
    for begin, end in chance.sample(list(pairwise(cuts)), 3):
        pieces.load(backfill=(first + timedelta(begin), first + timedelta(end - 1)))
    assert contents(pieces) == contents(whole)


def test_the_default_period_is_the_last_56_days_with_data(city):
    days = [date(2009, 12, 1) + timedelta(n) for n in (*range(40), *range(45, 75))]
    rows = [f"{station},{day} {hour}:00,1" for day in days for hour in (10, 12, 14, 16) for station in "ABC"]
    city.write("a.csv", status_file(*rows, "A,2030-01-01 10:00,1"))
    assert [day for (day,) in city.load().rows("SELECT day FROM analysis_days ORDER BY day")] == days[-56:]
    assert city.value("SELECT min(day) FROM station_series") == days[0]
    assert "days_have_partitions" in city.failed_checks()


def test_the_default_period_does_not_reach_across_years(city):
    days = ["2014-03-10", "2014-03-11", "2024-07-01", "2024-07-02"]
    city.write("a.csv", status_file(*(f"A,{day} 10:00,1" for day in days)))
    analysed = "SELECT list(day::VARCHAR ORDER BY day) FROM analysis_days"
    assert city.load().value(analysed) == days[2:]
    assert city.load(from_day="2014-01-01").value(analysed) == days


def test_checks_find_gaps_frozen_stations_and_stale_data(city):
    days = [date.today() - timedelta(n) for n in (3, 5, 6, 7)]
    rows = [
        f"{s},{day} {hour}:00,{hour % 5 * (s == 'A')}" for day in days for hour in range(10, 22) for s in "AB"
    ]
    city.write("a.csv", status_file(*rows))
    failed = city.add(stale_after_days=1).load().failed_checks()

    def shown(check, column):
        return [row[column] for row in failed[check].first_rows]

    assert shown("coverage", "day") == [str(days[0] - timedelta(1))]
    assert shown("no_frozen_stations", "station_id") == ["B"]
    assert shown("freshness", "latest_day") == [str(days[0])]
    assert "freshness" not in city.add(stale_after_days=5).load().failed_checks()


@pytest.mark.parametrize(("made_days_ago", "is_stale"), [(14, False), (15, True)])
def test_data_that_has_stopped_is_stale_and_an_archive_is_not(city, made_days_ago, is_stale):
    with city.warehouse.transaction() as session:
        session.set_info("created_on", str(date.today() - timedelta(made_days_ago)))
    city.write("a.csv", status_file(f"A,{date.today() - timedelta(60)} 12:00,1"))
    assert ("freshness" in city.load().failed_checks()) == is_stale


def test_a_backfill_of_unchanged_days_computes_nothing_else(city):
    city.write("a.csv", status_file(*(f"A,2024-01-{day:02} 12:00,{day}" for day in range(1, 15))))
    backfill = (date(2024, 1, 3), date(2024, 1, 4))
    assert city.load().load(backfill=backfill).computed == ["build_series"]


def test_trips_are_shown_only_once_they_are_cleaned(city):
    trip = "2024-01-10 08:00,2024-01-10 08:30,A,B, Cais\u00a0do Sodre\u0301 "
    city.write("a.csv", trip_file(trip, more=",start_station_name"))
    city.load().write(
        "b.csv", trip_file(trip, "2024-01-10 09:00,2024-01-10 09:30,B,A,", more=",start_station_name")
    )
    assert city.run(up_to=["source_files"]).value("SELECT count(*) FROM trips") == 1
    assert city.load().value("SELECT count(*) FROM trips") == 2
    assert city.rows("SELECT name FROM stations ORDER BY station_id") == [("Cais do Sodré",), ("B",)]


def test_removing_a_trip_takes_its_arrival_out_of_a_later_day(city):
    city.write("status.csv", status_file("B,2024-01-13 08:00,1"))
    city.write("stays.csv", trip_file("2024-01-13 10:00,2024-01-13 10:30,A,B"))
    long = city.write("long.csv", trip_file("2024-01-10 08:00,2024-01-13 08:30,A,B"))
    assert city.load().value("SELECT sum(arrivals) FROM station_series") == 2
    remove_file(city.warehouse, long)
    assert city.load().value("SELECT sum(arrivals) FROM station_series") == 1


def test_a_slot_that_is_stored_twice_fails_the_key_check(city):
    city.write("trips.csv", trip_file(*random_trips(1, "2024-01-10", 2)))
    (check,) = checks_of([STATION_SERIES])
    with city.load().warehouse.transaction() as session:
        assert not check.evaluate(session, city.warehouse.network).failing_rows
        session.insert(STATION_SERIES, session.arrow("FROM station_series LIMIT 1 OFFSET 100"))
        assert "repeated key" in check.evaluate(session, city.warehouse.network).complaint


def test_daily_totals_are_those_of_the_stored_rows(city):
    city.write("status.csv", status_file(*random_readings(2, "2024-01-30", 3), "late,2024-02-01 08:00,1"))
    city.write("trips.csv", trip_file(*random_trips(2, "2024-01-31", 3)))
    recounted = """
        SELECT day, count(DISTINCT station_id) FILTER (minutes_known > 0 OR departures > 0 OR arrivals > 0),
            count(minutes_known), count(net_flow), sum(departures), sum(arrivals)
        FROM station_series GROUP BY day ORDER BY day"""
    assert city.load().rows("FROM series_days ORDER BY day") == city.rows(recounted) != []
