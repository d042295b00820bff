import signal
import socket
import subprocess
from types import SimpleNamespace

import dagster as dg
import pandas as pd
import pytest
from filelock import FileLock

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.defs.network import build_definitions
from bikeseg_pipeline.live import renew_forecast
from bikeseg_pipeline.preparation.feeds.polling import Poll
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.results.demand.sheet import make_sheet
from bikeseg_pipeline_tests.conftest import City
from bikeseg_pipeline_tests.files import contents
from bikeseg_pipeline_tests.processes import bikeseg, start, wait_for
from bikeseg_pipeline_tests.towns import tides

FORECAST = "FROM forecasts ORDER BY station_id, slot_start"
STORED = ("source_files", "raw_status", "status", "station_series", "step_records", "table_versions")


@pytest.fixture
def live(tmp_path, server):
    """Three days of readings up to an hour ago, and a feed whose stations all have `feed.bikes`."""
    now = pd.Timestamp.now("UTC").floor("s")
    feed = SimpleNamespace(time=now, bikes=0)

    def answer(request):
        counts = {"num_bikes_available": feed.bikes, "num_docks_available": 20 - feed.bikes}
        stations = [{"station_id": f"s{number}"} | counts for number in range(6)]
        return {"last_updated": int(feed.time.timestamp()), "data": {"stations": stations}}

    server.answer = answer
    settings = {
        "timezone": f"Etc/GMT{now.hour - 12:+}",  # Where it is noon, so that no new day begins.
        "weather": {"source": "none"},
        "feed": {"url": f"{server.url}/status", "every_minutes": 1},
    }
    (project := Project(tmp_path)).add("town", **settings)
    city = City(tmp_path / "town", settings)
    history = tides((now - pd.Timedelta(hours=72.5)).tz_localize(None), 3)
    city.write("history.csv", history.to_csv(index=False))
    return SimpleNamespace(city=city, feed=feed, project=project, now=now)


def test_each_poll_renews_the_forecast_as_an_update_would_and_stores_nothing_else(live):
    city, feed = live.city.run(), live.feed
    run, before = city.as_run(), contents(city, STORED)
    for minutes_ago, feed.bikes in ((50, 0), (45, 20), (25, 3)):
        feed.time = live.now - pd.Timedelta(minutes=minutes_ago)
        Poll(city.folder, run.settings).run()
        assert (
            f"6 stations starts from {feed.time.tz_convert(run.settings.timezone):%F %H:%M}"
            in renew_forecast(run)
        )
        published = pd.read_csv(city.folder / "published/forecasts.csv", parse_dates=["issued_at"])
        assert set(published.issued_at) == {feed.time} == {make_sheet(run, None, None).read_at}
    assert contents(city, STORED) == before and not pipeline.is_unfinished(run)
    assert len(list(city.folder.rglob("station_status*"))) == 1

    with FileLock(city.folder / "run.lock"):
        assert "a run or a query is at work" in renew_forecast(run)
    renewed, sheet = city.rows(FORECAST), make_sheet(run, None, None)
    assert "fit_forecaster" not in city.run(up_to=["forecasts"]).computed
    assert city.value("SELECT count(*) FROM live_readings") == 0
    assert make_sheet(run, None, None) == sheet
    assert city.rows(FORECAST) == renewed
    assert "an update that is due" in renew_forecast(city.add(hold_minutes=60).as_run())


def test_the_nightly_tick_fits_the_model_on_newer_data(city):
    (project := Project(city.folder.parent)).add("city", timezone="Europe/Lisbon")
    city.write("a.csv", tides("2024-05-01", 4, stations=2).to_csv(index=False))
    city.run(up_to=["forecasts"]).write("b.csv", tides("2024-05-05", 0.25, stations=2).to_csv(index=False))
    assert "fit_forecaster" not in city.run(up_to=["forecasts"]).computed

    definitions = build_definitions(project, ["city"])
    with dg.instance_for_test() as instance:
        tick = definitions.resolve_schedule_def("city_nightly").evaluate_tick(dg.build_schedule_context())
        job = definitions.resolve_job_def("city_update")
        job.execute_in_process(tick.run_requests[0].run_config, instance=instance)
    assert city.value("SELECT fitted_until = '2024-05-05 05:40Z' FROM forecast_model")
    assert not pipeline.has_work(pipeline.Run(city.warehouse, is_nightly=True))


def test_a_live_feed_through_the_daemon(live):
    city, data = live.city, live.project.folder
    live.feed.time = live.now - pd.Timedelta("30min")
    Poll(city.folder, city.as_run().settings).run()  # A network's first poll would be loaded at once.
    bikeseg(data, "run", "town")
    live.feed.time, live.feed.bikes = live.now, 20
    published = city.folder / "published/forecasts.csv"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    daemon = start(data, "up", "--port", port, start_new_session=True, **quiet)
    try:
        wait_for(lambda: pd.Timestamp(pd.read_csv(published).issued_at[0]) == live.now)
    finally:
        daemon.send_signal(signal.SIGINT)
        daemon.wait(60)
    assert (
        f"readings of {live.now.tz_convert(city.settings['timezone']):%F %H:%M}"
        in bikeseg(data, "plan", "town")[0]
    )
    assert city.value("SELECT max(time) FROM status") < live.now, "no update has loaded the poll"
    assert not list(data.glob("dagster/storage/*/town_feed")), "a tick leaves no log file"
