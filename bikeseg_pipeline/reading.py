"""Operators' files as frames, for notebooks: the pipeline's first steps, run in a temporary folder."""

import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from bikeseg_pipeline import catalog, pipeline
from bikeseg_pipeline.errors import BadInput, DataWarning, NotEnoughData
from bikeseg_pipeline.preparation.calendar.tables import HOLIDAYS, SUN_TIMES
from bikeseg_pipeline.preparation.cleaning.tables import FILE_ACCOUNTS, PRODUCTS
from bikeseg_pipeline.preparation.series.tables import ENRICHED_SERIES
from bikeseg_pipeline.preparation.weather.tables import WEATHER
from bikeseg_pipeline.project import checked_network
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.database import Warehouse
from bikeseg_pipeline.warehouse.query import Query, query
from bikeseg_pipeline.warehouse.scheduler import stored_verdicts
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Run

Paths = str | os.PathLike | Iterable[str | os.PathLike]

NEEDED = (ENRICHED_SERIES, FILE_ACCOUNTS, PRODUCTS, WEATHER, SUN_TIMES, HOLIDAYS)
# Refused files have a warning of their own, and the others have no bearing on an estimator.
UNTOLD_CHECKS = ("no_file_refused", "days_have_partitions", "daylight_is_known")
FILES_NAMED = 3

FILES = Query(
    "SELECT concat_ws(' > ', path, nullif(member, '')) AS file, state, reason, kind, layout, rows_read"
    " FROM source_files ORDER BY file_id"
)
LEFT_OUT = Query(
    "SELECT concat_ws(' > ', path, nullif(member, '')) AS file, r.reason, sum(rows)::BIGINT AS rows"
    " FROM rejected_rows AS r JOIN source_files USING (file_id) GROUP BY ALL ORDER BY ALL"
)


@dataclass(frozen=True, repr=False)
class NetworkFrames:
    """A network's cleaned data. Times are in its zone, and docs/tables.md describes the columns."""

    series: pd.DataFrame
    """The rows of `enriched_series`."""
    stations: pd.DataFrame
    trips: pd.DataFrame
    readings: pd.DataFrame
    """The rows of `status`."""
    products: pd.DataFrame
    files: pd.DataFrame
    """What became of each file."""
    left_out: pd.DataFrame
    """How many rows of each file were left out, by reason."""

    def __repr__(self) -> str:
        sizes = (f"{field.name}: {len(getattr(self, field.name)):,} rows" for field in fields(self))
        return f"NetworkFrames({', '.join(sizes)})"


def read_series(
    paths: Paths, timezone: str, *, columns: Sequence[str] | None = None, **settings: Any
) -> pd.DataFrame:
    """Each station in 20-minute slots, from files, folders or archives as the operator publishes them.

    `settings` are those of a network in bikeseg.toml, such as `country`, `from_day` and `to_day`. No service
    is called unless they name one, as `weather={"source": "open-meteo"}` does. `columns` are those to keep
    besides `station_id` and `slot_start`. A `DataWarning` tells of files and rows that were left out.
    """
    network, selected = _network(timezone, settings), _selection(columns)
    with _loaded(paths, network) as session:
        _report_omissions(session, network)
        if (series := _series(session, network, selected)).empty:
            raise NotEnoughData(_why_no_series(session))
        return series


def read_network(
    paths: Paths, timezone: str, *, columns: Sequence[str] | None = None, **settings: Any
) -> NetworkFrames:
    """As `read_series`, with the stations, trips and readings as well. What the files lack has no rows."""
    network, selected = _network(timezone, settings), _selection(columns)
    with _loaded(paths, network) as session:
        _report_omissions(session, network)

        def with_calendar(table: str, order: str) -> pd.DataFrame:
            return session.frame(
                "SELECT * EXCLUDE (file_id), isodow(day) <= 5 AND day NOT IN (SELECT day FROM holidays)"
                f" AS is_working_day FROM $rows ORDER BY {order}",
                rows=_in_period(table, network),
            )

        return NetworkFrames(
            series=_series(session, network, selected),
            stations=session.frame("FROM stations ORDER BY station_id"),
            trips=with_calendar("trips", "started_at, start_station_id, ended_at, end_station_id"),
            readings=with_calendar("status", "station_id, time"),
            products=session.frame("FROM products ORDER BY ticket_id"),
            files=session.frame(FILES),
            left_out=session.frame(LEFT_OUT),
        )


def _network(timezone: str, settings: dict[str, Any]) -> Network:
    if misplaced := settings.keys() & catalog.analysis_sections():
        raise BadInput(f"{min(misplaced)} has no bearing on reading: give its settings to the estimator.")
    return checked_network({"timezone": timezone, "weather": {"source": "none"}} | settings, "")


def _selection(columns: Sequence[str] | None) -> str:
    known = ENRICHED_SERIES.column_names
    wanted = known if columns is None else [columns] if isinstance(columns, str) else columns
    if unknown := [name for name in wanted if name not in known]:
        raise BadInput(f"columns: the series has no {unknown[0]!r}, only {', '.join(known)}.")
    return ", ".join(dict.fromkeys([*ENRICHED_SERIES.key, *wanted]))


@contextmanager
def _loaded(paths: Paths, network: Network) -> Iterator[Session]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not all(isinstance(path, str | os.PathLike) for path in listed):
        raise BadInput("paths must be a file or a folder, or several.")
    with tempfile.TemporaryDirectory(prefix="bikeseg-") as folder:
        warehouse = Warehouse(Path(folder).resolve() / "network", network, catalog.all_tables())
        run = Run(warehouse, paths=tuple(Path(path).expanduser() for path in listed))
        with pipeline.taking_turns(run):
            pipeline.update(run, {}, up_to=NEEDED)
        with warehouse.reading() as session:
            yield session


def _in_period(table: str, network: Network) -> Query:
    return query(
        f"FROM {table} WHERE day BETWEEN coalesce($first, day) AND coalesce($last, day)",
        first=network.from_day,
        last=network.to_day,
    )


def _series(session: Session, network: Network, selected: str) -> pd.DataFrame:
    rows = _in_period(ENRICHED_SERIES.name, network)
    return session.frame(f"SELECT {selected} FROM $rows ORDER BY station_id, slot_start", rows=rows)


def _why_no_series(session: Session) -> str:
    first, last = session.rows("SELECT min(day), max(day) FROM station_series")[0]
    if first:
        return f"from_day and to_day leave nothing of the data, which runs from {first} to {last}."
    return "The files hold neither readings nor trips."


def _report_omissions(session: Session, network: Network) -> None:
    """Warn of what the frames lack. It is an error if no file could be read."""
    files, left_out = session.frame(FILES), session.frame(LEFT_OUT)
    notes = []
    for (state, reason), names in files[files.state != "loaded"].groupby(["state", "reason"]).file:
        more = f" and {len(names) - FILES_NAMED:,} more" * (len(names) > FILES_NAMED)
        notes.append(f"{state.capitalize()} {', '.join(names[:FILES_NAMED])}{more}: {reason}.")
    if not (files.state == "loaded").any():
        raise NotEnoughData(" ".join(["No file could be read.", *notes]) if notes else "paths has no files.")
    if len(left_out):
        by_reason = left_out.groupby("reason").rows.sum().sort_values(ascending=False)
        reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in by_reason.items())
        notes.append(f"Left out {by_reason.sum():,} of {files.rows_read.sum():,} rows: {reasons}.")
    untold = {*UNTOLD_CHECKS, *["weather_is_known"] * (network.weather.source == "none")}
    verdicts = stored_verdicts(session, catalog.all_steps()).values()
    notes += [
        each.complaint
        for each in verdicts
        if each.complaint and each.failing_rows and each.name not in untold
    ]
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=3)
