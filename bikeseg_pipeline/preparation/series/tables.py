"""The 20-minute series, and the days of it that the analyses cover."""

from datetime import timedelta

from bikeseg_pipeline.ingest.tables import WEATHER_VALUES
from bikeseg_pipeline.preparation.calendar.tables import HOLIDAYS, SUN_TIMES
from bikeseg_pipeline.preparation.weather.tables import WEATHER
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.table import DAY, STATION_ID, Column, Table

sql = sql_files(__package__)

LAGS = {f"bikes_{hours}h_before": timedelta(hours=hours) for hours in (1, 24, 168)}
SLOT_START = Column("slot_start", "TIMESTAMPTZ", "When the 20-minute slot begins.", compression="rle")
CLOCK = [
    Column("hour", "TINYINT", "The local hour.", "BETWEEN 0 AND 23"),
    Column("minute", "TINYINT", "The local minute: 0, 20 or 40."),
]
SLOT = [
    STATION_ID,
    SLOT_START,
    DAY,
    Column("bikes", "DOUBLE", "Mean bikes over the known part of the slot.", ">= 0"),
    Column("fill", "DOUBLE", "Mean bikes over capacity, likewise.", "BETWEEN 0 AND 1"),
    Column(
        "minutes_known",
        "DOUBLE",
        "Minutes in service with a reading that holds.",
        "BETWEEN 0 AND 20",
        compression="rle",
    ),
    Column(
        "minutes_empty", "DOUBLE", "Minutes without a bike.", "BETWEEN 0 AND minutes_known", compression="rle"
    ),
    Column(
        "minutes_full",
        "DOUBLE",
        "Minutes without a free dock.",
        "BETWEEN 0 AND minutes_known",
        compression="rle",
    ),
    Column(
        "arrivals",
        "INTEGER",
        "Trips that ended here; NULL if closed, or if trips do not cover the day.",
        ">= 0",
    ),
    Column("departures", "INTEGER", "Trips that began here, likewise.", ">= 0"),
    Column("net_flow", "INTEGER", "Arrivals less departures."),
    Column("bikes_1h_before", "DOUBLE", "`bikes` one hour earlier."),
    Column("bikes_24h_before", "DOUBLE", "`bikes` 24 hours earlier."),
    Column("bikes_168h_before", "DOUBLE", "`bikes` 168 hours earlier."),
    Column("last_bikes", "DOUBLE", "Bikes at the last reading that holds in the slot.", ">= 0"),
]
IS_HOLIDAY = Column("is_holiday", "BOOLEAN", "Whether the day is a public holiday.")
IS_WORKING_DAY = Column("is_working_day", "BOOLEAN", "False on weekends and public holidays.")

STATION_SERIES = Table(
    "station_series",
    "Each station in 20-minute slots, on every day that has data. NULL is unknown.",
    SLOT,
    key=("station_id", "slot_start"),
    is_published=True,
    is_large=True,
    is_daily=True,
    is_sparse=True,
    repeated_keys=sql("repeated_slots"),
)

ENRICHED_SERIES = Table(
    "enriched_series",
    "The series with the calendar, daylight and weather.",
    [
        *SLOT,
        *CLOCK,
        Column("weekday", "TINYINT", "1 on Monday to 7 on Sunday.", "BETWEEN 1 AND 7"),
        IS_HOLIDAY,
        IS_WORKING_DAY,
        Column("is_daylight", "BOOLEAN", "Whether the sun is up in the middle of the slot."),
        *WEATHER_VALUES,
    ],
    key=("station_id", "slot_start"),
    view=sql("enriched_series"),
    versioned_by=(STATION_SERIES, WEATHER, SUN_TIMES, HOLIDAYS),
)

SERIES_SLOTS = Table(
    "series_slots",
    "The slots of the series on the local clock.",
    [SLOT_START, DAY, *CLOCK],
    is_internal=True,
)

STATION_CLOSURES = Table(
    "station_closures",
    "The spells in which a station had no trip for too long to have been open.",
    [STATION_ID, Column("first_day", "DATE", "The first day."), Column("last_day", "DATE", "The last.")],
    is_internal=True,
)

SERIES_DAYS = Table(
    "series_days",
    "How much each day of the series holds.",
    [
        DAY,
        Column("stations", "INTEGER", "Stations with any reading in service or any trip."),
        Column("slots_with_status", "BIGINT", "Station slots that a reading covers."),
        Column("slots_with_flow", "BIGINT", "Station slots that trip files cover."),
        Column("departures", "BIGINT", "Trips that began at a station."),
        Column("arrivals", "BIGINT", "Trips that ended at one."),
    ],
    is_internal=True,
)

ANALYSIS_DAYS = Table(
    "analysis_days",
    "The days that the latest analysis covers.",
    [
        DAY,
        IS_HOLIDAY,
        IS_WORKING_DAY,
        Column("has_status", "BOOLEAN", "Whether readings cover the day."),
        Column("has_flow", "BOOLEAN", "Whether trips cover the day."),
    ],
    key=("day",),
    is_published=True,
)
