"""Loads files and keeps their ledger. A file's rows, its entry and the note of the days that it touches
are one transaction, so no file counts as loaded while its days could be forgotten."""

import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from bikeseg_pipeline.errors import FileRefused, NotATable
from bikeseg_pipeline.ingest.files import File, printable, reader_digest
from bikeseg_pipeline.ingest.formats import read_sheets
from bikeseg_pipeline.ingest.layouts import Layouts, Match
from bikeseg_pipeline.ingest.opening import Opened, Seen, open_files
from bikeseg_pipeline.ingest.raw_writer import THREADS, RawWriter
from bikeseg_pipeline.ingest.reader import Piece, open_sheet
from bikeseg_pipeline.ingest.revisions import note_new_files, supersede
from bikeseg_pipeline.ingest.rows import NO_USABLE_TIME
from bikeseg_pipeline.ingest.sheet import BLOCK_BYTES, MALFORMED, Sheet
from bikeseg_pipeline.ingest.siblings import read_together, shared_header
from bikeseg_pipeline.ingest.unpack import NOT_DATA, SMALL_BYTES, Member
from bikeseg_pipeline.progress import log
from bikeseg_pipeline.session import Session
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.tables.bookkeeping import SEEN_FILES
from bikeseg_pipeline.tables.raw import REJECTED_ROWS, SOURCE_FILES, STATION_SIGHTINGS
from bikeseg_pipeline.warehouse import Warehouse

ROWS_PER_TRANSACTION = 8_000_000
ROWS_OF_A_LARGE_FILE = 100_000
SECONDS_BETWEEN_REPORTS = 5


@dataclass
class Entry:
    """A row of `source_files`."""

    file_id: int
    load_id: int
    path: str
    member: str
    state: str = "loaded"
    reason: str | None = None
    kind: str | None = None
    layout: str | None = None
    credit: str | None = None
    rows_read: int = 0

    def recognise(self, match: Match) -> None:
        self.kind, self.layout, self.credit = match.layout.kind, match.name, match.layout.credit or None

    def refuse(self, reason: object) -> None:
        self.state, self.reason, self.rows_read = "refused", str(reason), 0

    def pass_over(self, reason: object = "it holds no table of data") -> None:
        self.state, self.reason = "passed over", str(reason)


def load_files(warehouse: Warehouse, files: list[File]) -> list[Entry]:
    """Load the files, and say what became of each. A bad file is refused, and never stops the others."""
    network, entries = warehouse.network, []
    layouts = Layouts(warehouse.folder.name, network.layouts)
    with closing(open_files(warehouse, files)) as waiting:
        for first in waiting:
            with warehouse.transaction() as session, ThreadPoolExecutor(THREADS) as threads:
                batch = Batch(session, RawWriter(session, network.timezone, threads), network, layouts)
                for opened in chain([first], waiting):
                    batch.add_file(opened)
                    if batch.writer.rows >= ROWS_PER_TRANSACTION:
                        break
                batch.finish()
            entries += batch.entries
    return entries


class Batch:
    """The files of one transaction."""

    def __init__(self, session: Session, writer: RawWriter, network: Network, layouts: Layouts) -> None:
        self.session, self.writer, self.network, self.layouts = session, writer, network, layouts
        self.entries: list[Entry] = []
        self._first_id = session.value("SELECT coalesce(max(file_id), 0) + 1 FROM source_files")
        self._reader = reader_digest(network)
        self._seen: dict[str, Seen] = {}
        self._siblings: dict[bytes, list[tuple[Entry, Member]]] = defaultdict(list)
        self._sibling_bytes = 0
        self._reported_at = time.monotonic()

    def add_file(self, opened: Opened) -> None:
        load_id, path = self._first_id + len(self.entries), opened.seen.path
        self._seen[path] = opened.seen
        if opened.refusal:
            self._entry(load_id, path).refuse(opened.refusal)
        elif not opened.members and not opened.is_as_before:
            self._entry(load_id, path).pass_over()
        for member in opened.members:
            entry = self._entry(load_id, path, member.name)
            if NOT_DATA.search(member.name):
                entry.pass_over()
            elif member.fault:
                entry.refuse(member.fault)
            elif header := shared_header(member := member.in_memory()):
                self._siblings[header].append((entry, member))
                self._sibling_bytes += member.size
                if self._sibling_bytes > BLOCK_BYTES - SMALL_BYTES:
                    self._read_siblings()
            else:
                self._read_alone(entry, member)

    def _read_siblings(self) -> None:
        for header, files in self._siblings.items():
            entries, members = zip(*files, strict=True)
            if together := read_together(header, members, self.layouts, self.network):
                reading, tables = together
                for entry, rows in zip(entries, tables, strict=True):
                    entry.recognise(reading.match)
                    if len(rows):
                        self.writer.add(reading, Piece(rows, entry.load_id, entry.file_id))
            else:
                for entry, member in files:
                    self._read_alone(entry, member)
        self._siblings.clear()
        self._sibling_bytes = 0
        self._report()

    def _read_alone(self, entry: Entry, member: Member) -> None:
        try:
            sheets = read_sheets(member, self.layouts, self.network)
        except FileRefused as refusal:
            sheets = [refusal]
        entries = [entry, *(self._entry(entry.load_id, entry.path, member.name) for _ in sheets[1:])]
        for entry, sheet in zip(entries, sheets, strict=True):
            if isinstance(sheet, Sheet):
                entry.member = "/".join(filter(None, (entry.member, printable(sheet.name))))
                self._read_sheet(entry, sheet)
            elif isinstance(sheet, NotATable) or any(isinstance(other, Sheet) for other in sheets):
                entry.pass_over(sheet)
            else:
                entry.refuse(sheet)

    def _read_sheet(self, entry: Entry, sheet: Sheet) -> None:
        entry.recognise(sheet.match)
        is_large = False
        try:
            reading, batches = open_sheet(sheet, self.network)
            pieces, head = _numbered(batches, entry), []
            for piece in pieces:
                head.append(piece)
                if is_large := piece.rows_before + len(piece.rows) >= ROWS_OF_A_LARGE_FILE:
                    # It is stored while it is read, and apart from other files, so that it can be taken back.
                    self.writer.end_batch()
                    break
            for piece in chain(head, pieces):
                self.writer.add(reading, piece)
                self._report()
        except FileRefused as refusal:
            entry.refuse(refusal)
            if is_large:
                self.writer.take_back(entry.file_id, sheet.match.layout.kind)
        if sheet.malformed_rows:
            self.writer.tallies[entry.file_id].left_out[MALFORMED] = sheet.malformed_rows

    def finish(self) -> None:
        self._read_siblings()
        self.writer.flush()
        session, rejections = self.session, list(self._counted())
        for entry in self.entries:
            if entry.state == "refused":
                self._seen[entry.path].refused_under = self._reader
        session.stage("seen", pa.Table.from_pylist([vars(seen) for seen in self._seen.values()]))
        session.replace(SEEN_FILES, "FROM seen", "path IN (SELECT path FROM seen)")
        if self.entries:
            session.insert(SOURCE_FILES, pa.Table.from_pylist([vars(entry) for entry in self.entries]))
            session.insert(REJECTED_ROWS, pa.Table.from_pylist(rejections))
            session.insert(STATION_SIGHTINGS, self.writer.sightings)
            if any(entry.rows_read for entry in self.entries):
                session.set_info("timezone", self.network.timezone)
            note_new_files(session, self._first_id)
            supersede(session, self._first_id)

    def _counted(self) -> Iterator[dict[str, object]]:
        """Count each file's rows, and give those left out. One with no readable time is refused after all."""
        for entry in (entry for entry in self.entries if entry.state == "loaded"):
            tally = self.writer.tallies[entry.file_id]
            entry.rows_read = tally.kept + tally.left_out.total()
            if entry.rows_read and tally.left_out[NO_USABLE_TIME] == entry.rows_read:
                entry.refuse("none of its rows has a time that can be read, such as 2024-03-25 08:15")
                continue
            for reason, rows in tally.left_out.items():
                first_row = tally.first_rows.get(reason)
                yield {
                    "file_id": entry.file_id,
                    "stage": "read",
                    "reason": reason,
                    "rows": rows,
                    "first_row": first_row,
                }

    def _entry(self, load_id: int, path: str, member: str = "") -> Entry:
        self.entries.append(Entry(self._first_id + len(self.entries), load_id, path, printable(member)))
        return self.entries[-1]

    def _report(self) -> None:
        if time.monotonic() > self._reported_at + SECONDS_BETWEEN_REPORTS:
            self._reported_at = time.monotonic()
            log.info("Read %s rows from %s files", f"{self.writer.rows:,}", f"{len(self.entries):,}")


def _numbered(batches: Iterator[pa.Table], entry: Entry) -> Iterator[Piece]:
    rows_before = 0
    for batch in batches:
        yield Piece(batch, entry.load_id, entry.file_id, rows_before)
        rows_before += len(batch)
