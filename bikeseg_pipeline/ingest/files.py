"""Which files in the inbox, or among those named, are new or have changed."""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from stat import S_ISREG

import xxhash

from bikeseg_pipeline.digests import digest_of, package_digest
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.session import Session

HIDDEN_OR_UNFINISHED = re.compile(
    r"(?i)^(\.|~\$|__MACOSX$)|\.(part|partial|filepart|crdownload|download|tmp)$"
)
POLLS_FOLDER = "inbox/feed/"
READER_SETTINGS = ("layouts", "day_first", "encoding", "country", "hold_back_other_cities")


@dataclass(frozen=True)
class File:
    location: str
    name: str
    """Its name in the ledger. That of an inbox file stays true when the data folder moves."""
    size: int
    signature: str
    changed_at: float
    """When it was last written or moved here, which unlike the modification time cannot be set back."""
    is_forced: bool = False
    """Whether it is read even if its content is as before."""

    @property
    def path(self) -> Path:
        return Path(self.location)

    def has_settled(self, seconds: float) -> bool:
        """A poll is never half written."""
        return self.name.startswith(POLLS_FOLDER) or not 0 <= time.time() - self.changed_at < seconds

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
    return digest_of(package_digest(__package__), network.model_dump_json(include={*READER_SETTINGS}))


def changed_files(session: Session, folder: Path, paths: Iterable[Path] = ()) -> list[File]:
    """The files to look at, in order of name. One that was refused or removed is among them if it has
    changed, or is itself one of the paths."""
    known = session.rows(
        "SELECT path, signature, is_removed OR refused_under NOT NULL, digest FROM known_files"
    )
    signatures = {path: signature for path, signature, _, digest in known if digest}
    left_out = {path for path, _, is_left_out, _ in known if is_left_out}
    found = {file.name: file for file in files_at_hand(folder, paths)}
    for name in left_out.intersection(ledger_name(path.resolve(), folder) for path in paths):
        found[name] = replace(found[name], is_forced=True)
    changed = (
        file for file in found.values() if file.is_forced or signatures.get(file.name) != file.signature
    )
    return sorted(changed, key=lambda file: file.name)


def files_at_hand(folder: Path, paths: Iterable[Path] = ()) -> Iterator[File]:
    """Those in a network's inbox, and those in or among the paths."""
    yield from files_in(folder / "inbox", folder)
    for path in paths:
        if not path.exists():
            raise BikesegError(f"{path} does not exist.")
        yield from files_in(path.resolve(), folder)


def files_in(root: Path, folder: Path) -> Iterator[File]:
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
