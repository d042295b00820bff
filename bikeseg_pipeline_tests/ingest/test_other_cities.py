from datetime import date

import pytest

from bikeseg_pipeline.ingest.removal import remove_file

LISBON, PORTO, SINTRA = (38.7, -9.1), (41.15, -8.6), (38.8, -9.4)


def polls(day, prefix="", place=None, stations=12):
    position = "{},{}".format(*place) if place else ","
    rows = (
        f"{prefix}{n},2024-{day} {hour}:00,3,{position}\n" for n in range(stations) for hour in range(6, 22)
    )
    return "station_id,time,bikes,lat,lon\n" + "".join(rows)


def held_back(city):
    return [path for (path,) in city.rows("SELECT path FROM source_files WHERE reason LIKE '%held back%'")]


@pytest.mark.parametrize(
    ("ours", "theirs", "why"),
    [
        (polls("01-10", place=LISBON), polls("06-10", place=PORTO), "about 280 km from the network's"),
        (polls("01-10", place=LISBON), polls("06-10", "x"), "knows 0 of its 12 stations"),
    ],
)
def test_another_city_s_file_changes_nothing_and_says_why(city, ours, theirs, why):
    own = city.write("ours.csv", ours)
    city.load().write("theirs.csv", theirs)
    assert city.load().rows("SELECT day FROM analysis_days") == [(date(2024, 1, 10),)]
    assert city.value("SELECT count(*) FROM stations") == 12
    assert why in city.failed_checks()["no_file_refused"].complaint
    remove_file(city.warehouse, own)
    assert city.load().rows("SELECT day FROM analysis_days") == [(date(2024, 6, 10),)]


def test_without_positions_equal_ids_under_other_names_are_another_city(city):
    def named(day, names):
        rows = (f"{n},{name},2024-{day} 10:00,3\n" for n, name in enumerate(names))
        return "station_id,name,time,bikes\n" + "".join(rows)

    city.write("a.csv", named("01-10", [f"Rua {letter}" for letter in "ABCDEFGHIJKLM"]))
    city.write("b.csv", named("06-10", [f"{letter}ikkolantie" for letter in "NOPQRSTUVWXY"]))
    city.write("c.csv", named("02-10", [f"{n} - Rua {letter}" for n, letter in enumerate("ABCDEFGHIJKL")]))
    assert held_back(city.run(up_to=["source_files"])) == ["inbox/b.csv"]


def test_a_file_s_wrong_positions_do_not_hold_back_its_correction(city):
    for content in (polls("01-10", place=LISBON[::-1]), polls("01-10", place=LISBON)):
        city.write("polls.csv", content)
        assert held_back(city.run(up_to=["source_files"])) == []
    city.write("polls.csv", polls("02-10", place=PORTO))
    assert held_back(city.clean()) == ["inbox/polls.csv"]
    assert city.rows("SELECT DISTINCT lat, lon FROM stations") == [LISBON]


def test_in_a_first_load_the_larger_city_is_the_network_s(city):
    city.write("a.csv", polls("06-10", place=PORTO))
    city.write("b.csv", polls("01-10", place=LISBON, stations=20))
    assert held_back(city.run(up_to=["source_files"])) == ["inbox/a.csv"]
    assert held_back(city.add(hold_back_other_cities=False).run(up_to=["source_files"])) == []


def test_suburbs_districts_and_listed_stations_are_the_network_s_own(city):
    city.write("centre.csv", polls("01-10", place=LISBON))
    city.run(up_to=["source_files"])
    city.write("suburb.csv", polls("02-10", "s", SINTRA))
    city.write("district.csv", polls("01-10", "d"))
    city.write("renumbered.csv", polls("06-10", "n"))
    assert held_back(city.run(up_to=["source_files"])) == ["inbox/renumbered.csv"]
    city.write("list.csv", "station_id,lat,lon\n" + "".join(f"n{n},38.7,-9.1\n" for n in range(12)))
    assert held_back(city.run(up_to=["source_files"])) == []


def test_real_cities_are_told_apart(new_city, real_data):
    city = new_city("city").run(real_data / "gira/polls-2023-10-23_2023-11-05.tar.gz", up_to=["source_files"])
    others = [
        "trips/edinburgh",
        "gbfs/rouen",
        "riders/datos_abiertos_2016_02.csv.gz",
        "trips/london-sample.csv.zip",
    ]
    for other in others:
        city.run(real_data / other, up_to=["source_files"])
    assert city.value("SELECT count(DISTINCT path) FROM source_files WHERE state = 'loaded'") == 1
