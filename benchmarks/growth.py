"""Each feature through each interface, on a small network and at ten times its stations and its days."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import dagster as dg

from benchmarks.harness import Timing, best_of, command, run_on_new_network
from bikeseg_pipeline import analysis, read_network
from bikeseg_pipeline.defs.automation import console_from
from bikeseg_pipeline.defs.network import build_definitions
from bikeseg_pipeline.demo import generate_city, write_city
from bikeseg_pipeline.project import Project

ZONE, FIRST_DAY = "Europe/Lisbon", date(2023, 2, 6)
ASSETS = ("station_demand", "forecast_model", "forecasts", "station_flows", "published")

Work = tuple[str, Callable[[], object]]


def run(quick: bool) -> list[Timing]:
    warnings.simplefilter("ignore")
    stations, days = (10, 21) if quick else (80, 28)
    _seconds(10, 21)  # Imports and compiled code.
    small, wide, long = _seconds(stations, days), _seconds(10 * stations, days), _seconds(stations, 10 * days)
    note = "ten times the stations: {:.3g} s; ten times the days: {:.3g} s"
    return [Timing(work, small[work], note=note.format(wide[work], long[work])) for work in small]


def _seconds(stations: int, days: int) -> dict[str, float]:
    """All the days are analysed."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        city = generate_city(stations=stations, days=days, first_day=FIRST_DAY, seed=5)
        write_city(city, folder / "files")
        works = (_commands(folder, city.days), _assets(folder), _calls(folder / "files"))
        return {name: best_of(1, work)[0] for some in works for name, work in some}


def _commands(folder: Path, days: list[date]) -> Iterator[Work]:
    bikeseg, whole = partial(command, folder), ("--from", str(days[0]))
    yield "`bikeseg run`", lambda: run_on_new_network(folder, folder / "files", ZONE, *whole, "--name", "all")
    yield "`bikeseg inspect`", lambda: bikeseg("inspect", "city", max((folder / "files/trips").iterdir()))
    yield "`bikeseg plan`", lambda: bikeseg("plan", "city")
    yield "`bikeseg plan --at`", lambda: bikeseg("plan", "city", "--at", f"{days[-1] + timedelta(1)} 08:00")
    bikeseg("run", "city", "--from", str(days[-7]), "--name", "week")
    yield "`bikeseg compare`", lambda: bikeseg("compare", "city", "all", "week")
    with (folder / "data/bikeseg.toml").open("a") as settings:
        settings.write(f"from_day = {days[0]}\n")
    bikeseg("run", "city")


def _assets(folder: Path) -> Iterator[Work]:
    project = Project(folder / "data")
    job = build_definitions(project, ["city"]).resolve_implicit_global_asset_job_def()
    with dg.DagsterInstance.from_config(str(project.dagster_home)) as instance:
        materialize = partial(job.execute_in_process, console_from("CRITICAL"), instance)
        for asset in ASSETS:
            yield f"Dagster: `{asset}`", partial(materialize, asset_selection=[dg.AssetKey(["city", asset])])


def _calls(files: Path) -> Iterator[Work]:
    read = []
    yield "`read_network`", lambda: read.append(read_network(files, timezone=ZONE))
    (city,) = read
    forecaster = analysis.StationForecaster()
    last_day = city.series[city.series.day == city.series.day.max()]
    future = last_day[["slot_start", "is_working_day"]].drop_duplicates()
    history = city.series[city.series.slot_start < future.slot_start.min()]
    yield "`StationSegmenter.fit`", lambda: analysis.StationSegmenter().fit(city.series)
    yield (
        "`DemandEstimator.fit`",
        lambda: analysis.DemandEstimator().fit(city.readings, city.trips, city.stations),
    )
    yield "`StationForecaster.fit`", lambda: forecaster.fit(history, city.stations)
    yield "`StationForecaster.predict`", lambda: forecaster.predict(history, future)
