"""Queries' results in the shapes that templates and charts take."""

import numpy as np
import pyarrow as pa

from bikeseg_pipeline.report.section import Row
from bikeseg_pipeline.warehouse.session import Session

DAY_KINDS = ("working day", "day off")
# The SQL for a row's place among the steps of a working day and then a day off, and the steps of one day.
HOURS = "24 * (day_kind = 'day off')::INT + hour", (2, 24)
DEMAND_HOURS = "24 * (NOT is_working_day)::INT + hour", (2, 24)
SLOTS = "72 * (day_kind = 'day off')::INT + minute_of_day // 20", (2, 72)


def station_numbers(page: Row) -> pa.Table:
    """Each `station_id` with its `place` in the page's list of stations, by which the charts refer to it."""
    ids = pa.array([station["station_id"] for station in page["stations"]], pa.string())
    return pa.table({"station_id": ids, "place": np.arange(len(ids))})


def add_curves(
    session: Session,
    owners: list[Row],
    key: str,
    table: str,
    steps: tuple[str, tuple[int, ...]],
    values: dict[str, str],
) -> None:
    """Give each owner its `values` from a table, as nested lists. `steps` is a row's index, and their shape.

    What is unknown is NaN, which the charts leave as a gap. A value that is never known is None.
    """
    step, shape = steps
    columns = ", ".join(f'({value})::DOUBLE AS "{name}"' for name, value in values.items())
    found = session.frame(f"SELECT {key}, ({step})::INT AS step, {columns} FROM {table}")
    places = found[key].map({owner[key]: place for place, owner in enumerate(owners)})
    found, places = found[places.notna()], places.dropna().astype(int)
    for name in values:
        grid = np.full((len(owners), np.prod(shape)), np.nan)
        grid[places, found["step"]] = found[name].round(2)
        # Most values are whole, and take half the room in the file without their ".0".
        cells, is_whole = grid.astype(object), grid == np.rint(grid)
        cells[is_whole] = grid[is_whole].astype(int)
        for owner, own, is_unknown in zip(owners, cells, np.isnan(grid).all(axis=1), strict=True):
            owner[name] = None if is_unknown else own.reshape(shape).tolist()
