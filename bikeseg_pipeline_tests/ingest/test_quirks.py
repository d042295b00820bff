"""Files with the quirks of real operators, which load with no help."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest import sections
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline_tests.ingest.reading import CASES, read, read_path, utc

AT = "2024-01-15 08:00:00"


@pytest.fixture
def case(tmp_path):
    def rows(pattern, timezone="UTC", **settings):
        network = Network(timezone=timezone, **settings)
        return pd.concat([read_path(path, network, tmp_path) for path in sorted(CASES.glob(pattern))])

    return rows


def minutes(trips):
    return ((trips.ended_at - trips.started_at).dt.total_seconds() / 60).round()


@pytest.mark.parametrize("pattern", ["list_ids/*stations.csv", "list_with_blank_rows/*"])
def test_lists_have_their_ids_and_capacities(case, pattern):
    rows = case(pattern)
    assert list(rows.station_id) == ["1000", "1001", "1002", "1003", "1004"]
    assert rows[["name", "lat", "lon", "capacity"]].notna().all(axis=None)


def test_a_spoiled_first_cell_spoils_only_itself(case):
    trips = case("spoiled_first_cell/*").query("fault.isna()")
    assert (len(trips), trips.ended_at.count()) == (45, 44)


def test_rows_that_lost_a_quote_are_counted(case):
    trips = case("lost_quote/*")
    assert (len(trips), trips.attrs["malformed"], trips.end_station_id.nunique()) == (28, 2, 5)


def test_a_quote_lost_in_the_last_cell_costs_one_row(tmp_path):
    lines = [f'"{station}","{AT}","3"\n' for station in "abc"]
    rows = read(tmp_path, '"station","time","bikes"\n' + lines[0].replace('3"', "3") + "".join(lines[1:]))
    assert (sorted(rows.station_id), rows.attrs["malformed"]) == (["b", "c"], 1)


@pytest.mark.parametrize(
    ("header", "cells", "fill"),
    [
        ("fill", ["50", "2", "0", "100"], [0.5, 0.02, 0, 1]),
        ("fill", ["0.5", "1", "1.2", "50"], [0.5, 1, 1, np.nan]),
        ("fill (%)", ["1", "2"], [0.01, 0.02]),
        ("fill (%)", ["50%", "2%"], [0.5, 0.02]),
        ("fill (%)", ["0.5", "1"], [0.5, 1]),
    ],
)
def test_the_file_settles_the_unit_of_fill(tmp_path, header, cells, fill):
    rows = read(tmp_path, f"station_id,time,{header}\n" + "".join(f"7,{AT},{cell}\n" for cell in cells))
    np.testing.assert_allclose(rows.fill, fill)


def test_fill_in_percent(case):
    assert list(case("fill_in_percent/*").fill[:3]) == [0.5, 0.02, 0]


def test_times_to_the_hour_take_the_stated_duration(case):
    trips = case("times_to_the_hour/*", "America/Vancouver")
    stated = pd.read_csv(CASES / "times_to_the_hour/m.csv")["Duration (sec.)"].dropna()
    assert not trips.fault.count()
    assert list((trips.ended_at - trips.started_at).dt.total_seconds()) == list(stated)


def test_rounded_times_show_the_unit_of_a_duration(tmp_path):
    rows = "".join(f"1,2,{AT},2024-01-15 {end}:00:00,{n}\n" for end, n in (("08", 12), ("09", 50), ("08", 9)))
    assert list(minutes(read(tmp_path, f"from,to,start,end,duration\n{rows}"))) == [12, 50, 9]


def test_dublin_writes_utc(case):
    assert case("dublin_utc/*", "Europe/Dublin").time.min() == utc("2025-07-01 07:00")


def test_giras_first_header(case):
    rows = case("gira_first_header/*", "Europe/Lisbon")
    assert (len(rows), rows.fault.count(), {*rows.station_id}) == (30, 0, {"101", "102", "103", "104", "105"})


def test_a_header_that_occurs_twice(case):
    assert minutes(case("header_twice/*")).between(8, 17).sum() == 30


@pytest.mark.parametrize(
    ("file", "settings", "name"),
    [
        ("cp1250", {"country": "PL"}, "Łazienki"),
        ("cp1250", {"timezone": "Europe/Warsaw"}, "Łazienki"),
        ("cp1250", {"country": "NO", "encoding": "cp1250"}, "Łazienki"),
        ("big5", {"country": "TW"}, "捷運市政府站"),
        ("cp1252", {"country": "NO"}, "Tøyen"),
    ],
)
def test_encodings(case, file, settings, name):
    rows = case(f"encodings/{file}.csv", **settings)
    assert (rows.name[0], rows.attrs["settings_used"][0]) == (name, "encoding")


def test_unicode_goes_before_the_encoding_setting(tmp_path):
    rows = read(tmp_path, "station_id,name\n1,Tøyen\n", encoding="cp1250")
    assert (rows.name[0], rows.attrs["settings_used"]) == ("Tøyen", ())


def test_a_daily_section_is_no_more_hours(case):
    rows = case("weather_sections/dry_june.csv", "Europe/Paris")
    assert (rows.precipitation_mm.count(), rows.precipitation_mm.sum(), rows.fault.count()) == (720, 0, 30)


def test_open_meteos_offset_holds_below_a_title_and_with_thousands_marked(tmp_path):
    content = (CASES / "weather_sections/two_models.csv").read_text(encoding="utf-8")
    assert read(tmp_path, "June\n\n" + content.replace("7200", '"7,200"')).time[0] == utc("2026-06-04 22:00")


def test_marks_of_thousands(tmp_path):
    rows = read(tmp_path, f"time;pressure\n{AT};1.013\n{AT};1,013\n{AT};998,5\n")
    assert list(rows.pressure_hpa) == [1013, 1013, 998.5]
    assert list(read(tmp_path, "station_id;name\n1,000;Quay\n1 001;Hill\n").station_id) == ["1000", "1001"]


def test_of_two_models_the_first_is_read(case):
    assert list(case("weather_sections/two_models.csv").temperature_c) == [20] * 24


TWO_TABLES = (
    f"station_id,time,bikes,docks\n7,{AT},3,9\nstation_id,time,bikes,docks\n8,{AT},4,9\n"
    f"station_id,time,docks,bikes\n9,{AT},9,5\n"
)


def test_each_table_is_read_by_its_own_header(tmp_path):
    assert list(read(tmp_path, TWO_TABLES).bikes.dropna()) == [3, 4, 5]


def test_a_second_table_that_cannot_be_split_off_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sections, "SMALL_BYTES", 10)
    pd.read_csv(io.StringIO(TWO_TABLES)).to_excel(workbook := io.BytesIO(), index=False)
    for content in (TWO_TABLES, workbook.getvalue()):
        with pytest.raises(FileRefused, match="second table"):
            read(tmp_path, content)


def test_the_ist_station(case):
    rows = case("ist_weather/*", "Europe/Lisbon")
    assert rows.groupby("day").precipitation_mm.sum().tolist() == pytest.approx([12, 0])
    assert rows[["humidity_pct", "pressure_hpa", "wind_gust_ms"]].mean().tolist() == pytest.approx(
        [80, 1013, 4.1]
    )


def test_a_rate_of_rain_covers_its_own_step_but_no_gap(tmp_path):
    steps = [0] + [1] * 30 + [600] + [10] * 12
    times = pd.Timestamp(AT) + pd.to_timedelta(np.cumsum(steps), "min")
    rows = read(tmp_path, "time,rain (mm/h)\n" + "".join(f"{time},6\n" for time in times))
    assert rows.precipitation_mm.sum() == pytest.approx(31 * 0.1 + 13 * 1)


@pytest.mark.parametrize(
    "name",
    ["2024-01-15-08-00.json", "poll_20240115T080000Z.json", "7 2024_01_15 0800", "1705305600.json"],
)
def test_times_in_file_names(tmp_path, name):
    layouts = {"mine": {"kind": "status", "columns": {"time": "file.time"}}}
    content = json.dumps([{"id": 7, "bikes": 3}])
    assert read(tmp_path, content, name, layouts=layouts).time[0] == utc(AT)
    with pytest.raises(FileRefused, match="time from its name"):
        read(tmp_path, content, "polls-2024-01-15_2024-02-15.json", layouts=layouts)
