"""A file saved again under its name: what counts afterwards, against a clean load of what should."""

import re
import shutil
from datetime import date, datetime, timedelta

import pytest

from bikeseg_pipeline.ingest.removal import remove_file
from bikeseg_pipeline_tests.conftest import City
from bikeseg_pipeline_tests.files import contents, random_trips, status_file, trip_file

JANUARY, FEBRUARY = random_trips(1, "2024-01-01", 31, 800), random_trips(2, "2024-02-01", 29, 750)
FEW = random_trips(3, "2024-01-01", 10, 40)
TAPS = [f"{row[:20]},,S0,S1" for row in JANUARY[:200]]
BUSY, LATE = random_trips(4, "2024-01-01", 3, 900), "2024-01-01 01:00:00Z,2024-01-01 01:20:00Z,S0,S1"
ENDED_IN = [
    ("2024-01-01", "2024-01-02"),
    ("2024-01-01 08", "2024-01-02 08"),
    ("2024-01-01 16", "2024-01-02 16"),
]
TABLES = ("stations", "station_series", "analysis_days")


def shifted(rows, **span):
    def later(time):
        return f"{datetime.fromisoformat(time[:-1]) + timedelta(**span)}Z"

    return [",".join([later(a), later(b), *rest]) for a, b, *rest in (row.split(",") for row in rows)]


def misdated(rows):
    wrong = list(rows)
    wrong[5], wrong[20] = rows[5].replace("2024", "2042"), rows[20].replace("2024", "2004")
    return wrong


def between(rows, first, last):
    return [row for row in rows if first <= row < last]


def hourly(first, hours, bikes=lambda hour: hour * 7 % 11):
    times = ((hour, datetime(2024, 1, 1) + timedelta(hours=hour)) for hour in range(first, first + hours))
    return [f"{station},{time}Z,{bikes(hour)}" for hour, time in times for station in "AB"]


STRAY = "2024-01-26 03:00:00Z,2024-02-01 09:00:00Z,S0,S1"
NIGHT = between(JANUARY, "2024-01-01 12", "2024-01-08 12")
HISTORIES = {
    "the next month, with one trip begun before": (
        [JANUARY, [STRAY, *FEBRUARY]],
        [*JANUARY, STRAY, *FEBRUARY],
    ),
    "the same in a tiny network": (
        [FEW, [STRAY.replace("01-26", "01-08"), *shifted(FEW[::-1][:30], days=11)]],
        [*FEW, STRAY.replace("01-26", "01-08"), *shifted(FEW[::-1][:30], days=11)],
    ),
    "two wrong years": ([misdated(JANUARY), JANUARY], JANUARY),
    "two wrong years in a tiny network": ([misdated(FEW), FEW], FEW),
    "wrong years, and more days": ([misdated(JANUARY), JANUARY + FEBRUARY], JANUARY + FEBRUARY),
    "the wrong year throughout": ([[row.replace("2024", "2023") for row in JANUARY], JANUARY], JANUARY),
    "the day for the month": (
        [[re.sub(r"-01-(0\d)", r"-\1-01", row[:20]) + row[20:] for row in TAPS], TAPS],
        TAPS,
    ),
    "six hours late, and some rows short": ([shifted(JANUARY[3:-3], hours=6), JANUARY], JANUARY),
    "six hours late": ([shifted(JANUARY, hours=6), JANUARY], JANUARY),
    "six hours early": ([shifted(JANUARY, hours=-6), JANUARY], JANUARY),
    "a day dropped from the middle": (
        [JANUARY, without := [row for row in JANUARY if "01-15 " not in row[:11]]],
        without,
    ),
    "a wrong month that overlapped the one before": (
        [JANUARY, shifted(FEBRUARY, hours=-12), FEBRUARY],
        JANUARY + FEBRUARY,
    ),
    "two months that are alike": ([JANUARY, alike := shifted(JANUARY, days=31)], JANUARY + alike),
    "a download that was cut short": ([JANUARY, JANUARY[:600]], JANUARY),
    "a rolling week": (
        [between(JANUARY, f"2024-01-0{day}", f"2024-01-{day + 7:02}") for day in (1, 2, 3)],
        between(JANUARY, "2024-01-01", "2024-01-10"),
    ),
    "a rolling week through a night without trips": (
        [between(JANUARY, "2024-01-01", "2024-01-08"), NIGHT, NIGHT[2:]],
        between(JANUARY, "2024-01-01", "2024-01-08 12"),
    ),
    "rolled at noon, with a late row from the morning": (
        [between(BUSY, "2024-01-01", "2024-01-03 12"), [LATE, *between(BUSY, "2024-01-01 12", "2024-01-04")]],
        [LATE, *BUSY],
    ),
    "the trips that ended in a rolling day": (
        [[row for row in BUSY if first <= row[21:] < last] for first, last in ENDED_IN],
        [row for row in BUSY if row[21:] < ENDED_IN[-1][1]],
    ),
    "back to an earlier version": ([JANUARY, JANUARY[::2], JANUARY], JANUARY),
}


@pytest.mark.parametrize("history", HISTORIES)
def test_trips_saved_again(new_city, history):
    versions, expected = HISTORIES[history]
    city, clean = new_city("city"), new_city("clean")
    for number, rows in enumerate(versions):
        city.write("trips.csv", trip_file(*rows))
        city.load() if number == 0 else city.run(up_to=["source_files"])
    clean.write("trips.csv", trip_file(*expected))
    assert contents(city.load(), TABLES) == contents(clean.load(), TABLES)
    assert city.value("SELECT count(*) FROM raw_trips") == sum(map(len, {*map(tuple, versions)}))


READINGS = {
    "six hours early": ([hourly(-6, 96, lambda hour: (hour + 6) * 7 % 11), hourly(0, 96)], hourly(0, 96)),
    "six hours late": ([hourly(6, 96, lambda hour: (hour - 6) * 7 % 11), hourly(0, 96)], hourly(0, 96)),
    "a rolling file of days that are all alike": (
        [hourly(first, 168, lambda hour: hour % 8) for first in (0, 24)],
        hourly(0, 192, lambda hour: hour % 8),
    ),
    "polls in which most stations have not reported again": (
        [[*(f"{s},2024-01-01 03:00Z,1" for s in "ABCD"), f"E,2024-01-01 03:{n}0Z,{n}"] for n in range(3)],
        [*(f"{s},2024-01-01 03:00Z,1" for s in "ABCD"), *(f"E,2024-01-01 03:{n}0Z,{n}" for n in range(3))],
    ),
}


@pytest.mark.parametrize("history", READINGS)
def test_readings_saved_again(city, history):
    versions, expected = READINGS[history]
    for rows in versions:
        city.write("latest.csv", status_file(*rows))
        city.run(up_to=["source_files"])
    kept = city.clean().rows("SELECT station_id, time, bikes FROM status")
    assert sorted(kept) == sorted(
        (station, datetime.fromisoformat(time), float(bikes))
        for station, time, bikes in (r.split(",") for r in expected)
    )


def test_a_removed_file_stays_out_of_a_copy_of_the_folder(city, tmp_path):
    city.write("good.csv", trip_file(*JANUARY))
    wrong = city.write("wrong.csv", trip_file(*FEBRUARY))
    remove_file(city.clean().warehouse, wrong)
    copy = City(shutil.copytree(city.folder, tmp_path / "copy", copy_function=shutil.copyfile), city.settings)
    assert copy.clean().value("SELECT max(day) FROM trips") == date(2024, 1, 31)
    copy.write("wrong.csv", trip_file(*FEBRUARY[1:]))
    assert copy.clean().value("SELECT max(day) FROM trips") == date(2024, 2, 29)
