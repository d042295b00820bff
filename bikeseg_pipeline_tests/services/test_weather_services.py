from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.geography import Position
from bikeseg_pipeline.preparation.services.client import ServiceError
from bikeseg_pipeline.preparation.weather import sources as weather
from bikeseg_pipeline.project import checked_network
from bikeseg_pipeline.settings.network import Network

UNITS = {
    "precipitation": "mm", "surface_pressure": "hPa", "shortwave_radiation": "W/m²", "relative_humidity_2m": "%",
    "temperature_2m": "°C", "wind_direction_10m": "°", "wind_gusts_10m": "m/s", "wind_speed_10m": "m/s",
}  # fmt: skip
LISBON = Position(38.72, -9.14)


def archive(known_until="2100"):
    """Every value is the hour of its stamp in GMT, and the pressure 1,000 more."""

    def answer(request):
        query = request.query
        if date.fromisoformat(query["end_date"]) > datetime.now(UTC).date() or query["timezone"] != "GMT":
            return request.reply({"error": True, "reason": "Out of range"}, 400)
        times = pd.date_range(query["start_date"], f"{query['end_date']} 23:00", freq="h")
        hourly = {
            name: [t.hour + 1000 * (UNITS[name] == "hPa") if str(t) < known_until else None for t in times]
            for name in query["hourly"].split(",")
        }
        stamps = {"time": list(times.strftime("%Y-%m-%dT%H:%M"))}
        return {"utc_offset_seconds": 0, "hourly_units": UNITS, "hourly": stamps | hourly}

    return answer


def asked(server):
    return [(request.query["start_date"], request.query["end_date"]) for request in server.requests]


@pytest.fixture(autouse=True)
def open_meteo(city, server):
    server.answer = archive()
    city.add(weather={"url": server.url})


@pytest.mark.parametrize("timezone", ["America/New_York", "Asia/Kolkata"])
def test_days_are_pulled_whole_and_once(city, server, add_days, timezone):
    add_days("2024-03-10", "2024-03-11")
    city.add(timezone=timezone).load().load()
    slots = city.query("SELECT * EXCLUDE (bikes_1h_before) FROM enriched_series")
    hours = (slots.slot_start + pd.Timedelta(minutes=10)).dt.tz_convert("UTC").dt.hour
    assert (slots.temperature_c == hours).all()
    assert (slots.precipitation_mm == (hours + 1) % 24).all()
    assert slots.loc[:, "precipitation_mm":"wind_speed_ms"].notna().all(axis=None)
    assert len(server.requests) == 1
    assert "CC BY 4.0" in city.value("SELECT max(credits ->> 'weather') FROM step_records")


def test_a_year_is_one_call_and_empty_years_are_not_asked_for(city, server, add_days, describe):
    add_days("2019-01-05", *pd.date_range("2023-01-01", "2023-12-31", freq="7D").date)
    assert describe() == {}
    assert asked(server) == [("2023-01-01", "2024-01-01"), ("2019-01-05", "2019-01-06")]


def test_null_days_are_asked_again_and_failures_erase_nothing(city, server, add_days, describe):
    add_days("2024-01-10", "2024-01-11", "2024-01-12")
    server.answer = archive(known_until="2024-01-11 12")
    assert describe() == {"weather_is_known": ["Open-Meteo: it left values out"]}
    stored = city.load().rows("FROM weather ORDER BY ALL")
    for answer, reason in [
        (
            lambda request: request.reply({"error": True, "reason": "Bad latitude"}, 400),
            "400 Bad Request: Bad latitude",
        ),
        (
            lambda request: request.reply({"error": True, "reason": "Come back tomorrow"}, 429),
            "429 Too Many Requests: Come back tomorrow",
        ),
        (
            lambda request: request.reply({"error": True, "reason": "Overloaded"}, 503),
            "Unavailable: Overloaded",
        ),
        (lambda request: b"<html>Sign in</html>", "cannot be read as weather"),
        (lambda request: b'{"hourly": {"time": ["2024-', "cannot be read as weather"),
        (lambda request: b"", "cannot be read as weather"),
        (archive(known_until="2000"), "left values out"),
    ]:
        server.answer = answer
        assert reason in describe()["weather_is_known"][0]
        assert city.rows("FROM weather ORDER BY ALL") == stored
    server.answer = archive()
    assert describe() == {}
    assert asked(server)[-1] == ("2024-01-11", "2024-01-13")
    assert city.value("SELECT count(*) FROM enriched_series WHERE temperature_c IS NULL") == 0


def test_today_is_pulled_up_to_now_without_forecasts(city, server, add_days, describe):
    today = datetime.now(UTC).date()
    add_days(today - timedelta(1), today)
    assert describe() == {}
    assert city.value("SELECT max(time) BETWEEN now() - INTERVAL 2 HOUR AND now() FROM pulled_weather")


def test_files_outrank_the_service_variable_by_variable(city, add_days, describe):
    add_days("2024-01-10")
    city.write("w.csv", "time,temperature\n2024-01-10 08:00,-5\n")
    describe()
    found = city.rows(
        "SELECT temperature_c, humidity_pct FROM weather WHERE hour(hour_start) IN (8, 9) ORDER BY 2"
    )
    assert found == [(-5, 8), (9, 9)]


def test_a_network_that_moves_is_asked_for_again(city, server, add_days, describe):
    city.add(hold_back_other_cities=False)
    add_days("2024-01-10")
    describe()
    add_days("2024-01-10", station="2", position="41.16,-8.60")
    describe()
    assert [request.query["latitude"] for request in server.requests] == ["38.72", "39.94"]


def test_a_key_goes_to_the_paid_host_and_into_no_error(server, monkeypatch):
    monkeypatch.setattr(weather, "PAID_HOST", server.url)
    monkeypatch.setenv("BIKESEG_OPEN_METEO_KEY", "s3cret")
    server.answer = lambda request: request.reply({"reason": f"{request.query['apikey']} is wrong"}, 400)
    with pytest.raises(ServiceError, match=r"400 Bad Request$"):
        weather.OpenMeteo(Network(timezone="UTC"), LISBON).pull((date(2024, 1, 1),) * 2)
    assert server.requests[0].path == "/v1/archive"


def test_a_station_is_read_by_its_template_and_layout(city, server, add_days, describe):
    def answer(request):
        if request.path.endswith("11"):
            return request.reply(b"", 404)
        times = pd.date_range(request.path[1:], periods=48, freq="30min")
        return ("quando;chuva;vento (km/h)\n" + "".join(f"{time};0,5;36\n" for time in times)).encode()

    server.answer = answer
    columns = {"time": "quando", "precipitation_mm": "chuva", "wind_speed_ms": "vento"}
    url = server.url + "/{date:%Y%m%d}?at={lat},{lon}&key={key}"
    access = {"key": "a&b", "headers": ["Authorization: Basic YTpi"]}
    city.add(weather={"source": "url", "url": url, "layout": {"columns": columns, "credit": "Us"}} | access)
    add_days("2024-01-10", "2024-01-11")
    describe()
    assert describe() == {"weather_is_known": ["the weather address: it left values out"]}
    assert [request.path for request in server.requests] == ["/20240111", "/20240110", "/20240111"]
    assert server.requests[0].query == {"at": "38.72,-9.14", "key": "a&b"}
    assert server.requests[0].handler.headers["Authorization"] == "Basic YTpi"
    assert city.rows("SELECT precipitation_mm, wind_speed_ms FROM weather WHERE hour(hour_start) = 8") == [
        (1, 10)
    ]
    assert city.value("SELECT max(credits ->> 'weather') FROM step_records") == "Us"


@pytest.mark.parametrize(
    "options",
    [
        {"source": "url"},
        {"url": "s3cret"},
        {"headers": ["Key: s3cret"]},
        {"url": "http://host/{date}"},
        {"source": "url", "url": "http://host/{s3cret}"},
    ],
)
def test_wrong_settings_are_refused_without_quoting_them(options):
    with pytest.raises(BikesegError, match="weather") as raised:
        checked_network({"timezone": "UTC", "weather": options}, "")
    assert "s3cret" not in str(raised.value)


def test_recorded_replies(city, server, real_data):
    source, day = weather.OpenMeteo(city.as_run().settings, LISBON), date(2022, 12, 29)
    server.answer = lambda request: (real_data / "weather/open-meteo-archive-f5378f.json").read_bytes()
    (rows,) = source.pull((day, day))
    assert rows["time"][0].as_py() == datetime(2022, 12, 29, 3, tzinfo=UTC)
    assert rows["temperature_c"].null_count == 0
    server.answer = lambda request: (real_data / "weather/open-meteo-archive-466132.json").read_bytes()
    assert sum(map(len, source.pull((day, day)))) == 0  # Daily values only.
