"""Prints the accuracy of forecasts on real networks: `uv run python -m benchmarks.forecasts FOLDER`."""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.forecasts.alternatives import compare
from benchmarks.forecasts.peers import Recorded, forecast_by
from benchmarks.forecasts.windows import OTHER_WINDOWS, WITH_PEERS, Window
from bikeseg_pipeline.analysis import StationForecaster
from bikeseg_pipeline.analysis.forecasts.backtest import Forecaster, backtest, origins
from bikeseg_pipeline.analysis.forecasts.baselines import LastValue, TypicalDay, observed
from bikeseg_pipeline.analysis.forecasts.grid import SLOT
from bikeseg_pipeline.analysis.forecasts.scores import summarise
from bikeseg_pipeline.analysis.forecasts.spans import STEPS

RULES: dict[str, Forecaster] = {"Nothing changes": LastValue(), "A typical day": TypicalDay()}


def against_peers(folder: Path, sample: int | None) -> None:
    for name, window in WITH_PEERS.items():
        series, stations = window.read(folder)
        ours = _own_forecasts(series, stations, window)
        models = {"bikeseg": ours, **RULES, "mlforecast": _peer_forecasts("mlforecast", window, folder, None)}
        if series["bikes"].isna().all():
            del models["Nothing changes"]
            losses = backtest(models, series, stations, window.first_origin)
            _show(name, summarise(losses, ["model", "band"]))
            _show(f"{name}, all horizons", summarise(losses, ["model"]))
            continue
        _show(name, summarise(backtest(models, series, stations, window.first_origin), ["model", "band"]))
        _show(f"{name}, chances", _calibration(ours.forecasts, series))
        models["Chronos-2"] = _peer_forecasts("Chronos-2", window, folder, sample)
        chosen = series[series["station_id"].isin(models["Chronos-2"].forecasts["station_id"])]
        losses = backtest(models, chosen, stations, window.first_origin)
        _show(f"{name}, {sample or 'all'} stations", summarise(losses, ["model", "band"]))


def on_other_windows(folder: Path) -> None:
    """Each score as a share of the better simple rule's."""
    parts = {}
    for name, window in OTHER_WINDOWS.items():
        losses = backtest(
            {"bikeseg": StationForecaster(), **RULES}, *window.read(folder), window.first_origin
        )
        scores = summarise(losses, ["model", "band"]).set_index(["model", "band"])
        ours, rule = scores.loc["bikeseg"], scores.loc[list(RULES)].groupby("band").min()
        parts[name] = (ours / rule)[["rmse", "brier_empty", "brier_full"]].assign(coverage=ours["coverage"])
    table = pd.concat(parts, names=["window"])
    _show("Other windows", table.reset_index())
    _show("Over those windows", table.groupby("band").agg(["mean", "min", "max"]).reset_index())


def against_alternatives(folder: Path) -> None:
    for name, window in list(WITH_PEERS.items())[:3]:
        _show(name, pd.DataFrame(compare(*window.read(folder), window.first_origin)))


def _own_forecasts(series: pd.DataFrame, stations: pd.DataFrame, window: Window) -> Recorded:
    model = StationForecaster().fit(series[series["slot_start"] < window.first_origin], stations)
    calendar = series[["slot_start", "is_working_day"]].drop_duplicates("slot_start")
    futures = (
        calendar[calendar["slot_start"].between(origin, origin + (STEPS - 1) * SLOT)]
        for origin in origins(series, window.first_origin)
    )
    return Recorded(pd.concat(model.predict(series, future) for future in futures))


def _peer_forecasts(peer: str, window: Window, folder: Path, sample: int | None) -> Recorded:
    """Of a seeded sample of the stations that were in service for most of the days of the fit."""
    path = folder / f"{peer}-{window.network}-{sample or 'all'}.parquet"
    if not path.exists():
        series, stations = window.read(folder)
        earlier = series[series["slot_start"] < window.first_origin]
        slots = earlier.groupby("station_id")[["bikes", "departures"]].count().max(axis=1)
        steady = slots[slots >= 0.8 * slots.max()]
        chosen = steady.sample(min(sample or len(steady), len(steady)), random_state=0).index.sort_values()
        forecast_by(peer, series, stations, origins(series, window.first_origin), chosen)[0].to_parquet(path)
    return Recorded(pd.read_parquet(path))


def _calibration(forecasts: pd.DataFrame, series: pd.DataFrame) -> pd.DataFrame:
    """How often a station was empty or full, by the chance that was given."""
    seen = observed(series).dropna(subset="bikes")
    rows = forecasts.merge(seen, on=["station_id", "slot_start"], suffixes=("", "_seen"))
    chance, happened = (np.r_[rows[f"p_empty{end}"], rows[f"p_full{end}"]] for end in ("", "_seen"))
    both = pd.DataFrame({"chance": chance, "happened": happened})
    return both.groupby(np.digitize(chance, [0.2, 0.4, 0.6, 0.8])).mean()


def _show(title: str, table: pd.DataFrame) -> None:
    print(
        title,
        table.dropna(axis=1, how="all").round(4).to_string(index=False),
        sep="\n",
        end="\n\n",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the loaded networks and the peers' forecasts")
    parser.add_argument("--only", choices=["peers", "windows", "alternatives"])
    parser.add_argument("--sample", type=int, default=50, help="stations for Chronos-2, or 0 for all")
    arguments = parser.parse_args()
    if "BIKESEG_TEST_DATA" not in os.environ:
        parser.error("set BIKESEG_TEST_DATA to the folder of real files")
    if arguments.only in (None, "peers"):
        against_peers(arguments.folder, arguments.sample)
    if arguments.only in (None, "windows"):
        on_other_windows(arguments.folder)
    if arguments.only in (None, "alternatives"):
        against_alternatives(arguments.folder)
