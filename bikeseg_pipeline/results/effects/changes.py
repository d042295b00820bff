"""How much each station's bikes change on some days. An array is faster than a window over rows."""

from datetime import date

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.station_signal import (
    OWN_RANGE_BELOW,
    SLOT_MINUTES,
    SLOTS_PER_DAY,
    SLOTS_PER_HOUR,
    known_mean,
)
from bikeseg_pipeline.preparation.local_time import day_start
from bikeseg_pipeline.warehouse.query import on_days, sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

# Clocks may go back by two hours, and a day need not begin on a slot of UTC.
MOST_SLOTS = SLOTS_PER_DAY + 2 * SLOTS_PER_HOUR + 1


def daily_changes(session: Session, days: list[date], timezone: str) -> pd.DataFrame:
    """Rows of `station_days`."""
    station_ids = session.column("SELECT DISTINCT station_id FROM station_series WHERE $on", on=on_days(days))
    shape = (len(station_ids), len(days), MOST_SLOTS)
    first_slots = np.array([int(day_start(day, timezone).timestamp()) // (60 * SLOT_MINUTES) for day in days])
    axes = {
        "stations": pd.DataFrame(
            {
                "station_id": pd.array(station_ids, "str"),
                "first_cell": np.arange(shape[0]) * shape[1] * shape[2],
            }
        ),
        "days": pd.DataFrame({"day": days, "day_offset": np.arange(shape[1]) * shape[2] - first_slots}),
    }
    bikes, fill = np.full((2, *shape), np.nan, np.float32)
    for rows in session.batches(sql("numbered_readings", **axes, on_days=on_days(days))):
        bikes.ravel()[rows["cell"]], fill.ravel()[rows["cell"]] = rows["bikes"], rows["fill"]

    slots = (~np.isnan(np.fmax(bikes, fill))).sum(axis=2)
    has_fill = (~np.isnan(fill)).sum(axis=2) >= OWN_RANGE_BELOW * slots
    changes = np.abs(np.diff(np.where(has_fill[..., None], fill, bikes)))
    found = {
        "slots": slots,
        "mean_change": known_mean(changes, axis=2),
        "is_in_bikes": ~has_fill,
        "most_bikes": np.fmax.reduce(bikes, axis=2),
        "active_slots": np.broadcast_to((changes > 0).any(axis=0).sum(axis=1), slots.shape),
    }
    index = pd.MultiIndex.from_product([station_ids, days], names=["station_id", "day"])
    return (
        pd.DataFrame({name: each.ravel() for name, each in found.items()}, index)
        .query("slots > 0")
        .reset_index()
    )
