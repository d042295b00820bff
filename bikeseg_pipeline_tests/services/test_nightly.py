"""The night's tick, from a weather service that has come back to the figures in the report."""

import re
from datetime import UTC, datetime

import dagster as dg
import pandas as pd
import pytest

from bikeseg_pipeline.defs.network import build_definitions
from bikeseg_pipeline.project import Project
from bikeseg_pipeline_tests.files import trip_file
from bikeseg_pipeline_tests.services.test_weather_services import UNITS

DAYS = pd.date_range("2024-01-08", periods=28)
RAINY = DAYS[[1, 4, 9, 14, 17, 23]]


def trips():
    """100 a day, and 60 in the rain."""
    for day in DAYS:
        starts = pd.date_range(f"{day:%F} 07:00", f"{day:%F} 21:00", periods=60 if day in RAINY else 100)
        for n, start in enumerate(starts.floor("s")):
            yield f"{start},{start + pd.Timedelta(minutes=9)},{'AB'[n % 2]},{'BA'[n % 2]}"


def weather(request):
    times = pd.date_range(request.query["start_date"], f"{request.query['end_date']} 23:00", freq="h")
    hourly = {name: [1000 if unit == "hPa" else 12] * len(times) for name, unit in UNITS.items()}
    hourly["precipitation"] = [2.5 * (time.normalize() in RAINY and time.hour == 12) for time in times]
    hourly["time"] = list(times.strftime("%Y-%m-%dT%H:%M"))
    return {"utc_offset_seconds": 0, "hourly_units": UNITS, "hourly": hourly}


def test_the_night_takes_up_late_weather_and_returns_to_the_networks_own_period(city, server):
    city.add(weather={"url": server.url}).write("trips.csv", trip_file(*trips()))
    city.write("stations.csv", "station_id,lat,lon\nA,38.72,-9.14\nB,38.73,-9.14\n")
    server.answer = lambda request: request.reply(b"", 503)
    city.run(up_to=["network_effects"], to_day="2024-01-21")
    assert "weather_is_known" in city.failed_checks()

    server.answer = weather
    (project := Project(city.folder.parent)).add("city", **city.settings)
    definitions = build_definitions(project, ["city"])
    schedule = definitions.resolve_schedule_def("city_nightly")
    with dg.instance_for_test() as instance:
        night = dg.build_schedule_context(instance, datetime(2024, 2, 5, 4, 30, tzinfo=UTC))
        (request,) = schedule.evaluate_tick(night).run_requests
        job = definitions.resolve_job_def(schedule.job_name)
        assert job.execute_in_process(request.run_config, instance=instance, tags=request.tags).success

    assert "weather_is_known" not in city.failed_checks()
    published = city.folder / "published"
    assert len(pd.read_csv(published / "analysis_days.csv")) == 28
    rain = pd.read_csv(published / "weather.csv", parse_dates=["day"]).groupby("day").precipitation_mm.sum()
    assert rain[rain > 0].to_dict() == dict.fromkeys(RAINY, 2.5)
    effect = pd.read_csv(published / "network_effects.csv", index_col="effect").loc["rain on working days"]
    assert (effect.change, effect.days_with) == (pytest.approx(-0.4, abs=0.005), 6)
    report = (published / "report.html").read_text(encoding="utf-8")
    assert 'href="https://open-meteo.com/"' in report
    assert re.search(r"[Rr]ain[^.<]*40\s%", report)
