"""The speed of fitting and of one forecast. `python -m benchmarks.forecasts` has the accuracy."""

import os
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.demand.networks import random_riders
from benchmarks.forecasts.peers import forecast_by
from benchmarks.forecasts.windows import WITH_PEERS
from benchmarks.harness import Timing, best_of
from bikeseg_pipeline.analysis import StationForecaster
from bikeseg_pipeline.analysis.forecasts.grid import SLOT
from bikeseg_pipeline.analysis.forecasts.spans import FIT_DAYS, HISTORY_DAYS, SLOTS_PER_DAY, STEPS

# Each peer's forecasts that are timed. The best counts.
REPEATS = {"mlforecast": 5, "Chronos-2": 2}


def run(quick: bool) -> list[Timing]:
    timings = _large(60 if quick else 2000)
    return timings if quick or "BIKESEG_TEST_DATA" not in os.environ else _gira() + timings


def _gira() -> list[Timing]:
    window = WITH_PEERS["GIRA"]
    with tempfile.TemporaryDirectory() as folder:
        series, stations = window.read(Path(folder))
    history, future = series[series["slot_start"] < window.first_origin], _future(window.first_origin)
    fit_seconds, model = best_of(2, lambda: StationForecaster().fit(history, stations))
    seconds, forecast = best_of(5, lambda: model.predict(history, future))
    ids = pd.Index(forecast["station_id"].unique())
    timings = []
    for peer, repeats in REPEATS.items():
        _, times = forecast_by(peer, series, stations, [window.first_origin] * repeats, ids)
        timings.append(
            Timing(f"A forecast of GIRA's {len(ids)} stations", seconds, peer, min(times["seconds"]))
        )
        if peer == "mlforecast":
            timings.insert(
                0, Timing("Fit GIRA's forecaster, 4 weeks", fit_seconds, peer, times["fit_seconds"])
            )
    return timings


def _large(stations: int) -> list[Timing]:
    """Copies of a simulated town side by side, with readings and trips."""
    town = random_riders(0, stations=min(stations, 100), days=FIT_DAYS)
    times = pd.date_range(town.days["day"][0], periods=FIT_DAYS * SLOTS_PER_DAY, freq=SLOT, tz=town.timezone)
    bikes = np.tile(town.bikes_at(times.as_unit("s").asi8.astype(float)), stations // len(town.docks))
    change, own = np.diff(bikes, axis=0, prepend=bikes[:1]), np.arange(stations) % len(town.docks)
    columns = {"bikes": bikes, "departures": (-change).clip(0), "arrivals": change.clip(0)}
    series = pd.DataFrame({name: values.astype(np.float32).ravel() for name, values in columns.items()})
    series["station_id"] = pd.Categorical.from_codes(np.tile(range(stations), len(times)), range(stations))
    series["slot_start"] = times.repeat(stations)
    listed = town.stations.iloc[own].assign(station_id=range(stations), capacity=town.docks[own])
    listed["lon"] += 0.05 * (listed["station_id"] // len(town.docks))

    StationForecaster(max_cases=100).fit(series[: 3 * SLOTS_PER_DAY * stations], listed)  # Compiles.
    fit_seconds, model = best_of(1, lambda: StationForecaster().fit(series, listed))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    recent, future = series[-HISTORY_DAYS * SLOTS_PER_DAY * stations :], _future(times[-1] + SLOT)
    seconds, note = best_of(2, lambda: model.predict(recent, future))[0], "bikes and trips"
    return [
        Timing(f"Fit {stations:,} stations, 8 weeks", fit_seconds, note=f"{note}, {peak / 1e9:.1f} GB"),
        Timing(f"A forecast of {stations:,} stations", seconds, note=note),
    ]


def _future(origin: pd.Timestamp) -> pd.DataFrame:
    return pd.DataFrame({"slot_start": pd.date_range(origin, periods=STEPS, freq=SLOT)})
