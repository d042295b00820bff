"""A network's DuckDB file, and the transactions on it.

DuckDB lets one process at a time open a file, so every use takes a lock, opens, does one transaction and
closes. Uses that follow each other at once can share all that, which takes longer than most queries.
"""

import re
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.progress import log
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse import schema
from bikeseg_pipeline.warehouse.locks import holding, is_awaited
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.table import Table

FILE_NAME = "warehouse.duckdb"
OUTSIDER_WAIT_SECONDS = 20.0
GB_PER_THREAD = 0.125  # With less, DuckDB may run out of memory rather than spill.
DAMAGE = re.compile(r"(?i)corrupt|checksum|not a valid DuckDB|deserializ|could not read (enough|all) bytes")
STORAGE_ERRORS = (
    duckdb.IOException,
    duckdb.TransactionException,
    duckdb.FatalException,
    duckdb.SerializationException,
)

Engine = duckdb.DuckDBPyConnection
_idle_engines: dict[tuple[Path, float], Any] = {}
_left_open: dict[tuple[Path, int], tuple[ExitStack, Engine]] = {}  # By folder and thread.


@dataclass(frozen=True)
class Warehouse:
    folder: Path
    network: Network
    tables: Sequence[Table]
    lock_wait_seconds: float = -1
    """How long to wait for another bikeseg process before `filelock.Timeout`; -1 is as long as it works."""

    @property
    def path(self) -> Path:
        return self.folder / FILE_NAME

    @property
    def lock_file(self) -> Path:
        return self.folder / "warehouse.lock"

    @contextmanager
    def reading(self, leave_open: bool = False) -> Iterator[Session]:
        """If it is left open, the next use or `close` must follow soon, as other processes wait."""
        with self._opened(True, leave_open) as session:
            yield session

    @contextmanager
    def transaction(self, leave_open: bool = False) -> Iterator[Session]:
        """All that is done inside is stored, or none of it."""
        with self._opened(False, leave_open) as session:
            session.connection.begin()
            yield session
            session.connection.commit()

    def close(self) -> None:
        self._take_over()[0].close()

    def upgrade(self) -> None:
        """Every use does so where needed. It also refuses a warehouse of another zone or a newer format."""
        with self.reading():
            pass

    def create(self) -> None:
        """Made under another name, so that a kill cannot leave a warehouse without its tables."""
        with holding(self.lock_file, "the warehouse"), self.explaining_errors():
            if self.path.exists():
                return
            draft = self.folder / "warehouse.draft"
            for leftover in [*self.folder.glob(f"{draft.name}*"), *self.folder.glob(f"{FILE_NAME}.wal")]:
                leftover.unlink()
            with duckdb.connect(draft) as connection:
                connection.begin()
                schema.create(Session(connection), self.tables)
                connection.commit()
                connection.execute("CHECKPOINT")
            draft.replace(self.path)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            reason = str(error).splitlines()[0]
            if DAMAGE.search(reason):
                raise BikesegError(
                    f"{self.path} is damaged ({reason}). Put back a copy of it, or move it away and load "
                    f"your files again: bikeseg run {self.folder.name} PATH. The published results are kept."
                ) from error
            if isinstance(error, duckdb.OutOfMemoryException):
                raise BikesegError(
                    f"{self.folder.name} needs more memory than memory_gb = {self.network.memory_gb} allows. "
                    "Raise that in bikeseg.toml. The last results are kept."
                ) from error
            if isinstance(error, STORAGE_ERRORS):
                raise BikesegError(f"{self.path} could not be used, and is as it was: {reason}") from error
            raise

    @contextmanager
    def _opened(self, read_only: bool, leave_open: bool = False) -> Iterator[Session]:
        stack, engine = self._take_over()
        with stack:
            engine = engine or stack.enter_context(self._locked(read_only and not leave_open))
            with self._session(engine) as session:
                yield session
            if leave_open and not is_awaited(self.lock_file):
                _left_open[self.folder, threading.get_ident()] = stack.pop_all(), engine

    def _take_over(self) -> tuple[ExitStack, Engine | None]:
        return _left_open.pop((self.folder, threading.get_ident()), (ExitStack(), None))

    @contextmanager
    def _locked(self, read_only: bool) -> Iterator[Engine]:
        if not self.path.exists():
            raise BikesegError(f"{self.path} does not exist.")
        with holding(self.lock_file, "the warehouse", self.lock_wait_seconds), self.explaining_errors():
            with self._attached(read_only) as engine:
                with self._session(engine) as session:
                    is_current = self._is_current(session)
                if is_current:
                    yield engine
                    return
            with self._attached(read_only=False) as engine, self._session(engine) as session:
                self._upgrade(session)
            with self._attached(read_only) as engine:
                yield engine

    @contextmanager
    def _attached(self, read_only: bool) -> Iterator[Engine]:
        with _engine_for(self.folder, self.network.memory_gb) as engine:
            self._attach(engine, read_only)
            yield engine

    @contextmanager
    def _session(self, engine: Engine) -> Iterator[Session]:
        with engine.cursor() as connection:
            zone = duckdb.ConstantExpression(self.network.timezone)
            connection.execute(f"USE warehouse; SET TimeZone = {zone}")
            yield Session(connection)

    def _attach(self, engine: Engine, read_only: bool) -> None:
        path = duckdb.ConstantExpression(str(self.path))
        deadline = time.monotonic() + OUTSIDER_WAIT_SECONDS
        while True:
            try:
                engine.execute(f"ATTACH {path} AS warehouse ({'READ_ONLY' if read_only else 'READ_WRITE'})")
                return
            except duckdb.IOException as error:
                if not re.search("lock on file|another process", str(error)):
                    raise
                if time.monotonic() > deadline:
                    holder = re.search(r"held in (.*?\(PID \d+\))", str(error))
                    raise BikesegError(
                        f"{self.path} is open in {holder[1] if holder else 'another program'}. Close it "
                        "there, and use published/results.duckdb instead, which blocks nothing."
                    ) from None
                time.sleep(0.25)

    def _is_current(self, session: Session) -> bool:
        try:
            info = dict(session.rows("FROM warehouse_info"))
        except duckdb.CatalogException:
            raise duckdb.IOException("it is corrupt, or is not bikeseg's") from None
        if (version := int(info["format_version"])) > schema.FORMAT_VERSION:
            raise BikesegError(
                f"{self.path} has format version {version}, which is newer than this bikeseg's "
                f"({schema.FORMAT_VERSION}). Upgrade bikeseg."
            )
        # Stored times and days were read in one zone, and cannot be carried into another.
        if (zone := info.get("timezone")) not in (None, self.network.timezone):
            raise BikesegError(
                f"{self.folder.name}'s files were loaded in {zone}, not {self.network.timezone}. "
                f"Keep that zone, or move {self.path} away and load them again."
            )
        return schema.is_current(info, self.tables)

    def _upgrade(self, session: Session) -> None:
        """In one transaction, so that a kill or a full disk leaves the old warehouse or the new one."""
        log.info("Upgrading %s", self.path)
        session.connection.begin()
        schema.upgrade(session, self.tables)
        session.connection.commit()


@contextmanager
def _engine_for(folder: Path, memory_gb: float) -> Iterator[Engine]:
    """DuckDB, kept running between sessions, as starting it takes six times as long as opening a file.

    It starts afresh after an error, and after it has spilled to disk, so that neither leaves a trace.
    """
    spill = folder / "spill"
    engine = _idle_engines.pop((folder, memory_gb), None) or _new_engine(spill, memory_gb)
    try:
        yield engine
        engine.execute("DETACH warehouse")
        if not spill.exists():
            _idle_engines.clear()
            _idle_engines[folder, memory_gb], engine = engine, None
    finally:
        if engine:
            engine.close()
            shutil.rmtree(spill, ignore_errors=True)


def _new_engine(spill: Path, memory_gb: float) -> Engine:
    engine = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "memory_limit": f"{memory_gb}GB",
            "temp_directory": str(spill),
            "python_enable_replacements": False,
            # It would copy millions of rows into memory rather than scan a table twice.
            "disabled_optimizers": "common_subplan",
        }
    )
    cores = Session(engine).value("SELECT current_setting('threads')")
    engine.execute(f"SET threads = {min(cores, int(memory_gb / GB_PER_THREAD))}")
    return engine
