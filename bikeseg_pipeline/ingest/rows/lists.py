"""Lists of stations, of ticket products and of vehicle types."""

import numpy as np
import pyarrow.compute as pc

from bikeseg_pipeline.ingest.cells import Cells, Columns
from bikeseg_pipeline.ingest.rows.common import Faults, is_null
from bikeseg_pipeline.ingest.zones import local_days
from bikeseg_pipeline.settings.layouts import COLUMNS

YES = r"(?i)^(t|true|y|yes|1|1[.,]0|vrai|oui|wahr|ja|verdadero|verdadeiro|s[ií]m?)$"


def station_rows(cells: Cells) -> tuple[Columns, Faults]:
    station_id, capacity = cells.id("station_id"), cells.count("capacity")
    is_virtual, is_valet = (
        pc.match_substring_regex(cells.text(flag), YES).fill_null(False)
        for flag in ("is_virtual", "is_valet")
    )
    columns = {
        "station_id": station_id,
        "name": cells.text("name"),
        **cells.position(),
        "capacity": np.where(capacity > 0, capacity, np.nan),
        "zone": cells.id("zone"),
        "is_dockless": pc.or_(is_virtual, is_valet),
        "short_name": cells.id("short_name"),
        "legacy_id": cells.id("legacy_id"),
        "day": local_days(cells.time("listed_at")[0], cells.timezone),
    }
    # A total or a note below the list has an id's place, but no name, position or zone.
    is_bare = is_null(columns["name"]) & is_null(columns["zone"]) & ~(np.abs(cells.number("lat")) <= 90)
    is_described = bool({"name", "lat"} & cells.match.sources.keys())
    return columns, {"no station": is_null(station_id) | (is_bare & is_described)}


def product_rows(cells: Cells) -> tuple[Columns, Faults]:
    columns: Columns = {column: cells.id(column) for column in COLUMNS["products"]}
    return columns, {"no ticket id": is_null(columns["ticket_id"])}


def vehicle_type_rows(cells: Cells) -> tuple[Columns, Faults]:
    columns: Columns = {
        column: pc.utf8_lower(cells.text(column)) for column in ("form_factor", "propulsion_type")
    }
    columns["vehicle_type_id"] = cells.id("vehicle_type_id")
    return columns, {"no vehicle type id": is_null(columns["vehicle_type_id"])}
