"""CSV files, whatever their separator, encoding and preamble."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from http import HTTPStatus
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.headers import Header, loosely
from bikeseg_pipeline.ingest.layouts import Layouts, Match
from bikeseg_pipeline.ingest.sheet import BLOCK_BYTES, HEADER_SEARCH_ROWS, Sheet
from bikeseg_pipeline.ingest.unpack import SMALL_BYTES, Member

SEPARATORS = ",;\t|"
HEAD_BYTES = 1 << 16
UNCLOSED_QUOTE = "a quotation mark is never closed, so its rows cannot be told apart"
FOOTER = re.compile(r"```|[^,;\t|]*[^\W\d]{3} [^,;\t|]*|\d+ rows")
SERVER_ERROR = re.compile(r"(?is)\s*(?:<.*?<title>)?\s*([45]\d\d):? [a-z -]{2,40}(?:$|[<\r\n.])")
LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")


@dataclass(frozen=True, eq=False)
class Dialect:
    """How the lines of the files that share a header are split, and where their rows begin."""

    match: Match
    header: Header
    separator: str
    lines_to_skip: int
    constants: dict[str, str]
    """Values above the header that hold for every row."""

    @cached_property
    def indices(self) -> dict[str, int]:
        return {name: index for name, index in self.match.to_read.items() if name not in self.constants}


def read_delimited(member: Member, encoding: str, dialect: Dialect) -> Sheet:
    head = _head(member, encoding)
    lines = list(islice(_lines(head), dialect.lines_to_skip, dialect.lines_to_skip + 2))
    # Some programs end every row with a separator, but not the header.
    width = max(
        len(dialect.header), min((len(cells_of(line, dialect.separator)) for line in lines), default=0)
    )

    def batches() -> Iterator[pa.Table]:
        ragged: list[str] = []
        sheet.malformed_rows = 0
        for batch in _parsed(member, encoding, dialect, width, ragged) if lines else ():
            yield _named(batch, dialect)
            if ragged:
                yield _named(_mended(ragged, member, encoding, dialect, sheet), dialect)
        if ragged:
            yield _named(_mended(ragged, member, encoding, dialect, sheet), dialect)

    sheet = Sheet(dialect.match, batches)
    return sheet


def _head(member: Member, encoding: str) -> str:
    return member.read(HEAD_BYTES).decode(encoding, "replace").lstrip("\ufeff")


def dialect_of(member: Member, encoding: str, layouts: Layouts) -> Dialect:
    """Find the header, which may stand below a title."""
    head = _head(member, encoding)
    above: tuple[str, ...] = ()
    for line in islice(_lines(head), HEADER_SEARCH_ROWS):
        if dialect := _dialect_for(line, above, layouts):
            return dialect
        above += (line,)
    if not head.strip():
        raise FileRefused("it is empty")
    if "\0" in head:
        raise FileRefused("it is not in a format that can be read: CSV, XLSX, Parquet or JSON")
    if (reply := SERVER_ERROR.match(head)) and int(reply[1]) in list(HTTPStatus):
        status = HTTPStatus(int(reply[1]))
        raise FileRefused(f"it is a server's error message, not data: {status.value} {status.phrase}")
    tables = [[cells_of(line, separator) for line in above] for separator in SEPARATORS]
    raise layouts.refusal(max(tables, key=_evenness))


def _evenness(rows: list[Header]) -> tuple[int, int]:
    """The right separator splits most lines into the same number of cells."""
    widths = [len(row) for row in rows if len(row) > 1]
    return max(((widths.count(width), width) for width in widths), default=(0, 0))


@lru_cache(maxsize=256)
def _dialect_for(line: str, above: tuple[str, ...], layouts: Layouts) -> Dialect | None:
    for separator in sorted(SEPARATORS, key=line.count, reverse=True)[:2]:
        header = cells_of(line, separator)
        constants = _preamble([cells_of(text, separator) for text in above])
        if match := layouts.recognise((*header, *constants)):
            return Dialect(match, header, separator, len(above) + 1, constants)
    return None


def _preamble(rows: list[Header]) -> dict[str, str]:
    """Open-Meteo's export opens with a row of names and a row of values, which give the times' offset."""
    for index, names in enumerate(rows):
        if "utcoffsetseconds" in (keys := list(map(loosely, names))):
            column = keys.index("utcoffsetseconds")
            cells = (row[column] for row in rows[index + 1 :] if len(row) > column)
            return {"feed.utc_offset_seconds": next((cell for cell in cells if re.search(r"\d", cell)), "")}
    return {}


def _parsed(
    member: Member, encoding: str, dialect: Dialect, width: int, ragged: list[str]
) -> Iterator[pa.Table]:
    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row.text)
        return "skip"

    read, convert = _options(dialect, width, member.size > SMALL_BYTES)
    parse = pyarrow.csv.ParseOptions(
        delimiter=dialect.separator, newlines_in_values=True, invalid_row_handler=set_aside
    )
    try:
        if member.size <= BLOCK_BYTES:
            whole = _as_utf8(pa.BufferReader(member.read()), encoding)
            yield _without_run_on(pyarrow.csv.read_csv(whole, read, parse, convert), dialect)
        else:
            with (
                _as_utf8(member.stream(), encoding) as stream,
                pyarrow.csv.open_csv(stream, read, parse, convert) as reader,
            ):
                yield from (_without_run_on(pa.Table.from_batches([batch]), dialect) for batch in reader)
    except pa.ArrowInvalid as error:
        # Arrow's own message would quote the row.
        if "straddl" in str(error):
            raise FileRefused(f"a line is longer than the limit of {BLOCK_BYTES >> 20} MB") from None
        raise FileRefused(f"it is damaged, or is not {encoding} text throughout") from None


def _as_utf8(stream: pa.NativeFile, encoding: str) -> pa.NativeFile:
    """Arrow's own transcoding gives up at the first stray byte."""
    if encoding == "utf-8":
        return stream
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    return pa.TransformInputStream(stream, lambda block: decoder.decode(bytes(block), not block).encode())


def _without_run_on(rows: pa.Table, dialect: Dialect) -> pa.Table:
    """A stray quote in a row's last cell leaves the row its width, and swallows the rows after it."""
    last = rows.columns[-1]
    if pc.any(pc.match_substring(last, dialect.separator)).as_py():
        another_row = rf"[\r\n]([^\r\n]*[{dialect.separator}]){{{min(len(dialect.header) - 1, 50)}}}"
        if pc.any(pc.match_substring_regex(last, another_row)).as_py():
            raise FileRefused(UNCLOSED_QUOTE)
    return rows.select(range(len(dialect.indices)))


@lru_cache(maxsize=256)
def _options(
    dialect: Dialect, width: int, is_large: bool
) -> tuple[pyarrow.csv.ReadOptions, pyarrow.csv.ConvertOptions]:
    wanted = [str(index) for index in dialect.indices.values()]
    last = str(width - 1)
    return (
        pyarrow.csv.ReadOptions(
            use_threads=is_large,
            block_size=BLOCK_BYTES,
            skip_rows=dialect.lines_to_skip,
            column_names=[str(index) for index in range(width)],
        ),
        pyarrow.csv.ConvertOptions(
            include_columns=[*wanted, last],
            column_types={last: pa.binary()} | dict.fromkeys(wanted, pa.string()),
        ),
    )


def _mended(ragged: list[str], member: Member, encoding: str, dialect: Dialect, sheet: Sheet) -> pa.Table:
    """Empties `ragged`, the rows with more or fewer cells than the header, and returns the usable ones.

    The others are counted: they have filled cells past the last column, or have lost a quotation mark.
    """
    width, rows = len(dialect.header), []
    # The offset is even, so that UTF-16 is not cut within a character.
    tail = member.read(skip=max(member.size - HEAD_BYTES, 0) // 2 * 2).decode(encoding, "replace")
    taken = ragged[:]
    del ragged[: len(taken)]  # Arrow reads ahead, and may be adding to the list.
    for text in (line for row in taken for line in _unjoined(row, dialect)):
        cells = cells_of(text, dialect.separator)
        if len(cells) < width and any(cells) and tail.endswith(text) and not FOOTER.fullmatch(text):
            raise FileRefused("it is cut off in the middle of its last row")
        if any(cells[width:]) or text.count('"') % 2:
            sheet.malformed_rows += 1
        else:
            rows.append(cells + ("",) * width)
    indices = dialect.indices.values()
    return pa.table({str(index): pa.array([row[index] for row in rows], pa.string()) for index in indices})


def _unjoined(row: str, dialect: Dialect) -> list[str]:
    """A lost quotation mark joins a line to those after it. They are parted again if each is a whole row."""
    lines, width = [line for line in _lines(row) if line], len(dialect.header)
    if len(lines) < 2 or len(cells_of(row, dialect.separator)) == width:
        return [row]
    if all(
        line.count('"') % 2 == 0 and len(cells_of(line, dialect.separator)) == width for line in lines[1:]
    ):
        return lines
    raise FileRefused(UNCLOSED_QUOTE)


def _named(batch: pa.Table, dialect: Dialect) -> pa.Table:
    batch = batch.rename_columns(list(dialect.indices))
    for name in dialect.match.to_read:
        if name in dialect.constants:
            batch = batch.append_column(name, pa.repeat(dialect.constants[name], len(batch)))
    return batch


def _lines(text: str) -> Iterator[str]:
    return (found[1] for found in LINE.finditer(text) if found[0])


def cells_of(line: str, separator: str) -> Header:
    try:
        row = next(csv.reader(io.StringIO(line, newline=""), delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return (line,)
    return tuple(cell.strip() for cell in row)
