"""The two simple rules that a forecast has to beat. They take and give the frames of `StationForecaster`."""

from typing import Self

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.forecasts.spans import MEASURES, SLOT_MINUTES

_VALUES = ["bikes", "p_empty", "p_full", "departures", "arrivals"]
_COLUMNS = ["station_id", "issued_at", "slot_start", "bikes", "bikes_low", "bikes_high", *_VALUES[1:]]


class _Rule:
    def fit(self, history: pd.DataFrame, stations: pd.DataFrame | None = None) -> Self:
        return self

    def predict(self, history: pd.DataFrame, future: pd.DataFrame) -> pd.DataFrame:
        origin = future["slot_start"].min()
        rows = self._forecast(
            observed(history[history["slot_start"] < origin]), future.drop_duplicates("slot_start")
        )
        return rows.assign(issued_at=origin).reindex(columns=_COLUMNS)

    def _forecast(self, seen: pd.DataFrame, future: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError


class LastValue(_Rule):
    """Nothing changes: each station stays as in its last slot with a reading. It forecasts no trips."""

    def _forecast(self, seen: pd.DataFrame, future: pd.DataFrame) -> pd.DataFrame:
        seen = seen.dropna(subset="bikes").reset_index(drop=True)
        last = seen.loc[seen.groupby("station_id")["slot_start"].idxmax()]
        return last[["station_id", *_VALUES[:3]]].merge(future[["slot_start"]], how="cross")


class TypicalDay(_Rule):
    """The station's mean at that time on earlier days of the same kind, or of any kind if there is none."""

    def _forecast(self, seen: pd.DataFrame, future: pd.DataFrame) -> pd.DataFrame:
        seen, future = _with_clock(seen), _with_clock(future)[["slot_start", "is_working_day", "time"]]
        of_kind = seen.groupby(["station_id", "time", "is_working_day"])[_VALUES].mean()
        of_any = of_kind.groupby(["station_id", "time"]).mean().dropna(how="all")
        rows = of_any.reset_index().merge(future, on="time")
        alike = rows.drop(columns=_VALUES).join(of_kind, on=list(of_kind.index.names))
        return alike.fillna(rows[_VALUES])


def observed(series: pd.DataFrame) -> pd.DataFrame:
    """What happened, under the names of a forecast: `p_empty` and `p_full` are 0 or 1."""
    measures = series.reindex(columns=list(MEASURES)).astype(float)
    return series.filter(["station_id", "slot_start", "is_working_day"]).assign(
        bikes=measures["bikes"],
        p_empty=np.sign(measures["minutes_empty"]).where(measures["bikes"].notna()),
        p_full=np.sign(measures["minutes_full"]).where(measures["bikes"].notna()),
        departures=measures["departures"],
        arrivals=measures["arrivals"],
    )


def _with_clock(rows: pd.DataFrame) -> pd.DataFrame:
    clock = rows["slot_start"].dt.tz_localize(None).dt
    return rows.assign(
        time=(clock.hour * 60 + clock.minute) // SLOT_MINUTES,
        is_working_day=rows.get("is_working_day", clock.day_of_week < 5),
    )
