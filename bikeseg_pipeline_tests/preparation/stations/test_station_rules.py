"""One town in which each rule has stations of its own, a kilometre from the next."""

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline_tests.preparation.stations.town import Stop, csv, day, meanings, trip, used

EARLY, MIDDLE, LATE, ALWAYS = range(10), range(10, 20), range(20, 40), range(40)
BEFORE = range(20)


def write_town(city):
    random = np.random.default_rng(0)
    anywhere = [("X", "Ute i byen", *(np.array([38.7, -9.1]) + random.uniform(0, 0.1, 2))) for _ in ALWAYS]
    near = [("gps", "Bikes' own", *(np.array([38.69, -9.1]) + random.normal(0, 2e-4, 2))) for _ in ALWAYS]
    stray = [("gps", "Bikes' own", *position) for position in ((-1, -1), (38.69, 9.1), (38.75, -9.2))]
    trips = [
        # Joins
        *(used(Stop("old", "Quay", 0), BEFORE), used(Stop("new", "QUAY.", 60), LATE)),
        *(used(Stop("mac", "Macdonald Road", 1000), BEFORE), used(Stop("mc", "McDonald Road", 1005), LATE)),
        *(used(Stop("here", "Church", 2000), BEFORE), used(Stop("there", "Church", 3000), LATE)),
        *(used(Stop("twin1", "Square", 4000), ALWAYS), used(Stop("twin2", "Square", 4020), ALWAYS)),
        *(used(Stop("odd", "Bridge"), ALWAYS[1::2]), used(Stop("even", "Bridge"), ALWAYS[::2])),
        *(used(Stop("00123"), ALWAYS, back=0), used(Stop("123"), ALWAYS)),
        *(used(Stop("1.1"), ALWAYS), used(Stop("1.10"), ALWAYS)),
        *(used(Stop("07", "Mill"), BEFORE), used(Stop("7", "Tower"), LATE)),
        *(used(Stop("55", "Fish Market", 5000), BEFORE), used(Stop("Fish market"), LATE)),
        *(used(Stop("0056", "Elm & Oak"), BEFORE), used(Stop("0056 Elm and Oak"), LATE)),
        used(Stop("Square"), LATE),
        # Splits
        *(used(Stop("moved", "Pier", 6000), BEFORE), used(Stop("moved", "Lighthouse", 6200), LATE)),
        *(used(Stop("fixed", "Zoo", 7000), BEFORE), used(Stop("fixed", "Zoo", 12000), LATE)),
        *(used(Stop("bare", None, 8000), BEFORE), used(Stop("bare", None, 13000), LATE)),
        *(used(Stop("glitch", None, 11000), [*EARLY, *LATE]), used(Stop("glitch", None, 16000), MIDDLE)),
        *(used(Stop("real", "Test-STATION"), [3], out=0), used(Stop("real", "Pierce St"), LATE)),
        *(used(Stop("a", "North"), [*EARLY, *LATE]), used(Stop("b", "North"), MIDDLE)),
        *(used(Stop("b", "South"), [*EARLY, *LATE]), used(Stop("a", "South"), MIDDLE)),
        *(
            used(Stop("c", "East"), EARLY),
            used(Stop("c2", "East"), [*MIDDLE, *LATE]),
            used(Stop("c", "West"), LATE),
        ),
        *(used(Stop("e", "The Tron"), [*EARLY, 20]), used(Stop("e2", "The Tron"), MIDDLE)),
        used(Stop("e", "Hunter Square"), LATE[1:]),
        *(used(Stop("both", "Dock", 9000), ALWAYS), used(Stop("both", "Rack", 14000), ALWAYS)),
        *(used(Stop("most", "Gate", 10000), ALWAYS, 9), used(Stop("most", "Post", 15000), ALWAYS, 1, 0)),
        # No stations
        *(
            used(Stop("d1", "Santa Fe Depot"), ALWAYS),
            used(Stop("d2", "Atelier des Arts"), ALWAYS[::4], 1, 1),
        ),
        *(used(Stop("d3", "Main Warehouse"), ALWAYS, out=0), used(Stop("d3", "Main Warehouse"), [5], 1, 0)),
        used(Stop("d4", "Depot Street"), [7], 0, 1),
        *(used(Stop("3000", "Virtual Station"), ALWAYS), used(Stop("v", "Leith Walk - Virtual"), ALWAYS)),
        [trip(pd.Timestamp(day(3)), Stop("3000", "Virtual Station"), Stop("-1"))],
        *(used(cells, [number], 1, 1) for some in (anywhere, near) for number, cells in enumerate(some)),
        *(used(cells, [39], 1, 1) for cells in stray),
    ]
    city.write("trips.csv", csv(*trips))
    return city


@pytest.fixture(scope="module")
def town(shared_city):
    return shared_city("station rules", {"timezone": "Europe/Lisbon"}, lambda city: write_town(city).clean())


@pytest.fixture(scope="module")
def stands_for(town):
    return meanings(town)


@pytest.mark.parametrize(
    ("source_id", "station_id"),
    [("old", "new"), ("mac", "mc"), ("123", "00123"), ("Fish market", "55"), ("0056 Elm and Oak", "0056")],
)
def test_ids_that_are_joined(stands_for, source_id, station_id):
    assert stands_for[source_id] == stands_for[station_id] == [station_id]


@pytest.mark.parametrize(
    "source_id",
    [
        *("here", "there", "twin1", "twin2", "odd", "even", "1.1", "1.10", "07", "7", "Square"),
        *("moved", "fixed", "glitch", "real", "most", "d1", "d2", "v", "gps"),
    ],
)
def test_ids_that_are_one_station_of_their_own(stands_for, source_id):
    assert stands_for[source_id] == [source_id]


def test_an_id_without_names_is_split_by_its_positions(stands_for):
    assert stands_for["bare"] == ["bare", "bare@2024-03-21"]


def test_ids_that_are_swapped_for_a_while_follow_their_names(town):
    days = "SELECT name, list(DISTINCT start_station_id) FROM stations JOIN trips ON station_id = start_station_id"
    assert town.rows(f"{days} WHERE name IN ('North', 'South') GROUP BY ALL ORDER BY ALL") == [
        ("North", ["a"]),
        ("South", ["b"]),
    ]
    swapped = "SELECT source_id, station_id, valid_from, valid_to FROM station_aliases WHERE source_id IN ('a', 'b')"
    assert sorted(town.rows(swapped)) == [("a", "b", day(10), day(19)), ("b", "a", day(10), day(19))]


def test_without_positions_a_new_name_is_a_new_station_only_if_the_old_one_goes_on(stands_for):
    assert (stands_for["c"], stands_for["e"], stands_for["e2"]) == (["c", "c2"], ["e"], ["e"])


def test_what_is_no_station_is_listed_and_its_rows_are_counted(town, stands_for):
    listed = town.rows("SELECT source_id, reason FROM station_aliases WHERE station_id IS NULL")
    assert dict(listed) == {
        **dict.fromkeys(["real", "d3"], "depot or test station"),
        **dict.fromkeys(["3000", "-1", "X"], "placeholder for no station"),
        "both": "one id at several places",
    }
    assert stands_for["3000"] == stands_for["X"] == stands_for["both"] == [None]
    assert dict(town.rows("SELECT reason, sum(rows) FROM rejected_rows GROUP BY ALL")) == {
        "depot or test station": 2 + 81,
        "no station at either end": 1,
    }


def test_doubts_are_named(town):
    assert dict(town.rows("FROM station_doubts")) == {
        "Square": "may be station twin1 or twin2, and is joined with none",
        "both": "stands for several places at once: Dock, Rack",
        "most": "stands for several places at once: Gate, Post",
    }


def test_a_station_is_where_most_of_its_recent_trips_are(town):
    lat = dict(town.rows("SELECT station_id, lat FROM stations"))
    assert lat["gps"] == pytest.approx(38.69, abs=1e-4)
    for stop in (Stop("moved", None, 6200), Stop("fixed", None, 12000), Stop("most", None, 10000)):
        assert lat[stop.id] == pytest.approx(stop.cells[2], abs=1e-6)


def test_the_settings_have_the_last_word_and_can_be_taken_back(city, town):
    write_town(city).add(
        stations={
            "join": [["there", "here"], ["twin1", "Square"], ["bare", "bare@2024-03-21"]],
            "split": {"moved": [day(20)]},
            "separate": ["old", "both"],
            "names": {"moved@2024-03-21": "Beacon", "123": "Padded"},
            "drop": [7, "absent"],
            "placeholders": ["most"],
            "keep": ["d3"],
        }
    )
    found = meanings(city.clean())
    expected = {"here": ["there"], "Square": ["twin1"], "bare": ["bare"], "old": ["old"], "both": ["both"]}
    expected |= {"moved": ["moved", "moved@2024-03-21"], "most": [None], "d3": ["d3"], "7": None}
    assert {source_id: found.get(source_id) for source_id in expected} == expected
    names = dict(city.rows("SELECT station_id, name FROM stations"))
    assert [names[each] for each in ("moved", "moved@2024-03-21", "00123")] == ["Pier", "Beacon", "Padded"]
    assert city.rows("FROM station_doubts") == [("absent", "is named in the settings, but is in no file")]
    assert meanings(city.add(stations={}).clean()) == meanings(town)


def test_a_depot_in_a_feed_is_told_by_its_bikes(city):
    swings = {"Quay": 9, "Park": 12, "Hill": 7, "Union": 10, "Warehouse 9": 8, "City Workshop": 1, "Still": 0}
    rows = [
        f"{number},{name},2024-03-01 {hour:02}:00,{swing * (hour % 2)},20"
        for number, (name, swing) in enumerate(swings.items())
        for hour in range(24)
    ]
    city.write("status.csv", "station_id,name,time,bikes,capacity\n" + "\n".join(rows))
    assert city.clean().rows("SELECT name FROM station_aliases") == [("City Workshop",)]
    assert city.value("SELECT count(*) FROM status") == 6 * 24
