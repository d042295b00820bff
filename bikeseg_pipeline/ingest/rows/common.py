"""What the kinds of rows share."""

import numpy as np
import pandas as pd
import pyarrow as pa

from bikeseg_pipeline.ingest.cells import Cells
from bikeseg_pipeline.ingest.times import MINUTE, NO_TIME

NO_USABLE_TIME = "no time that can be read"

Faults = dict[str, np.ndarray]


def is_null(column: pa.Array) -> np.ndarray:
    return column.is_null().to_numpy(zero_copy_only=False)


def in_file_order(cells: Cells, before: np.ndarray, after: np.ndarray, series: pa.Array) -> np.ndarray:
    """A time in the repeated hour is its first pass, unless the file has already gone past that time."""
    time = before.copy()
    if len(repeated := np.flatnonzero(after > before)):
        files = cells.batch["file_id"].to_numpy()[repeated]
        keys = [
            files,
            series.take(repeated).fill_null("").to_numpy(zero_copy_only=False),
            before[repeated] // (720 * MINUTE),
        ]
        reached = pd.Series(before[repeated]).groupby(keys).cummax().groupby(keys).shift(fill_value=NO_TIME)
        is_second = (before[repeated] <= reached).groupby(keys).cummax().to_numpy()
        time[repeated[is_second]] = after[repeated[is_second]]
    return time
