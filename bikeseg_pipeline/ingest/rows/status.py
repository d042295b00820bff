"""Readings of how full a station is."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.ingest import values
from bikeseg_pipeline.ingest.cells import Cells, Columns
from bikeseg_pipeline.ingest.rows.common import NO_USABLE_TIME, Faults, in_file_order, is_null
from bikeseg_pipeline.ingest.times import NO_TIME
from bikeseg_pipeline.ingest.zones import instants

# How operators say that a station is out of service: by a word, by denying that it works, or by a flag.
OUT_OF_SERVICE = (
    r"(?i)repa[ir]|stock|closed|ferm|cerrad|fechad|chius|geschlossen|gesperrt|gesloten|stengt|stängd|zamkn"
    r"|ina[ckt]?tiv|nieaktyw|nieczyn|maint|manut|manten|wartung|onderhoud|panne|defe[ck]t|aver[ií]a|guast"
    r"|offline|d(is|[eé]s?)conn?e[cx]|planned|decommission|disabled|unavailable|indispon"
    r"|^(not|out|hors|fuera|fora|fuori|au(ß|ss)er|buiten|nicht|niet)[ _-]"
    r"|^(non?|n[aã]o)[ _-](en |in |em )?(operat|a[ct]?tiv|dispon|serv|fun[cz])"
    r"|^(cls|f|false|falso|faux|falsch|no?|non|n[aã]o|nein|nee|ne[ij]|nie|0|0[.,]0)\.?$"
)
# Entries of `vehicle_types_available`, in JSON or as Python prints them.
VEHICLE_TYPE = re.compile(r"""vehicle_type_id['"]:\s*['"]?([^'",}]+)""")
VEHICLE_COUNT = re.compile(r"""count['"]:\s*['"]?(\d{1,6})\b""")


def status_rows(cells: Cells) -> tuple[Columns, Faults]:
    source_id = cells.id("source_id")
    station_id = pc.coalesce(cells.id("station_id"), source_id)
    time = in_file_order(cells, *cells.time("time"), station_id)
    is_in_service = np.ones(len(time), bool)
    for column in cells.match.sources.keys() & {"state", "is_installed", "is_renting"}:
        is_in_service &= _is_working(cells, column).fill_null(True).to_numpy(zero_copy_only=False)
    bikes, docks, capacity, fill = map(cells.count, ("bikes", "docks", "capacity", "fill"))
    if cells.conventions.fill_is_percent:
        fill /= 100
    is_percentage = np.isnan(bikes) & (fill > 2)
    columns = {
        "station_id": station_id,
        "source_id": source_id,
        **cells.when(time),
        "bikes": bikes,
        "docks": docks,
        "capacity": np.where(capacity > 0, capacity, np.nan),
        "fill": np.where(fill > 2, np.nan, np.minimum(fill, 1)),
        "is_in_service": is_in_service,
        **{
            column: _optional_count(cells, column)
            for column in ("ebikes", "disabled_bikes", "disabled_docks")
        },
        "is_returning": _is_working(cells, "is_returning"),
        "is_connected": _is_working(cells, "is_connected"),
        # GBFS lets a station leave out its free docks only if it takes any number of bikes.
        "is_unlimited": np.isnan(docks) & (cells.match.name == "GBFS station status"),
        "last_reported": _last_reported(cells),
        "vehicle_counts": values.by_distinct(cells.raw("vehicle_counts"), _counts_by_type),
        "name": cells.raw("name"),
        **cells.position(),
    }
    return columns, {
        NO_USABLE_TIME: time == NO_TIME,
        "no station": is_null(station_id),
        "fill is not between 0 and 1": is_in_service & is_percentage,
        "no usable count of bikes": is_in_service & np.isnan(bikes) & np.isnan(fill),
    }


def _is_working(cells: Cells, column: str) -> pa.Array:
    """Whether a flag or a state says that the station works. NULL where the file does not say."""
    if column not in cells.match.sources:
        return pa.nulls(len(cells.batch), pa.bool_())
    return values.by_distinct(
        cells.raw(column),
        lambda states: pc.invert(pc.match_substring_regex(values.text(states), OUT_OF_SERVICE)),
    )


def _optional_count(cells: Cells, column: str) -> pa.Array | np.ndarray:
    return cells.count(column) if column in cells.match.sources else pa.nulls(len(cells.batch), pa.float64())


def _last_reported(cells: Cells) -> pa.Array:
    """NULL where it is the reading's own time, and for a placeholder such as 86400."""
    if cells.match.headers_of("last_reported") in ([], cells.match.headers_of("time")):
        return pa.nulls(len(cells.batch), pa.timestamp("us", "UTC"))
    return instants(np.maximum(*cells.time("last_reported")))


def _counts_by_type(lists: pa.Array) -> pa.Array:
    """GBFS's `vehicle_types_available` as a JSON object, such as {"bike": 3, "scooter": 1}."""

    def as_object(text: str) -> str | None:
        entries = ((VEHICLE_TYPE.search(entry), VEHICLE_COUNT.search(entry)) for entry in text.split("}"))
        counts = {kind[1]: int(count[1]) for kind, count in entries if kind and count}
        return json.dumps(counts) if counts else None

    return pa.array([as_object(text) for text in lists.to_pylist()], pa.string())
