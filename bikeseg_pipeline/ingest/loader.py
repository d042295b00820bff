"""Leads files through the reader. A file's rows and its entry in the ledger are one transaction."""

import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain

import pyarrow as pa

from bikeseg_pipeline.errors import FileRefused, NotATable
from bikeseg_pipeline.ingest.files import File, changed_files, printable
from bikeseg_pipeline.ingest.formats import read_sheets
from bikeseg_pipeline.ingest.layouts import Layouts
from bikeseg_pipeline.ingest.ledger import Entry, Ledger
from bikeseg_pipeline.ingest.opening import Opened, open_files
from bikeseg_pipeline.ingest.raw_writer import THREADS, RawWriter
from bikeseg_pipeline.ingest.reader import Piece, open_sheet
from bikeseg_pipeline.ingest.rereading import files_to_read_again, mark_outdated
from bikeseg_pipeline.ingest.sheet import BLOCK_BYTES, MALFORMED, Sheet
from bikeseg_pipeline.ingest.small_files import read_together, shared_header
from bikeseg_pipeline.ingest.unpack import NOT_DATA, SMALL_BYTES, Member
from bikeseg_pipeline.progress import log
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.database import Warehouse
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Run

ROWS_PER_TRANSACTION = 8_000_000
ROWS_OF_A_LARGE_FILE = 100_000
SECONDS_BETWEEN_REPORTS = 5
REFUSALS_LOGGED = 20


def load_new_files(run: Run) -> list[Entry]:
    """Load all that is new, changed or to be read again, and say what became of each file."""
    warehouse = run.warehouse
    with warehouse.transaction() as session:
        mark_outdated(session, run)
        again = {file.name: file for file in files_to_read_again(session, run)}
        changed = changed_files(session, run.folder, run.paths)
    settled = (file for file in changed if file.has_settled(run.settle_seconds) and file.name not in again)
    entries = load_files(warehouse, [*again.values(), *settled])
    if any(entry.kind == "stations" for entry in entries):  # A list may vouch for a file that is held back.
        with warehouse.reading() as session:
            again = {file.name: file for file in files_to_read_again(session, run)}
        entries = [e for e in entries if e.path not in again] + load_files(warehouse, [*again.values()])
    _log_refusals(entries)
    return entries


def _log_refusals(entries: list[Entry]) -> None:
    """Once for all files with one reason."""
    names = defaultdict(list)
    for entry in entries:
        if entry.state == "refused":
            names[entry.reason].append(" > ".join(filter(None, (entry.path, entry.member))))
    for reason, (first, *others) in list(names.items())[:REFUSALS_LOGGED]:
        log.warning("Refused %s%s: %s", first, f" and {len(others):,} more" * bool(others), reason)


def load_files(warehouse: Warehouse, files: list[File]) -> list[Entry]:
    """Load the files, and say what became of each. A bad file is refused, and never stops the others."""
    network, entries = warehouse.network, []
    layouts = Layouts(warehouse.folder.name, network.layouts)
    with closing(open_files(warehouse, files)) as waiting:
        for first in waiting:
            with warehouse.transaction() as session, ThreadPoolExecutor(THREADS) as threads:
                batch = Batch(session, RawWriter(session, network.timezone, threads), network, layouts)
                batch.load(chain([first], waiting))
            entries += batch.ledger.entries
    return entries


class Batch:
    """The files of one transaction."""

    def __init__(self, session: Session, writer: RawWriter, network: Network, layouts: Layouts) -> None:
        self.session, self.writer, self.network, self.layouts = session, writer, network, layouts
        self.ledger = Ledger(session, network)
        self._small_files: dict[bytes, list[tuple[Entry, Member]]] = defaultdict(list)
        self._small_file_bytes = 0
        self._reported_at = time.monotonic()

    def load(self, files: Iterator[Opened]) -> None:
        """Takes as many files as fit in one transaction."""
        with self.session.on_one_thread():
            for opened in files:
                self._add_file(opened)
                if self.writer.rows >= ROWS_PER_TRANSACTION:
                    break
            self._read_small_files()
            self.writer.flush()
        self.ledger.store(self.writer.tallies, self.writer.observations)

    def _add_file(self, opened: Opened) -> None:
        load_id, path = self.ledger.begin_load(opened), opened.known.path
        if opened.refusal:
            self.ledger.add(load_id, path).refuse(opened.refusal)
        elif not opened.members and not opened.is_as_before:
            self.ledger.add(load_id, path).pass_over()
        for member in opened.members:
            entry = self.ledger.add(load_id, path, member.name)
            if NOT_DATA.search(member.name):
                entry.pass_over()
            elif member.fault:
                entry.refuse(member.fault)
            elif header := shared_header(member := member.in_memory()):
                self._small_files[header].append((entry, member))
                self._small_file_bytes += member.size
                if self._small_file_bytes > BLOCK_BYTES - SMALL_BYTES:
                    self._read_small_files()
            else:
                self._read_alone(entry, member)

    def _read_small_files(self) -> None:
        for header, files in self._small_files.items():
            entries, members = zip(*files, strict=True)
            if together := read_together(header, members, self.layouts, self.network):
                for entry, (plan, rows) in zip(entries, together, strict=True):
                    entry.recognise(plan.match, plan.settings_used)
                    if len(rows):
                        self.writer.add(plan, Piece(rows, entry.load_id, entry.file_id))
            else:
                for entry, member in files:
                    self._read_alone(entry, member)
        self._small_files.clear()
        self._small_file_bytes = 0
        self._report()

    def _read_alone(self, entry: Entry, member: Member) -> None:
        try:
            sheets = read_sheets(member, self.layouts, self.network)
        except FileRefused as refusal:
            sheets = [refusal]
        entries = [entry, *(self.ledger.add(entry.load_id, entry.path, member.name) for _ in sheets[1:])]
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
            plan, batches = open_sheet(sheet, self.network)
            entry.settings_used = plan.settings_used
            pieces, head = _numbered(batches, entry), []
            for piece in pieces:
                head.append(piece)
                if is_large := piece.rows_before + len(piece.rows) >= ROWS_OF_A_LARGE_FILE:
                    # It is stored while it is read, and apart from other files, so that it can be taken back.
                    self.writer.end_batch()
                    break
            for piece in chain(head, pieces):
                self.writer.add(plan, piece)
                self._report()
        except FileRefused as refusal:
            entry.refuse(refusal)
            if is_large:
                self.writer.take_back(entry.file_id, sheet.match.layout.kind)
        if sheet.malformed_rows:
            self.writer.tallies[entry.file_id].left_out[MALFORMED] = sheet.malformed_rows

    def _report(self) -> None:
        if time.monotonic() > self._reported_at + SECONDS_BETWEEN_REPORTS:
            self._reported_at = time.monotonic()
            log.info("Read %s rows from %s files", f"{self.writer.rows:,}", f"{len(self.ledger.entries):,}")


def _numbered(batches: Iterator[pa.Table], entry: Entry) -> Iterator[Piece]:
    rows_before = 0
    for batch in batches:
        yield Piece(batch, entry.load_id, entry.file_id, rows_before)
        rows_before += len(batch)
