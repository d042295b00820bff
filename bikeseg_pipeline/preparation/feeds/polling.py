"""One poll of a live feed, written into the inbox, from where it is loaded like any other file."""

import gzip
import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ValidationError

from bikeseg_pipeline.digests import digest_of
from bikeseg_pipeline.ingest.files import POLLS_FOLDER
from bikeseg_pipeline.preparation.feeds import gbfs
from bikeseg_pipeline.preparation.services.client import ServiceError, decoded, get
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.settings.services import FeedOptions
from bikeseg_pipeline.warehouse.database import FILE_NAME

LIST_AGAIN_SECONDS = 24 * 3600
CLOCK_ERROR_SECONDS = 600
FROZEN_SECONDS = 2 * 3600


class Memory(BaseModel):
    """What one poll leaves for the next. Losing it costs one more request."""

    status_digest: str = ""
    updated_at: float | None = None
    lists: dict[str, tuple[float, set[str]]] = {}
    """When each list was last saved, and the ids that the status had used by then."""


@dataclass
class Poll:
    folder: Path
    """The network's folder."""
    network: Network
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    written: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def run(self) -> "Poll":
        if self.network.feed.url:
            self._poll_gbfs()
        else:
            # A station's own `lastUpdate` may be days old or null, and the reply has no time of its own.
            self._save("jcdecaux", {"polled_at": self._time, "stations": _fetch_jcdecaux(self.network.feed)})
        return self

    def _poll_gbfs(self) -> None:
        memory, now = self._recall(), self.now.timestamp()
        status, feeds = gbfs.fetch_status(self.network.feed)
        updated_at, digest = status.updated_at, digest_of(status.document)
        is_changed = digest != memory.status_digest
        is_undated = updated_at is None or updated_at > now + CLOCK_ERROR_SECONDS
        if is_undated or (is_changed and updated_at == memory.updated_at):
            self._save("station_status", status.document | {"last_updated": self._time})
        elif is_changed:
            self._save("station_status", status.document)
        elif (age := now - (updated_at or now)) > FROZEN_SECONDS:
            self.warnings.append(f"The feed was last updated {age / 3600:.0f} hours ago.")
        memory.status_digest, memory.updated_at = digest, updated_at
        for name, ids in status.ids_by_list().items():
            # The ids are the status's, not the list's: some stations never get onto the list.
            saved_at, known = memory.lists.get(name, (0, set()))
            if ids and name in feeds and (ids - known or not 0 <= now - saved_at < LIST_AGAIN_SECONDS):
                try:
                    self._save(name, gbfs.fetch_records(name, feeds, self.network.feed).document)
                    memory.lists[name] = now, known | ids
                except ServiceError as error:
                    self.warnings.append(f"The readings are kept, but {name} is not: {error}.")
        _write_whole(self._memory_file, memory.model_dump_json().encode())

    @property
    def _time(self) -> str:
        return self.now.isoformat(timespec="seconds")

    @property
    def _memory_file(self) -> Path:
        return self.folder / "feed.json"

    def _recall(self) -> Memory:
        with suppress(FileNotFoundError, ValidationError):
            return Memory.model_validate_json(self._memory_file.read_bytes())
        return Memory()

    def _save(self, name: str, document: dict[str, Any]) -> None:
        """The polls between two updates share a file, or the sensor would watch 100,000 more each year."""
        day = self.now.astimezone(ZoneInfo(self.network.timezone)).date()
        folder = self.folder / POLLS_FOLDER / str(day)
        latest = max(folder.glob(f"{name}-*.jsonl.gz"), default=None)
        if latest and not self._may_be_loaded(latest):
            path, earlier = latest, latest.read_bytes()
        else:
            path, earlier = folder / f"{name}-{self.now:%Y%m%dT%H%M%SZ}.jsonl.gz", b""
        line = json.dumps(document, separators=(",", ":")) + "\n"
        _write_whole(path, earlier + gzip.compress(line.encode(), mtime=0))
        self.written.append(path)

    def _may_be_loaded(self, file: Path) -> bool:
        """Needs no lock. If this misses a load, the file's polls are read again as a new version."""
        warehouse = self.folder / FILE_NAME
        return warehouse.exists() and warehouse.stat().st_mtime > file.stat().st_mtime


def try_feed(options: FeedOptions) -> str:
    """A sentence on whether the feed gives readings just now. Nothing is saved."""
    try:
        stations = gbfs.fetch_status(options)[0].stations if options.url else _fetch_jcdecaux(options)
    except ServiceError as error:
        return f"The feed gives no readings: {error}."
    return f"The feed has {len(stations):,} stations."


def _fetch_jcdecaux(options: FeedOptions) -> list[Any]:
    if not options.given_jcdecaux_key:
        raise ServiceError("it needs a key: set feed.jcdecaux_key or BIKESEG_JCDECAUX_KEY")
    query = {"contract": options.jcdecaux_contract, "apiKey": options.given_jcdecaux_key}
    match decoded(
        get(options.jcdecaux_url, options.timeout_seconds, query, keys=[options.given_jcdecaux_key])
    ):
        case [{"number": _}, *_] as stations:
            return list(stations)
    raise ServiceError("its reply has no stations")


def _write_whole(path: Path, content: bytes) -> None:
    """The draft's name hides it from the inbox's readers."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
