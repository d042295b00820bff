"""The published files: a database, CSV files, GeoJSON and the report, replaced as one set."""

import json
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import duckdb

from bikeseg_pipeline.catalog import all_tables
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.preparation.series.tables import STATION_SERIES
from bikeseg_pipeline.spreadsheets import write_csv
from bikeseg_pipeline.warehouse.checks import checks_of
from bikeseg_pipeline.warehouse.query import on_days
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Run
from bikeseg_pipeline.warehouse.table import Table

FOLDER, DATABASE, GEOJSON, REPORT = "published", "results.duckdb", "stations.geojson", "report.html"
INDEX, ANALYSES, COMPARISONS = "index.html", "analyses", "comparisons"


def published_tables() -> list[Table]:
    return [table for table in all_tables() if table.is_published]


def names() -> list[str]:
    return [DATABASE, *_sheets(), GEOJSON, REPORT]


def publish(run: Run) -> None:
    from bikeseg_pipeline.publishing.report import report_html

    with replacing(run.folder / FOLDER, names(), run.folder) as draft, run.warehouse.reading() as session:
        days = session.column("SELECT day FROM analysis_days")
        for check in checks_of(published_tables()):
            check.enforce(session, run.settings, days)
        # The report is mostly Python's work, and the other files are mostly DuckDB's.
        with session.for_another_thread() as other, ThreadPoolExecutor(1) as thread:
            report = thread.submit(report_html, other)
            _write_database(session, published_tables(), days, draft / DATABASE)
            for name, table in _sheets().items():
                write_csv(session.relation(_selection(table)), draft / name)
            (draft / GEOJSON).write_text(_geojson(session), encoding="utf-8")
            (draft / REPORT).write_text(report.result(), encoding="utf-8")


def publish_sheet(run: Run, table: Table) -> None:
    """One table's CSV file alone."""
    name = f"{table.name}.csv"
    with replacing(run.folder / FOLDER, [name], run.folder) as draft, run.warehouse.reading() as session:
        write_csv(session.relation(_selection(table)), draft / name)


def published_sources(folder: Path) -> list[dict[str, Any]]:
    """The files that a network's published results were made from."""
    if not (database := folder / FOLDER / DATABASE).exists():
        return []
    with duckdb.connect() as connection:
        attach(session := Session(connection), database, "results")
        return session.records("FROM results.sources WHERE rows_kept > 0")


def attach(session: Session, database: Path, name: str) -> None:
    try:
        session.connection.execute(f"ATTACH {_quoted(str(database))} AS {name} (READ_ONLY)")
    except duckdb.IOException as error:
        raise BikesegError(f"{database} cannot be read: {str(error).splitlines()[0]}") from None


def _sheets() -> dict[str, Table]:
    return {f"{table.name}.csv": table for table in published_tables() if not table.is_large}


def _selection(table: Table) -> str:
    order = " ORDER BY " + ", ".join(f'"{name}"' for name in table.key) if table.key else ""
    return f"FROM {table.name}{'' if table.is_large else order}"


def _write_database(session: Session, tables: list[Table], days: list[date], path: Path) -> None:
    statements = [f"ATTACH {_quoted(str(path))} AS results (READ_WRITE, STORAGE_VERSION 'v1.4.0')", "BEGIN"]
    for table in tables:
        copy = f"results.main.{table.name}"
        period = f" WHERE {on_days(days).compile().text}" * (table is STATION_SERIES)
        statements += [
            f"CREATE TABLE {copy} ({', '.join(column.ddl for column in table.columns)})",
            f"INSERT INTO {copy} {_selection(table)}{period}",
            f"COMMENT ON TABLE {copy} IS {_quoted(table.description)}",
            *(f'COMMENT ON COLUMN {copy}."{c.name}" IS {_quoted(c.description)}' for c in table.columns),
        ]
    session.connection.execute(";\n".join([*statements, "COMMIT", "CHECKPOINT results", "DETACH results"]))


def _quoted(text: str) -> str:
    """For the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def _geojson(session: Session) -> str:
    features = []
    for station in session.arrow("FROM station_overview").to_pylist():
        position = [station.pop("lon"), station.pop("lat")]
        point = None if None in position else {"type": "Point", "coordinates": position}
        features.append({"type": "Feature", "geometry": point, "properties": station})
    return json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False, default=str)


@contextmanager
def replacing(folder: Path, names: list[str], scratch: Path) -> Iterator[Path]:
    """Gives a draft folder in `scratch`, whose files then replace those in `folder` as one set."""
    draft = scratch / f".{FOLDER}.draft"
    shutil.rmtree(draft, ignore_errors=True)  # A killed run's.
    try:
        (draft / "previous").mkdir(parents=True)
        yield draft
        _put_in_place(draft, folder, names)
    except OSError as error:
        raise BikesegError(f"{folder} could not be written, and is as it was: {error}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _put_in_place(draft: Path, folder: Path, names: list[str]) -> None:
    """Rename each finished file over its old version, which whoever has it open goes on reading."""
    folder.mkdir(parents=True, exist_ok=True)
    previous = {name: draft / "previous" / name for name in names if (folder / name).is_file()}
    for name, spare in previous.items():
        try:
            spare.hardlink_to(folder / name)
        except OSError:
            shutil.copy2(folder / name, spare)
    try:
        for name in names:
            (draft / name).replace(folder / name)
    except BaseException:
        for name in (name for name in names if not (draft / name).exists()):
            if name in previous:
                previous[name].replace(folder / name)
            else:
                (folder / name).unlink()
        raise
    # What a notebook wrote to the old database must not be replayed into the new one.
    if DATABASE in names:
        (folder / f"{DATABASE}.wal").unlink(missing_ok=True)
