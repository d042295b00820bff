"""The caller's curves, checked and put in the form that the searches work on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bikeseg_pipeline.analysis.biclustering.effect_grid import EffectGrid
from bikeseg_pipeline.analysis.biclustering.effects import Model
from bikeseg_pipeline.analysis.biclustering.grid import Grid
from bikeseg_pipeline.analysis.biclustering.plain_grid import PlainGrid
from bikeseg_pipeline.errors import NotEnoughData

# A time of day that fewer curves than this have, such as a nightly closure, is not scored.
LEAST_KNOWN_SHARE = 0.1


class Prepared(NamedTuple):
    grid: Grid
    """Its stations stand in an order that their curves decide, so the input's order changes no result."""
    source_rows: np.ndarray
    """Each station's row in the input."""
    is_scored_time: np.ndarray


def prepare(curves: ArrayLike, model: Model) -> Prepared:
    """A curve with a NaN at any scored time is unknown."""
    values = _checked(curves)
    has_value = ~np.isnan(values)
    is_scored_time = has_value.sum(axis=(0, 1)) >= LEAST_KNOWN_SHARE * has_value.any(axis=2).sum()
    is_known = (has_value | ~is_scored_time).all(axis=2) & is_scored_time.any()
    if (known := is_known.sum()) < 2:
        raise NotEnoughData(f"Biclusters need at least 2 complete day curves, and there are {known}.")
    if model.max_shift > values.shape[2]:
        raise ValueError(f"max_shift is {model.max_shift}, but the curves have only {values.shape[2]} steps.")

    scored = values.compress(is_scored_time, axis=2)
    scored[~is_known] = 0
    fingerprint = np.einsum("sdt,dt->s", scored, np.random.default_rng(0).random(scored.shape[1:]))
    source_rows = np.lexsort((is_known.sum(axis=1), fingerprint))
    scored, is_known = scored[source_rows], is_known[source_rows]
    if model == Model():
        return Prepared(PlainGrid.of(scored, is_known), source_rows, is_scored_time)
    grid = EffectGrid.of(scored, is_known, np.flatnonzero(is_scored_time), model)
    return Prepared(grid, source_rows, is_scored_time)


def _checked(curves: ArrayLike) -> np.ndarray:
    try:
        values = np.asarray(curves, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError("curves must be a regular array of numbers.") from None
    if values.ndim != 3:
        raise ValueError(f"curves must have the shape (stations, days, T), not {values.shape}.")
    if np.isinf(values).any():
        raise ValueError("curves holds infinite values; mark unknown curves with NaN.")
    return values
