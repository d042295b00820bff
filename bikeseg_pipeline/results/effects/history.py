"""The whole history's days: from the warehouse to the estimator, and back as rows."""

import pandas as pd

from bikeseg_pipeline.analysis.days.options import DayOptions
from bikeseg_pipeline.analysis.effects.frames import estimate_effects, is_whole_day
from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline.preparation.series.inputs import HISTORY_WEATHER
from bikeseg_pipeline.results.effects import tables
from bikeseg_pipeline.warehouse.query import Query, days_table, sql_files
from bikeseg_pipeline.warehouse.session import Rows
from bikeseg_pipeline.warehouse.step import Run
from bikeseg_pipeline.warehouse.table import Table

sql = sql_files(__package__)


def effects_of_history(run: Run) -> dict[Table, Rows]:
    with run.warehouse.reading() as session:
        by_trips = not session.value(sql("is_measured_by_polls"))
        station_days = Query("FROM station_days")
        if by_trips and (standstills := session.column(sql("standstill_days"))):
            station_days = sql("with_standstills", standstills=days_table(standstills))
        activity = sql("station_activity", station_days=station_days)
        days = session.frame(sql("network_days", activity=activity, weather=HISTORY_WEATHER))
        segments = session.frame(sql("segment_days", activity=activity))
    if days.empty:
        raise NotEnoughData("no day has readings or trips")
    days = days[is_whole_day(days)]
    days = days.assign(is_excluded=days.day.dt.date.isin(run.options(DayOptions).exclude))

    network = estimate_effects(days)
    calendar = days.drop(columns=["activity", "trips"])
    of_segments = [
        estimate_effects(own).effects.assign(segment_id=segment)
        for segment, own in segments.merge(calendar, on="day").groupby("segment_id")
    ]
    found = {
        tables.NETWORK_DAYS: network.days.assign(change=network.days.activity / network.days.expected - 1),
        tables.NETWORK_EFFECTS: network.effects,
        tables.SEGMENT_EFFECTS: pd.concat(of_segments) if of_segments else pd.DataFrame(),
    }
    measure = "trips" if by_trips else "fill changes"
    return {table: _rounded(rows.assign(measure=measure), table) for table, rows in found.items()}


def _rounded(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    decimals = {c.name: 3 if c.name.startswith("change") else 4 for c in table.columns if c.type == "DOUBLE"}
    return rows.reindex(columns=table.column_names).astype(dict.fromkeys(decimals, float)).round(decimals)
