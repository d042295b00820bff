"""Workbooks: each worksheet is a table, which may stand below a title."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from operator import itemgetter
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.layouts import Layouts, Match
from bikeseg_pipeline.ingest.sheet import BATCH_ROWS, BLOCK_BYTES, HEADER_SEARCH_ROWS, Sheet, column_text
from bikeseg_pipeline.ingest.unpack import Member, blocks, refusing_damage

MAX_CELLS = 40_000_000
MAX_EMPTY_CELLS = 10_000_000
FAR_CELL = r"""r=["'][A-Z]([A-Z]|\d{6})"""
FILLED_CELL = re.compile(rb"""r=["']([A-Z]{1,3})(\d{1,9})["'][^>/]*+>(?!</)""")


def read_workbook(member: Member, layouts: Layouts) -> list[Sheet | FileRefused]:
    """Worksheets go by their numbers, since their names may be people's."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    with refusing_damage("the workbook"), member.seekable() as file:
        if member.read(2) == b"PK":
            _check_extent(file)
            file.seek(0)
        try:
            workbook = CalamineWorkbook.from_filelike(file)
            worksheets = [
                workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names
            ]
        except PasswordError:
            raise FileRefused("it needs a password") from None
        except CalamineError as error:
            raise FileRefused(f"the workbook cannot be read ({type(error).__name__})") from None
    sheets: list[Sheet | FileRefused] = []
    for number, worksheet in enumerate(worksheets, start=1):
        if not worksheet.height:
            continue
        top = [tuple(map(_cell_text, row)) for row in islice(worksheet.iter_rows(), HEADER_SEARCH_ROWS)]
        for skip, header in enumerate(top, start=1):
            if match := layouts.recognise(header):
                sheets.append(_sheet(worksheet, f"sheet {number}", match, skip))
                break
        else:
            sheets.append(layouts.refusal(top))
    return sheets or [FileRefused("it is empty")]


def _check_extent(file: IO[bytes]) -> None:
    """calamine takes 32 bytes for every cell up to the last filled row and column, empty or not."""
    spanned = filled = 0
    with zipfile.ZipFile(file) as folder:
        for part in (name for name in folder.namelist() if name.lower().endswith(".xml")):
            if not _has_far_cell(folder, part):
                continue
            columns, last_row, rest = {b"A"}, 0, b""
            with folder.open(part) as content:
                for block in blocks(content, BLOCK_BYTES):
                    if cells := FILLED_CELL.findall(rest + block):
                        columns |= {column for column, _ in cells}
                        last_row = max(last_row, *map(int, {row for _, row in cells}))
                        filled += len(cells)
                    rest = block[-256:]
            last_column = max(columns, key=_column_number)
            spanned += _column_number(last_column) * last_row
            if spanned - filled > MAX_EMPTY_CELLS:
                raise FileRefused(
                    f"a sheet reaches to column {last_column.decode()} and row {last_row:,}, past the "
                    f"limit of {MAX_EMPTY_CELLS:,} empty cells. Delete the cells outside its table"
                )
            if spanned > MAX_CELLS:
                raise FileRefused(f"the workbook is over the limit of {MAX_CELLS:,} cells. Save it as CSV")


def _has_far_cell(folder: zipfile.ZipFile, part: str) -> bool:
    """A quick look that clears most sheets: up to Z99999 they are small enough."""
    with folder.open(part) as content:
        found = (
            pc.match_substring_regex(pa.array([block]), FAR_CELL) for block in blocks(content, BLOCK_BYTES)
        )
        return any(is_far[0].as_py() for is_far in found)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _sheet(worksheet: Any, name: str, match: Match, skip: int) -> Sheet:
    def batches() -> Iterator[pa.Table]:
        rows = islice(worksheet.iter_rows(), skip, None)
        while batch := list(islice(rows, BATCH_ROWS)):
            columns = match.to_read.items()
            yield pa.table(
                {header: _column(header, list(map(itemgetter(index), batch))) for header, index in columns}
            )

    return Sheet(match, batches, name)


def _column(header: str, cells: list[Any]) -> pa.Array:
    """Arrow spells a column of one type much faster than Python does cell by cell."""
    types = set(map(type, cells))
    if types == {str}:
        return pc.utf8_trim_whitespace(pa.array(cells, pa.string()))
    if types in ({float}, {datetime}):
        return column_text(header, pa.array(cells))
    return pa.array(map(_cell_text, cells), pa.string())


def _cell_text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
