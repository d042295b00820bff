"""Each new day is summed up once. The effects are then estimated from those sums, over the whole history."""

from datetime import date

from bikeseg_pipeline.preparation.calendar.tables import HOLIDAYS
from bikeseg_pipeline.preparation.cleaning.tables import DATA_DAYS, TRIPS
from bikeseg_pipeline.preparation.local_time import days_at_once
from bikeseg_pipeline.preparation.series.tables import ANALYSIS_DAYS, STATION_SERIES
from bikeseg_pipeline.preparation.weather.tables import WEATHER
from bikeseg_pipeline.results.effects import tables
from bikeseg_pipeline.results.segments.tables import STATION_SEGMENTS
from bikeseg_pipeline.warehouse.query import on_days, sql_files
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step

sql = sql_files(__package__)

BY_POLLS = sql("is_measured_by_polls")
HISTORY = [STATION_SERIES, HOLIDAYS, WEATHER]


@step(
    makes=[tables.STATION_DAYS],
    reads=[STATION_SERIES, Input(ANALYSIS_DAYS, BY_POLLS)],
    partitioned_by="day",
    partitions_at_once=days_at_once,
)
def sum_station_days(run: Run, days: list[date]) -> Result:
    """Sums up each station's trips, or else its changes of fill, day by day."""
    with run.warehouse.reading() as session:
        if not session.value(BY_POLLS):
            return Result({tables.STATION_DAYS: sql("daily_trips", on_days=on_days(days))})

        from bikeseg_pipeline.results.effects.changes import daily_changes

        return Result({tables.STATION_DAYS: daily_changes(session, days, run.settings.timezone)})


@step(
    makes=[tables.NETWORK_DAYS, tables.NETWORK_EFFECTS, tables.SEGMENT_EFFECTS],
    reads=[tables.STATION_DAYS, HOLIDAYS, WEATHER, TRIPS, DATA_DAYS, ANALYSIS_DAYS, STATION_SEGMENTS],
    follows={
        tables.NETWORK_DAYS: HISTORY,
        tables.NETWORK_EFFECTS: [tables.NETWORK_DAYS],
        tables.SEGMENT_EFFECTS: [*HISTORY, STATION_SEGMENTS],
    },
    settings=["days.exclude"],
    skips_with_inputs=False,
)
def measure_effects(run: Run) -> Result:
    """Compares each day with the days around it, and estimates what rain, warmth and each holiday do."""
    from bikeseg_pipeline.results.effects.history import effects_of_history

    return Result(effects_of_history(run))
