"""The crew's sheet: the stops of a plan, from the stored demand and one moment's readings."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import jinja2
import numpy as np

from bikeseg_pipeline.analysis.demand.plan import best_moves
from bikeseg_pipeline.analysis.demand.targets import Outlook, with_both_kinds
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.report import wording
from bikeseg_pipeline.results.demand.settings import DemandOptions
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Run

sql = sql_files(__package__)

STALE_AFTER = timedelta(hours=1)
# Demand changes with the season.
DEMAND_HOLDS_FOR = timedelta(days=45)
Station = dict[str, Any]


@dataclass(frozen=True)
class Stop:
    station_id: str
    name: str
    action: str
    bikes: int
    bikes_now: int
    bikes_after: int
    usable_docks: int | None
    trips_saved: float
    lat: float | None
    lon: float | None


@dataclass(frozen=True)
class Sheet:
    network: str
    read_at: datetime
    stops: list[Stop]
    # What makes the sheet doubtful, in whole sentences.
    warnings: list[str]

    @property
    def title(self) -> str:
        return f"Plan for {self.network}, from the readings of {_minute(self.read_at)}"

    @property
    def summary(self) -> str:
        if not self.stops:
            return "No move is worth a stop."
        bikes, saved = (
            sum(stop.bikes for stop in self.stops) // 2,
            sum(stop.trips_saved for stop in self.stops),
        )
        return (
            f"Moving {bikes:,} bikes in {len(self.stops):,} stops saves about {saved:,.1f} trips"
            " before the vans come again."
        )

    def stops_to(self, action: str) -> list[Stop]:
        return [stop for stop in self.stops if stop.action == action]

    def as_html(self) -> str:
        template = (Path(__file__).with_name("page") / "sheet.html").read_text(encoding="utf-8")
        return jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(sheet=self)


def make_sheet(run: Run, at: datetime | None, budget: int | None) -> Sheet:
    """The plan from the latest readings, or from those at `at`."""
    options, zone, now = run.options(DemandOptions), ZoneInfo(run.settings.timezone), datetime.now(UTC)
    hold = timedelta(minutes=run.settings.hold_minutes)
    with run.warehouse.reading() as session:
        if not (group_size := session.value("SELECT group_size FROM network_demand")):
            reason = session.value("SELECT skipped FROM step_records WHERE step = 'estimate_demand'")
            raise BikesegError(
                f"There is no plan: {reason}." if reason else f"First run `bikeseg run {run.name}`."
            )
        stations, read_at = _readings_at(session, at, now, hold, zone)
        holidays = set(session.column("SELECT day FROM holidays"))
        period = session.rows("SELECT min(day), max(day) FROM analysis_days")[0]

    known = [s for s in stations if s["time"] and s["time"] >= read_at - hold and s["bikes"] >= 0]
    # That a station is frozen is known of the period's end, and says nothing of earlier readings.
    known = [s for s in known if not (s["is_frozen"] and read_at.date() >= period[1])]
    outlook = Outlook(1 - 1 / group_size, options.hours_to_next_van)
    rates = _rates_ahead(known, read_at, outlook.hours, holidays)
    stops = _stops(known, rates, outlook, budget or options.bikes_to_move)

    warnings = []
    if now - read_at > STALE_AFTER:
        warnings.append(f"These readings are stale: they are {_age(now - read_at)} old.")
    if not period[0] - DEMAND_HOLDS_FOR <= read_at.date() <= period[1] + DEMAND_HOLDS_FOR:
        warnings.append(f"The demand is that of another season, {period[0]} to {period[1]}.")
    if missing := len(stations) - len(known):
        warnings.append(f"Left out, as closed, frozen or not reporting: {wording.count(missing, 'station')}.")
    return Sheet(run.name, read_at, stops, warnings)


def _readings_at(
    session: Session, at: datetime | None, now: datetime, hold: timedelta, zone: ZoneInfo
) -> tuple[list[Station], datetime]:
    """The stations with their readings, and the local time of the latest."""

    def read(until: datetime) -> tuple[list[Station], datetime | None]:
        supply = sql("supply", readings=sql("latest_readings", until=until))
        stations = session.records(sql("plan_stations", supply=supply))
        times = sorted(station["time"] for station in stations if station["time"])
        # A few stations whose clocks run ahead do not set the time.
        usual = [time for time in times if time <= times[len(times) * 3 // 4] + hold]
        return stations, usual[-1].astimezone(zone) if usual else None

    stations, latest = read(now + hold)
    if not latest:
        raise BikesegError(
            "A plan needs to know where the bikes are, and there are no readings. Load some status."
            " From trips alone, station_stock has the bikes that each station needs."
        )
    if not at:
        return stations, latest
    if at > latest + timedelta(minutes=1):
        raise BikesegError(
            f"{_minute(at)} is after the latest reading, of {_minute(latest)}, and nothing is forecast."
            " Leave out --at to plan from that reading."
        )
    stations, read_at = read(at)
    if not read_at or read_at < at - hold:
        before = f" The last one before is of {_minute(read_at)}." if read_at else ""
        raise BikesegError(f"No reading holds at {_minute(at)}.{before}")
    return stations, read_at


def _rates_ahead(stations: list[Station], start: datetime, hours: int, holidays: set[date]) -> np.ndarray:
    """The pickups and returns wanted in each hour from `start` on: (stations, hours, 2)."""
    rates = np.full((len(stations), 48, 2), np.nan)
    for own, station in zip(rates, stations, strict=True):
        own[station["cells"]] = np.column_stack([station["pickups"], station["returns"]])
    clocks = [
        (start.astimezone(UTC) + timedelta(hours=hour)).astimezone(start.tzinfo) for hour in range(hours)
    ]
    cells = [24 * (clock.weekday() < 5 and clock.date() not in holidays) + clock.hour for clock in clocks]
    ahead = with_both_kinds(rates)[:, cells]
    ahead[:, 0] *= 1 - start.minute / 60
    return ahead


def _stops(stations: list[Station], rates: np.ndarray, outlook: Outlook, budget: int) -> list[Stop]:
    bikes = np.array([max(station["bikes"] - station["stuck_bikes"], 0) for station in stations], int)
    losses = []
    for station, own, now in zip(stations, rates, bikes, strict=True):
        docks = None if station["docks"] is None else station["docks"] - station["stuck_bikes"]
        # No more bikes can be left than there are free docks now.
        most = None if station["free"] is None else now + station["free"] + 1
        losses.append(outlook.losses(own, docks, now)[:most])
    stops = [
        Stop(
            station_id=station["station_id"],
            name=station["name"] or "",
            action="take" if move < 0 else "leave",
            bikes=abs(move),
            bikes_now=station["bikes"],
            bikes_after=station["bikes"] + move,
            usable_docks=station["docks"],
            trips_saved=round(float(loss[now] - loss[now + move]), 1) + 0.0,
            lat=station["lat"],
            lon=station["lon"],
        )
        for station, loss, now, move in zip(
            stations, losses, bikes, best_moves(losses, bikes, budget).tolist(), strict=True
        )
        if move
    ]
    return sorted(stops, key=lambda stop: (stop.action != "take", -stop.trips_saved))


def _minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M %Z}"


def _age(age: timedelta) -> str:
    return wording.count(age.days, "day") if age.days >= 2 else wording.duration(age.total_seconds() / 60)
