"""Sun times by day and holidays by year, for the days that have data."""

from collections.abc import Callable, Sequence
from datetime import date
from importlib.metadata import version

from bikeseg_pipeline.preparation.calendar.tables import HOLIDAYS, SUN_TIMES
from bikeseg_pipeline.preparation.cleaning.tables import DATA_DAYS
from bikeseg_pipeline.preparation.services.client import ServiceDown
from bikeseg_pipeline.preparation.services.gaps import NO_POSITION, gaps_of, network_place, with_gaps
from bikeseg_pipeline.preparation.services.pulling import ask_each
from bikeseg_pipeline.preparation.stations.tables import NETWORK_PLACE
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import Query
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step
from bikeseg_pipeline.warehouse.table import Table

DAYS = Query("SELECT day FROM data_days")
# With the days that a forecast and a plan reach.
YEARS = Query("SELECT DISTINCT date_trunc('year', unnest([day, day + 2]))::DATE AS day FROM data_days")


@step(
    makes=[SUN_TIMES],
    reads=[Input(DATA_DAYS, by_day=DAYS), NETWORK_PLACE],
    settings=["sun.source"],
    partitioned_by="day",
    checks=[
        Check(
            "daylight_is_known",
            SUN_TIMES,
            "Every day with data has its sunrise and sunset. Until then `is_daylight` is NULL.",
            "No sunrise or sunset for {gaps} days from {first}. {reason}.",
            gaps_of("find_sun_times"),
        )
    ],
)
def find_sun_times(run: Run, days: list[date]) -> Result:
    """Sunrise and sunset in the middle of the network. What a service fails to give, a later run fills in."""
    from bikeseg_pipeline.preparation.calendar.sun import NAMES, sun_on

    with run.warehouse.reading() as session:
        wanted, place = set(session.column(DAYS)), network_place(session)

    def rows_of(day: date) -> list[tuple]:
        if not place:
            raise ServiceDown(NO_POSITION)
        # A tenth of a degree is seconds of sunrise. So rounded, it rarely depends on the files' order.
        rounded = place._replace(lat=round(place.lat, 1), lon=round(place.lon, 1))
        return [sun_on(day, rounded, run.settings.timezone, run.settings.sun)]

    source = NAMES[run.settings.sun.source]
    result = _asked(run, SUN_TIMES, wanted.intersection(days), rows_of, source, lambda day: day)
    result.credits = {"sun": source if wanted and place else None}
    return result


@step(
    makes=[HOLIDAYS],
    reads=[Input(DATA_DAYS, by_day=YEARS)],
    settings=["country", "subdivision", "holidays.source", "holidays.extra"],
    also_depends_on=lambda run: version("holidays"),
    partitioned_by="year",
    checks=[
        Check(
            "holidays_are_known",
            HOLIDAYS,
            "Every year with data has its holidays, if a country is set. Until then it has only weekends.",
            "No holidays for the year from {first}. {reason}.",
            gaps_of("find_holidays"),
        )
    ],
)
def find_holidays(run: Run, years: list[date]) -> Result:
    """The public holidays of the years that have data. What a service fails to give, a later run fills in."""
    from bikeseg_pipeline.preparation.calendar.public_holidays import NAMES, holidays_in

    with run.warehouse.reading() as session:
        wanted = set(session.column(YEARS))
    has_country = bool(run.settings.country)

    def rows_of(new_year: date) -> list[tuple]:
        extra = {day: "From the settings" for day in run.settings.holidays.extra if day.year == new_year.year}
        return sorted((extra | (holidays_in(new_year.year, run.settings) if has_country else {})).items())

    source = NAMES[run.settings.holidays.source]
    result = _asked(
        run, HOLIDAYS, wanted.intersection(years), rows_of, source, lambda day: date(day.year, 1, 1)
    )
    result.credits = {"holidays": source if wanted and has_country else None}
    return result


def _asked(
    run: Run,
    table: Table,
    partitions: set[date],
    rows_of: Callable[[date], Sequence[tuple]],
    source: str,
    partition_of: Callable[[date], date],
) -> Result:
    """The partitions' rows. One without an answer keeps any rows that it has, and is then no gap."""
    import pyarrow as pa

    answers, reasons = ask_each(sorted(partitions, reverse=True), rows_of)
    rows = [dict(zip(table.column_names, row, strict=True)) for answer in answers.values() for row in answer]
    waiting = {partition for partition, reason in reasons.items() if reason != NO_POSITION}
    with run.warehouse.reading() as session:
        kept = [row for row in session.records(f"FROM {table.name}") if partition_of(row["day"]) in waiting]
    result = with_gaps(Result({table: pa.Table.from_pylist(rows + kept)}), source, reasons)
    known = {partition_of(row["day"]) for row in kept}
    result.faults = {partition: fault for partition, fault in result.faults.items() if partition not in known}
    return result
