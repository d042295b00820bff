"""Readings and trips after cleaning: each once, under its station's id."""

from bikeseg_pipeline.ingest.tables import (
    CAPACITY,
    DETAILS,
    FAULT_COUNT,
    FILE_ID,
    IS_LISTED_DOCKLESS,
    PRODUCT,
    READING,
    ROW_NUMBER,
    TRIP,
    VEHICLE_TYPE,
)
from bikeseg_pipeline.preparation.stations.lookup import with_stations
from bikeseg_pipeline.warehouse.query import Query, sql_files
from bikeseg_pipeline.warehouse.table import DAY, STATION_ID, Column, Table

LEFT_OUT = [FILE_ID, ROW_NUMBER, DAY, Column("reason", "VARCHAR", "Why it is left out.")]

sql = sql_files(__package__)

LISTED_CAPACITIES = Table(
    "listed_capacities",
    "The capacity that station lists give each station over time, for readings that have none.",
    [
        STATION_ID,
        Column("since", "DATE", "The first day that it holds. A station's first one holds for all the past."),
        CAPACITY,
        IS_LISTED_DOCKLESS,
    ],
    key=("station_id", "since"),
    is_internal=True,
)

PRODUCTS = Table("products", "Ticket products, as the latest list gives them.", PRODUCT, key=("ticket_id",))

VEHICLE_TYPES = Table(
    "vehicle_types",
    "A feed's vehicle types, as the latest list gives them.",
    VEHICLE_TYPE,
    key=("vehicle_type_id",),
)

STATUS = Table(
    "status",
    "One reading for each station and time.",
    [
        STATION_ID,
        *READING[:-1],
        Column(
            "is_in_service", "BOOLEAN", "False as in `raw_status`, and while it is disconnected or silent."
        ),
        FILE_ID,
        *DETAILS,
        Column(
            "is_dockless",
            "BOOLEAN",
            "Whether it takes any number of bikes, as virtual and valet stations do.",
        ),
        Column("is_full", "BOOLEAN", "Whether it has no free dock, or takes no returns."),
    ],
    key=("station_id", "time"),
    is_daily=True,
)

LEFT_OUT_READINGS = Table(
    "left_out_readings", "The raw readings not in `status`.", LEFT_OUT, is_internal=True
)
LEFT_OUT_TRIPS = Table("left_out_trips", "The raw trips not in `trips`.", LEFT_OUT, is_internal=True)

STATUS_COUNTS = Table(
    "status_counts",
    "How much the readings of each day cover.",
    [
        DAY,
        Column("station_hours", "INTEGER", "The hours with a reading in service, summed over the stations."),
        Column("last_time", "TIMESTAMPTZ", "The day's last reading."),
    ],
    is_internal=True,
)

TRIP_COUNTS = Table(
    "trip_counts",
    "The trips that are kept, by when they begin and end.",
    [
        DAY,
        Column("end_day", "DATE", "The local day of their end."),
        Column("last_file_id", "INTEGER", "The latest of their files."),
        Column("trips", "BIGINT", "How many they are."),
        Column("rider_trips", "BIGINT", "How many have a rider id."),
        Column("checksum", "HUGEINT", "Changes when any of them does."),
        Column("hour_start", "TIMESTAMPTZ", "The hour in which they begin."),
    ],
    is_internal=True,
    is_daily=True,
)

STATION_TRIP_COUNTS = Table(
    "station_trip_counts",
    "How many of each day's trips begin or end at each station.",
    [DAY, STATION_ID, Column("trips", "INTEGER", "A round trip counts twice.")],
    is_internal=True,
)

TRIPS = Table(
    "trips",
    "Each trip or fare tap once, without false starts, depots and test stations.",
    [*TRIP, Column("duration_min", "DOUBLE", "How long it took.", ">= 0"), FILE_ID],
    view=sql(
        "trips",
        trips=with_stations(Query("FROM trip_rows"), "start_station_id", "end_station_id", kind="trips"),
    ),
    versioned_by=(TRIP_COUNTS,),
)

DATA_DAYS = Table(
    "data_days",
    "The days with any reading or trip.",
    [
        DAY,
        Column("has_status", "BOOLEAN", "Whether readings cover the day."),
        Column("has_trips", "BOOLEAN", "Whether trips or fare taps cover it."),
        Column("has_arrivals", "BOOLEAN", "Whether any of its trips has an end, as fare taps do not."),
        Column("trips_from", "TIMESTAMPTZ", "When the trips begin, if that is clearly within the day."),
        Column("trips_until", "TIMESTAMPTZ", "When they break off, likewise."),
    ],
    is_internal=True,
)

REJECTED_ROWS = Table(
    "rejected_rows",
    "How many rows of each file were left out, and why. No row's content is quoted.",
    [
        FILE_ID,
        Column("stage", "VARCHAR", "`read`, or the cleaned table that left them out."),
        Column("day", "DATE", "Their local day, for those left out in cleaning."),
        *FAULT_COUNT,
    ],
)

FILE_ACCOUNTS = Table(
    "file_accounts",
    "For each path, rows read = rows kept + rows left out. An archive counts as one.",
    [
        Column("path", "VARCHAR", "The file, as in `source_files`."),
        Column("files_loaded", "INTEGER", "The files in it that loaded, over all its versions."),
        Column("files_refused", "INTEGER", "The files in it that were refused."),
        Column("rows_read", "BIGINT", "Rows in the files that loaded."),
        Column("rows_kept", "BIGINT", "Rows that are in the cleaned tables."),
        Column("rows_left_out", "BIGINT", "Rows that are counted in `rejected_rows`."),
        Column("reasons", "VARCHAR", "The rows left out, by reason."),
    ],
    key=("path",),
)
