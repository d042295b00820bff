"""The moment from which a forecast starts, and the data from before it."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.forecasts.spans import STEPS
from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline.preparation.local_time import day_start
from bikeseg_pipeline.preparation.series.slots import SLOT, slot_origin
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.query import Query, sql_files
from bikeseg_pipeline.warehouse.session import Rows, Session

INSTANT = timedelta(microseconds=1)

sql = sql_files(__package__)


@dataclass(frozen=True)
class Origin:
    """Times are in UTC, where arithmetic knows no clock changes."""

    network: Network
    issued_at: datetime
    first_slot: datetime
    """The first slot to forecast. The one before is the last of the history, and may be only partly known."""

    @classmethod
    def latest(cls, session: Session, network: Network) -> "Origin":
        """The end of the data, or of that up to `to_day`."""
        until = end_of_period(network)
        read_at = latest_time(session, latest_readings(until), network)
        trips_end = session.value(sql("end_of_trips", until=until))
        # Trips that only reach a little further must not make the last readings look current.
        if read_at and not (trips_end and trips_end > read_at + timedelta(1)):
            return cls(network, read_at, _next_slot(read_at, network))
        if not trips_end:
            raise NotEnoughData("a forecast needs readings or trips")
        trips_end = trips_end.astimezone(UTC)
        return cls(network, trips_end, _next_slot(trips_end, network) - SLOT)

    def since(self, days: int) -> datetime:
        """Where so many days of history begin. Nothing before `from_day` counts."""
        since, first_day = self.first_slot - timedelta(days), self.network.from_day
        is_later = first_day and first_day >= since.date() - timedelta(1)
        return max(since, day_start(first_day, self.network.timezone)) if first_day and is_later else since

    def stations(self, session: Session) -> pd.DataFrame:
        until = self.first_slot - INSTANT
        return session.frame(sql("stations", until=until, readings=latest_readings(until)))

    def history(self, session: Session, stations: pd.DataFrame, days: int) -> pd.DataFrame:
        """Rows of `enriched_series`. They cross from DuckDB as numbers, several times as fast as in full."""
        numbered = pd.DataFrame({"station_id": stations.station_id, "station": np.arange(len(stations))})
        rows = session.arrow(sql("history", stations=numbered, since=self.since(days), until=self.first_slot))
        columns = {name: rows[name].to_numpy() for name in rows.column_names}
        starts = pd.DatetimeIndex(columns["slot_start"].view("M8[us]"), tz=UTC)
        columns["station_id"] = pd.Categorical.from_codes(columns.pop("station"), stations.station_id)
        columns["slot_start"] = starts.tz_convert(self.network.timezone)
        columns["is_working_day"] = _are_working_days(session, columns.pop("day").astype("M8[D]"))
        return pd.DataFrame(columns, copy=False)

    def future(self, session: Session) -> pd.DataFrame:
        starts = pd.date_range(self.first_slot, periods=STEPS, freq=SLOT).tz_convert(self.network.timezone)
        is_working_day = _are_working_days(session, np.array(starts.date, "M8[D]"))
        return pd.DataFrame({"slot_start": starts, "is_working_day": is_working_day})

    @property
    def last_day(self) -> date:
        return (self.first_slot - INSTANT).astimezone(ZoneInfo(self.network.timezone)).date()


def end_of_period(network: Network) -> datetime:
    """The last time whose data counts."""
    until = present(network)
    if network.to_day and network.to_day <= until.date():
        return min(until, day_start(network.to_day + timedelta(1), network.timezone) - INSTANT)
    return until


def present(network: Network) -> datetime:
    """The time now, with room for a feed whose clock is ahead."""
    return datetime.now(UTC) + timedelta(minutes=network.hold_minutes)


def latest_readings(until: datetime) -> Query:
    return sql("latest_readings", until=until)


def latest_time(session: Session, readings: Rows, network: Network) -> datetime | None:
    time = session.value(sql("latest_time", readings=readings, hold_minutes=network.hold_minutes))
    return time.astimezone(UTC) if time else None


def _next_slot(time: datetime, network: Network) -> datetime:
    first = slot_origin(network.timezone)
    return first + ((time - first) // SLOT + 1) * SLOT


def _are_working_days(session: Session, days: np.ndarray) -> np.ndarray:
    return np.is_busday(days, holidays=session.column("SELECT day FROM holidays"))
