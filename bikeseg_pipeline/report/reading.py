"""Queries' results in the shapes that templates and charts take."""

import numpy as np
import pyarrow as pa

from bikeseg_pipeline.report.section import Row
from bikeseg_pipeline.warehouse.session import Session

DAY_KINDS = ("working day", "day off")


def station_numbers(page: Row) -> pa.Table:
    """Each `station_id` with its `place` in the page's list of stations, by which the charts refer to it."""
    ids = pa.array([station["station_id"] for station in page["stations"]], pa.string())
    return pa.table({"station_id": ids, "place": np.arange(len(ids))})


def add_days(session: Session, owners: list[Row], key: str, table: str, values: dict[str, str]) -> None:
    """Give each owner its `values` from a table of hours or slots, as [working day, day off] by time of day.

    What is unknown is NaN, which the charts leave as a gap. A value that is never known is None.
    """
    is_hourly = table.endswith("_hours")
    step, steps = ("hour", 24) if is_hourly else ("minute_of_day // 20", 72)
    columns = ", ".join(f"({value})::DOUBLE AS {name}" for name, value in values.items())
    found = session.frame(
        f"SELECT {key}, (day_kind = 'day off')::INT AS kind, {step} AS step, {columns} FROM {table}"
    )
    places = found[key].map({owner[key]: place for place, owner in enumerate(owners)})
    found, places = found[places.notna()], places.dropna().astype(int)
    for name in values:
        grid = np.full((len(owners), len(DAY_KINDS), steps), np.nan)
        grid[places, found["kind"], found["step"]] = found[name].round(2)
        for owner, days in zip(owners, grid, strict=True):
            owner[name] = None if np.isnan(days).all() else days.tolist()
