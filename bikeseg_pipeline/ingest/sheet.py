"""What every file format is read into: columns of text under a recognised layout."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.layouts import Match

BATCH_ROWS = 100_000
BLOCK_BYTES = 16 << 20
HEADER_SEARCH_ROWS = 40
MALFORMED = "does not fit the header's columns"


@dataclass
class Sheet:
    match: Match
    batches: Callable[[], Iterator[pa.Table]]
    """Reads the rows from the start. The columns are text, and are those of `match.to_read`."""
    name: str = ""
    """Which of the file's tables it is, as `sheet 2`."""
    malformed_rows: int = 0
    """Rows that could not be split into the columns, once the batches have been read."""
    file_name: str = ""
    settings_used: tuple[str, ...] = ()
    """The network's settings that decided how its bytes are read."""


def column_text(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A typed column of a Parquet file or a workbook, as a CSV file would spell it."""
    if pa.types.is_duration(column.type):
        return pc.binary_join_element_wise(column.cast(pa.string()), column.type.unit, "")
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        with suppress(pa.ArrowInvalid):  # As a float, a long id would be written with an exponent.
            column = column.cast(pa.int64())
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise FileRefused(f"its column {name!r} cannot be read as text") from None
