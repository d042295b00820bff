"""From a user's frames to a `History`, as results/demand/history.py does from the warehouse."""

import warnings

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.demand.history import UNLIMITED, History, Hours, Readings, TripEnds, thinned
from bikeseg_pipeline.analysis.user_frames import (
    by_id,
    check_columns,
    covered_days,
    id_text,
    local_days,
    numbered_ids,
    numbers,
    times_in,
    working_days,
)
from bikeseg_pipeline.errors import BadInput, DataWarning, NotEnoughData
from bikeseg_pipeline.ordinary_days import LEAST_SHARE, LEAST_SHARE_OF_READINGS

READING = ("station_id", "time", "bikes")
TRIP = ("start_station_id", "started_at", "end_station_id", "ended_at")
# No station has this many bikes or docks.
TOO_MANY = 1000


def history_of(
    readings: pd.DataFrame | None,
    trips: pd.DataFrame | None,
    stations: pd.DataFrame | None,
    segments: pd.Series | None,
    timezone: str | None,
) -> tuple[History, str | None]:
    """The history, and the zone of its clock. That is None if all times are naive, and are taken as UTC."""
    readings, trips = _or_empty(readings, "readings", READING), _or_empty(trips, "trips", TRIP)
    if "is_in_service" in readings.columns:
        ever_in_service = readings.station_id[numbers(readings, "readings", "is_in_service") != 0].unique()
        readings = readings[readings.station_id.isin(ever_in_service)]
    columns = [(readings, "readings", "time"), (trips, "trips", "started_at"), (trips, "trips", "ended_at")]
    given = [times_in(*column, timezone) for column in columns]
    zone = timezone or next((str(times.tz) for times in given if len(times) and times.tz), None)
    times = [_zoned(each, zone or "UTC") for each in given]
    days = list(map(local_days, times))
    ids, station = numbered_ids(readings.station_id, trips.start_station_id, trips.end_station_id)
    listed = _listed(ids, stations, segments)
    bikes, free = _supply(
        readings, np.append(listed.capacity.to_numpy(float, na_value=np.nan), np.nan)[station[0]]
    )

    if len(readings) and (free == UNLIMITED).all():
        message = "Neither readings nor stations give docks or a capacity, so no return counts as lost."
        warnings.warn(message, DataWarning, stacklevel=3)

    # Days are judged by their station hours in service, as a feed may be polled at any rate.
    hours = pd.DataFrame(
        {"station": station[0], "hour": times[0].as_unit("s").asi8 // 3600, "is_in": bikes >= 0}
    )
    with_status = covered_days(
        days[0], (hours.is_in & ~hours.duplicated()).to_numpy(), LEAST_SHARE_OF_READINGS
    )
    with_trips = covered_days(days[1], times[2].notna(), LEAST_SHARE)
    if not len(analysed := np.union1d(with_status, with_trips)):
        raise NotEnoughData("demand needs readings that count bikes, or trips with both ends")
    is_working_day = working_days(analysed, [(readings, "readings", days[0]), (trips, "trips", days[1])])
    day_frame = pd.DataFrame(
        {"day": analysed, "is_working_day": is_working_day, "has_trips": np.isin(analysed, with_trips)}
    )

    def rows_of(source: int, on_days: np.ndarray, **values: np.ndarray) -> pd.DataFrame:
        seconds = times[source].as_unit("ms").asi8 / 1000
        rows = pd.DataFrame({"station": station[source].astype(np.int32), "time": seconds, **values})
        return rows[(station[source] >= 0) & np.isin(days[source], on_days)]

    read = rows_of(0, analysed, bikes=bikes, free=free).sort_values(["station", "time", "bikes", "free"])
    ends = pd.concat(
        rows_of(1 + direction, with_trips, direction=np.full(len(trips), direction, np.int8))
        for direction in (0, 1)
    ).sort_values(["station", "time", "direction"])
    kept = {name: column.to_numpy(copy=True) for name, column in read.items()}
    history = History(
        listed,
        day_frame,
        Hours.of(day_frame, zone or "UTC"),
        Readings(**next(thinned([kept])) if len(read) else kept),
        TripEnds(*(column.to_numpy(copy=True) for _, column in ends.items())),
        _is_in_use(len(ids), analysed, station, days) & day_frame.has_trips.to_numpy(),
    )
    return history, zone


def _or_empty(frame: pd.DataFrame | None, argument: str, columns: tuple[str, ...]) -> pd.DataFrame:
    frame = pd.DataFrame(columns=columns) if frame is None else frame
    check_columns(frame, argument, *columns)
    return frame


def _zoned(times: pd.DatetimeIndex, zone: str) -> pd.DatetimeIndex:
    if times.tz:
        return times.tz_convert(zone)
    return times.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")


def _listed(ids: np.ndarray, stations: pd.DataFrame | None, segments: pd.Series | None) -> pd.DataFrame:
    stations = _or_empty(stations, "stations", ("station_id",))
    known = pd.DataFrame({name: numbers(stations, "stations", name) for name in ("capacity", "lat", "lon")})
    listed = by_id(known, stations.station_id, ids)
    if len(stations) and len(ids) and not id_text(ids).isin(id_text(stations.station_id)).any():
        raise BadInput(f"stations has none of the ids in the readings and trips, such as {ids[0]!r}.")
    segments = pd.Series() if segments is None else segments
    if not isinstance(segments, pd.Series):
        raise BadInput("segments must be a Series by station id, such as StationSegmenter's labels_.")
    return listed.assign(
        station_id=pd.Series(ids, dtype=object),
        capacity=listed.capacity.where(listed.capacity > 0).round().astype("Int64"),
        segment=by_id(pd.Series(pd.factorize(segments, sort=True)[0]), segments.index, ids),
    )


def _supply(readings: pd.DataFrame, listed_capacity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bikes and free docks as `Readings` has them, by the rules of results/demand/sql/supply.sql."""

    def column(name: str) -> np.ndarray:
        return numbers(readings, "readings", name)

    def whole(counts: np.ndarray) -> np.ndarray:
        return np.floor(counts + 0.5).astype(np.int16)

    bikes = column("bikes")
    capacity = column("capacity") if "capacity" in readings.columns else listed_capacity
    free = np.where(np.isnan(column("docks")), capacity - bikes, column("docks"))
    free = np.select([column("is_full") == 1, column("is_dockless") == 1], [0, np.nan], free)
    is_counted = (column("is_in_service") != 0) & (bikes >= 0) & (bikes < TOO_MANY)
    return whole(np.where(is_counted, bikes, -1)), whole(np.where(free < TOO_MANY, free.clip(0), UNLIMITED))


def _is_in_use(
    stations: int, analysed: np.ndarray, station: list[np.ndarray], days: list[np.ndarray]
) -> np.ndarray:
    """(stations, days): from the day of each station's first reading or trip to that of its last."""
    seen = pd.Series(np.concatenate(days)).groupby(np.concatenate(station)).agg(["min", "max"])
    first, last = (column.to_numpy()[:, None] for _, column in seen.reindex(range(stations)).items())
    return (first <= analysed) & (analysed <= last)
