"""Between sparse counts and Arrow tables with a row for each rider. Nothing here loops over riders."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from bikeseg_pipeline.analysis.riders.counts import HOURS_OF_WEEK, RiderCounts, tally
from bikeseg_pipeline.analysis.riders.features import Habits, habits

TRIPS_AT_ONCE = 4_000_000


def feature_table(
    trips: pa.Table, rider_ids: pa.ChunkedArray, zone_names: list[str], ticket_ids: list[str]
) -> pa.Table:
    """The six feature sets, from each trip's `hour` and the places of its `rider`, `zone` and `ticket`."""

    def counted(trips: pa.Table, column: str, width: int) -> csr_array:
        total = csr_array((len(rider_ids), width), dtype=np.float32)
        for start in range(0, len(trips), TRIPS_AT_ONCE):
            part = trips.select(["rider", column]).slice(start, TRIPS_AT_ONCE).drop_null()
            total += tally(part["rider"].to_numpy(), part[column].to_numpy(), total.shape)
        return total

    counts = RiderCounts(
        hours=counted(trips, "hour", HOURS_OF_WEEK),
        zones=counted(trips, "zone", len(zone_names)),
        tickets=counted(trips, "ticket", len(ticket_ids)),
        zone_names=zone_names,
        products=pd.DataFrame({"ticket_id": ticket_ids}),
    )
    del trips
    parts = [astuple(habits(counts[rows])) for rows in counts.chunks()]
    summary = Habits(*map(np.concatenate, zip(*parts, strict=True)))
    columns = {"rider_id": rider_ids}
    for side, days in enumerate(["weekday", "weekend"]):
        columns[f"{days}_trips"] = summary.trips[:, side]
        columns[f"{days}_flexibility"] = pa.array(
            summary.flexibility[:, side], mask=summary.trips[:, side] == 0
        )
    for peak, hours in zip(["weekday", "weekday_second", "weekend"], summary.peak_hours.T, strict=True):
        columns[f"{peak}_peak_hour"] = pa.array(hours, mask=hours < 0)
    columns["trips_by_hour"] = as_maps(counts.hours)
    columns["trips_by_zone"] = as_maps(counts.zones, zone_names)
    columns["trips_by_ticket"] = as_maps(counts.tickets, ticket_ids)
    return pa.table(columns)


def counts_from_features(features: pa.Table, products: pd.DataFrame) -> RiderCounts:
    """The counts in a `feature_table`. `products` describes the tickets, and need not have them all."""
    hours, _ = _from_maps(features["trips_by_hour"], pa.array(range(HOURS_OF_WEEK), pa.int32()))
    zones, zone_names = _from_maps(features["trips_by_zone"])
    tickets, ticket_ids = _from_maps(features["trips_by_ticket"])
    used = products.set_index("ticket_id").reindex(ticket_ids).reset_index()
    return RiderCounts(hours, zones, tickets, zone_names, used)


def as_maps(matrix: csr_array, names: Sequence[str] | None = None) -> pa.MapArray:
    """Each row as a map from its columns' names, or numbers, to its values."""
    keys = (
        matrix.indices.astype(np.int32, copy=False)
        if names is None
        else pa.array(names, pa.string()).take(matrix.indices)
    )
    return pa.MapArray.from_arrays(
        matrix.indptr.astype(np.int32), keys, matrix.data.astype(np.float32, copy=False)
    )


def _from_maps(maps: pa.ChunkedArray, keys: pa.Array | None = None) -> tuple[csr_array, list]:
    whole = maps.combine_chunks()
    keys = whole.keys.unique().sort() if keys is None else keys
    parts = (
        np.array(whole.items, np.float32),
        np.array(pc.index_in(whole.keys, keys)),
        np.array(whole.offsets),
    )
    return csr_array(parts, shape=(len(whole), len(keys))), keys.to_pylist()
