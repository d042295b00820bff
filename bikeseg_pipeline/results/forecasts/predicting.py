"""Fitting the model on the data before an origin, and forecasting from one."""

import pandas as pd

from bikeseg_pipeline.analysis.forecasts.estimator import StationForecaster
from bikeseg_pipeline.analysis.forecasts.spans import FIT_DAYS, HISTORY_DAYS
from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline.results.forecasts.origin import Origin
from bikeseg_pipeline.results.forecasts.settings import ForecastOptions
from bikeseg_pipeline.warehouse.step import Run

DECIMALS = dict.fromkeys(["bikes", "bikes_low", "bikes_high"], 2) | dict.fromkeys(
    ["p_empty", "p_full", "departures", "arrivals"], 4
)


def fitted_model(run: Run) -> pd.DataFrame:
    """The row of `forecast_model`."""
    with run.warehouse.reading() as session:
        origin = Origin.latest(session, run.settings)
        stations = origin.stations(session)
        history = origin.history(session, stations, FIT_DAYS)
    model = StationForecaster().fit(history, stations)
    days = history.slot_start.drop_duplicates().dt.date.unique()
    row = {
        "first_day": days.min(),
        "last_day": origin.last_day,
        "fitted_from": origin.since(FIT_DAYS),
        "fitted_until": origin.first_slot,
        # A model of a few days gains much from a few more.
        "refit_after_days": min(run.options(ForecastOptions).refit_after_days, max(len(days) // 2, 1)),
        "model": model.to_json(),
    }
    return pd.DataFrame([row])


def latest_forecast(run: Run) -> pd.DataFrame:
    """The rows of `forecasts`."""
    with run.warehouse.reading() as session:
        if not (stored := session.value("SELECT model FROM forecast_model")):
            reason = session.value("SELECT skipped FROM step_records WHERE step = 'fit_forecaster'")
            raise NotEnoughData(reason or "no model has been fitted yet")
        origin = Origin.latest(session, run.settings)
        stations = origin.stations(session)
        history, future = origin.history(session, stations, HISTORY_DAYS), origin.future(session)
    try:
        model = StationForecaster.from_json(stored)
    except ValueError:  # Only a poll between an upgrade and the next update meets it.
        raise NotEnoughData("the model is an earlier version's, until the next update") from None
    forecast = model.predict(history, future, stations)
    return forecast.astype(dict.fromkeys(DECIMALS, float)).round(DECIMALS).assign(issued_at=origin.issued_at)
