"""`bikeseg query`: it can change nothing, reach no other file, and keep no run waiting for long."""

import logging
import os
import re
import shutil
import sys
import threading
import time
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.progress import listening
from bikeseg_pipeline.publishing import files
from bikeseg_pipeline.spreadsheets import print_csv, write_csv
from bikeseg_pipeline.warehouse.database import Warehouse
from bikeseg_pipeline.warehouse.locks import holding, is_awaited
from bikeseg_pipeline.warehouse.session import Session

ROWS_SHOWN = 200
SECONDS_THAT_A_RUN_WAITS = 15.0
Kind = duckdb.StatementType
# The warehouse is opened read-only and the configuration is locked, so these reach only temporary things.
HARMLESS = {Kind.SELECT, Kind.CALL, Kind.PRAGMA, Kind.SET, Kind.VARIABLE_SET, Kind.TRANSACTION, Kind.MULTI}
HARMLESS |= {Kind.CREATE, Kind.DROP, Kind.INSERT, Kind.EXPLAIN}
# EXPLAIN ANALYZE runs the statement that follows it.
REACHES_FILES = re.compile(r"(?i)\b(attach|detach|copy|export|import|install|load|prepare|execute)\b")


def print_query(warehouse: Warehouse, query: str, as_csv: bool) -> None:
    # The result is held in a file, so that a slow reader of the output does not keep the warehouse locked.
    with TemporaryDirectory() as folder, listening(_say, logging.INFO):
        output = Path(folder) / "result"
        with _confined(warehouse, _saved_in(query, warehouse), folder) as connection:
            try:
                _check_only_reads(connection, query)
                if (rows := connection.sql(query)) is None:
                    raise BikesegError("That statement gives no rows, and the warehouse is read-only.")
                if as_csv:
                    write_csv(rows, output)
                else:
                    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
                    with output.open("w", encoding="utf-8") as file, redirect_stdout(file):
                        rows.show(max_width=width, max_rows=ROWS_SHOWN)
            except duckdb.InterruptException:
                raise BikesegError(
                    f"The query was stopped, as a run had waited {SECONDS_THAT_A_RUN_WAITS:.0f} s for the "
                    "warehouse. For slow queries, use published/results.duckdb or a copy of the warehouse."
                ) from None
            except duckdb.Error as error:
                raise BikesegError(" ".join(str(error).split("\n\n")[0].split())) from None
        if as_csv:
            print_csv(output)
        else:
            print(output.read_text(encoding="utf-8"), end="")


def _check_only_reads(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    """DuckDB would let ATTACH, COPY and the like reach the warehouse's own file."""
    for statement in connection.extract_statements(query):
        kind = statement.type
        if kind not in HARMLESS or (kind == Kind.EXPLAIN and REACHES_FILES.search(statement.query)):
            raise BikesegError(f"The warehouse is read-only here, so that {kind.name} is not allowed.")


def _saved_in(query: str, warehouse: Warehouse) -> dict[str, Path]:
    """The databases of the saved analyses that the query names, as in `FROM spring.segments`."""
    named = re.findall(r'"([^"]+)"\s*\.|(\w+)\s*\.', unicodedata.normalize("NFC", query))
    names = {(quoted or plain).lower() for quoted, plain in named} - {"warehouse", "main", "system", "temp"}
    found = (warehouse.folder / files.FOLDER / files.ANALYSES).glob(f"*/{files.DATABASE}")
    return {name: path for path in sorted(found) if (name := path.parent.name.lower()) in names}


@contextmanager
def _confined(
    warehouse: Warehouse, saved: dict[str, Path], scratch: str
) -> Iterator[duckdb.DuckDBPyConnection]:
    with ExitStack() as stack:
        # Where this user can write nothing, there is neither a lock to take nor a way to upgrade.
        is_writable = os.access(warehouse.folder, os.W_OK) and os.access(warehouse.path, os.W_OK)
        if is_writable:
            warehouse.upgrade()
            stack.enter_context(holding(warehouse.lock_file, "the warehouse"))
        stack.enter_context(warehouse.explaining_errors())
        settings = {"memory_limit": f"{warehouse.network.memory_gb}GB", "temp_directory": scratch}
        connection = stack.enter_context(duckdb.connect(warehouse.path, read_only=True, config={**settings}))
        for name, database in saved.items():
            files.attach(Session(connection), database, f'"{name}"')
        zone, allowed = map(duckdb.ConstantExpression, (warehouse.network.timezone, scratch))
        connection.execute(
            f"SET TimeZone = {zone}; SET allowed_directories = [{allowed}];"
            " SET enable_external_access = false; SET python_enable_replacements = false;"
            " SET allowed_configs = ['TimeZone']; SET lock_configuration = true"
        )
        if is_writable:
            stack.enter_context(_giving_way(connection, warehouse.lock_file))
        yield connection


@contextmanager
def _giving_way(connection: duckdb.DuckDBPyConnection, lock_file: Path) -> Iterator[None]:
    """Interrupts the query once another process has waited too long for the warehouse."""
    is_over = threading.Event()

    def watch() -> None:
        awaited_since = None
        while not is_over.wait(0.25):
            if not awaited_since and is_awaited(lock_file):
                awaited_since = time.monotonic()
            if awaited_since and time.monotonic() > awaited_since + SECONDS_THAT_A_RUN_WAITS:
                connection.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()


def _say(level: int, message: str) -> None:
    """Such as that the query has to wait for a run."""
    print(message, file=sys.stderr)
