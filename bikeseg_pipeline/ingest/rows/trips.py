"""Trips, with their start and end."""

import numpy as np
import pyarrow.compute as pc

from bikeseg_pipeline.ingest.cells import Cells, Columns
from bikeseg_pipeline.ingest.rows.common import NO_USABLE_TIME, Faults, is_null
from bikeseg_pipeline.ingest.times import MINUTE, NO_TIME, SECOND


def trip_rows(cells: Cells) -> tuple[Columns, Faults]:
    started, ended = _shortest_trips(cells.time("started_at"), cells.time("ended_at"))
    if "ended_at" not in cells.match.sources or cells.conventions.times_are_rounded:
        seconds = cells.duration()
        is_timed = (started != NO_TIME) & (np.abs(seconds) < 1e9)
        microseconds = np.rint(np.where(is_timed, seconds, 0) * SECOND).astype(np.int64)
        ended = np.where(is_timed, started + microseconds, ended)
    # Trips are judged by the clock's minutes, so that a file which has lost its seconds keeps the same ones.
    minutes = ended // MINUTE - started // MINUTE
    ended = np.where(minutes == 0, np.maximum(started, ended), ended)
    origin, destination, rider = (
        cells.id(column) for column in ("start_station_id", "end_station_id", "rider_id")
    )
    trip_id = pc.utf8_trim_whitespace(cells.raw("trip_id"))
    if pc.any(pc.ends_with(trip_id, ".0")).as_py():  # Cleaning millions of ids is slow, and rarely needed.
        trip_id = cells.id("trip_id")
    columns = {
        "trip_id": pc.if_else(pc.equal(trip_id, ""), None, trip_id),
        **cells.when(started, "started_at"),
        **cells.when(ended, "ended_at", "end_day"),
        "start_station_id": origin,
        "end_station_id": destination,
        "rider_id": rider,
        "ticket_id": cells.id("ticket_id"),
        "start_name": cells.raw("start_name"),
        "end_name": cells.raw("end_name"),
        **cells.position("start_"),
        **cells.position("end_"),
    }
    has_end = ended != NO_TIME
    is_same_dock = pc.equal(origin, destination).fill_null(False).to_numpy(zero_copy_only=False)
    is_false_start = has_end & is_same_dock & (minutes <= 1)
    return columns, {
        NO_USABLE_TIME: started == NO_TIME,
        "no station at either end": is_null(origin) & is_null(destination) & is_null(rider),
        "ends before it starts": has_end & (minutes < 0),
        "false start": is_false_start,
    }


def _shortest_trips(
    starts: tuple[np.ndarray, np.ndarray], ends: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Around a clock change, read both ends so that a trip is as short as it can be, but not negative."""
    started, ended = starts[0].copy(), ends[0].copy()
    rows = np.flatnonzero(
        ((starts[0] != starts[1]) | (ends[0] != ends[1])) & (started != NO_TIME) & (ended != NO_TIME)
    )
    pairs = np.array([(start[rows], end[rows]) for start in starts for end in ends])
    durations = pairs[:, 1] - pairs[:, 0]
    best = np.where(durations < 0, np.inf, durations).argmin(axis=0)
    started[rows], ended[rows] = pairs[best, :, np.arange(len(rows))].T
    return started, ended
