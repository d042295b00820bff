"""The model's scores beside two simple rules: in a backtest, and for the forecasts that were issued."""

from dataclasses import replace
from datetime import UTC, timedelta
from typing import Any

import pandas as pd

from bikeseg_pipeline.analysis.forecasts.backtest import backtest, on_equal_terms
from bikeseg_pipeline.analysis.forecasts.baselines import LastValue, TypicalDay
from bikeseg_pipeline.analysis.forecasts.estimator import StationForecaster
from bikeseg_pipeline.analysis.forecasts.scores import losses
from bikeseg_pipeline.analysis.forecasts.spans import FIT_DAYS, HISTORY_DAYS, MIN_DAYS, STEPS
from bikeseg_pipeline.digests import digest_of
from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline.preparation.series.slots import SLOT
from bikeseg_pipeline.results.forecasts import tables
from bikeseg_pipeline.results.forecasts.origin import Origin
from bikeseg_pipeline.warehouse.query import Query, query, sql_files
from bikeseg_pipeline.warehouse.session import Rows, Session
from bikeseg_pipeline.warehouse.step import Run
from bikeseg_pipeline.warehouse.table import Table

MOST_STATIONS = 200
MOST_TEST_DAYS = 7
# A third of the model's own, which costs under 1 % of accuracy.
BACKTEST_CASES = 20_000
# Neither divides a day, so that the origins fall at all times of day.
BETWEEN_TESTED_ORIGINS = timedelta(hours=17)
BETWEEN_SCORED_FORECASTS = timedelta(hours=5)
FORECASTS_SCORED = 30

sql = sql_files(__package__)


def backtest_scores(run: Run) -> Query | None:
    """Of a model fitted as the stored one was, but without its last days. None if there are too few."""
    with run.warehouse.reading() as session:
        if not (until := session.value("SELECT fitted_until FROM forecast_model")):
            return None
        end = Origin(run.settings, until.astimezone(UTC), until.astimezone(UTC))
        series = end.history(session, _sample(end.stations(session)), FIT_DAYS)
        slots = series.slot_start.drop_duplicates().sort_values()
        test_days = min(MOST_TEST_DAYS, len(slots) // STEPS // 3)
        if test_days < MIN_DAYS:
            return None
        first_origin = slots.iloc[-test_days * STEPS]
        stations = replace(end, first_slot=first_origin.to_pydatetime().astimezone(UTC)).stations(session)
    # The segments were drawn with the test days too, so the model does without them.
    stations = stations[stations.station_id.isin(series.station_id.cat.categories)].drop(columns="segment_id")
    models = {"forecast": StationForecaster(max_cases=BACKTEST_CASES), **_rules()}
    try:
        found = backtest(
            models, series, stations, first_origin, BETWEEN_TESTED_ORIGINS, run.settings.dask_scheduler
        )
    except NotEnoughData:
        return None
    return sql("scores", losses=sql("mean_losses", losses=found)) if len(found) else None


def issued_scores(run: Run) -> dict[Table, Rows]:
    """Scores the open forecasts as far as the data goes, and opens the latest if the last is old enough."""
    with run.warehouse.reading() as session:
        if not session.value("SELECT count(*) FROM forecasts"):
            return {tables.OPEN_FORECASTS: None, tables.FORECAST_SCORES: None}
        origin = Origin.latest(session, run.settings)
        # A forecast from after the origin rests on data that has been taken out since.
        known = query("FROM forecast_losses WHERE issued_at < $at", at=origin.issued_at)
        still_open = session.frame("FROM open_forecasts WHERE issued_at < $at", at=origin.issued_at)
        stations = origin.stations(session)
        scored = _losses(session, origin, stations, still_open)
        kept = session.arrow(sql("kept_losses", known=known, scored=scored or known, most=FORECASTS_SCORED))
        if not (still_open.issued_at > origin.issued_at - BETWEEN_SCORED_FORECASTS).any():
            issued = _with_rules(session, origin, _sample(stations))
        else:
            issued = []
    is_open = still_open.issued_at > origin.first_slot - (STEPS + 2) * SLOT
    frames = [frame for frame in (still_open[is_open], *issued) if len(frame)]
    return {
        tables.OPEN_FORECASTS: pd.concat(map(_in_utc, frames)) if frames else None,
        tables.FORECAST_LOSSES: kept,
        tables.FORECAST_SCORES: sql("scores", losses=kept),
    }


def _losses(session: Session, origin: Origin, stations: pd.DataFrame, issued: pd.DataFrame) -> Query | None:
    if issued.empty:
        return None
    # The slot of the origin may not be over.
    end = min(origin.first_slot - SLOT, issued.slot_start.max().to_pydatetime().astimezone(UTC) + SLOT)
    days = (end - issued.slot_start.min()).days + 1
    seen = replace(origin, first_slot=end).history(
        session, stations[stations.station_id.isin(issued.station_id.unique())], days
    )
    found = [losses(own, seen).assign(model=method) for method, own in issued.groupby("method")]
    rows = pd.concat(found, ignore_index=True)
    return sql("mean_losses", losses=on_equal_terms(rows)) if len(rows) else None


def _with_rules(session: Session, origin: Origin, stations: pd.DataFrame) -> list[pd.DataFrame]:
    """The stored forecast of some stations, and what the rules say of the same slots."""
    forecast = session.frame("FROM forecasts SEMI JOIN $stations USING (station_id)", stations=stations)
    if forecast.empty or forecast.issued_at.max() != origin.issued_at:  # A live poll's, not loaded yet.
        return []
    history, future = origin.history(session, stations, HISTORY_DAYS), origin.future(session)
    frames = [forecast.assign(method="forecast")]
    for method, rule in _rules().items():
        said = rule.fit(history, stations).predict(history, future)
        said = said[said.station_id.isin(forecast.station_id.unique())]
        frames.append(said.assign(method=method, issued_at=origin.issued_at))
    return frames


def _rules() -> dict[str, Any]:
    return {"nothing changes": LastValue(), "a typical day": TypicalDay()}


def _sample(stations: pd.DataFrame) -> pd.DataFrame:
    """At random, but the same stations each time."""
    return stations.sort_values("station_id", key=lambda ids: ids.map(digest_of))[:MOST_STATIONS].sort_index()


def _in_utc(frame: pd.DataFrame) -> pd.DataFrame:
    times = {name: frame[name].dt.tz_convert(UTC) for name in ("issued_at", "slot_start")}
    return frame.assign(**times).astype({"station_id": str})
