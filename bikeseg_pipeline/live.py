"""Renews the forecast from the polls that no update has loaded yet.

Loading each poll for good would leave a file, a ledger entry and a stale network every few minutes. So the
polls go through the usual steps in a transaction that is rolled back, and only the forecast and the latest
readings are kept. They get no new version: the update that loads the polls replaces them in any case.
"""

from dataclasses import replace
from zoneinfo import ZoneInfo

from filelock import FileLock, Timeout

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.errors import BikesegError, NotEnoughData
from bikeseg_pipeline.ingest.files import POLLS_FOLDER, File, changed_files
from bikeseg_pipeline.ingest.loader import load_files
from bikeseg_pipeline.preparation.cleaning.steps import clean_status, find_covered_days
from bikeseg_pipeline.preparation.series.steps import build_series
from bikeseg_pipeline.preparation.stations.steps import observe_stations
from bikeseg_pipeline.publishing.files import publish_sheet
from bikeseg_pipeline.results.forecasts.origin import latest_readings, present
from bikeseg_pipeline.results.forecasts.predicting import latest_forecast
from bikeseg_pipeline.results.forecasts.tables import FORECASTS, LIVE_READINGS
from bikeseg_pipeline.warehouse.rehearsal import rehearsing
from bikeseg_pipeline.warehouse.scheduler import Scheduler
from bikeseg_pipeline.warehouse.staleness import State
from bikeseg_pipeline.warehouse.step import Run

TO_THE_SERIES = [observe_stations, clean_status, find_covered_days, build_series]
RUN_WAIT_SECONDS = 1
QUERY_WAIT_SECONDS = 20


def renew_forecast(run: Run) -> str:
    """Returns a sentence on what came of it."""
    if not run.warehouse.path.exists():
        return "The forecast waits for the first update."
    run = replace(run, warehouse=replace(run.warehouse, lock_wait_seconds=QUERY_WAIT_SECONDS))
    try:
        with FileLock(run.folder / "run.lock", timeout=RUN_WAIT_SECONDS):
            run = pipeline.with_latest_overrides(run)
            with run.warehouse.reading() as session:
                files, state = changed_files(session, run.folder), State(session)
            if any(state.may_be_stale(step, run) for step in TO_THE_SERIES):
                return "The forecast waits for an update that is due."
            polls = [file for file in files if file.name.startswith(POLLS_FOLDER)]
            return _renew_from(polls, run) if polls else "No poll waits to be loaded."
    except Timeout:
        return "The forecast is not renewed, as a run or a query is at work."
    except BikesegError as error:
        return f"The forecast is not renewed: {error}"


def _renew_from(polls: list[File], run: Run) -> str:
    with rehearsing(run.warehouse) as warehouse:
        rehearsed = replace(run, warehouse=warehouse)
        load_files(warehouse, polls)
        Scheduler(rehearsed, TO_THE_SERIES, looks_outside=False).update()
        readings = warehouse.session.arrow(latest_readings(present(run.settings)))
        try:
            forecast = latest_forecast(rehearsed)
            issued_at = forecast.issued_at.max().tz_convert(ZoneInfo(run.settings.timezone))
            stations = forecast.station_id.nunique()
            outcome = f"The forecast of {stations:,} stations starts from {issued_at:%Y-%m-%d %H:%M}."
        except NotEnoughData as reason:
            forecast, outcome = None, f"There is no forecast: {reason}."
    with run.warehouse.transaction() as session:
        session.overwrite(LIVE_READINGS, readings)
        session.overwrite(FORECASTS, forecast)
    for file in polls:
        file.path.touch()  # The next poll begins a new file if the warehouse was written after this one.
    publish_sheet(run, FORECASTS)
    if run.settings.to_day:
        return f"{outcome} It reads nothing after to_day, {run.settings.to_day}."
    return outcome
