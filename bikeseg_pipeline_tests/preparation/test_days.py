"""Which days and stations count."""

import gzip
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from bikeseg_pipeline.ordinary_days import ordinary_days
from bikeseg_pipeline.preparation.series.period import choose_days
from bikeseg_pipeline_tests.files import random_trips, status_file, trip_file

CASES = Path(__file__).parents[1] / "cases"
START = date(2024, 1, 1)


def days(*numbers):
    return [START + timedelta(number) for number in numbers]


def analysed(city):
    return [day for (day,) in city.rows("SELECT day FROM analysis_days ORDER BY day")]


@pytest.mark.parametrize("seed", range(20))
def test_stray_rows_cover_no_day_and_a_quiet_season_does(seed):
    random = np.random.default_rng(seed)
    peak, length = random.choice([300, 50_000]), random.integers(1, 700)
    season = peak * 20 ** (np.cos(np.arange(length) / 365 * 2 * np.pi) / 2 - 0.5)  # Winter has a twentieth.
    real = dict(
        zip(
            days(*range(length)),
            (season * random.uniform(0.6, 1.4, length)).astype(int).tolist(),
            strict=True,
        )
    )
    strays = days(*random.choice([*range(-7000, 0), *range(length, 7000)], 60, replace=False).tolist())
    assert ordinary_days(dict.fromkeys(strays, 1) | real) == list(real)


@pytest.mark.parametrize(
    ("covered", "expected"),
    [
        (range(70), range(14, 70)),
        ([*range(14), *range(154, 196)], range(154, 196)),
        ([*range(42), 200, 201], range(42)),
        ([*range(42), *range(200, 207)], range(200, 207)),
        ([*range(20), *range(27, 40)], [*range(20), *range(27, 40)]),
        ([0, 1, 4000, 4001], [4000, 4001]),
    ],
)
def test_the_default_period_is_one_stretch_that_stray_days_do_not_displace(covered, expected):
    assert choose_days(days(*covered), None, None) == days(*expected)
    assert choose_days(days(*covered), START, None) == days(*covered)


@pytest.mark.parametrize(
    ("case", "zone", "day"),
    [("stray_days_trips", "Europe/Warsaw", "06-03"), ("stray_days_status", "Europe/Paris", "10-18")],
)
def test_only_the_day_of_a_file_is_analysed(new_city, case, zone, day):
    city = new_city("city", timezone=zone).load(CASES / case)
    assert [f"{found:%m-%d}" for found in analysed(city)] == [day]
    assert city.value("SELECT count(DISTINCT day) FROM station_series WHERE departures + arrivals = 0") <= 1


def test_edinburgh_s_missing_day_is_not_analysed_in_one_file_or_two(new_city, real_data):
    months = [gzip.decompress(file.read_bytes()) for file in sorted(real_data.glob("trips/edinburgh/*"))]
    one, two = (new_city(name, timezone="Europe/London") for name in ("one", "two"))
    one.write("both.csv", months[0] + months[1].split(b"\n", 1)[1])
    assert analysed(one.load()) == analysed(two.load(real_data / "trips/edinburgh"))
    assert len(analysed(one)) == 56
    assert date(2019, 9, 30) not in analysed(one)


def test_times_in_the_future_are_left_out_and_counted(city):
    soon = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=3)
    city.write("a.csv", trip_file(*random_trips(0, "2024-01-01", 3)))
    city.load().write(
        "late.csv",
        trip_file("2042-01-02 08:00,2042-01-02 08:10,S0,X", "2024-01-02 08:00,2042-01-02 08:10,S0,S1"),
    )
    city.write("status.csv", status_file(f"S0,{soon},1"))
    assert analysed(city.load()) == days(0, 1, 2)
    assert city.rows("SELECT reason, sum(rows) FROM rejected_rows GROUP BY ALL") == [("in the future", 3)]
    assert city.rows("SELECT count(*), max(last_day) FROM stations") == [(3, date(2024, 1, 3))]


def test_nothing_is_known_beyond_the_last_reading_s_slot_or_the_present(new_city):
    archive, live = new_city("archive"), new_city("live", timezone="UTC")
    known = "SELECT strftime(max(slot_start), '%H:%M') FROM station_series WHERE minutes_known > 0 AND station_id = 'A'"
    archive.write("a.csv", status_file("A,2024-01-01 09:00,1", "A,2024-01-01 10:00,1"))
    assert archive.load().value(known) == "10:00"
    archive.write("b.csv", status_file("B,2024-01-02 10:00,1"))
    assert archive.load().value(known) == "11:40"

    polled = datetime.now(UTC) - timedelta(seconds=30)
    live.write("a.csv", status_file(f"A,{polled},1"))
    minutes = live.load().value("SELECT sum(minutes_known) FROM station_series")
    assert 0 < minutes <= (datetime.now(UTC) - polled) / timedelta(minutes=1)


def test_trips_that_break_off_within_a_day_leave_its_other_hours_unknown(city):
    trips = [row for row in random_trips(0, str(START), 5, 1000) if "2024-01-01 12" <= row < "2024-01-05 09"]
    city.write("a.csv", trip_file(*trips))
    quiet = "SELECT min(slot_start)::TIMESTAMP, max(slot_start)::TIMESTAMP FROM station_series WHERE departures + arrivals = 0"
    ((first, last),) = city.load().rows(quiet)
    assert datetime(2024, 1, 1, 12) <= first < last < datetime(2024, 1, 5, 9)


def test_a_few_rows_of_another_kind_take_nothing_over(city):
    city.write("trips.csv", trip_file(*random_trips(0, str(START), 14, 1400)))
    city.write("status.csv", status_file(*(f"S0,{day} 12:00,1" for day in days(*range(150, 158)))))
    assert analysed(city.load()) == days(*range(14))


def test_a_closed_station_gets_no_zeros_but_a_quiet_one_does(city):
    def visits(station, numbers, each_day):
        return [
            f"{day} 1{n}:00,{day} 1{n}:10,{station},S0" for day in days(*numbers) for n in range(each_day)
        ]

    closed, moved = visits("closed", range(10), 5), visits("away", [*range(5), *range(15, 28)], 5)
    office, rare = visits("office", [n for n in range(26) if n % 7 < 5], 5), visits("rare", [2, 9, 21], 1)
    city.write("a.csv", trip_file(*random_trips(0, str(START), 28, 2000), *closed, *moved, *office, *rare))
    known = (
        "SELECT station_id, count(DISTINCT day) FROM station_series WHERE departures NOT NULL GROUP BY ALL"
    )
    assert dict(city.load().rows(known)) == dict.fromkeys(["S0", "S1", "S2", "office", "rare"], 28) | {
        "closed": 10,
        "away": 18,
    }
