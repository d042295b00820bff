"""Flows and effects, from files to their tables."""

import re

import pandas as pd
import pytest

from bikeseg_pipeline.cli.summary import findings
from bikeseg_pipeline.results.effects.report import SECTION
from bikeseg_pipeline_tests.files import trip_file
from bikeseg_pipeline_tests.towns import commuters


def day_of_trips(day, count):
    starts = pd.date_range(f"{day:%F} 05:00", f"{day:%F} 22:00", periods=count).floor("s")
    return [
        f"{start},{start + pd.Timedelta(minutes=9)},{'AB'[n % 2]},{'BA'[n % 2]}"
        for n, start in enumerate(starts)
    ]


def test_flows_by_hand_on_the_local_clock(city):
    rows = [
        "2024-04-05 06:00,2024-04-05 06:10,A,B",
        "2024-04-05 09:59,2024-04-05 10:19,A,B",
        "2024-04-05 05:59,2024-04-05 06:04,A,B",
        "2024-04-05 16:00,2024-04-05 16:30,B,",
        "2024-04-06 10:00,2024-04-06 10:45,B,B",
    ]
    city.add(timezone="Asia/Kathmandu").write("trips.csv", trip_file(*rows))
    assert city.run(up_to=["station_flows"]).rows("FROM station_flows ORDER BY ALL") == [
        ("A", "B", True, "morning", 2, 15, False),
        ("A", "B", True, "night", 1, 5, False),
        ("B", "B", False, "midday", 1, 45, False),
        ("B", None, True, "evening", 1, 30, False),
    ]


def test_polls_alone_have_effects_and_are_told_that_flows_need_trips(city):
    city.write("polls.csv", commuters(days=14))
    city.run(up_to=["station_flows", "network_days"])
    with city.warehouse.reading() as session:
        assert "flows need trips" in dict(findings(session))["Flows"]
    working_days = "SELECT DISTINCT measure, activity, expected FROM network_days WHERE is_working_day"
    assert city.rows(working_days) == [("fill changes", 2, 2)]


def test_a_standstill_counts_and_a_new_day_sums_up_no_old_one(city):
    days = pd.date_range("2023-12-04", "2024-01-10")
    rows = [row for day in days[:-1] for row in day_of_trips(day, 5 if day == days[21] else 100)]
    city.add(country="PT").write("december.csv", trip_file(*rows))
    city.run(up_to=["network_effects"])
    changes = dict(city.rows("SELECT effect, change FROM network_effects WHERE kind = 'holiday'"))
    assert changes == {"Immaculate Conception": 0, "Christmas Day": -0.95, "New Year's Day": 0}

    with city.warehouse.transaction() as session:
        session.execute("UPDATE station_days SET departures = 55 WHERE day = '2023-12-05'")
    city.write("january.csv", trip_file(*day_of_trips(days[-1], 100)))
    city.run(up_to=["network_effects"])
    assert city.rows(
        "SELECT activity FROM network_days WHERE day IN ('2023-12-05', '2024-01-10') ORDER BY day"
    ) == [
        (110,),
        (100,),
    ]


def test_the_demos_flows_add_up_and_its_homes_feed_its_offices(demo):
    trips = demo.value("SELECT count(*) FROM trips SEMI JOIN analysis_days USING (day)")
    assert demo.value("SELECT sum(trips) FROM station_flows") == trips
    assert demo.value("SELECT sum(trips) FROM segment_flows") == trips
    fewest = """SELECT min(riders) FROM station_flows JOIN (
        SELECT start_station_id, end_station_id, is_working_day, count(DISTINCT rider_id) AS riders
        FROM trips JOIN analysis_days USING (day) GROUP BY ALL
    ) USING (start_station_id, end_station_id, is_working_day)"""
    assert demo.value(fewest) == 10
    assert demo.rows(
        "SELECT a.place, b.place FROM segment_flows JOIN segments AS a ON a.segment_id = start_segment_id"
        " JOIN segments AS b ON b.segment_id = end_segment_id WHERE day_part = 'morning' ORDER BY trips DESC"
    )[0] == ("Residential", "Workplace")


@pytest.fixture(scope="session")
def jersey_city(real_city):
    return real_city("jersey_city")


def test_jersey_citys_largest_flow_and_its_holidays(jersey_city):
    with jersey_city.warehouse.reading() as session:
        assert re.search("Hamilton Park.* to Grove St PATH", dict(findings(session))["Flows"])
        said = SECTION.content(session, {"segments": []}).for_templates["findings"]
    assert said == ["There are clearly fewer trips on Thanksgiving Day (\N{MINUS SIGN}82\xa0%)."]
    effects = jersey_city.query("FROM network_effects").set_index("effect")
    columbus, thanksgiving = effects.loc["Columbus Day"], effects.loc["Thanksgiving Day"]
    assert (columbus.activity_with, thanksgiving.activity_with) == (1298, 176)
    assert thanksgiving.change_high < columbus.change_low < 0 < columbus.change_high
