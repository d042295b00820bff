"""The model is fitted seldom, and forecasts after every update."""

from bikeseg_pipeline.preparation.calendar.tables import HOLIDAYS
from bikeseg_pipeline.preparation.cleaning.tables import DATA_DAYS, STATUS
from bikeseg_pipeline.preparation.series.tables import STATION_SERIES
from bikeseg_pipeline.preparation.stations.tables import STATIONS
from bikeseg_pipeline.results.forecasts import tables
from bikeseg_pipeline.results.segments.tables import STATION_SEGMENTS
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import Query, sql_files
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step

sql = sql_files(__package__)

# These parts go by the stored model's own days, so that newer data leaves it fresh.
FITTED_ON = [
    Input(STATION_SERIES, sql("fitted_rows")),
    Input(
        HOLIDAYS,
        Query(
            "SELECT day FROM holidays, forecast_model WHERE year(day) IN (year(first_day), year(last_day))"
        ),
    ),
    Input(STATIONS, Query("SELECT count(lat) > 0, count(capacity) > 0 FROM stations")),
]
LATEST_DATA = [STATUS, DATA_DAYS, STATION_SERIES, HOLIDAYS, STATIONS]


def _period(run: Run) -> object:
    """Not among a step's `settings`: a period too short for a forecast is no reason to fail the run."""
    return run.settings.from_day, run.settings.to_day, run.settings.hold_minutes


def _is_due_tonight(run: Run, session: Session) -> bool:
    if not (run.is_nightly and (fitted_until := session.value("SELECT fitted_until FROM forecast_model"))):
        return False
    from bikeseg_pipeline.results.forecasts.origin import Origin

    return bool(Origin.latest(session, run.settings).first_slot > fitted_until)


@step(
    makes=[tables.FORECAST_MODEL],
    reads=[
        *FITTED_ON,
        Input(DATA_DAYS, sql("model_age")),
        Input(STATION_SEGMENTS, Query("SELECT DISTINCT segment_id FROM station_segments")),
    ],
    settings=["forecasts"],
    also_depends_on=_period,
    is_due=_is_due_tonight,
    skips_with_inputs=False,
)
def fit_forecaster(run: Run) -> Result:
    """Fits one model for the network on its last eight weeks. A new day alone does not make it stale."""
    from bikeseg_pipeline.results.forecasts.predicting import fitted_model

    return Result({tables.FORECAST_MODEL: fitted_model(run)})


@step(
    makes=[tables.FORECASTS, tables.LIVE_READINGS],
    reads=[
        tables.FORECAST_MODEL,
        *LATEST_DATA,
        Input(STATION_SEGMENTS, Query("SELECT station_id, segment_id FROM station_segments")),
    ],
    follows={tables.FORECASTS: [tables.FORECAST_MODEL, STATION_SERIES, STATION_SEGMENTS]},
    also_depends_on=_period,
    skips_with_inputs=False,
)
def issue_forecast(run: Run) -> Result:
    """Forecasts the 24 hours after the latest data. Between updates, each poll of a live feed renews it."""
    from bikeseg_pipeline.results.forecasts.predicting import latest_forecast

    return Result({tables.FORECASTS: latest_forecast(run), tables.LIVE_READINGS: None})


@step(
    makes=[tables.FORECAST_BACKTEST],
    reads=[tables.FORECAST_MODEL, *FITTED_ON],
    follows={tables.FORECAST_BACKTEST: [tables.FORECAST_MODEL, STATION_SERIES]},
)
def backtest_forecaster(run: Run) -> Result:
    """Fits the model again without its last days, and scores it on them beside two simple rules."""
    from bikeseg_pipeline.results.forecasts.scoring import backtest_scores

    return Result({tables.FORECAST_BACKTEST: backtest_scores(run)})


@step(
    makes=[tables.FORECAST_SCORES, tables.OPEN_FORECASTS, tables.FORECAST_LOSSES],
    reads=[tables.FORECASTS, *LATEST_DATA],
    follows={tables.FORECAST_SCORES: [tables.FORECASTS, STATION_SERIES]},
    also_depends_on=lambda run: (run.is_standing, _period(run)),
    skips_with_inputs=False,
    checks=[
        Check(
            "forecasts_beat_simple_rules",
            tables.FORECAST_SCORES,
            "At no horizon were the latest issued forecasts clearly worse than a simple rule.",
            "At the horizon {horizon}, the last {issues} forecasts did worse than '{rule}':"
            " their {measure} is {error}, against {rule_error}.",
            sql("check_beats_rules", compared=sql("beside_rules", scores=Query("FROM forecast_scores"))),
        )
    ],
)
def score_forecasts(run: Run) -> Result:
    """Scores the issued forecasts whose time has come. A run with its own period or settings adds none."""
    if not run.is_standing:
        return Result({tables.FORECAST_SCORES: None})
    from bikeseg_pipeline.results.forecasts.scoring import issued_scores

    return Result(issued_scores(run))
