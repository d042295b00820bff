"""Forecasts from origins in the past, scored against what then happened."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Protocol

import pandas as pd

from bikeseg_pipeline.analysis.forecasts.grid import SLOT
from bikeseg_pipeline.analysis.forecasts.perceptron import one_blas_thread
from bikeseg_pipeline.analysis.forecasts.scores import LOSSES, losses
from bikeseg_pipeline.analysis.forecasts.spans import STEPS
from bikeseg_pipeline.analysis.parallel import parallel_map
from bikeseg_pipeline.errors import NotEnoughData

# No divisor of a day, so that the origins fall at all times of day.
BETWEEN_ORIGINS = pd.Timedelta(hours=11)
_KEY = ["station_id", "issued_at", "slot_start"]


class Forecaster(Protocol):
    def fit(self, history: pd.DataFrame, stations: pd.DataFrame) -> Any: ...

    def predict(self, history: pd.DataFrame, future: pd.DataFrame) -> pd.DataFrame: ...


def backtest(
    models: Mapping[str, Forecaster],
    series: pd.DataFrame,
    stations: pd.DataFrame,
    first_origin: pd.Timestamp,
    every: pd.Timedelta = BETWEEN_ORIGINS,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """The `losses` of each `model`, fitted once on the rows before `first_origin`.

    Models are compared on equal terms: a loss counts only where all that ever have it do.
    """
    for model in models.values():
        model.fit(series[series["slot_start"] < first_origin], stations)
    series = series.sort_values("slot_start", kind="stable")
    with one_blas_thread():
        parts = parallel_map(partial(_score, models, series), origins(series, first_origin, every), scheduler)
    if not parts:
        raise NotEnoughData("no origin of the backtest has data just before it and a day after it")
    return on_equal_terms(pd.concat(parts, ignore_index=True))


def on_equal_terms(rows: pd.DataFrame) -> pd.DataFrame:
    """Those of the losses of each `model` that all have which ever have that kind of loss."""
    rivals = (rows.groupby("model")[list(LOSSES)].count() > 0).sum()
    rows[list(LOSSES)] = rows[list(LOSSES)].where(
        rows.groupby(_KEY)[list(LOSSES)].transform("count") == rivals
    )
    return rows.dropna(subset=list(LOSSES), how="all").reset_index(drop=True)


def origins(
    series: pd.DataFrame, first_origin: pd.Timestamp, every: pd.Timedelta = BETWEEN_ORIGINS
) -> list[pd.Timestamp]:
    """Those that have data on both sides, and a whole day before the series ends."""
    slots = pd.DatetimeIndex(series["slot_start"][_is_known(series)].unique())
    times = pd.date_range(first_origin, series["slot_start"].max() - (STEPS - 1) * SLOT, freq=every)
    return list(times[times.isin(slots) & (times - SLOT).isin(slots)])


def _score(models: Mapping[str, Forecaster], series: pd.DataFrame, origin: pd.Timestamp) -> pd.DataFrame:
    """Only stations with a current reading are scored. `series` is in order of time."""
    latest, first, end = series["slot_start"].searchsorted([origin - SLOT, origin, origin + STEPS * SLOT])
    history, now, ahead = series.iloc[:first], series.iloc[latest:first], series.iloc[first:end]
    future = ahead.filter(["slot_start", "is_working_day"]).drop_duplicates("slot_start")
    outcomes = ahead[ahead["station_id"].isin(now["station_id"][_is_known(now)])]
    return pd.concat(
        losses(model.predict(history, future), outcomes).assign(model=name) for name, model in models.items()
    )


def _is_known(series: pd.DataFrame) -> pd.Series:
    return series.filter(["bikes", "departures"]).notna().any(axis=1)
