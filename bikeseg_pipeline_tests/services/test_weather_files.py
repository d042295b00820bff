from datetime import date

import pandas as pd
import pytest


def weather_file(first, periods, step="1h", **columns):
    times = pd.date_range(first, periods=periods, freq=step, tz="UTC")
    return pd.DataFrame({"time": times, **columns}).to_csv(index=False)


def at(city, hour, columns):
    return city.rows(f"SELECT {columns} FROM weather WHERE hour_start = '{hour}+00'")[0]


def test_an_hour_takes_sums_from_its_end_and_readings_from_its_start(city, add_days):
    add_days("2024-01-10")
    hours = range(25)
    city.write(
        "w.csv", weather_file("2024-01-10", 25, precipitation_mm=hours, temperature_c=hours, gust=hours)
    )
    city.load()
    assert at(city, "2024-01-10 08:00:00", "precipitation_mm, wind_gust_ms, temperature_c") == (9, 9, 8)
    assert city.rows(
        "SELECT DISTINCT precipitation_mm, temperature_c FROM enriched_series WHERE hour = 23"
    ) == [(24, 23)]


def test_short_steps_are_summed_and_averaged_across_files(city, describe):
    city.write(
        "a.csv",
        weather_file(
            "2024-01-10 23:00",
            6,
            "10min",
            precipitation_mm=[9, 0.1, 0.1, 0.1, 0.1, 0.1],
            temperature_c=[10, 11, 12, 13, 14, 15],
            wind_gust_ms=[30, 4, 8, 5, 4, 4],
            wind_direction_deg=[350, 20] * 3,
        ),
    )
    describe()
    city.write("b.csv", weather_file("2024-01-11", 6, "10min", precipitation_mm=0.2))
    describe()
    columns = "precipitation_mm, temperature_c, wind_gust_ms, wind_direction_deg"
    assert at(city, "2024-01-10 23:00:00", columns) == pytest.approx((0.7, 12.5, 8, 5))


def test_the_latest_file_wins_where_it_has_a_value_and_nothing_is_counted_twice(city, describe):
    city.write("a.csv", weather_file("2024-01-10", 24, precipitation_mm=5, temperature_c=7))
    describe()
    city.write("b.csv", weather_file("2024-01-10 08:00", 5, "15min", precipitation_mm=0.25))
    describe()
    assert at(city, "2024-01-10 08:00:00", "precipitation_mm, temperature_c") == (1, 7)
    assert at(city, "2024-01-10 07:00:00", "precipitation_mm") == (5,)  # b has only a quarter of it.


def test_impossible_values_and_sums_of_many_hours_are_not_used(city, describe):
    city.write("a.csv", weather_file("2024-01-10", 8, "3h", precipitation_mm=3, humidity_pct=140, temp=7))
    city.write("daily.csv", weather_file("2024-02-01", 9, "1D", precipitation_mm=30, temp=7))
    describe()
    assert city.rows("SELECT count(*), count(precipitation_mm), count(humidity_pct) FROM weather") == [
        (8, 0, 0)
    ]


def test_corrected_weather_reaches_the_series_without_a_day_being_computed_again(city, add_days, describe):
    add_days("2024-01-10", "2024-01-11", "2024-01-12")
    city.write("w.csv", weather_file("2024-01-10", 72, temperature_c=7))
    city.load()
    city.write("w.csv", weather_file("2024-01-10", 72, temperature_c=[7] * 30 + [8] + [7] * 41))
    assert "build_series" not in city.load().computed
    warmer = "SELECT day, hour, count(*) FROM enriched_series WHERE temperature_c > 7 GROUP BY ALL"
    assert city.rows(warmer) == [(date(2024, 1, 11), 6, 3)]


def test_no_weather_is_no_warning_offline_and_is_asked_for_once_online(city, add_days, describe):
    add_days("2024-01-10")
    assert describe() == {}
    assert city.value("SELECT is_waiting FROM step_records WHERE step = 'gather_weather'")


def test_a_recorded_download(city, real_data):
    city.run(real_data / "weather/open-meteo-45.75N4.85E175m.csv", up_to=["weather", "sun_times", "holidays"])
    assert at(city, "2023-09-01 08:00:00", "temperature_c, humidity_pct, precipitation_mm") == (21.7, 51, 0)
