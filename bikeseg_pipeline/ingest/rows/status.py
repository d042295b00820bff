"""Readings of how full a station is."""

import numpy as np
import pyarrow.compute as pc

from bikeseg_pipeline.ingest import values
from bikeseg_pipeline.ingest.cells import Cells, Columns
from bikeseg_pipeline.ingest.rows.common import NO_USABLE_TIME, Faults, in_file_order, is_null
from bikeseg_pipeline.ingest.times import NO_TIME

OUT_OF_SERVICE = (
    r"(?i)repa[ir]|stock|closed|ferm|cerrad|fechad|inactiv|maint|offline|planned|decommission|disabled"
    r"|unavailable|^(not|out)[ _-]|^(f|false|falso|faux|no?|non|0|0[.,]0)\.?$"
)


def status_rows(cells: Cells) -> tuple[Columns, Faults]:
    source_id = cells.id("source_id")
    station_id = pc.coalesce(cells.id("station_id"), source_id)
    time = in_file_order(cells, *cells.time("time"), station_id)
    is_in_service = np.ones(len(time), bool)
    for column in cells.match.sources.keys() & {"state", "is_installed", "is_renting"}:
        is_out = values.by_distinct(
            cells.raw(column), lambda states: pc.match_substring_regex(values.text(states), OUT_OF_SERVICE)
        )
        is_in_service &= ~is_out.fill_null(False).to_numpy(zero_copy_only=False)
    bikes, capacity, fill = cells.count("bikes"), cells.count("capacity"), cells.count("fill")
    if cells.conventions.fill_is_percent:
        fill /= 100
    is_percentage = np.isnan(bikes) & (fill > 2)
    columns = {
        "station_id": station_id,
        "source_id": source_id,
        **cells.when(time),
        "bikes": bikes,
        "docks": cells.count("docks"),
        "capacity": np.where(capacity > 0, capacity, np.nan),
        "fill": np.where(fill > 2, np.nan, np.minimum(fill, 1)),
        "is_in_service": is_in_service,
        "name": cells.raw("name"),
        **cells.position(),
    }
    return columns, {
        NO_USABLE_TIME: time == NO_TIME,
        "no station": is_null(station_id),
        "fill is not between 0 and 1": is_in_service & is_percentage,
        "no usable count of bikes": is_in_service & np.isnan(bikes) & np.isnan(fill),
    }
