"""Raw rows become readings and trips, and every other row is counted under a reason."""

from collections import Counter
from datetime import date

from bikeseg_pipeline.ingest import tables as raw
from bikeseg_pipeline.ordinary_days import LEAST_SHARE, LEAST_SHARE_OF_READINGS, ordinary_days
from bikeseg_pipeline.preparation.cleaning import tables
from bikeseg_pipeline.preparation.local_time import LATEST_POSSIBLE_TIME, days_at_once
from bikeseg_pipeline.preparation.stations.lookup import ALIASES, ALIASES_IN_USE, with_stations
from bikeseg_pipeline.preparation.stations.tables import LIST_ORDER
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import Query, days_table, on_days, query, sql_files
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step

# Where a network has many trips, a few lone readings are stray too; and the other way round.
LEAST_SHARE_OF_ALL_ROWS = 0.015

sql = sql_files(__package__)

CAPACITIES_BY_DAY = sql(
    "capacities_by_day",
    station_days=with_stations(
        query("SELECT *, source_id AS written_id FROM source_station_days"), "source_id"
    ),
)


@step(
    makes=[tables.PRODUCTS, tables.VEHICLE_TYPES, tables.LISTED_CAPACITIES],
    reads=[raw.RAW_PRODUCTS, raw.RAW_VEHICLE_TYPES, raw.RAW_STATIONS, LIST_ORDER, ALIASES],
    follows={
        tables.PRODUCTS: [raw.RAW_PRODUCTS],
        tables.VEHICLE_TYPES: [raw.RAW_VEHICLE_TYPES],
        tables.LISTED_CAPACITIES: [raw.RAW_STATIONS],
    },
)
def clean_lists(run: Run) -> Result:
    """Ticket products and vehicle types by their latest lists, and each station's capacity over time."""
    lists = with_stations(query("FROM raw_stations"), "station_id")
    return Result(
        {
            tables.PRODUCTS: sql("products"),
            tables.VEHICLE_TYPES: sql("vehicle_types"),
            tables.LISTED_CAPACITIES: sql("listed_capacities", lists=lists),
        }
    )


@step(
    makes=[tables.STATUS, tables.LEFT_OUT_READINGS, tables.STATUS_COUNTS],
    reads=[
        raw.RAW_STATUS,
        tables.VEHICLE_TYPES,
        ALIASES_IN_USE,
        Input(tables.LISTED_CAPACITIES, by_day=CAPACITIES_BY_DAY),
    ],
    settings=["hold_minutes"],
    partitioned_by="day",
    partitions_at_once=days_at_once,
)
def clean_status(run: Run, days: list[date]) -> Result:
    """Keep one reading for each station and time. Retired twins, depots and repeats are left out."""
    within = on_days(days)
    as_read = sql("raw_readings", on_days=within)
    readings = with_stations(as_read, "station_id")
    left_out = sql(
        "left_out_readings",
        readings=readings,
        hold_minutes=run.settings.hold_minutes,
        latest=LATEST_POSSIBLE_TIME,
    )
    return Result(
        {
            tables.LEFT_OUT_READINGS: left_out,
            tables.STATUS: sql(
                "status",
                readings=readings,
                capacities=CAPACITIES_BY_DAY,
                on_days=within,
                days_without_docks=sql("days_without_docks", readings=as_read),
                silences=sql("silences", readings=as_read),
                vehicles=sql("bikes_among_vehicles", readings=as_read),
            ),
            tables.STATUS_COUNTS: sql("status_counts", on_days=within),
        }
    )


@step(
    makes=[tables.TRIPS, tables.LEFT_OUT_TRIPS, tables.TRIP_COUNTS, tables.STATION_TRIP_COUNTS],
    reads=[raw.RAW_TRIPS, ALIASES_IN_USE],
    partitioned_by="day",
    partitions_at_once=days_at_once,
)
def clean_trips(run: Run, days: list[date]) -> Result:
    """Keep each trip once, however many files have it. Trips to or from a depot are left out."""

    def rows_of(some_days: list[date]) -> Query:
        return query("FROM trip_rows WHERE $on_days AND replaced_by IS NULL", on_days=on_days(some_days))

    def resolved(rows: Query) -> Query:
        return with_stations(rows, "start_station_id", "end_station_id", kind="trips")

    def with_faults(rows: Query) -> Query:
        return sql("trip_faults", trips=resolved(rows), latest=LATEST_POSSIBLE_TIME)

    # Only where files share a day can a trip be in two of them.
    with run.warehouse.reading() as session:
        shared = "SELECT day FROM $rows GROUP BY day HAVING min(file_id) < max(file_id)"
        shared_days = session.column(shared, rows=rows_of(days))
    left_out = query(
        "SELECT file_id, row_number, day, fault AS reason FROM $t WHERE fault NOT NULL",
        t=with_faults(rows_of(days)),
    )
    if shared_days:
        repeats = sql("repeated_trips", trips=with_faults(rows_of(shared_days)))
        left_out = query("FROM $left_out UNION ALL FROM $repeats", left_out=left_out, repeats=repeats)
    kept = query(
        "FROM $rows ANTI JOIN (FROM left_out_trips WHERE $on_days) USING (file_id, row_number)",
        rows=rows_of(days),
        on_days=on_days(days),
    )
    trip_ends = with_stations(sql("trip_ends_by_id", trips=kept), "station_id", kind="trips")
    return Result(
        {
            tables.LEFT_OUT_TRIPS: left_out,
            tables.TRIP_COUNTS: sql("trip_counts", trips=resolved(kept)),
            tables.STATION_TRIP_COUNTS: sql("station_trip_counts", trip_ends=trip_ends),
        }
    )


@step(makes=[tables.DATA_DAYS], reads=[tables.STATUS_COUNTS, tables.TRIP_COUNTS])
def find_covered_days(run: Run) -> Result:
    """Tell the days that readings and trips really cover from those with a few stray rows."""
    with run.warehouse.reading() as session:
        readings = Counter(dict(session.rows("SELECT day, station_hours FROM status_counts")))
        trip_ends = Counter(dict(session.rows("SELECT day, 2 * sum(trips) FROM trip_counts GROUP BY day")))

    def covered_by(rows: Counter[date], least_share: float) -> Query:
        not_stray = ordinary_days(rows, LEAST_SHARE_OF_ALL_ROWS, among=readings + trip_ends)
        return days_table({*ordinary_days(rows, least_share)}.intersection(not_stray))

    with_status, with_trips = (
        covered_by(readings, LEAST_SHARE_OF_READINGS),
        covered_by(trip_ends, LEAST_SHARE),
    )
    return Result({tables.DATA_DAYS: sql("data_days", with_status=with_status, with_trips=with_trips)})


@step(
    makes=[tables.REJECTED_ROWS, tables.FILE_ACCOUNTS],
    reads=[
        raw.SOURCE_FILES,
        raw.READ_FAULTS,
        *raw.RAW_TABLES.values(),
        tables.STATUS,
        tables.LEFT_OUT_READINGS,
        tables.LEFT_OUT_TRIPS,
    ],
    checks=[
        Check(
            "rows_add_up",
            tables.FILE_ACCOUNTS,
            "Every row that was read is either kept or counted under a reason.",
            "{path} has {rows_read} rows, but {rows_kept} are kept and {rows_left_out} left out.",
            "FROM file_accounts WHERE rows_read <> rows_kept + rows_left_out",
            is_error=True,
        ),
        Check(
            "few_rows_rejected",
            tables.FILE_ACCOUNTS,
            "No file has lost over a tenth of its rows to faults. Repeats and replaced rows are no faults.",
            "{path} lost {faulty_rows} of its {rows_read} rows ({reasons}).",
            sql("check_rejected_share"),
        ),
    ],
)
def account_for_rows(run: Run) -> Result:
    """For each file: the rows read, kept, and left out by reason."""
    stored = (
        f"SELECT file_id, row_number, replaced_by FROM {t.stored_in[0].name}" for t in raw.RAW_TABLES.values()
    )
    kept_as_read = (
        f"SELECT file_id FROM {table.name} WHERE replaced_by IS NULL"
        for kind, table in raw.RAW_TABLES.items()
        if kind not in ("status", "trips")
    )
    return Result(
        {
            tables.REJECTED_ROWS: sql("rejected_rows", raw_rows=query(" UNION ALL ".join(stored))),
            tables.FILE_ACCOUNTS: sql("file_accounts", kept_as_read=query(" UNION ALL ".join(kept_as_read))),
        }
    )
