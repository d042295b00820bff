"""Columns of text become typed rows of each kind, and a row that cannot be used gets its reason."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.ingest.cells import Cells, Columns
from bikeseg_pipeline.ingest.rows.common import NO_USABLE_TIME, Faults
from bikeseg_pipeline.ingest.rows.lists import product_rows, station_rows, vehicle_type_rows
from bikeseg_pipeline.ingest.rows.status import status_rows
from bikeseg_pipeline.ingest.rows.trips import trip_rows
from bikeseg_pipeline.ingest.rows.weather import weather_rows

__all__ = ["NO_USABLE_TIME", "typed_rows"]

TYPED: dict[str, Callable[[Cells], tuple[Columns, Faults]]] = {
    "status": status_rows,
    "trips": trip_rows,
    "stations": station_rows,
    "products": product_rows,
    "vehicle_types": vehicle_type_rows,
    "weather": weather_rows,
}


def typed_rows(cells: Cells) -> pa.Table:
    """The rows with our columns, and a `fault` that is NULL for a good row. Empty rows are dropped."""
    columns, faults = TYPED[cells.match.layout.kind](cells)
    reason = np.select(list(faults.values()), np.arange(len(faults), dtype=np.int8), -1)
    arrays = {
        name: pa.array(c, from_pandas=True) if isinstance(c, np.ndarray) else c for name, c in columns.items()
    }
    rows = pa.table(
        {name: cells.batch[name] for name in ("load_id", "file_id", "row_number")}
        | arrays
        | {"fault": pa.array(list(faults)).take(pa.array(reason, mask=reason < 0))}
    )
    faulty = np.flatnonzero(reason >= 0)
    texts = [
        pc.utf8_trim_whitespace(cells.batch[header].take(faulty)).fill_null("")
        for header in cells.match.headers
    ]
    is_empty = np.zeros(len(rows), bool)
    is_empty[faulty] = np.all([pc.equal(text, "").to_numpy() for text in texts], axis=0)
    return rows.filter(~is_empty) if is_empty.any() else rows
