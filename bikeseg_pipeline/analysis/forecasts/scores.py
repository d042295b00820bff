"""How good forecasts were, once their slots have been seen."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import xlogy

from bikeseg_pipeline.analysis.forecasts.baselines import observed
from bikeseg_pipeline.analysis.forecasts.grid import SLOT
from bikeseg_pipeline.analysis.forecasts.spans import BANDS, HIGH, LOW

LOSSES = ("squared_error", "pinball", "within", "brier_empty", "brier_full", "deviance")
# Hourly rates count as at least this, or one trip where a rule expected none would cost it infinitely much.
LEAST_HOURLY_RATE = 0.01
_HOUR = pd.Timedelta(hours=1)


def losses(forecast: pd.DataFrame, series: pd.DataFrame) -> pd.DataFrame:
    """A row for each row of `forecast` whose slot `series` has seen, with its `band` and LOSSES.

    A loss is NaN where it does not apply. `deviance` is the Poisson deviance of a whole clock hour's
    departures, and stands on that hour's first slot.
    """
    starts = series["slot_start"]
    if len(forecast):
        series = series[starts.between(forecast["slot_start"].min(), forecast["slot_start"].max())]
    seen = observed(series).dropna(subset=["bikes", "departures"], how="all")
    rows = forecast.merge(seen, on=["station_id", "slot_start"], suffixes=("", "_seen"))
    above_low, above_high = rows["bikes_seen"] - rows["bikes_low"], rows["bikes_seen"] - rows["bikes_high"]
    step = (rows["slot_start"] - rows["issued_at"]) // SLOT + 1
    return rows[["station_id", "issued_at", "slot_start"]].assign(
        band=pd.cut(step, [-np.inf, *BANDS.values()], labels=list(BANDS)),
        squared_error=(rows["bikes"] - rows["bikes_seen"]) ** 2,
        pinball=(_pinball(above_low, LOW) + _pinball(above_high, HIGH)) / 2,
        within=((above_low >= 0) & (above_high <= 0)).astype(float).where(above_low.notna()),
        brier_empty=(rows["p_empty"] - rows["p_empty_seen"]) ** 2,
        brier_full=(rows["p_full"] - rows["p_full_seen"]) ** 2,
        deviance=_hourly_deviance(rows),
    )


def summarise(losses: pd.DataFrame, by: Sequence[str] = ("band",)) -> pd.DataFrame:
    """Each group's number of `forecasts`, `rmse`, `pinball`, `coverage`, Brier scores and `deviance`."""
    groups = losses.groupby(list(by))
    means = groups[list(LOSSES)].mean().rename(columns={"squared_error": "rmse", "within": "coverage"})
    means.insert(0, "forecasts", groups.size())
    return means.assign(rmse=np.sqrt(means["rmse"])).reset_index()


def _pinball(excess: pd.Series, quantile: float) -> pd.Series:
    return np.maximum(quantile * excess, (quantile - 1) * excess)


def _hourly_deviance(rows: pd.DataFrame) -> pd.Series:
    counted = rows.dropna(subset=["departures", "departures_seen"])
    minute = counted["slot_start"].dt.minute
    hour = counted["slot_start"] - pd.to_timedelta(minute, unit="min")
    hours = counted.groupby(["station_id", "issued_at", hour])[["departures", "departures_seen"]]
    sums = hours.transform("sum")[(minute == 0) & (hours.transform("size") == _HOUR // SLOT)]
    rate, count = sums["departures"].clip(lower=LEAST_HOURLY_RATE), sums["departures_seen"]
    return 2 * (xlogy(count, count / rate) - count + rate)
