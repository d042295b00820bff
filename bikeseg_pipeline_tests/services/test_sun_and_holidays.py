from datetime import date, datetime

import pandas as pd
import pytest
from astral import Observer, sun
from typer.testing import CliRunner

from bikeseg_pipeline.cli.commands import app
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.preparation.calendar.public_holidays import check_region, holidays_in
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.settings.network import PRESETS, Network


@pytest.fixture(autouse=True)
def no_weather_service(city):
    city.add(weather={"source": "none"})


def test_lisbon_in_june(city, add_days):
    add_days("2024-06-13", "2024-06-21")
    city.add(**PRESETS["gira"]).load()
    times = city.rows("SELECT sunrise::TIMESTAMP, sunset::TIMESTAMP FROM sun_times WHERE day = '2024-06-21'")[
        0
    ]
    for found, almanac in zip(
        times, [datetime(2024, 6, 21, 6, 12), datetime(2024, 6, 21, 21, 5)], strict=True
    ):
        assert abs((found - almanac).total_seconds()) < 90
    assert city.rows("SELECT DISTINCT day FROM enriched_series WHERE is_holiday") == [(date(2024, 6, 13),)]


@pytest.mark.parametrize(
    ("timezone", "lat", "lon"),
    [("Europe/Oslo", 69.6, 19.0), ("Atlantic/Reykjavik", 64.1, -21.9), ("Pacific/Auckland", -36.8, 174.8)],
)
def test_daylight_follows_the_suns_height_all_year(city, add_days, timezone, lat, lon):
    add_days(*pd.date_range("2024-01-01", "2024-12-31", freq="4D").date, position=f"{lat},{lon}")
    slots = city.add(timezone=timezone).load().query("SELECT slot_start, is_daylight FROM enriched_series")
    middles = (slots.slot_start + pd.Timedelta(minutes=10)).dt.tz_convert("UTC")
    height = pd.Series([sun.elevation(Observer(lat, lon), t.to_pydatetime(), False) + 0.833 for t in middles])
    is_clear = height.abs() > 0.3
    assert (slots.is_daylight == (height > 0))[is_clear].all()


def test_without_a_position_daylight_is_unknown_until_one_comes(city, add_days, describe):
    add_days("2024-01-10", position=",")
    assert "no station has a position" in describe()["daylight_is_known"][0]
    assert city.load().value("SELECT count(is_daylight) FROM enriched_series") == 0
    city.write("stations.csv", "station_id,name,lat,lon\n1,Rossio,38.71,-9.14\n")
    assert city.load().value("SELECT count(is_daylight) FROM enriched_series") == 72


def test_a_new_station_nearby_changes_no_past_day_but_a_move_does(city, add_days, describe):
    add_days("2024-01-10")
    before = city.load().rows("FROM sun_times")
    add_days("2024-03-10", station="2", position="38.80,-9.20")
    describe()
    assert city.rows("FROM sun_times WHERE day < '2024-02-01'") == before
    city.add(hold_back_other_cities=False)
    for station in "345":
        add_days("2024-03-11", station=station, position="41.15,-8.61")
    describe()
    assert city.rows("FROM sun_times WHERE day < '2024-02-01'") != before


def test_another_subdivision_adds_its_own_holidays(city, add_days, describe):
    add_days("2024-06-10", "2024-06-12", "2024-06-13")
    city.add(country="PT").load()
    city.add(subdivision="pt-11")
    describe()
    assert city.rows("SELECT DISTINCT day(day) FROM enriched_series WHERE is_holiday ORDER BY 1") == [
        (10,),
        (13,),
    ]
    city.add(country=None, subdivision=None).load()
    assert city.value("SELECT bool_or(is_holiday) FROM enriched_series") is False


@pytest.mark.parametrize(("subdivision", "bank_holiday"), [(None, 26), ("SCT", 5)])
def test_britain_has_englands_holidays_unless_told(subdivision, bank_holiday):
    days = holidays_in(2024, Network(timezone="Europe/London", country="GB", subdivision=subdivision))
    assert [day.day for day in days if day.month == 8] == [bank_holiday]


@pytest.mark.parametrize(
    ("region", "message"),
    [
        ({"country": "XX"}, "No holidays are known for the country XX"),
        ({"country": "PT", "subdivision": "99"}, "PT has no subdivision '99'. It has 01, 02"),
        ({"country": "PT", "subdivision": "99", "holidays": {"source": "nager"}}, "PT has no subdivision"),
        ({"subdivision": "11"}, "needs a country"),
    ],
)
def test_a_wrong_region_is_named(region, message):
    with pytest.raises(BikesegError, match=message):
        check_region(Network(timezone="UTC", **region))


def test_sunrise_service_is_asked_once_for_each_day_that_it_answers(city, add_days, describe, server):
    def answer(request):
        day = request.query["date"]
        times = [f"{day}T10:00:00+00:00", f"{day}T12:00:00+00:00"]
        if day == "2024-12-21":
            times = ["1970-01-01T00:00:01+00:00"] * 2
        status = "UNKNOWN_ERROR" if len(server.requests) == 2 else "OK"
        return {"status": status, "results": {"sunrise": times[0], "sunset": times[1]}}

    server.answer = answer
    add_days("2024-11-19", "2024-11-20", "2024-12-21", position="69.6,19.0")
    city.add(timezone="Europe/Oslo", sun={"source": "sunrise-sunset", "url": f"{server.url}/json"})
    assert list(describe()) == ["daylight_is_known"]
    lit = city.load().rows("SELECT count_if(is_daylight) FROM enriched_series GROUP BY day ORDER BY day")
    assert lit == [(6,), (6,), (0,)]
    assert [request.query["date"][5:] for request in server.requests] == ["12-21", "11-20", "11-19", "11-20"]
    assert city.value("SELECT max(credits ->> 'sun') FROM step_records") == "sunrise-sunset.org"


@pytest.mark.parametrize(
    ("base", "path", "fields"),
    [
        ("/api/v4/Holidays", "/PT/2024", ["nationalHoliday", "subdivisionCodes", "holidayTypes"]),
        ("/api/v3/PublicHolidays", "/2024/PT", ["global", "counties", "types"]),
    ],
)
def test_nager_gives_public_holidays_of_the_country_and_the_region(
    city, add_days, describe, server, base, path, fields
):
    def holiday(day, kind="Public", counties=None):
        return {
            "date": day,
            "name": "A day",
            **dict(zip(fields, [not counties, counties, [kind]], strict=True)),
        }

    add_days("2024-06-01")
    city.add(country="PT", subdivision="20", holidays={"source": "nager", "url": server.url + base})
    server.answer = lambda request: request.reply(b"", 204)
    assert describe()["holidays_are_known"] == ["Nager.Date: its reply is empty"]
    server.answer = lambda request: {"title": "Something else"}
    assert "no public holidays" in describe()["holidays_are_known"][0]
    server.answer = lambda request: [
        holiday("2024-01-01"),
        holiday("2024-02-13", "Optional"),
        holiday("2024-06-01", counties=["PT-20"]),
        holiday("2024-07-01", counties=["PT-30"]),
    ]
    assert describe() == describe() == {}
    assert city.rows("SELECT day FROM holidays ORDER BY day") == [(date(2024, 1, 1),), (date(2024, 6, 1),)]
    assert [request.path for request in server.requests] == [base + path] * 3


def test_add_writes_no_wrong_region(tmp_path):
    def add(*options):
        return CliRunner().invoke(app, ["add", "gira", *options], env={"BIKESEG_DATA": str(tmp_path)})

    assert add("--feed", "http://127.0.0.1/gbfs.json").exit_code == 0
    assert "PT has no subdivision" in str(add("--subdivision", "99").exception)
    network = Project(tmp_path).network("gira")
    assert (network.subdivision, network.feed.url) == ("11", "http://127.0.0.1/gbfs.json")
