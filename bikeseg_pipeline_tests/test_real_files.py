"""Operators' own files, against counts and values that were worked out apart from this project."""

import pytest

from bikeseg_pipeline_tests.files import contents


def test_gira_2024(gira):
    assert gira.rows("SELECT count(*), sum(rows_read) FROM source_files") == [(5684, 903_756)]
    assert gira.value("SELECT count(*) FROM raw_status WHERE NOT is_in_service") == 46_083
    assert gira.value("SELECT count(*) FROM stations") == 152
    assert gira.value("SELECT min(day)::VARCHAR FROM station_series") == "2024-03-25"
    assert gira.value("SELECT count(DISTINCT slot_start) FROM station_series WHERE day = '2024-03-31'") == 69
    slot = (
        "SELECT bikes, fill FROM station_series WHERE station_id = '410' AND slot_start = '2024-04-10 07:20Z'"
    )
    assert gira.rows(slot)[0] == pytest.approx((12.6325, 0.3158), abs=5e-5)


def test_gira_2023(city, real_data):
    city.load(real_data / "gira/polls-2023-10-23_2023-11-05.tar.gz")
    assert city.value("SELECT count(DISTINCT slot_start) FROM station_series WHERE day = '2023-10-29'") == 75
    assert city.value("SELECT min(day)::VARCHAR FROM station_series") == "2023-10-23"


def test_every_other_file_loads_with_its_rows(city, real_data):
    expected = {
        "gira/estacoes-gira-1-trimestre-2023.csv": 8,
        "lyon/velov-2014-03.csv.gz": 346 * 181,
        "lyon/grandlyon-2024.json": 415,
        "lyon/jcdecaux-v3-lyon-2026.json": 448,
        "trips/jersey-city-2018/JC-201809-citibike-tripdata.csv.zip": 39_022,
        "trips/edinburgh/2019-09.csv.gz": 13_928,
        "trips/london-sample.csv.zip": 200,
        "riders/datos_abiertos_2016_02.csv.gz": 48_041,
    }
    patterns = ("lyon/[gj]*", "gbfs/[rv]*/*", "gbfs/oslo/*.csv", "riders/n*", "weather/*", *expected)
    city.add(hold_back_other_cities=False).clean(
        *(path for pattern in patterns for path in real_data.glob(pattern))
    )
    assert city.rows("SELECT DISTINCT state FROM source_files") == [("loaded",)]
    read = dict(
        city.rows("SELECT path, rows_read FROM file_accounts WHERE rows_read = rows_kept + rows_left_out")
    )
    assert len(read) == city.value("SELECT count(*) FROM file_accounts")
    assert {name: read[str(real_data / name)] for name in expected} == expected


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("oslo", 381_797),
        ("jersey_city", 39_022 + 39_138 + 24_910),
        ("edinburgh", 13_928 + 12_475),
    ],
)
def test_other_cities_end_in_segments(real_city, name, rows):
    city = real_city(name)
    assert city.value("SELECT sum(rows_read) FROM source_files WHERE kind <> 'stations'") == rows
    assert city.value("SELECT count(*) FROM segments") >= 2
    assert city.value("SELECT count(*) FROM biclusters") >= 1
    assert not {"keys_and_ranges", "rows_add_up"} & city.failed_checks().keys()


def test_february_saved_by_a_spreadsheet_gives_the_same_series(new_city, real_data):
    name = "JC-202102-citibike-tripdata.csv.gz"
    files = real_data / "trips/jersey-city-2021" / name, real_data / "trips/resaved" / name
    original, resaved = (new_city(f"city{n}", timezone="America/New_York").load(files[n]) for n in (0, 1))
    series = contents(original, ["station_series"])
    assert contents(resaved, ["station_series"]) == series
    assert contents(resaved.load(files[0]), ["station_series"]) == series


def test_jersey_city_keeps_its_stations_when_their_ids_change(new_city, real_data):
    city = new_city("city", timezone="America/New_York")
    city.clean(real_data / "trips/jersey-city-2021")
    in_january = "SELECT DISTINCT start_station_id FROM trips WHERE month(day) = 1"
    assert all(station.startswith("JC") for (station,) in city.rows(in_january))
