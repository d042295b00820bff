"""Readings and trips become the series, and some of its days become the period of the analyses."""

from datetime import date

from bikeseg_pipeline.errors import BikesegError, NotEnoughData
from bikeseg_pipeline.preparation.calendar.tables import HOLIDAYS, SUN_TIMES
from bikeseg_pipeline.preparation.cleaning.tables import (
    DATA_DAYS,
    STATION_TRIP_COUNTS,
    STATUS,
    STATUS_COUNTS,
    TRIP_COUNTS,
    TRIPS,
)
from bikeseg_pipeline.preparation.local_time import days_at_once
from bikeseg_pipeline.preparation.series import tables
from bikeseg_pipeline.preparation.series.period import choose_days
from bikeseg_pipeline.preparation.stations.lookup import with_stations
from bikeseg_pipeline.preparation.stations.tables import SOURCE_STATION_DAYS, STATION_ALIASES, STATIONS
from bikeseg_pipeline.preparation.weather.tables import WEATHER
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import Query, days_table, sql_files
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step

sql = sql_files(__package__)

# A reading holds into the next day. The lags carry it a day and a week on, give or take a clock change.
DAYS_THAT_READINGS_REACH = (0, 1, 2, 3, 6, 7, 8, 9)
FRESHNESS = Check(
    "freshness",
    tables.ANALYSIS_DAYS,
    "The latest data is no older than `stale_after_days`, unless it is an archive.",
    "The latest data is of {latest_day}, over {allowed_days} days ago.",
    sql("check_freshness"),
)


@step(
    makes=[tables.STATION_CLOSURES],
    reads=[SOURCE_STATION_DAYS, STATION_ALIASES, DATA_DAYS, TRIP_COUNTS, STATION_TRIP_COUNTS],
)
def find_closures(run: Run) -> Result:
    """The spells in which a station had no trip for too long to have been open."""
    station_days = with_stations(Query("FROM source_station_days"), "source_id")
    return Result({tables.STATION_CLOSURES: sql("station_closures", station_days=station_days)})


@step(
    makes=[tables.STATION_SERIES, tables.ENRICHED_SERIES, tables.SERIES_SLOTS, tables.SERIES_DAYS],
    reads=[
        Input(STATUS, days_reached=DAYS_THAT_READINGS_REACH),
        TRIPS,
        Input(
            TRIP_COUNTS,
            by_day=Query("SELECT end_day AS day, checksum FROM trip_counts WHERE end_day NOT NULL"),
        ),
        Input(DATA_DAYS, by_day=Query("SELECT * EXCLUDE (has_status) FROM data_days")),
        Input(STATUS_COUNTS, by_day=sql("last_reading_by_day")),
        Input(STATIONS, by_day=sql("stations_by_day")),
        Input(tables.STATION_CLOSURES, by_day=sql("closures_by_day")),
    ],
    follows={tables.ENRICHED_SERIES: [tables.STATION_SERIES, WEATHER, SUN_TIMES, HOLIDAYS]},
    settings=["hold_minutes"],
    partitioned_by="day",
    partitions_at_once=days_at_once,
    has_backfills=True,
    checks=[
        Check(
            "days_have_partitions",
            tables.STATION_SERIES,
            "No data lies before `first_partition`. Such days are computed, but cannot be picked here.",
            "{day} lies before `first_partition`, so Dagster's UI has no partition for it.",
            "SELECT day, stations FROM series_days WHERE day < $first_partition ORDER BY day",
        )
    ],
)
def build_series(run: Run, days: list[date]) -> Result:
    """Time-weighted bikes and fill, minutes empty and full, and trips, for each station and slot; then the
    calendar, daylight, weather, and the bikes 1, 24 and 168 hours before."""
    from bikeseg_pipeline.preparation.series.grid import series_of

    with run.warehouse.reading() as session:
        return Result(series_of(session, run.settings, days))


def _has_aged(run: Run, session: Session) -> bool:
    was_stale = session.value(
        "SELECT failing_rows FROM check_results WHERE name = $name", name=FRESHNESS.name
    )
    return was_stale != FRESHNESS.evaluate(session, run.settings).failing_rows


@step(
    makes=[tables.ANALYSIS_DAYS],
    reads=[DATA_DAYS, HOLIDAYS, tables.STATION_SERIES, tables.SERIES_DAYS],
    settings=["from_day", "to_day"],
    is_due=_has_aged,
    checks=[
        Check(
            "coverage",
            tables.ANALYSIS_DAYS,
            "Every day of the period has data, and at least half as much as an ordinary day.",
            "{day} is missing, or less than half known.",
            sql("check_coverage"),
        ),
        Check(
            "no_frozen_stations",
            tables.ANALYSIS_DAYS,
            "No station in service has shown the same number of bikes for three days or more.",
            "{label} has not changed for {days} days from {first_frozen_day}.",
            sql("check_frozen_stations"),
        ),
        FRESHNESS,
    ],
)
def choose_period(run: Run) -> Result:
    """The days to analyse: `from_day` to `to_day`, or else the last 56 of one unbroken stretch."""
    with run.warehouse.reading() as session:
        covered = session.column("SELECT day FROM data_days WHERE has_status OR (has_trips AND has_arrivals)")
        reason = session.value(sql("why_no_days"))
    if not (days := choose_days(covered, run.settings.from_day, run.settings.to_day)):
        raise BikesegError(f"The last results are kept, as {reason}.") if covered else NotEnoughData(reason)
    span = {"first_day": str(days[0]), "last_day": str(days[-1])}
    rows = sql("analysis_days", days=days_table(days))
    return Result({tables.ANALYSIS_DAYS: rows}, metadata={tables.ANALYSIS_DAYS: span})
