"""Tells a file's format from its content, and hands it to that format's reader."""

from contextlib import suppress

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.documents import read_documents
from bikeseg_pipeline.ingest.encoding import likeliest_code_page, telling_sample, unicode_encoding
from bikeseg_pipeline.ingest.layouts import Layouts
from bikeseg_pipeline.ingest.parquet import read_parquet
from bikeseg_pipeline.ingest.sections import read_sections
from bikeseg_pipeline.ingest.sheet import Sheet
from bikeseg_pipeline.ingest.unpack import Member, refusing_lack_of_memory
from bikeseg_pipeline.ingest.workbooks import read_workbook
from bikeseg_pipeline.settings.network import Network


def read_sheets(member: Member, layouts: Layouts, network: Network) -> list[Sheet | FileRefused]:
    """A file's tables, with a refusal for each that fits no layout. Most files have one."""
    head = member.read(4)
    settings_used: tuple[str, ...] = ()
    with refusing_lack_of_memory():
        if head == b"PAR1":
            sheets: list[Sheet | FileRefused] = [read_parquet(member, layouts)]
        elif head in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            sheets = read_workbook(member, layouts)
        else:
            encoding, settings_used = _encoding(member, layouts, network)
            sheets = _read_text(member, encoding, layouts)
    for sheet in sheets:
        if isinstance(sheet, Sheet):
            sheet.file_name, sheet.settings_used = member.name or member.outer_name, settings_used
    return sheets


def _encoding(member: Member, layouts: Layouts, network: Network) -> tuple[str, tuple[str, ...]]:
    """A text file's encoding, and the network's settings that decided it."""
    sample = telling_sample(member)
    if unicode := unicode_encoding(sample):
        return unicode, ()
    for encoding in layouts.encodings:
        with suppress(FileRefused):
            first = _read_text(member, encoding, layouts)[0]
            if isinstance(first, Sheet) and first.match.layout.encoding == encoding:
                return encoding, ()
    if network.encoding:
        return network.encoding, ("encoding",)
    return likeliest_code_page(sample, network), ("encoding", "country")


def _read_text(member: Member, encoding: str, layouts: Layouts) -> list[Sheet | FileRefused]:
    if member.read(256).decode(encoding, "replace").lstrip("\ufeff \t\r\n").startswith(("{", "[")):
        return [read_documents(member, encoding, layouts)]
    return read_sections(member, encoding, layouts)
