"""Where the bikes are when a plan begins: by the readings, or by the forecast."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.results.forecasts.origin import latest_readings, latest_time, present
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.query import Query, sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

Station = dict[str, Any]


@dataclass(frozen=True)
class Start:
    """Times are local."""

    stations: list[Station]
    left_out: int
    read_at: datetime
    forecast_for: datetime | None = None

    @property
    def time(self) -> datetime:
        return self.forecast_for or self.read_at


def start_at(session: Session, network: Network, at: datetime | None) -> Start:
    """Without `at`, from the latest readings. A live feed's last poll counts before it is loaded."""

    def read(until: datetime) -> Start | None:
        return start_from(session, network, sql("with_live", stored=latest_readings(until), until=until))

    if not (latest := read(present(network))):
        raise BikesegError(
            "A plan needs to know where the bikes are, and there are no readings. Load some status."
            " From trips alone, station_stock has the bikes that each station needs."
        )
    if not at:
        return latest
    local, at = at.astimezone(ZoneInfo(network.timezone)), at.astimezone(UTC)
    if at > latest.read_at.astimezone(UTC) + timedelta(minutes=1):
        return _forecast_start(session, latest, local)
    start = read(at)
    if not start or start.read_at < at - timedelta(minutes=network.hold_minutes):
        before = f" The last one before is of {minute(start.read_at)}." if start else ""
        raise BikesegError(f"No reading holds at {minute(local)}.{before}")
    return start


def start_from(session: Session, network: Network, readings: Query) -> Start | None:
    """From each station's last reading. None without any."""
    found = session.arrow(readings)
    if not (read_at := latest_time(session, found, network)):
        return None
    oldest, read_at = (
        read_at - timedelta(minutes=network.hold_minutes),
        read_at.astimezone(ZoneInfo(network.timezone)),
    )
    stations = session.records(sql("plan_stations", supply=sql("supply", readings=found)))
    known = [s for s in stations if s["time"] and s["time"] >= oldest and s["bikes"] >= 0]
    # That a station is frozen is known of the period's end, and says nothing of earlier readings.
    if read_at.date() >= session.value("SELECT max(day) FROM analysis_days"):
        known = [s for s in known if not s["is_frozen"]]
    return Start(known, len(stations) - len(known), read_at)


def _forecast_start(session: Session, latest: Start, at: datetime) -> Start:
    issued_at, end = session.rows(
        "SELECT max(issued_at), max(slot_start) + INTERVAL 20 MINUTE FROM forecasts WHERE bikes NOT NULL"
    )[0]
    after = f"{minute(at)} is after the latest reading, of {minute(latest.read_at)}"
    advice = "Leave out --at to plan from that reading."
    if not issued_at:
        reason = session.value("SELECT skipped FROM step_records WHERE step = 'issue_forecast'")
        raise BikesegError(f"{after}, and no bikes are forecast{f': {reason}' * bool(reason)}. {advice}")
    if at.timestamp() > end.timestamp():
        raise BikesegError(f"{after}, and the forecast ends at {minute(end.astimezone(at.tzinfo))}. {advice}")
    curves = {station: curve for station, *curve in session.rows(sql("forecast_curves"))}
    stations = []
    for station in (station for station in latest.stations if station["station_id"] in curves):
        times, bikes = curves[station["station_id"]]
        if latest.read_at.timestamp() < times[0]:  # The first minutes lead from the reading to the forecast.
            times, bikes = [latest.read_at.timestamp(), *times], [station["bikes"], *bikes]
        gain = round(float(np.interp(at.timestamp(), times, bikes))) - station["bikes"]
        free = station["free"]
        gain = gain if free is None else min(gain, free)
        stations.append(
            station | {"bikes": station["bikes"] + gain, "free": None if free is None else free - gain}
        )
    left_out = latest.left_out + len(latest.stations) - len(stations)
    return Start(stations, left_out, issued_at.astimezone(at.tzinfo), at)


def minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M %Z}"
