"""Choosing delta: the search run at many deltas, and the elbow of the outcome."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bikeseg_pipeline.analysis.biclustering.effects import Effect, Model
from bikeseg_pipeline.analysis.biclustering.grid import Grid
from bikeseg_pipeline.analysis.biclustering.inputs import prepare
from bikeseg_pipeline.analysis.biclustering.searches import Search, find_biclusters
from bikeseg_pipeline.analysis.parallel import parallel_map

# The deltas tried, as shares of the H-score of all curves together.
VARIANCE_SHARES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.65, 0.8)
# What a larger delta has to buy. This price puts the elbow of the Lyon paper's week at the paper's delta.
GROUPS_PER_VARIANCE_SHARE = 1 / 3
SAMPLE_CURVES = 3000
SAMPLE_DAYS = 14


def sweep_deltas(
    curves: ArrayLike,
    search: Search = "largest_first",
    scheduler: str | None = None,
    *,
    station_effect: Effect = "none",
    day_effect: Effect = "none",
    max_shift: float = 0,
) -> pd.DataFrame:
    """One row for each delta tried, in rising order. Large inputs are swept on a seeded sample.

    Columns: `delta`, `variance_share` (delta over the H-score of all curves together), `curves` (how
    many were searched), `biclusters`, `unassigned_share`, `summed_h` and `ten_largest_share`.
    The effects and the shift are those of `FunctionalBiclustering`.
    """
    return sweep_grid(prepare(curves, Model(station_effect, day_effect, max_shift)).grid, search, scheduler)


def sweep_grid(grid: Grid, search: Search, scheduler: str | None) -> pd.DataFrame:
    sample = _sample(grid)
    variance = grid.variance() or 1.0  # Any delta suits curves that are all the same.
    return pd.DataFrame(parallel_map(partial(_outcome, sample, search, variance), VARIANCE_SHARES, scheduler))


def elbow_delta(sweep: pd.DataFrame) -> float:
    """The delta beyond which a looser fit saves too few groups: biclusters, and curves left on their own."""
    groups_per_curve = sweep["biclusters"] / sweep["curves"] + sweep["unassigned_share"]
    cost = groups_per_curve + GROUPS_PER_VARIANCE_SHARE * sweep["variance_share"]
    return float(sweep["delta"].iloc[np.argmin(cost)])


def _sample(grid: Grid) -> Grid:
    is_known = grid.is_known
    if is_known.sum() <= SAMPLE_CURVES:
        return grid
    random = np.random.default_rng(0)
    days = random.permutation(np.flatnonzero(is_known.any(axis=0)))
    day_count = max(SAMPLE_DAYS, np.searchsorted(is_known.sum(axis=0)[days].cumsum(), SAMPLE_CURVES))
    days = np.sort(days[:day_count])
    curve_counts = is_known[:, days].sum(axis=1)
    stations = random.permutation(np.flatnonzero(curve_counts))
    stations = np.sort(stations[: np.searchsorted(curve_counts[stations].cumsum(), SAMPLE_CURVES) + 1])
    return grid.part(grid.block(stations, days))


def _outcome(grid: Grid, search: Search, variance: float, share: float) -> dict[str, float]:
    found = find_biclusters(grid, share * variance, search)
    sizes = [block.size for block in found]
    curves = int(grid.is_known.sum())
    return {
        "delta": share * variance,
        "variance_share": share,
        "curves": curves,
        "biclusters": len(found),
        "unassigned_share": 1 - sum(sizes) / curves,
        "summed_h": sum((grid.h_score(block) for block in found), 0.0),
        "ten_largest_share": sum(sizes[:10]) / curves,
    }
