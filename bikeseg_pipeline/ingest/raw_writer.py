"""Types rows and stores them in the raw tables, on other threads while the next files are read."""

from collections import Counter, defaultdict, deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.ingest.observations import observations_in
from bikeseg_pipeline.ingest.reader import ParsePlan, Piece, type_pieces
from bikeseg_pipeline.ingest.tables import RAW_TABLES
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.table import Table

ROWS_TYPED_AT_ONCE = 120_000
BATCHES_IN_FLIGHT = 3
THREADS = 3
ROWS_STORED_AT_ONCE = 3 * ROWS_TYPED_AT_ONCE


@dataclass
class Tally:
    """What became of a file's rows."""

    kept: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    first_rows: dict[str, int] = field(default_factory=dict)


@dataclass
class Typed:
    """A batch of rows, ready to be stored."""

    table: Table
    kept: pa.Table
    counts: list[tuple[int, str | None, int, int]]
    """For each file and fault: the number of rows, and the first of them."""
    observations: pa.Table | None


class RawWriter:
    """The session is the writer's from `add` until `flush` returns."""

    def __init__(self, session: Session, timezone: str, threads: ThreadPoolExecutor) -> None:
        self.rows = 0
        self.tallies: dict[int, Tally] = defaultdict(Tally)
        self._session, self._timezone, self._threads = session, timezone, threads
        self._scratch = session.connection.cursor()
        self._untyped: dict[ParsePlan, list[Piece]] = defaultdict(list)
        self._untyped_rows = 0
        self._typing: deque[Future[Typed]] = deque()
        self._unstored: dict[Table, pa.Table] = {}
        self._storing: Future[None] | None = None
        self._observations: list[tuple[int, pa.Table]] = []

    def add(self, plan: ParsePlan, piece: Piece) -> None:
        self._untyped[plan].append(piece)
        self._untyped_rows += len(piece.rows)
        self.rows += len(piece.rows)
        if self._untyped_rows >= ROWS_TYPED_AT_ONCE:
            self.end_batch()

    def end_batch(self) -> None:
        for plan, pieces in self._untyped.items():
            self._typing.append(self._threads.submit(self._typed, plan, pieces))
            while len(self._typing) > BATCHES_IN_FLIGHT or (self._typing and self._typing[0].done()):
                self._take(self._typing.popleft().result())
        self._untyped, self._untyped_rows = defaultdict(list), 0

    def take_back(self, file_id: int, kind: str) -> None:
        """Undo the latest file, which must have had its batches to itself."""
        self.flush()
        self._observations = [(file, rows) for file, rows in self._observations if file != file_id]
        self._session.delete(RAW_TABLES[kind].stored_in[0], "file_id = $id", id=file_id)

    def flush(self) -> None:
        self.end_batch()
        while self._typing:
            self._take(self._typing.popleft().result())
        for table, rows in self._unstored.items():
            self._store(table, rows)
        self._unstored.clear()
        self._wait()

    @property
    def observations(self) -> pa.Table:
        return pa.concat_tables([rows for _, rows in self._observations] or [pa.table({})])

    def _typed(self, plan: ParsePlan, pieces: list[Piece]) -> Typed:
        kind, rows = plan.match.layout.kind, type_pieces(pieces, plan, self._timezone)
        table = RAW_TABLES[kind].stored_in[0]
        counts = rows.group_by(["file_id", "fault"], use_threads=False).aggregate(
            [([], "count_all"), ("row_number", "min")]
        )
        if rows["fault"].null_count < len(rows):
            rows = rows.filter(pc.is_null(rows["fault"]))
        with self._scratch.cursor() as connection:
            observations = observations_in(Session(connection), rows, kind)
        kept = rows.select([name for name in table.column_names if name != "replaced_by"])
        return Typed(table, kept, [tuple(row.values()) for row in counts.to_pylist()], observations)

    def _take(self, batch: Typed) -> None:
        for file_id, reason, count, first_row in batch.counts:
            tally = self.tallies[file_id]
            if reason:
                tally.left_out[reason] += count
                tally.first_rows.setdefault(reason, first_row)
            else:
                tally.kept += count
        if batch.observations:
            self._observations.append((batch.counts[0][0], batch.observations))
        rows = pa.concat_tables([self._unstored.get(batch.table, batch.kept[:0]), batch.kept])
        if len(rows) >= ROWS_STORED_AT_ONCE:
            self._store(batch.table, rows)
            rows = rows[:0]
        self._unstored[batch.table] = rows

    def _store(self, table: Table, rows: pa.Table) -> None:
        self._wait()
        self._storing = self._threads.submit(self._session.insert, table, rows)

    def _wait(self) -> None:
        if self._storing:
            self._storing.result()
