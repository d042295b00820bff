"""mlforecast and Chronos-2 as models that a backtest can score."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.peers import run_peers
from bikeseg_pipeline.analysis.forecasts.grid import SLOT, Grid
from bikeseg_pipeline.analysis.forecasts.spans import SLOTS_PER_DAY, STEPS

REQUIREMENTS = {"mlforecast": ["mlforecast", "lightgbm"], "Chronos-2": ["chronos-forecasting"]}
OUTPUTS = ["bikes", "bikes_low", "bikes_high", "p_empty", "p_full", "departures"]


@dataclass(frozen=True)
class Recorded:
    """Forecasts that were made beforehand, in the peer's own environment."""

    forecasts: pd.DataFrame

    def fit(self, history: pd.DataFrame, stations: pd.DataFrame) -> None:
        pass

    def predict(self, history: pd.DataFrame, future: pd.DataFrame) -> pd.DataFrame:
        return self.forecasts[self.forecasts["issued_at"] == future["slot_start"].min()]


def forecast_by(
    peer: str, series: pd.DataFrame, stations: pd.DataFrame, origins: list[pd.Timestamp], chosen: pd.Index
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The peer's forecasts of the chosen stations' bikes, or else departures, and its times."""
    grid = Grid.of(series, None, days=len(series))
    measure = "bikes" if series["bikes"].notna().any() else "departures"
    capacity = stations.set_index("station_id")["capacity"].astype(float)
    job = {
        "peer": peer,
        "values": grid.measures[measure].tobytes(),
        "is_counts": measure == "departures",
        "docks": capacity.reindex(grid.station_ids).tolist(),
        "calendar": {
            "time": (grid.clock_slots % SLOTS_PER_DAY).tolist(),
            "weekday": grid.times.day_of_week.tolist(),
            "is_working_day": grid.is_working_day.tolist(),
        },
        "origins": grid.times.get_indexer(origins).tolist(),
        "rows": grid.station_ids.get_indexer(chosen).tolist(),
    }
    reply = run_peers("forecast_peers.py", REQUIREMENTS[peer], job, os.environ.get("BIKESEG_FORECAST_PEERS"))
    ahead = pd.to_timedelta(np.tile(np.arange(STEPS), len(chosen)) * SLOT)
    parts = [
        pd.DataFrame(found).assign(
            station_id=chosen.repeat(STEPS), issued_at=origin, slot_start=origin + ahead
        )
        for origin, found in zip(origins, reply.pop("forecasts"), strict=True)
    ]
    rows = pd.concat(parts, ignore_index=True).rename(columns={"mean": measure})
    return rows.reindex(columns=["station_id", "issued_at", "slot_start", *OUTPUTS]), reply
