"""Flags, silence and vehicle types, from a feed's files to the series and the outages."""

import json
import random
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from bikeseg_pipeline.preparation.series.signal import read_signal

CASES = Path(__file__).parents[1] / "cases"
MIDNIGHT, HOUR = int(datetime(2024, 1, 8, tzinfo=UTC).timestamp()), 3600
TYPES = [
    {"vehicle_type_id": kind, "form_factor": form, "propulsion_type": propulsion}
    for kind, form, propulsion in [
        ("1", "bicycle", "human"),
        ("2", "bicycle", "electric_assist"),
        ("3", "cargo_bicycle", "electric_assist"),
        ("4", "scooter_standing", "electric"),
        ("5", "car", "combustion"),
    ]
]


def feed(hour=0, **data):
    return json.dumps({"last_updated": MIDNIGHT + int(hour * HOUR), "ttl": 0, "data": data})


def reading(station, bikes, docks=5, **more):
    return {"station_id": station, "num_bikes_available": bikes, "num_docks_available": docks} | more


def write_polls(city, hours, stations_at):
    city.write("status.jsonl", "".join(feed(hour, stations=stations_at(hour)) + "\n" for hour in hours))


def of_types(counts):
    return [{"vehicle_type_id": kind, "count": count} for kind, count in counts.items()]


@pytest.fixture(scope="module")
def flags(shared_city):
    return shared_city("flags", {"timezone": "Europe/Paris"}, lambda city: city.run(CASES / "gbfs_flags"))


def test_flags_decide_what_is_empty_full_and_unknown(flags):
    rows = flags.rows("SELECT station_id, minutes_empty, minutes_full FROM station_overview")
    outages = {station: tuple(minutes) for station, *minutes in rows}
    assert outages.pop("not_returning") == (0, 1440)
    assert outages.pop("scooters_only") == (1440, 0)
    assert outages.pop("silent") == (None, None)
    assert set(outages.values()) == {(0, 0)}


def test_stations_without_docks_are_segmented_by_their_bikes(flags):
    twins = {"virtual_zero_docks": "dock0", "virtual_no_docks": "dock1", "valet": "dock0"}
    segments = dict(flags.rows("SELECT station_id, segment_id FROM station_segments"))
    assert segments["dock0"] != segments["dock1"]
    with flags.warehouse.reading() as session:
        named = read_signal(session, "fill")
    fill = dict(zip(named.station_ids, named.signal.values, strict=True))
    for station, twin in twins.items():
        assert segments[station] == segments[twin]
        np.testing.assert_allclose(fill[station], fill[twin], atol=0.01)
    assert flags.value("SELECT count(capacity) FROM stations WHERE station_id LIKE 'virtual%'") == 0


def test_a_disconnected_station_is_unknown_and_outages_need_no_segments(city):
    city.add(timezone="Europe/Paris").run(CASES / "jcdecaux_disconnected", up_to=["station_overview"])
    assert city.value("SELECT count(*) FROM segments") == 0
    found = city.rows("SELECT station_id, minutes_empty, minutes_full FROM station_overview")
    assert found == [("1", 0, 0), ("2", None, None)]


def test_outages_need_no_capacity(city):
    rows = "".join(f"a,2024-01-08 {hour:02}:00,{0 if 8 <= hour < 11 else 4}\n" for hour in range(24))
    city.write("status.csv", f"station_id,time,bikes\n{rows}")
    city.run(up_to=["station_rebalancing"])
    found = city.rows(
        "SELECT days, empty_hours, minutes_empty, minutes_full, morning_peak_bikes FROM station_rebalancing"
    )
    assert found == [(1, "08:00-11:00", 180, None, -4)]


def test_no_docks_are_told_from_full_docks_without_a_list(city):
    def stations_at(hour):
        bikes = 5 * (hour % 3)
        if hour >= 24:  # Now the whole network says 0.
            return [reading("zero", bikes, 0), reading("still", 2, 0)]
        return [
            reading("zero", bikes, 0),
            reading("uncounted", bikes, None),
            reading("docked", bikes, 10 - bikes),
            reading("jammed", bikes, 0, num_bikes_disabled=10 - bikes, num_docks_disabled=1),
            reading("blank", 0, 0),
        ]

    write_polls(city, [0, 1, 2, 24, 25, 26], stations_at)
    found = city.clean().rows(
        "SELECT station_id, count_if(is_in_service), count_if(is_in_service AND is_full) FROM status GROUP BY ALL ORDER BY ALL"
    )
    assert found == [
        ("blank", 0, 0),
        ("docked", 3, 1),
        ("jammed", 3, 3),
        ("still", 3, 0),
        ("uncounted", 3, 0),
        ("zero", 6, 0),
    ]
    assert city.rows("SELECT DISTINCT disabled_docks FROM status WHERE disabled_bikes = 10") == [(1,)]


def test_a_station_is_dockless_for_as_long_as_the_lists_say(city):
    write_polls(city, [12, 36, 60], lambda hour: [reading("a", 5, 0), reading("b", 1)])
    for day, flag in enumerate([False, True, False]):
        listed = {"station_id": "a", "name": "Quay", "lat": 38.7, "lon": -9.1, "is_valet_station": flag}
        city.write(f"list{day}.json", feed(24 * day, stations=[listed]))
    found = city.clean().rows("SELECT is_full, fill FROM status WHERE station_id = 'a' ORDER BY time")
    assert found == [(True, 1), (False, None), (True, 1)]


def test_only_bikes_count_whether_the_types_come_first_or_last(new_city):
    pick = random.Random(0)
    mixes = [
        {kind: pick.randrange(4) for kind in pick.sample("12345", pick.randint(1, 5))} for _ in range(60)
    ]
    stations = [
        reading(f"s{n:02}", sum(mix.values()), vehicle_types_available=of_types(mix))
        for n, mix in enumerate(mixes)
    ]
    files = [("status.json", feed(stations=stations)), ("types.json", feed(vehicle_types=TYPES))]
    expected = [
        (sum(mix.get(kind, 0) for kind in "123"), mix.get("2", 0) + mix.get("3", 0), sum(mix.values()) + 5)
        for mix in mixes
    ]
    for name, order in {"first": files[::-1], "last": files}.items():
        city = new_city(name)
        for file in order:
            city.write(*file)
            city.clean()
        assert city.rows("SELECT bikes, ebikes, capacity FROM status ORDER BY station_id") == expected
        assert not city.failed_checks()


def test_e_bikes_and_scooters_without_a_list_of_types(city):
    stations = [
        reading("a", 6, vehicle_types_available=of_types({"bike": 1, "ebike": 2, "e-scooter": 3})),
        reading("b", 3, vehicle_types_available=of_types({"1": 1, "2": 2})),
        reading("c", 3, num_ebikes_available=1),
    ]
    city.write("status.json", feed(stations=stations))
    city.write(
        "velib.json",
        feed(stations=[reading("d", 3, num_bikes_available_types=[{"mechanical": 1}, {"ebike": 2}])]),
    )
    assert city.clean().rows("SELECT bikes, ebikes FROM status ORDER BY station_id") == [
        (3, 2),
        (3, None),
        (3, 1),
        (3, 2),
    ]


def unknown_hours(city):
    query = "SELECT station_id, list((epoch(time) - {}) / 3600 ORDER BY time) FROM status WHERE NOT is_in_service GROUP BY ALL"
    return dict(city.clean().rows(query.format(MIDNIGHT)))


def test_among_stations_with_a_heartbeat_two_hours_are_silence(city):
    def stations_at(hour):
        now = MIDNIGHT + hour * HOUR
        return [
            *(reading(f"idle{n}", 3, last_reported=now - 300) for n in range(3)),
            reading("cut off", 3, last_reported=MIDNIGHT + 5 * HOUR if 5 < hour < 11 else now),
            reading("placeholder", 3, last_reported=86400),
            reading("undated", 3),
            reading("stuck clock", hour % 2, last_reported=MIDNIGHT - 999 * HOUR),
        ]

    write_polls(city, range(24), stations_at)
    assert unknown_hours(city) == {"cut off": [8, 9, 10]}


@pytest.mark.parametrize("poll_minutes", [10, 60])
def test_stations_that_report_only_changes_stay_known_for_a_week(city, poll_minutes):
    pick, state = random.Random(poll_minutes), {}
    chances = {
        f"s{n}": trips_an_hour * poll_minutes / 60
        for n, trips_an_hour in enumerate([0, 0.02, 0.1, 0.3, *[1] * 6])
    }

    def stations_at(hour):
        for station, chance in chances.items():
            if station not in state or (hour % 24 > 6 and pick.random() < chance):
                state[station] = reading(
                    station, pick.randrange(9), last_reported=MIDNIGHT + int(hour * HOUR)
                )
        return [*state.values(), reading("gone", 3, last_reported=MIDNIGHT - 4 * 24 * HOUR)]

    write_polls(city, np.arange(0, 4 * 24 * 60, poll_minutes) / 60, stations_at)
    unknown = unknown_hours(city)
    assert list(unknown) == ["gone"]
    assert unknown["gone"][0] == pytest.approx(72 + poll_minutes / 60)


def test_a_feed_that_never_renews_last_reported_loses_nothing(city):
    write_polls(
        city, range(6), lambda hour: [reading(s, 3, last_reported=MIDNIGHT - 999 * HOUR) for s in "ab"]
    )
    assert unknown_hours(city) == {}


@pytest.mark.parametrize(
    ("path", "timezone", "least_known"),
    [("gbfs/rouen", "Europe/Paris", 1), ("lyon/jcdecaux-polls-2026-07.csv.gz", "Europe/Paris", 0.995)],
)
def test_real_feeds_keep_their_good_readings(new_city, real_data, path, timezone, least_known):
    city = new_city("real", timezone=timezone).clean(real_data / path)
    known = "SELECT count(*) FROM {} SEMI JOIN stations USING (station_id) WHERE is_in_service"
    assert city.value(known.format("status")) >= least_known * city.value(known.format("raw_status")) > 100
    assert city.value("SELECT count(*) = count(ebikes) AND bool_and(ebikes <= bikes) FROM status")
