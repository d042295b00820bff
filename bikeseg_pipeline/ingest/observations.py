"""What typed rows say of each station, summed up by load and month for `station_observations`."""

import numpy as np
import pyarrow as pa

from bikeseg_pipeline.ingest import values
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

OF_EITHER_END = ("station_id", "name", "lat", "lon")

sql = sql_files(__package__)


def observations_in(session: Session, rows: pa.Table, kind: str) -> pa.Table | None:
    if kind not in ("status", "trips") or not len(rows):
        return None
    rows = _with_month(rows)
    if kind == "trips":
        shared = {name: rows[name] for name in ("load_id", "month", "day_bit", "started_at")}
        ends = ({name: rows[f"{end}_{name}"] for name in OF_EITHER_END} for end in ("start", "end"))
        rows = pa.concat_tables(pa.table(shared | end) for end in ends)
    found = session.arrow(sql(f"observations_in_{kind}", rows=rows))
    # Names are tidied only here, where there are hundreds of them and not millions.
    return found.drop_columns("name").append_column("name", values.text(found["name"]))


def _with_month(rows: pa.Table) -> pa.Table:
    """Adds each row's month, and its day as a bit. The calendar is worked out by day, not by row."""
    day = rows["day"].cast(pa.int32()).to_numpy()
    days, index = np.arange(day.min(), day.max() + 1).astype("M8[D]"), day - day.min()
    months = days.astype("M8[M]")
    rows = rows.append_column("month", pa.array(months.astype(np.int32)[index]))
    return rows.append_column("day_bit", pa.array((1 << (days - months).astype(np.int32))[index]))
