"""Archives and compressed files, opened down to the plain files within them.

Whatever is unpacked goes into numbered files in a scratch folder. No name from an archive becomes a path.
"""

import bz2
import errno
import io
import lzma
import os
import re
import struct
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from inflate64 import Inflater
from isal import igzip, isal_zlib

from bikeseg_pipeline.errors import FileRefused

MAX_UNPACKED_BYTES = 64 << 30
MAX_RATIO = 500
ALWAYS_ALLOWED_BYTES = 256 << 20
MAX_LAYERS = 8
MAX_MEMBERS = 1_000_000
MAX_WORKBOOK_BYTES = 2 << 30
SMALL_BYTES = 1 << 20

MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EMFILE, errno.EROFS, errno.EACCES)
DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": igzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": partial(pa.CompressedInputStream, compression="zstd"),
}
ZIP_DEFLATE64 = 9
NOT_DATA = re.compile(
    r"(?i)(^|/)(__MACOSX/|\.[^/]+$|~\$|thumbs\.db$|desktop\.ini$|(read_?me|licen[cs]e|lisez.?moi|leia.?me)[^/]*$)"
    r"|\.(md|pdf|docx?|rtf|html?|png|jpe?g|gif|svg|py|r|ipynb|toml|lock)$"
)


class OverLimit(FileRefused):
    """Stops the whole archive, where a damaged member stops only itself."""


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """Decoders raise all kinds of errors on a damaged file. Only the machine's own faults stop a run."""
    try:
        yield
    except Exception as error:
        if isinstance(error, FileRefused | MemoryError) or getattr(error, "errno", None) in MACHINE_FAULTS:
            raise
        if isinstance(error, NotImplementedError):
            raise FileRefused(f"{what} is packed by a method that cannot be read") from None
        raise FileRefused(f"{what} is cut off or damaged ({type(error).__name__})") from None


@contextmanager
def refusing_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise FileRefused("reading it needs more memory than is free. Split it, or save it as CSV") from None


@dataclass(frozen=True)
class Member:
    """A plain file: a stretch of bytes on disk."""

    name: str
    path: Path
    size: int
    offset: int = 0
    fault: str | None = None
    """Why it could not be unpacked."""
    content: bytes | None = None
    """The bytes themselves, for a small file that is about to be read."""
    outer_name: str = ""
    """The name of the file on disk that it is, or is packed in."""

    def in_memory(self) -> "Member":
        return replace(self, content=self.read()) if self.size <= SMALL_BYTES else self

    def read(self, size: int | None = None, skip: int = 0) -> bytes:
        if self.content is not None:
            return self.content[skip : size and skip + size]
        left = max(self.size - skip, 0)
        with self.path.open("rb", buffering=0) as file:
            file.seek(self.offset + skip)
            return file.read(left if size is None else min(size, left))

    def seekable(self) -> IO[bytes]:
        return io.BytesIO(self.read()) if self.offset or self.content else self.path.open("rb")

    def stream(self) -> pa.NativeFile:
        if self.content is not None:
            return pa.BufferReader(self.content)
        return pa.OSFile(os.fsencode(self.path)).get_stream(self.offset, self.size)


class Unpacker:
    """Unpacks one file, within the limits."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self._whole = Member("", path, path.stat().st_size)
        self._scratch = scratch
        self._limit = min(MAX_UNPACKED_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * self._whole.size))
        self._unpacked = 0
        self._numbers = count()

    def members(self) -> list[Member]:
        members, name = [], self._whole.path.name
        for member in self._opened(self._whole, layers=0):
            members.append(replace(member, outer_name=name))
            if len(members) > MAX_MEMBERS:
                raise OverLimit(f"it holds more than the limit of {MAX_MEMBERS:,} files")
        return members

    def _opened(self, member: Member, layers: int) -> Iterator[Member]:
        if member.fault or NOT_DATA.search(member.name):
            yield member
            return
        try:
            inner = self._contents(member)
        except OverLimit:
            raise
        except FileRefused as refusal:
            yield replace(member, fault=str(refusal))
            return
        if inner is None:
            yield member
        elif layers == MAX_LAYERS:
            raise OverLimit(f"it is packed more than the limit of {MAX_LAYERS} layers deep")
        for child in inner or ():
            yield from self._opened(child, layers + 1)

    def _contents(self, member: Member) -> list[Member] | None:
        """What is directly inside, or None for a plain file."""
        head = member.read(262)
        with refusing_lack_of_memory(), refusing_damage("the archive"):
            for magic, decompressed in DECOMPRESSORS.items():
                if re.match(magic, head):
                    with member.stream() as stream, decompressed(stream) as content:
                        return [self._spooled(member.name, blocks(content))]
            if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                return self._zip_contents(self._alone(member))
            if head.startswith(b"7z\xbc\xaf"):
                return self._7z_contents(self._alone(member))
            if head[257:262] == b"ustar":
                return self._tar_contents(self._alone(member))
        if head.startswith(b"Rar!\x1a"):
            raise FileRefused("it is a RAR archive, which has to be unpacked first")
        return None

    def _tar_contents(self, archive: Member) -> list[Member]:
        with tarfile.open(archive.path, "r:") as tar:
            entries = tar.getmembers()
            if tar.offset + tarfile.BLOCKSIZE > archive.size:
                raise EOFError("the archive has no end mark")
        return [
            Member(_within(archive, entry.name), archive.path, entry.size, entry.offset_data)
            for entry in entries
            if entry.isfile() and not entry.issparse()
        ]

    def _zip_contents(self, archive: Member) -> list[Member] | None:
        with zipfile.ZipFile(archive.path) as folder:
            entries = [entry for entry in folder.infolist() if not entry.is_dir()]
            declared = sum(entry.file_size for entry in entries)
            self._check_room(declared)
            if "xl/workbook.xml" in folder.namelist():
                if declared > MAX_WORKBOOK_BYTES:
                    raise FileRefused(
                        f"the workbook unpacks to over the limit of {MAX_WORKBOOK_BYTES >> 30} GB"
                    )
                return None
            members = []
            for entry in entries:
                name = _within(archive, entry.filename)
                try:
                    if entry.flag_bits & 1:
                        raise FileRefused("it needs a password")
                    with refusing_damage("it"):
                        members.append(self._spooled(name, _unzipped(archive, folder, entry)))
                except OverLimit:
                    raise
                except FileRefused as refusal:
                    members.append(Member(name, archive.path, 0, fault=str(refusal)))
        return members

    def _7z_contents(self, archive: Member) -> list[Member]:
        import py7zr

        unpacker, members = self, []

        class Spool(py7zr.io.NullIO):
            def __init__(self, name: str) -> None:
                self.path = unpacker._new_file()
                members.append((_within(archive, name), self.path))

            def write(self, data: bytes | bytearray) -> int:
                with self.path.open("ab") as file:
                    return unpacker._write(file, data)

        class Spools(py7zr.io.WriterFactory):
            def create(self, filename: str) -> Spool:
                return Spool(filename)

        try:
            with archive.path.open("rb") as file, py7zr.SevenZipFile(file) as folder:
                self._check_room(sum(entry.uncompressed for entry in folder.list()))
                folder.extractall(factory=Spools())
        except py7zr.PasswordRequired:
            raise FileRefused("it needs a password") from None
        return [Member(name, path, path.stat().st_size) for name, path in members]

    def _alone(self, member: Member) -> Member:
        """The member as a file of its own, for libraries that seek in it."""
        if not member.offset:
            return member
        with member.stream() as stream:
            return self._spooled(member.name, blocks(stream))

    def _spooled(self, name: str, content: Iterable[bytes]) -> Member:
        path = self._new_file()
        with path.open("wb") as file:
            for block in content:
                self._write(file, block)
            return Member(name, path, file.tell())

    def _new_file(self) -> Path:
        self._scratch.mkdir(parents=True, exist_ok=True)
        path = self._scratch / str(next(self._numbers))
        path.touch()
        return path

    def _write(self, file: IO[bytes], block: bytes | bytearray) -> int:
        self._check_room(len(block))
        self._unpacked += len(block)
        return file.write(block)

    def _check_room(self, size: int) -> None:
        if self._unpacked + size > self._limit:
            raise OverLimit(
                f"it unpacks to over the limit of {MAX_RATIO} times its size or {MAX_UNPACKED_BYTES >> 30} GB"
            )


def blocks(content: IO[bytes], size: int = 1 << 20) -> Iterator[bytes]:
    return iter(partial(content.read, size), b"")


def _unzipped(archive: Member, folder: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    """zipfile lacks Windows's Deflate64, and takes three times the CPU time of isal for plain Deflate."""
    if entry.compress_type == zipfile.ZIP_DEFLATED:
        inflate, step = isal_zlib.decompressobj(-15).decompress, 1 << 17  # A block may grow 1,000 times.
    elif entry.compress_type == ZIP_DEFLATE64:
        inflate, step = Inflater().inflate, 1 << 12  # Or here, 30,000 times.
    else:
        with folder.open(entry) as content:
            yield from blocks(content)
        return
    # The packed bytes follow a header of 30 bytes, which ends with the lengths of two more fields.
    lengths = struct.unpack("<26xHH", archive.read(30, entry.header_offset))
    packed = Member("", archive.path, entry.compress_size, entry.header_offset + 30 + sum(lengths))
    checksum = 0
    with packed.stream() as content:
        for block in map(inflate, blocks(content, step)):
            checksum = isal_zlib.crc32(block, checksum)
            yield block
    if checksum != entry.CRC:
        raise zipfile.BadZipFile


def _within(archive: Member, name: str) -> str:
    return f"{archive.name}/{name}" if archive.name else name
