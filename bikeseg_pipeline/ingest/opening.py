"""Each file's digest and the plain files within it. A large one is unpacked while the one before is read."""

import shutil
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.files import File
from bikeseg_pipeline.ingest.unpack import NOT_DATA, SMALL_BYTES, Member, Unpacker
from bikeseg_pipeline.warehouse.database import Warehouse


@dataclass
class Known:
    """A row of `known_files`."""

    path: str
    signature: str
    digest: str | None = "unread"
    is_removed: bool = False
    refused_under: str | None = None


@dataclass
class Opened:
    known: Known
    is_as_before: bool = False
    is_read_again: bool = False
    refusal: object = None
    members: list[Member] = field(default_factory=list)


def open_files(warehouse: Warehouse, files: list[File]) -> Generator[Opened, None, None]:
    """A file's members last until the next file is asked for."""
    with warehouse.reading() as session:
        known = {row[0]: Known(*row) for row in session.rows("FROM known_files")}
    scratch = warehouse.folder / "scratch"

    def begin(number: int) -> Callable[[], Opened]:
        file = files[number]
        work = partial(_open, file, known.get(file.name), scratch / str(number))
        return ahead.submit(work).result if file.size > SMALL_BYTES else work

    shutil.rmtree(scratch, ignore_errors=True)  # A killed run's.
    try:
        with ThreadPoolExecutor(1) as ahead:
            upcoming = map(begin, range(len(files)))
            finish, number = next(upcoming, None), 0
            while finish:
                opened, finish = finish(), next(upcoming, None)
                yield opened
                shutil.rmtree(scratch / str(number), ignore_errors=True)
                number += 1
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _open(file: File, before: Known | None, scratch: Path) -> Opened:
    opened = Opened(Known(file.name, file.signature))
    try:
        digest = opened.known.digest = file.digest()
        if before and _is_as_before(file, digest, before):
            if not file.is_forced:
                return Opened(replace(before, signature=file.signature, digest=digest), is_as_before=True)
            opened.is_read_again = not before.is_removed and not before.refused_under
        if not NOT_DATA.search(file.path.name):
            opened.members = Unpacker(file.path, scratch).members()
    except (FileRefused, PermissionError, FileNotFoundError) as refusal:
        opened.refusal = getattr(refusal, "strerror", refusal)
    return opened


def _is_as_before(file: File, digest: str, before: Known) -> bool:
    """Format 1 kept no digest of a removed file, so its size and modification time have to tell."""
    if before.digest is None:
        return before.signature.split()[:2] == file.signature.split()[:2]
    return before.digest == digest
