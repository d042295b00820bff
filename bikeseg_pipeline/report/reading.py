"""Queries' results in the shapes that templates and charts take."""

import numpy as np
import pyarrow as pa

from bikeseg_pipeline.report.packing import pack
from bikeseg_pipeline.report.section import Row
from bikeseg_pipeline.warehouse.session import Session

DAY_KINDS = ("working day", "day off")
Steps = tuple[str, tuple[int, ...]]
"""The SQL for a row's place in a curve, and the curve's shape. These are a working day and then a day off."""
HOURS = "24 * (day_kind = 'day off')::INT + hour", (2, 24)
DEMAND_HOURS = "24 * (NOT is_working_day)::INT + hour", (2, 24)
SLOTS = "72 * (day_kind = 'day off')::INT + minute_of_day // 20", (2, 72)


def station_numbers(page: Row) -> pa.Table:
    """Each `station_id` with its `place` in the page's list of stations, by which the charts refer to it."""
    ids = pa.array([station["station_id"] for station in page["stations"]], pa.string())
    return pa.table({"station_id": ids, "place": np.arange(len(ids))})


def add_curves(
    session: Session, owners: list[Row], key: str, table: str, steps: Steps, values: dict[str, str]
) -> None:
    """Give each owner its `values` from a table, as nested lists.

    What is unknown is NaN, which the charts leave as a gap. A value that is never known is None.
    """
    for name, grid in _grids(session, owners, key, table, steps, values).items():
        # Most values are whole, and take half the room in the file without their ".0".
        cells, is_whole = grid.astype(object), grid == np.rint(grid)
        cells[is_whole] = grid[is_whole].astype(int)
        for owner, own, numbers in zip(owners, cells, grid, strict=True):
            owner[name] = None if np.isnan(numbers).all() else own.tolist()


def station_curves(session: Session, page: Row, table: str, steps: Steps, values: dict[str, str]) -> Row:
    """As `add_curves`, but packed. Put into the content's data, they reach each station in the scripts."""
    grids = _grids(session, page["stations"], "station_id", table, steps, values)
    return {f"stations.{name}": pack(grid) for name, grid in grids.items()}


def _grids(
    session: Session, owners: list[Row], key: str, table: str, steps: Steps, values: dict[str, str]
) -> dict[str, np.ndarray]:
    step, shape = steps
    columns = ", ".join(f'({value})::DOUBLE AS "{name}"' for name, value in values.items())
    found = session.frame(f"SELECT {key}, ({step})::INT AS step, {columns} FROM {table}")
    places = found[key].map({owner[key]: place for place, owner in enumerate(owners)})
    found, places = found[places.notna()], places.dropna().astype(int)
    grids = np.full((len(values), len(owners), np.prod(shape)), np.nan)
    grids[:, places, found["step"]] = found[list(values)].round(2).to_numpy(float, na_value=np.nan).T
    return dict(zip(values, grids.reshape(len(values), len(owners), *shape), strict=True))
