"""The record of what became of each file, and what follows from a new entry for the earlier ones."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pyarrow as pa

from bikeseg_pipeline.ingest import tables
from bikeseg_pipeline.ingest.corrections import set_aside_replaced_rows
from bikeseg_pipeline.ingest.files import printable, reader_digest
from bikeseg_pipeline.ingest.layouts import Match
from bikeseg_pipeline.ingest.opening import Known, Opened
from bikeseg_pipeline.ingest.other_cities import other_cities, try_held_back_files_again
from bikeseg_pipeline.ingest.raw_writer import Tally
from bikeseg_pipeline.ingest.removal import forget_files
from bikeseg_pipeline.ingest.rereading import READER_VERSION, settings_digest
from bikeseg_pipeline.ingest.rows import NO_USABLE_TIME
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)


@dataclass
class Entry:
    """A row of `source_files`, and how the file was read."""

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
    match: Match | None = None
    settings_used: Sequence[str] = ()

    def recognise(self, match: Match, settings_used: Sequence[str] = ()) -> None:
        self.kind, self.layout, self.credit = match.layout.kind, match.name, match.layout.credit or None
        self.match, self.settings_used = match, settings_used

    def refuse(self, reason: object) -> None:
        self.state, self.reason, self.rows_read = "refused", str(reason), 0

    def pass_over(self, reason: object = "it holds no table of data") -> None:
        self.state, self.reason = "passed over", str(reason)


class Ledger:
    """The entries of one transaction. A load is one version of one path, with all the files within it."""

    def __init__(self, session: Session, network: Network) -> None:
        self.entries: list[Entry] = []
        self._session, self._network = session, network
        self._first_id = int(session.info("next_file_id") or 1)
        self._known: dict[str, Known] = {}
        self._read_again: list[int] = []

    def begin_load(self, opened: Opened) -> int:
        load_id = self._first_id + len(self.entries)
        self._known[opened.known.path] = opened.known
        if opened.is_read_again:
            self._read_again.append(load_id)
        return load_id

    def add(self, load_id: int, path: str, member: str = "") -> Entry:
        self.entries.append(Entry(self._first_id + len(self.entries), load_id, path, printable(member)))
        return self.entries[-1]

    def store(self, tallies: Mapping[int, Tally], observations: pa.Table) -> None:
        """Once the files' rows are stored."""
        session, faults = self._session, list(self._counted(tallies))
        self._list(self.entries)
        session.insert(tables.READ_FAULTS, pa.Table.from_pylist(faults))
        session.insert(tables.STATION_OBSERVATIONS, observations)
        session.insert(tables.FILE_VERSIONS, pa.Table.from_pylist(list(self._versions())))
        session.set_info("next_file_id", str(self._first_id + len(self.entries)))
        if any(entry.rows_read for entry in self.entries):
            session.set_info("timezone", self._network.timezone)
            self._refuse_loads(self._without_stations())
            if self._network.hold_back_other_cities:
                self._refuse_loads(other_cities(session, self._first_id, self._read_again))
        if any(entry.kind == "stations" for entry in self._loaded):
            try_held_back_files_again(session)
        self._store_known_files()
        if self.entries:
            forget_files(session, session.column(sql("superseded_entries", first_file_id=self._first_id)))
            set_aside_replaced_rows(session, self._first_id)

    @property
    def _loaded(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.state == "loaded"]

    def _list(self, entries: Sequence[Entry]) -> None:
        columns = {name: [getattr(e, name) for e in entries] for name in tables.SOURCE_FILES.column_names}
        self._session.insert(tables.SOURCE_FILES, pa.table(columns))

    def _counted(self, tallies: Mapping[int, Tally]) -> Iterator[dict[str, Any]]:
        """Count each file's rows, and give those left out. One with no readable time is refused after all."""
        for entry in self._loaded:
            tally = tallies[entry.file_id]
            entry.rows_read = tally.kept + tally.left_out.total()
            if entry.rows_read and tally.left_out[NO_USABLE_TIME] == entry.rows_read:
                entry.refuse("none of its rows has a time that can be read, such as 2024-03-25 08:15")
                continue
            for reason, rows in tally.left_out.items():
                first_row = tally.first_rows.get(reason)
                yield {"file_id": entry.file_id, "reason": reason, "rows": rows, "first_row": first_row}

    def _versions(self) -> Iterator[dict[str, Any]]:
        digest = cache(lambda match, used: settings_digest(match.layout, used, self._network))
        header = cache(lambda match: json.dumps(match.header))
        for entry in self._loaded:
            if match := entry.match:
                yield {
                    "file_id": entry.file_id,
                    "digest": self._known[entry.path].digest,
                    "is_corrected": False,
                    "is_outdated": False,
                    "header": header(match),
                    "settings_used": list(entry.settings_used),
                    "settings_digest": digest(match, tuple(entry.settings_used)),
                    "reader_version": READER_VERSION,
                }

    def _without_stations(self) -> dict[int, str]:
        counts = dict(self._session.rows(sql("loads_without_stations", first_file_id=self._first_id)))
        return {
            entry.load_id: f"its column {source.header!r} holds no stations: "
            f"{counts[entry.load_id]:,} of its values occur only once"
            for entry in self._loaded
            if entry.load_id in counts and entry.match
            for column, source in entry.match.sources.items()
            if column in ("station_id", "start_station_id")
        }

    def _refuse_loads(self, reasons: Mapping[int, str]) -> None:
        """Take back loads that only their rows as a whole have shown to be wrong."""
        refused = [entry for entry in self._loaded if entry.load_id in reasons]
        for entry in refused:
            entry.refuse(reasons[entry.load_id])
        forget_files(self._session, [entry.file_id for entry in refused])
        self._list(refused)

    def _store_known_files(self) -> None:
        reader = reader_digest(self._network)
        for entry in self.entries:
            if entry.state == "refused":
                self._known[entry.path].refused_under = reader
        known = pa.Table.from_pylist([vars(file) for file in self._known.values()])
        self._session.delete(tables.KNOWN_FILES, "path IN (SELECT path FROM $known)", known=known)
        self._session.insert(tables.KNOWN_FILES, known)
