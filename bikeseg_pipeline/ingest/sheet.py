"""What every file format is read into: columns of text under a recognised layout."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa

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
