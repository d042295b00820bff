"""Merges weather files with what the service gives for the hours that they lack."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa

from bikeseg_pipeline.digests import digest_of
from bikeseg_pipeline.ingest.tables import WEATHER_VALUES
from bikeseg_pipeline.preparation.local_time import day_start
from bikeseg_pipeline.preparation.services.client import OFFLINE
from bikeseg_pipeline.preparation.services.gaps import network_place, with_gaps
from bikeseg_pipeline.preparation.services.pulling import ask_each
from bikeseg_pipeline.preparation.weather.sources import SOURCES
from bikeseg_pipeline.preparation.weather.tables import PULLED_WEATHER, WEATHER
from bikeseg_pipeline.settings.base import is_offline
from bikeseg_pipeline.settings.layouts import WEATHER_VARIABLES
from bikeseg_pipeline.warehouse.query import Query, days_table, query, sql_files
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Result, Run

LIMITS = pa.Table.from_pylist(
    [
        {"variable": column.name, "lowest": float(lowest), "highest": float(highest)}
        for column in WEATHER_VALUES
        for lowest, highest in re.findall(r"BETWEEN (\S+) AND (\S+)", column.valid or "")
    ]
)
SERVICE_LAG = timedelta(days=7)

sql = sql_files(__package__)


def weather_of(run: Run, days: Sequence[date]) -> Result:
    """The service is asked outside the warehouse's lock, and only for days with data that have gaps."""
    name, now = run.settings.weather.source, datetime.now(UTC)
    pulled = Query("FROM pulled_weather")
    if name not in SOURCES:
        return Result({WEATHER: _hours(days, pulled, name)})
    with run.warehouse.reading() as session:
        source = SOURCES[name](run.settings, network_place(session))
        origin, wanted = digest_of(*source.origin), {*session.column("SELECT day FROM data_days")} & {*days}
        of_this_origin = query("FROM pulled_weather WHERE origin = $origin", origin=origin)
        asked = _gaps(session, wanted, of_this_origin, name, now)

    answers, failures = ask_each(source.spans(asked) if asked else [], source.pull)
    failed = {day: why for (first, last), why in failures.items() for day in asked if first <= day <= last}
    result, finished = Result(), set()
    with run.warehouse.reading() as session:
        if tables := [rows for reply in answers.values() for rows in reply if len(rows)]:
            replies = _replies(tables, asked, now)
            stored = session.arrow(sql("pulled_weather", replies=replies, source=name, origin=origin))
            result.whole_tables[PULLED_WEATHER], pulled = stored, query("FROM $stored", stored=stored)
            if not source.has_every_variable:
                finished = set(session.column(sql("answered_days", replies=replies, now=now))) - failed.keys()
        gaps = _gaps(session, asked, pulled, name, now)
        counted = "SELECT day, count(*) FROM $pulled WHERE source = $source GROUP BY day"
        rows_by_day = dict(session.rows(counted, pulled=pulled, source=name))

    today = now.astimezone(ZoneInfo(run.settings.timezone)).date()
    unfinished = gaps - finished - failed.keys()
    unasked = {day for day, why in failed.items() if why == OFFLINE}
    reasons = {day: "it left values out" for day in unfinished if day <= today - SERVICE_LAG}
    reasons |= {} if is_offline() else failed  # Whoever chose to be offline expects no weather.
    result.tables[WEATHER] = _hours(days, pulled, name)
    result.credits = {"weather": source.credit if rows_by_day else None}
    result.waiting = unfinished | unasked | {day for day in wanted if day >= today}
    with_gaps(result, source.name, reasons)
    # Where the clock is not whole hours from UTC, a day's first hour begins on the day before.
    result.waiting |= {
        day - timedelta(1) for day in result.waiting if day_start(day, run.settings.timezone).minute
    }
    return result


def _hours(days: Iterable[date], pulled: Query, source: str) -> Query:
    around = query("SELECT DISTINCT day + unnest([-1, 0, 1]) AS day FROM $days", days=days_table(days))
    filed = Query("SELECT * EXCLUDE (replaced_by) FROM raw_weather WHERE replaced_by IS NULL")
    of_those_files = query(
        "FROM $filed WHERE file_id IN (SELECT file_id FROM $filed WHERE day IN (FROM $around))",
        filed=filed,
        around=around,
    )
    return sql(
        "weather",
        days=days_table(days),
        around=around,
        filed=filed,
        intervals=sql("intervals", rows=of_those_files),
        pulled=pulled,
        source=source,
        limits=LIMITS,
    )


def _gaps(session: Session, days: Iterable[date], pulled: Query, source: str, now: datetime) -> set[date]:
    """The days that lack some value."""
    hours = _hours(days, pulled, source)
    return set(session.column(sql("weather_gaps", days=days_table(days), hours=hours, now=now)))


def _replies(tables: Sequence[pa.Table], asked: Iterable[date], now: datetime) -> Query:
    rows = pa.concat_tables(
        table.select(["time", "day", *WEATHER_VARIABLES]).append_column("file_id", pa.repeat(n, len(table)))
        for n, table in enumerate(tables)
    )
    return sql("replies", rows=rows, intervals=sql("intervals", rows=rows), days=days_table(asked), now=now)
