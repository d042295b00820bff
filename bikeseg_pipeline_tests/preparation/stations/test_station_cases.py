"""Small files with the quirks of real operators."""

import json

import pytest

from bikeseg_pipeline_tests.files import trip_file
from bikeseg_pipeline_tests.ingest.reading import CASES

LEFT_OUT = "SELECT reason, sum(rows) FROM rejected_rows GROUP BY ALL ORDER BY ALL"


def test_a_feed_is_joined_with_its_trips_by_short_name_and_keeps_its_ids(new_city):
    city, case = new_city("city", timezone="America/New_York"), CASES / "feed_and_trips"
    city.clean(case / "station_information.json", case / "station_status.jsonl")
    stations = city.rows("SELECT station_id, name, lat, capacity FROM stations")
    # Without its names, only the short names can tell.
    rows = (line.split(",") for line in (case / "trips.csv").read_text().splitlines())
    city.write("trips.csv", "".join(",".join(row[:3] + row[4::2]) + "\n" for row in rows))
    assert city.load().rows("SELECT station_id, name, lat, capacity FROM stations") == stations
    totals = "SELECT sum(departures), count(bikes) > 0 FROM station_series GROUP BY station_id"
    assert city.rows(totals) == [(8, True)] * 3


def test_other_ids_for_a_week_change_no_station(new_city):
    city = new_city("city", timezone="Europe/London")
    for file in sorted((CASES / "other_ids_for_a_week").iterdir()):
        assert city.clean(file).rows("SELECT station_id FROM stations") == [(each,) for each in "12345"]
    assert city.rows("SELECT count(*), count(DISTINCT start_station_id) FROM trips") == [(90, 5)]


def test_an_id_reused_far_away_is_two_stations(new_city):
    city = new_city("city", timezone="America/New_York").clean(CASES / "id_reused")
    assert city.rows(
        "SELECT station_id, name, lat, list(DISTINCT month(day)), count(*) FROM stations"
        " JOIN trips ON station_id = start_station_id WHERE station_id ^@ '100' GROUP BY ALL ORDER BY ALL"
    ) == [("100", "Alder St", 40.7, [7], 6), ("100@2016-08-15", "Harbour Gate", 40.8, [8], 6)]


@pytest.mark.parametrize("files", ["*", "status*"])
def test_the_readings_of_one_id_at_three_places_are_not_mixed(new_city, files):
    city = new_city("city", timezone="America/New_York").clean(*(CASES / "one_id_three_places").glob(files))
    assert "s0 stands for several places" in city.failed_checks()["ids_are_clear"].complaint
    assert city.rows("SELECT DISTINCT station_id FROM status ORDER BY ALL") == [("s3",), ("s4",)]
    assert city.rows(LEFT_OUT) == [("one id at several places", 9)]


def test_minus_one_is_no_position(new_city):
    city = new_city("city", timezone="America/Toronto").clean(CASES / "minus_one_position")
    positions = {name: (lat, lon) for name, lat, lon in city.rows("SELECT name, lat, lon FROM stations")}
    assert (positions["Alder St"], positions["Gorse Way"]) == ((45.5, -73.5), (None, None))
    assert len(positions) == 8


def test_real_depots_stay_unless_ignored_stations_is_set(new_city):
    city = new_city("city", timezone="America/Los_Angeles").clean(CASES / "real_depots")
    left_out = "SELECT list(name ORDER BY name), (SELECT count(*) FROM trips) FROM station_aliases"
    assert city.rows(left_out) == [(["Test Station 2"], 40)]
    assert city.add(ignored_stations="^Santa|^5$").clean().rows(left_out) == [
        (["Santa Fe Depot", "Test Station 2"], 20)
    ]
    assert city.add(ignored_stations="").clean().rows(left_out) == [(None, 41)]


def test_outside_a_station_is_none_and_the_other_end_counts(new_city):
    columns = {"started_at": "Data wynajmu", "ended_at": "Data zwrotu"}
    columns |= {"start_station_id": "Stacja wynajmu", "end_station_id": "Stacja zwrotu"}
    city = new_city("city", timezone="Europe/Warsaw", layouts={"own": {"kind": "trips", "columns": columns}})
    city.clean(CASES / "unknown_trips_3")
    assert city.rows("SELECT count(*), count(start_station_id), count(end_station_id) FROM trips") == [
        (30, 25, 30)
    ]
    assert city.value("SELECT count(*) FROM stations") == 5


def feed(time, *stations):
    return json.dumps({"last_updated": time, "ttl": 60, "data": {"stations": stations}})


def test_dated_lists_tell_what_the_ids_of_a_feed_meant(city):
    """Id 1 passes to a station 11 km away during a pause, and id 2 gets a UUID."""
    first, hours = 1709294400, 3600
    old = [
        {"station_id": "1", "name": "Quay", "lat": 38.7},
        {"station_id": "2", "name": "Park", "lat": 38.71},
    ]
    new = [
        {"station_id": "1", "name": "Hill", "lat": 38.8},
        {"station_id": "u-2", "name": "Lawn", "lat": 38.71},
    ]
    new[1] |= {"legacy_id": "2", "capacity": 10}
    for number, stations in ((0, old), (9, new)):
        city.write(
            f"{number}.json", feed(first + 24 * hours * number, *({"lon": -9.1} | s for s in stations))
        )
    polls = [
        feed(first + 24 * hours * number, *({"station_id": each, "num_bikes_available": 4} for each in ids))
        for numbers, ids in (((0, 1, 2), ["1", "2"]), ((6, 7, 8, 9), ["1", "u-2"]))
        for number in numbers
    ]
    city.write("polls.jsonl", "\n".join(polls))
    assert city.clean().rows(
        "SELECT station_id, name, count(*), count(fill) FROM status JOIN stations USING (station_id)"
        " GROUP BY ALL ORDER BY ALL"
    ) == [("1", "Quay", 3, 0), ("1@2024-03-07", "Hill", 4, 0), ("u-2", "Lawn", 7, 7)]


@pytest.mark.parametrize(
    ("in_trips", "expected"),
    [
        (["2", "3", "004", "SF 9", "77"], ["1", "2", "3", "9", "77"]),
        (["1", "2", "3", "9"], ["1", "2", "3", "9"]),
    ],
    ids=["short names", "ids"],
)
def test_short_names_that_are_also_other_stations_ids(city, in_trips, expected):
    """As in Mexico City. The station 77 is gone from the feed."""
    short_names = {"1": "2", "2": "3", "3": "004", "9": "SF 9"}
    listed = [
        {"station_id": each, "short_name": short, "name": f"Stop {short}", "lat": 38.7, "lon": -9.1}
        for each, short in short_names.items()
    ]
    city.write("information.json", feed(1709294400, *listed))
    readings = ({"station_id": each, "num_bikes_available": int(each)} for each in short_names)
    city.write("status.json", feed(1709294400, *readings))
    rows = (f"2024-03-01 08:0{n},2024-03-01 09:00,{each}," for n, each in enumerate(in_trips))
    city.write("trips.csv", trip_file(*rows))
    assert city.clean().value("SELECT list(start_station_id ORDER BY started_at) FROM trips") == expected
    assert city.rows("SELECT station_id, bikes FROM status ORDER BY ALL") == [
        (s, int(s)) for s in short_names
    ]


def test_old_times_in_a_poll_are_no_change_of_ids(new_city):
    city = new_city("city", timezone="Europe/Paris").clean(CASES / "stray_days_status")
    assert city.value("SELECT count(DISTINCT date_trunc('month', first_day)) FROM stations") > 2
    assert "ids_carry_on" not in city.failed_checks()
