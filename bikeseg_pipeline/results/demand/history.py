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


def read_history(session: Session, timezone: str) -> History:
    stations = session.frame("FROM $stations ORDER BY station", stations=sql("stations"))
    days = session.frame("SELECT day, is_working_day, has_flow AS has_trips FROM analysis_days ORDER BY day")
    numbers = stations[["station_id", "station"]]
    supply = sql("supply", readings=Query("FROM status WHERE day IN (SELECT day FROM analysis_days)"))
    batches = thinned(session.batches(sql("readings", supply=supply, stations=numbers, unlimited=UNLIMITED)))
    readings = Readings(**_joined(batches, station="i4", time="f8", bikes="i2", free="i2"))
    ends = TripEnds(
        **_joined(
            session.batches(sql("trip_ends", stations=numbers)), station="i4", time="f8", direction="i1"
        )
    )
    covered = session.frame(sql("trip_days", stations=numbers))
    is_covered = np.zeros((len(stations), len(days)), bool)
    is_covered[covered.station, np.searchsorted(days.day, covered.day)] = True
    return History(stations, days, Hours.of(days, timezone), readings, ends, is_covered)


def _joined(batches: Iterable[Columns], **types: str) -> Columns:
    parts = list(batches)
    return {
        name: np.concatenate([np.empty(0, kind), *(part[name] for part in parts)])
        for name, kind in types.items()
    }
