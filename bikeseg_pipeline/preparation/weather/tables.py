"""Hourly weather, and what the service gave for it."""

from bikeseg_pipeline.ingest.tables import WEATHER_VALUES
from bikeseg_pipeline.warehouse.table import DAY, Column, Table

WEATHER = Table(
    "weather",
    "The weather of each hour, from weather files or else from the weather service.",
    [Column("hour_start", "TIMESTAMPTZ", "When the hour begins."), DAY, *WEATHER_VALUES],
    key=("hour_start",),
    is_published=True,
    is_daily=True,
)

PULLED_WEATHER = Table(
    "pulled_weather",
    "What the weather service gave, timed as in `raw_weather`.",
    [
        Column("source", "VARCHAR", "`open-meteo` or `url`. Only the source in the settings is used."),
        Column("time", "TIMESTAMPTZ", "When it was measured."),
        DAY,
        Column("step_ms", "BIGINT", "The usual time between the rows of its reply."),
        *WEATHER_VALUES,
        Column("origin", "VARCHAR", "A digest of the address and the place that were asked for."),
    ],
    is_internal=True,
)
