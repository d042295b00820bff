"""The crew's sheet: the stops of a plan, from the stored demand and one moment's bikes."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import jinja2
import numpy as np

from bikeseg_pipeline.analysis.demand.plan import best_moves
from bikeseg_pipeline.analysis.demand.targets import Outlook, with_both_kinds
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.report import wording
from bikeseg_pipeline.results.demand.settings import DemandOptions
from bikeseg_pipeline.results.demand.start import Start, Station, minute, start_at
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Run

STALE_AFTER = timedelta(hours=1)
# Demand changes with the season.
DEMAND_HOLDS_FOR = timedelta(days=45)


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
    label: str


@dataclass(frozen=True)
class Sheet:
    network: str
    read_at: datetime
    stops: list[Stop]
    # What makes the sheet doubtful, in whole sentences.
    warnings: list[str]
    forecast_for: datetime | None = None

    @property
    def title(self) -> str:
        if self.forecast_for:
            when = minute(self.forecast_for)
            return f"Plan for {self.network} at {when}, from the forecast of {minute(self.read_at)}"
        return f"Plan for {self.network}, from the readings of {minute(self.read_at)}"

    @property
    def start_heading(self) -> str:
        return "Then" if self.forecast_for else "Now"

    @property
    def summary(self) -> str:
        if not self.stops:
            return "No move is worth a stop."
        bikes, saved = (
            sum(stop.bikes for stop in self.stops) // 2,
            sum(stop.trips_saved for stop in self.stops),
        )
        return (
            f"Moving {bikes:,} bikes in {len(self.stops):,} stops saves about {wording.about(saved, 'trip')}"
            " before the vans come again."
        )

    def stops_to(self, action: str) -> list[Stop]:
        return [stop for stop in self.stops if stop.action == action]

    def as_html(self) -> str:
        template = (Path(__file__).with_name("page") / "sheet.html").read_text(encoding="utf-8")
        return jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(sheet=self)


def make_sheet(run: Run, at: datetime | None, budget: int | None) -> Sheet:
    """The plan from the latest readings, from those at an earlier `at`, or from the forecast of a later."""
    with run.warehouse.reading() as session:
        if not session.value("SELECT group_size FROM network_demand"):
            reason = session.value("SELECT skipped FROM step_records WHERE step = 'estimate_demand'")
            raise BikesegError(
                f"There is no plan: {reason}." if reason else f"First run `bikeseg run {run.name}`."
            )
        start = start_at(session, run.settings, at)
        stops = best_stops(session, start, run.options(DemandOptions), budget)
        first_day, last_day = session.rows("SELECT min(day), max(day) FROM analysis_days")[0]

    warnings = []
    if (age := datetime.now(UTC) - start.read_at) > STALE_AFTER:
        warnings.append(f"These readings are stale: they are {_age(age)} old.")
    if not first_day - DEMAND_HOLDS_FOR <= start.time.date() <= last_day + DEMAND_HOLDS_FOR:
        warnings.append(f"The demand is that of another season, {first_day} to {last_day}.")
    if start.left_out:
        stations = wording.count(start.left_out, "station")
        warnings.append(f"Left out, as closed, frozen or not reporting: {stations}.")
    return Sheet(run.name, start.read_at, stops, warnings, start.forecast_for)


def best_stops(session: Session, start: Start, options: DemandOptions, budget: int | None) -> list[Stop]:
    group_size = session.value("SELECT group_size FROM network_demand")
    holidays = set(session.column("SELECT day FROM holidays"))
    outlook = Outlook(1 - 1 / group_size, options.hours_to_next_van)
    rates = _rates_ahead(start.stations, start.time, outlook.hours, holidays)
    return _stops(start.stations, rates, outlook, budget or options.bikes_to_move)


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
            label=station["label"],
        )
        for station, loss, now, move in zip(
            stations, losses, bikes, best_moves(losses, bikes, budget).tolist(), strict=True
        )
        if move
    ]
    return sorted(stops, key=lambda stop: (stop.action != "take", -stop.trips_saved))


def _age(age: timedelta) -> str:
    return wording.count(age.days, "day") if age.days >= 2 else wording.duration(age.total_seconds() / 60)
