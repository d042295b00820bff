"""The period's trips: from the warehouse to the numerics, and back as rows."""

from dataclasses import fields

import numpy as np
import pandas as pd
import pyarrow as pa

from bikeseg_pipeline.analysis.flows.frames import POOL, Trips, count_flows
from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.results.flows.tables import SEGMENT_FLOWS, STATION_FLOWS
from bikeseg_pipeline.warehouse.query import on_days, sql_files
from bikeseg_pipeline.warehouse.session import Rows, Session
from bikeseg_pipeline.warehouse.step import Run
from bikeseg_pipeline.warehouse.table import Table

sql = sql_files(__package__)


def flows_of_period(run: Run) -> dict[Table, Rows]:
    with run.warehouse.reading() as session:
        stations = session.arrow(sql("numbered_stations"))
    segment_ids = stations["segment_id"].combine_chunks().dictionary_encode(null_encoding="encode")
    ids = {STATION_FLOWS: stations["station_id"], SEGMENT_FLOWS: segment_ids.dictionary}
    found: dict[Table, list[pa.Table]] = {table: [] for table in ids}
    for is_working_day in (True, False):
        with run.warehouse.reading() as session:
            trips = _read_trips(session, stations, is_working_day)
        if trips:
            flows = count_flows(trips, segment_ids.indices.to_numpy(), run.options(RiderOptions).min_riders)
            for table, rows in zip(ids, flows, strict=True):
                found[table].append(_with_ids(rows.assign(is_working_day=is_working_day), table, ids[table]))
    has_segments = segment_ids.dictionary.null_count < len(segment_ids.dictionary)
    return {
        table: pa.concat_tables(rows) if rows and (table is STATION_FLOWS or has_segments) else None
        for table, rows in found.items()
    }


def _read_trips(session: Session, stations: pa.Table, is_working_day: bool) -> Trips | None:
    days = session.column("SELECT day FROM analysis_days WHERE is_working_day = $kind", kind=is_working_day)
    if not days:
        return None
    span = {"on_days": on_days(days), "first": min(days), "last": max(days)}
    count = session.value("SELECT sum(trips) FROM trip_counts WHERE $on_days", on_days=span["on_days"])
    if not count:
        return None
    # The rows stream into their arrays, as a second copy would double the step's memory.
    arrays = {
        field.name: np.empty(count, np.int8 if field.name == "hour" else np.int32) for field in fields(Trips)
    }
    done = 0
    for rows in session.batches(
        sql("numbered_trips", **span, stations=stations, no_station=len(stations) - 1)
    ):
        for name, array in arrays.items():
            array[done : done + len(rows[name])] = rows[name]
        done += len(rows["hour"])
    return Trips(**{name: array[:done] for name, array in arrays.items()})


def _with_ids(flows: pd.DataFrame, table: Table, ids: pa.Array) -> pa.Table:
    is_pooled = np.equal(flows.start.to_numpy(), POOL)
    rows = pa.table(flows.drop(columns=["start", "end"]).assign(is_pooled=is_pooled))
    for name, end in zip(table.key, ("start", "end"), strict=False):
        rows = rows.append_column(name, ids.take(pa.array(flows[end].to_numpy(), mask=is_pooled)))
    return rows
