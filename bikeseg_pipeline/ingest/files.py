"""Which files in the inbox, or among those named, are new or have changed."""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG

import xxhash

from bikeseg_pipeline.digests import VERSION, digest_of
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse import Warehouse

HIDDEN_OR_UNFINISHED = re.compile(
    r"(?i)^(\.|~\$|__MACOSX$)|\.(part|partial|filepart|crdownload|download|tmp)$"
)


@dataclass(frozen=True)
class File:
    location: str
    name: str
    """Its name in the ledger. That of an inbox file stays true when the data folder moves."""
    size: int
    signature: str
    changed_at: float
    """When it was last written or moved here, which unlike the modification time cannot be set back."""

    @property
    def path(self) -> Path:
        return Path(self.location)

    def has_settled(self, seconds: float) -> bool:
        return not 0 <= time.time() - self.changed_at < seconds

    def digest(self) -> str:
        with self.path.open("rb") as content:
            return hashlib.file_digest(content, xxhash.xxh3_128).hexdigest()


def printable(name: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", "?", name.encode(errors="backslashreplace").decode())


def ledger_name(path: Path | str, folder: Path) -> str:
    inbox = f"{folder / 'inbox'}{os.sep}"
    name = str(path)
    return printable(f"inbox/{name[len(inbox) :].replace(os.sep, '/')}" if name.startswith(inbox) else name)


def reader_digest(network: Network) -> str:
    """Changes when a refused file deserves another try."""
    return digest_of(
        VERSION, network.model_dump_json(include={"layouts", "day_first", "encoding", "country"})
    )


def changed_files(warehouse: Warehouse, paths: Iterable[Path] = ()) -> list[File]:
    """The files to look at, in order of name. One that was refused or removed is among them only if it
    has changed or is named."""
    with warehouse.reading() as session:
        seen = session.rows("SELECT path, signature, digest, refused_under FROM seen_files")
    reader = reader_digest(warehouse.network)
    settled = {path: signature for path, signature, _, refused in seen if refused in (None, reader)}
    loaded = {path: signature for path, signature, digest, refused in seen if digest and not refused}
    inbox = _files_in(warehouse.folder / "inbox", warehouse.folder)
    found = {file.name: file for file in inbox if settled.get(file.name) != file.signature}
    for path in paths:
        if not path.exists():
            raise BikesegError(f"{path} does not exist.")
        named = _files_in(path.resolve(), warehouse.folder)
        found |= {
            file.name: file
            for file in named
            if (settled if path.is_dir() else loaded).get(file.name) != file.signature
        }
    return [found[name] for name in sorted(found)]


def _files_in(root: Path, folder: Path) -> Iterator[File]:
    for path in _walk(root, folder.parent) if root.is_dir() else [str(root)]:
        try:
            stat = os.stat(path)  # noqa: PTH116  # A Path for each of a year's polls would take seconds.
        except OSError:  # Gone since it was listed, or a link that leads nowhere.
            continue
        signature = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        if S_ISREG(stat.st_mode):
            yield File(path, ledger_name(path, folder), stat.st_size, signature, stat.st_ctime)


def _walk(root: Path, data_folder: Path) -> Iterator[str]:
    """Follows links to folders, each once. It stays out of the networks' folders, which hold our results."""
    walked = {os.path.realpath(data_folder / "dagster")}
    for parent, folders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(parent)) in walked or "warehouse.lock" in names:
            folders.clear()
            continue
        walked.add(real)
        folders[:] = sorted(name for name in folders if not HIDDEN_OR_UNFINISHED.search(name))
        yield from (f"{parent}{os.sep}{name}" for name in names if not HIDDEN_OR_UNFINISHED.search(name))
