"""The analysed days' readings and trips, read into the arrays that the demand model takes."""

from collections.abc import Iterable

import numpy as np

from bikeseg_pipeline.analysis.demand.history import (
    UNLIMITED,
    Columns,
    History,
    Hours,
    Readings,
    TripEnds,
    thinned,
)
from bikeseg_pipeline.warehouse.query import Query, sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

# The bits of a key of trip_ends.sql, from the lowest: the direction, the milliseconds, then the station.
STATION_SHIFT = 44
KEYS_AT_ONCE = 1 << 20


def read_history(session: Session, timezone: str) -> History:
    stations = session.frame("FROM $stations ORDER BY station", stations=sql("stations"))
    days = session.frame("SELECT day, is_working_day, has_flow AS has_trips FROM analysis_days ORDER BY day")
    numbers, hours = stations[["station_id", "station"]], Hours.of(days, timezone)
    supply = sql("supply", readings=Query("FROM status WHERE day IN (SELECT day FROM analysis_days)"))
    batches = thinned(session.batches(sql("readings", supply=supply, stations=numbers, unlimited=UNLIMITED)))
    readings = Readings(**_joined(batches, station="i4", time="f8", bikes="i2", free="i2"))
    covered = session.frame(sql("trip_days", stations=numbers))
    is_covered = np.zeros((len(stations), len(days)), bool)
    is_covered[covered.station, np.searchsorted(days.day, covered.day)] = True
    # A day may begin between two hours, where the clocks change at midnight.
    origin_ms = 1000 * (int(hours.start[:1].sum()) - 86_400)
    keys = sql("trip_ends", stations=numbers, origin_ms=origin_ms, station_shift=STATION_SHIFT)
    ends = _unpacked(_joined(session.batches(keys), key="i8")["key"], origin_ms)
    return History(stations, days, hours, readings, ends, is_covered)


def _unpacked(keys: np.ndarray, origin_ms: int) -> TripEnds:
    """The keys are sorted in place and then overwritten by the times. DuckDB's sort would take gigabytes."""
    keys.sort()
    ends = TripEnds(np.empty(len(keys), np.int32), keys.view(np.float64), np.empty(len(keys), np.int8))
    for start in range(0, len(keys), KEYS_AT_ONCE):
        rows = slice(start, start + KEYS_AT_ONCE)
        ends.station[rows], ends.direction[rows] = keys[rows] >> STATION_SHIFT, keys[rows] & 1
        ends.time[rows] = (origin_ms + ((keys[rows] & (1 << STATION_SHIFT) - 1) >> 1)) / 1000
    return ends


def _joined(batches: Iterable[Columns], **types: str) -> Columns:
    """Each column grows in one buffer, as joining a list of batches would hold them all twice."""
    buffers = {name: bytearray() for name in types}
    for batch in batches:
        for name, kind in types.items():
            buffers[name].extend(np.ascontiguousarray(batch[name], kind).data)
    return {name: np.frombuffer(buffers[name], kind) for name, kind in types.items()}
