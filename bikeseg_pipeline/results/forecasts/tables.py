"""The forecast model, its latest forecast, and its scores."""

from bikeseg_pipeline.preparation.cleaning.tables import STATUS
from bikeseg_pipeline.preparation.series.tables import SLOT_START
from bikeseg_pipeline.warehouse.table import STATION_ID, Column, Table

SHARE = "BETWEEN 0 AND 1"
ISSUED_AT = Column("issued_at", "TIMESTAMPTZ", "The origin: the latest reading, or the end of the trips.")
METHOD = Column("method", "VARCHAR", "`forecast`, `nothing changes` or `a typical day`.")
HORIZON = Column("horizon", "VARCHAR", "How far ahead: `to 1 h`, `1-3 h`, `3-12 h` or `12-24 h`.")
SLOTS = Column("slots", "BIGINT", "The station slots that were scored.")
SCORED_DAYS = [
    Column("first_day", "DATE", "The first day that was scored."),
    Column("last_day", "DATE", "The last."),
]

FORECAST_MODEL = Table(
    "forecast_model",
    "The fitted model, in one row.",
    [
        Column("first_day", "DATE", "The first day of the data that it was fitted on."),
        Column("last_day", "DATE", "The last."),
        Column("fitted_from", "TIMESTAMPTZ", "The earliest slot that could count."),
        Column("fitted_until", "TIMESTAMPTZ", "The end of the last slot."),
        Column("refit_after_days", "INTEGER", "The days of newer data that make it stale."),
        Column("model", "VARCHAR", "As JSON, for `StationForecaster.from_json`."),
    ],
)

FORECASTS = Table(
    "forecasts",
    "Each station in the 24 hours after the latest data. Bikes need readings; the other two need trips.",
    [
        STATION_ID,
        ISSUED_AT,
        SLOT_START,
        Column("bikes", "DOUBLE", "The expected mean bikes in the slot.", ">= 0"),
        Column("bikes_low", "DOUBLE", "Their 10 % quantile.", "BETWEEN 0 AND bikes"),
        Column("bikes_high", "DOUBLE", "Their 90 % quantile.", ">= bikes"),
        Column("p_empty", "DOUBLE", "The chance of some time without a bike.", SHARE),
        Column("p_full", "DOUBLE", "The chance of some time without a free dock.", SHARE),
        Column("departures", "DOUBLE", "The trips expected to begin here.", ">= 0"),
        Column("arrivals", "DOUBLE", "The trips expected to end here.", ">= 0"),
    ],
    key=("station_id", "slot_start"),
    is_published=True,
)

LIVE_READINGS = Table(
    "live_readings",
    "Each station's reading in the latest poll of a live feed, until an update loads that poll.",
    STATUS.columns,
    is_internal=True,
)

SCORES = [
    HORIZON,
    Column("horizon_hours", "TINYINT", "Where that band ends."),
    METHOD,
    Column("issues", "INTEGER", "The forecasts that were scored, each of many stations."),
    *SCORED_DAYS,
    SLOTS,
    Column("rmse", "DOUBLE", "The root mean squared error, in bikes.", ">= 0"),
    Column("pinball", "DOUBLE", "The mean pinball loss of the two quantiles.", ">= 0"),
    Column("coverage", "DOUBLE", "The share of outcomes within the 80 % interval.", SHARE),
    Column("brier_empty", "DOUBLE", "The Brier score of `p_empty`.", SHARE),
    Column("brier_full", "DOUBLE", "That of `p_full`.", SHARE),
    Column("deviance", "DOUBLE", "The mean Poisson deviance of an hour's departures."),
]

FORECAST_BACKTEST = Table(
    "forecast_backtest",
    "Scores on the model's last days, of a model fitted without them and of two simple rules.",
    SCORES,
    key=("horizon_hours", "method"),
    is_published=True,
)

FORECAST_SCORES = Table(
    "forecast_scores",
    "Scores of the latest forecasts that were issued, against what then happened, beside two simple rules.",
    SCORES,
    key=("horizon_hours", "method"),
    is_published=True,
)

OPEN_FORECASTS = Table(
    "open_forecasts",
    "A sample of the issued forecasts whose 24 hours are not over, and what the simple rules said then.",
    [METHOD, *FORECASTS.columns],
    is_internal=True,
)

FORECAST_LOSSES = Table(
    "forecast_losses",
    "The mean losses of each of the latest issued forecasts.",
    [
        ISSUED_AT,
        HORIZON,
        METHOD,
        *SCORED_DAYS,
        SLOTS,
        Column("slots_with_bikes", "BIGINT", "Those that the losses of bikes are means of."),
        Column("hours_with_trips", "BIGINT", "The station hours that the deviance is a mean of."),
        *(
            Column(loss, "DOUBLE", "Its mean.")
            for loss in ("squared_error", "pinball", "within", "brier_empty", "brier_full", "deviance")
        ),
    ],
    is_internal=True,
)
