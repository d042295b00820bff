"""The matrix of dynamic time warping distances: input checks, precision, and the division of work."""

import math
import sys
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from bikeseg_pipeline.analysis.dtw.kernel import pack, record, warp_tiles
from bikeseg_pipeline.analysis.dtw.lanes import GROUP, LANES, QUAD
from bikeseg_pipeline.analysis.parallel import parallel_map

# The share of a distance that rounding the series to float32 may cost.
ROUNDING_SHARE = 5e-5
# Along a wider band, float32 sums could drift by more than that.
WIDEST_FLOAT32_BAND = 4096
# A task is at least about a millisecond of work, and there are enough of them to keep a cluster busy.
LEAST_TASK_CELLS = 15_000_000
MOST_LOCAL_TASKS = 32
MOST_TASKS = 1024
LONG_TASK_CELLS = 2_000_000_000


@overload
def dtw_matrix(
    series: np.ndarray, radius: int | None = None, *, scheduler: str | None = None
) -> np.ndarray: ...
@overload
def dtw_matrix(series: Any, radius: int | None = None, *, scheduler: str | None = None) -> Any: ...
def dtw_matrix(series: ArrayLike, radius: int | None = None, *, scheduler: str | None = None) -> Any:
    """The DTW distance between every two series: (n, T) -> (n, n), within 1e-4 of its exact value.

    The distance is the square root of the least sum of squared differences along a warping path.
    `radius` keeps the path within that many steps of the diagonal, as tslearn's `sakoe_chiba_radius`
    does; None leaves it free. `scheduler` is the address of a Dask cluster to do the work on.
    A DataFrame with a row for each series gives a DataFrame with its index on both axes.

    >>> dtw_matrix([[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 3]], radius=1).round(2)
    array([[0.  , 0.  , 3.16],
           [0.  , 0.  , 3.16],
           [3.16, 3.16, 0.  ]])
    """
    pandas = sys.modules.get("pandas")  # Whoever has a DataFrame has imported it.
    index = series.index if pandas and isinstance(series, pandas.DataFrame) else None
    values = _as_rows(series)
    count, length = values.shape
    if radius is not None and (isinstance(radius, bool) or not isinstance(radius, Integral) or radius < 0):
        raise ValueError(f"radius must be None or a whole number of steps, 0 or more, not {radius!r}.")
    reach = length - 1 if radius is None else min(int(radius), length - 1)
    lows, highs = values.min(axis=1), values.max(axis=1)
    peaks = np.maximum(-lows, highs)
    if not np.isfinite(peaks).all():
        name = (range(count) if index is None else index)[np.isfinite(peaks).argmin()]
        raise ValueError(f"series {name} holds NaN or infinite values.")

    matrix = np.full((count, count), np.nan)
    tiles = _lower_triangle_tiles(count)
    if count and min(2 * reach + 1, length) <= WIDEST_FLOAT32_BAND:
        scale = _scale_for(np.float32, peaks.max())
        lows, highs = lows * scale, highs * scale
        centre = np.sort(lows + highs)[count // 2] / 2
        # The floor stands for squares too small for float32.
        sizes = np.maximum(highs - centre, centre - lows) + 2.0**-40
        doubts = sizes * (math.sqrt(2 * length) * 2.0**-24 / ROUNDING_SHARE)
        tiles = _fill(matrix, values, tiles, reach, np.float32, scale, centre, doubts, scheduler)
    if len(tiles):
        scale = _scale_for(np.float64, peaks.max())
        _fill(matrix, values, tiles, reach, np.float64, scale, 0.0, np.zeros(count), scheduler)
    return pandas.DataFrame(matrix, index, index, copy=False) if pandas and index is not None else matrix


def _as_rows(series: ArrayLike) -> np.ndarray:
    try:
        values = np.asarray(series, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise ValueError("series must be rows of numbers, all of the same length.") from None
    if values.ndim != 2 or values.shape[1] == 0:
        raise ValueError(f"series must have the shape (n, T) with T of 1 or more, not {values.shape}.")
    return values


def _lower_triangle_tiles(count: int) -> np.ndarray:
    """The first series of each tile's quad and of its group."""
    groups, quads = np.nonzero(np.arange(0, count, GROUP)[:, None] <= np.arange(0, count, QUAD))
    return np.column_stack([quads * QUAD, groups * GROUP])


def _scale_for(precision: type[np.floating], peak: float) -> float:
    """A power of two that takes `peak` to where sums of squares neither overflow nor vanish."""
    return 2.0 ** min(np.finfo(precision).maxexp // 3 - math.frexp(peak)[1], 1000)


def _fill(
    matrix: np.ndarray,
    values: np.ndarray,
    tiles: np.ndarray,
    reach: int,
    precision: type[np.floating],
    scale: float,
    centre: float,
    doubts: np.ndarray,
    scheduler: str | None,
) -> np.ndarray:
    """Work out the tiles in one precision, and return those that need a higher one."""
    count, length = values.shape
    packed = np.empty((-(-count // GROUP), length, GROUP), precision)
    pack(values, scale, centre, packed)
    cells = len(tiles) * LANES * length * min(2 * reach + 1, length)
    tasks = max(
        1, min(cells // LEAST_TASK_CELLS, MOST_LOCAL_TASKS), min(cells // LONG_TASK_CELLS, MOST_TASKS)
    )
    edges = sorted({len(tiles) * task // tasks for task in range(tasks + 1)})
    blocks = [tiles[first:stop] for first, stop in pairwise(edges)]
    totals = np.concatenate(parallel_map(partial(_warp_block, packed, reach), blocks, scheduler))
    is_open = np.zeros(len(tiles), bool)
    record(values, tiles, totals, scale, doubts, matrix, is_open)
    return tiles[is_open]


def _warp_block(packed: np.ndarray, reach: int, tiles: np.ndarray) -> np.ndarray:
    totals = np.zeros((len(tiles), LANES))
    warp_tiles(packed, reach, tiles, totals)
    return totals
