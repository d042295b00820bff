"""Files that hold several tables, each under a header of its own."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.delimited import Dialect, cells_of, dialect_of, read_delimited
from bikeseg_pipeline.ingest.headers import loosely
from bikeseg_pipeline.ingest.layouts import Layouts, Match, is_known_header
from bikeseg_pipeline.ingest.sheet import BLOCK_BYTES, Sheet
from bikeseg_pipeline.ingest.unpack import SMALL_BYTES, Member

MAX_SECTIONS = 100
TIME_COLUMNS = ("time", "started_at")


def read_sections(member: Member, encoding: str, layouts: Layouts) -> list[Sheet | FileRefused]:
    """A CSV file's tables. Searching for them is slow, so a large file is taken to have one, and
    `check_no_second_header` refuses it if that is wrong."""
    dialect = dialect_of(member, encoding, layouts)
    starts: list[int] = []
    if member.size <= (BLOCK_BYTES if dialect.match.layout.kind == "weather" else SMALL_BYTES):
        content = member.read()
        content = content if encoding == "utf-8" else content.decode(encoding, "replace").encode()
        member, encoding = replace(member, content=content, size=len(content)), "utf-8"
        if _has_words_only_line(content, dialect):
            lines = content.splitlines(keepends=True)
            starts = list(_header_lines(lines, dialect, layouts))
    if not starts:
        return [read_delimited(member, encoding, dialect)]
    if len(starts) >= MAX_SECTIONS:
        raise FileRefused(f"it holds more than the limit of {MAX_SECTIONS} tables")
    # What stands above the first header, such as the offset of the times, holds for every section.
    top = dialect.lines_to_skip - 1
    sheets: list[Sheet | FileRefused] = []
    for number, (first, end) in enumerate(pairwise([top, *starts, len(lines)]), start=1):
        content = b"".join(lines[:top] + lines[first:end])
        section = replace(member, content=content, size=len(content))
        try:
            sheet = read_delimited(section, encoding, dialect_of(section, encoding, layouts))
            sheet.name = f"section {number}" if number > 1 else ""
            sheets.append(sheet)
        except FileRefused as refusal:
            sheets.append(refusal)
    return sheets


def _words_only(separator: str) -> str:
    """A line of several cells, of which none begins with a digit."""
    cell = rf"""[ "'(+-]*([^\d\r\n "'(+{separator}-][^\r\n{separator}]*)?"""
    return rf"{cell}([{separator}]{cell})+"


def _has_words_only_line(content: bytes, dialect: Dialect) -> bool:
    pattern = rf"[\r\n]{_words_only(dialect.separator)}[\r\n]"
    return pc.match_substring_regex(pa.array([content]), pattern)[0].as_py()


def _header_lines(lines: list[bytes], dialect: Dialect, layouts: Layouts) -> Iterator[int]:
    """Lines of words above data, which are set off by an empty line or have headers that we know."""
    is_words = pc.match_substring_regex(pa.array(lines), rf"^{_words_only(dialect.separator)}\s*$")
    is_words = is_words.to_numpy(zero_copy_only=False)
    current = dialect.header
    for index in np.flatnonzero(is_words[:-1] & ~is_words[1:]).tolist():
        if index < dialect.lines_to_skip:
            continue
        above, row, below = (
            cells_of(line.decode(errors="replace"), dialect.separator)
            for line in lines[index - 1 : index + 2]
        )
        is_set_off = not any(above) and all(row) and any(below) and len(row) != len(current)
        if row != current and (is_set_off or sum(map(is_known_header, row)) > 1 or layouts.recognise(row)):
            current = row
            yield index


def check_no_second_header(rows: pa.Table, match: Match) -> None:
    """Rows below another header would be read by the wrong columns."""
    times = [
        header for column in TIME_COLUMNS for header in match.headers_of(column) if header in match.headers
    ]
    # A header's letters sort after a time's digits, so the maximum shows that most batches have none.
    if not times or times[0].startswith("feed.") or (pc.max(rows[times[0]]).as_py() or "") < "A":
        return
    wordy = rows.filter(pc.match_substring_regex(rows[times[0]], r"^\pL[^:]*$")).select(match.headers)
    for row in wordy.slice(0, 1000).to_pylist():
        cells = {header: cell for header, cell in row.items() if cell and not header.startswith("feed.")}
        is_repeated = all(loosely(header).startswith(loosely(cell)) for header, cell in cells.items())
        has_values = any(cell[0].isdigit() for cell in cells.values())
        if not is_repeated and not has_values and sum(map(is_known_header, cells.values())) > 1:
            raise FileRefused("it holds a second table under another header. Save each table by itself")
