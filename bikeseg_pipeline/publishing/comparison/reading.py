"""Compares the series in two saved analyses' databases."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.period_changes import Days, network_changes, station_changes
from bikeseg_pipeline.analysis.station_signal import SignalKind
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.publishing import saved
from bikeseg_pipeline.publishing.files import attach
from bikeseg_pipeline.warehouse.query import Query, query, sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

SIDES = ("before", "after")
# By signal: the column of `analysis_days` that says whether a day has it, and the series that it consists of.
SIGNALS: dict[SignalKind, tuple[str, list[str]]] = {
    "fill": ("has_status", ["fill"]),
    "flow": ("has_flow", ["departures", "arrivals"]),
}
STATUS_ORDER = ["changed", "new", "gone", "too little data", "unchanged"]


@dataclass(frozen=True)
class Comparison:
    network: str
    names: tuple[str, str]
    days: tuple[list[str], list[str]]
    credits: list[str]
    measures: pd.DataFrame
    stations: pd.DataFrame | None
    """None if one analysis has only readings and the other only trips."""


def compare(network_folder: Path, before: str, after: str) -> Comparison:
    names = saved.checked_name(before), saved.checked_name(after)
    databases = [saved.database_of(network_folder, name) for name in names]
    with duckdb.connect(config={"temp_directory": str(network_folder / ".compare.tmp")}) as connection:
        session = Session(connection)
        _open(session, databases)
        days = [session.frame(f"FROM {side}.analysis_days ORDER BY day") for side in SIDES]
        for name, own in zip(names, days, strict=True):
            if own.empty:
                raise BikesegError(f"The analysis {name!r} covers no day.")
        daily = [
            session.frame(sql("network_days", series=_series(side), days=own))
            for side, own in zip(SIDES, days, strict=True)
        ]
        first, second = (list(own["day"].dt.strftime("%Y-%m-%d")) for own in days)
        stations = _stations(session, days)
        credits = session.column(
            "SELECT value FROM (FROM before.analysis UNION FROM after.analysis)"
            " WHERE section = 'credit' AND name = 'data' ORDER BY ALL"
        )
    return Comparison(network_folder.name, names, (first, second), credits, network_changes(*daily), stations)


def _open(session: Session, databases: list[Path]) -> None:
    """Give each side a schema of views. DuckDB attaches a file only once, and both sides may be the same."""
    for index, (side, database) in enumerate(zip(SIDES, databases, strict=True)):
        if not index or not database.samefile(databases[0]):
            attach(session, database, attached := f"{side}_results")
        session.execute(f"CREATE SCHEMA {side}")
        for table in ("analysis", "analysis_days", "stations", "station_series"):
            session.execute(f"CREATE VIEW {side}.{table} AS FROM {attached}.{table}")


def _series(side: str) -> Query:
    return query(f"FROM {side}.station_series")


def _stations(session: Session, days: list[pd.DataFrame]) -> pd.DataFrame | None:
    """By fill, unless trips cover over twice as many days, as in the analyses."""
    covered = {signal: min(own[has].sum() for own in days) for signal, (has, _) in SIGNALS.items()}
    signal: SignalKind = "flow" if covered["flow"] > 2 * covered["fill"] else "fill"
    if not covered[signal]:
        return None
    listed = session.frame(sql("stations"))
    before, after = (
        _hours(session, side, listed, own, signal) for side, own in zip(SIDES, days, strict=True)
    )
    found = listed[["station_id", "name"]].join(station_changes(before, after, signal)).assign(signal=signal)
    found = found[found["status"] != "absent"].sort_values("change", ascending=False, kind="stable")
    return found.sort_values("status", key=lambda status: status.map(STATUS_ORDER.index), kind="stable")


def _hours(
    session: Session, side: str, stations: pd.DataFrame, days: pd.DataFrame, signal: SignalKind
) -> Days:
    has_signal, series = SIGNALS[signal]
    days = days[days[has_signal]].reset_index(drop=True).reset_index(names="day_number")
    timezone = session.value(
        f"SELECT value FROM {side}.analysis WHERE section = 'network' AND name = 'timezone'"
    )
    values = np.full((len(stations), len(days), len(series), 24), np.nan, np.float32)
    hours = sql("station_hours", series=_series(side), stations=stations, days=days, timezone=timezone)
    for rows in session.batches(hours):
        for index, name in enumerate(series):
            values[rows["station_number"], rows["day_number"], index, rows["hour"]] = rows[name]
    return Days(values.reshape(len(stations), len(days), -1), days["is_working_day"].to_numpy(bool))
