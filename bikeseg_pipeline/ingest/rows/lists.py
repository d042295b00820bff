"""Lists of stations and of ticket products."""

import numpy as np

from bikeseg_pipeline.ingest.cells import Cells, Columns
from bikeseg_pipeline.ingest.rows.common import Faults, is_null
from bikeseg_pipeline.ingest.times import local_days
from bikeseg_pipeline.settings.layouts import COLUMNS


def station_rows(cells: Cells) -> tuple[Columns, Faults]:
    station_id, capacity = cells.id("station_id"), cells.count("capacity")
    columns = {
        "station_id": station_id,
        "name": cells.text("name"),
        **cells.position(),
        "capacity": np.where(capacity > 0, capacity, np.nan),
        "zone": cells.id("zone"),
        "day": local_days(cells.time("listed_at")[0], cells.timezone),
    }
    # A total or a note below the list has an id's place, but no name, position or zone.
    is_bare = is_null(columns["name"]) & is_null(columns["zone"]) & ~(np.abs(cells.number("lat")) <= 90)
    is_described = bool({"name", "lat"} & cells.match.sources.keys())
    return columns, {"no station": is_null(station_id) | (is_bare & is_described)}


def product_rows(cells: Cells) -> tuple[Columns, Faults]:
    columns: Columns = {column: cells.id(column) for column in COLUMNS["products"]}
    return columns, {"no ticket id": is_null(columns["ticket_id"])}
