"""Fitting a block of curves with station effects, day effects and shifts in time.

The model is curve(t + shift) = template(t) + station effect(t) + day effect(t) + noise. It is fitted by
least squares, one term at a time (backfitting), which also copes with unknown curves.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, NamedTuple, get_args

import numpy as np

from bikeseg_pipeline.analysis.biclustering.moments import kernel

Effect = Literal["none", "constant", "curve"]
SHIFTS_PER_STEP = 2


@dataclass(frozen=True)
class Model:
    """How a bicluster's curves may differ from its template; see `FunctionalBiclustering`."""

    station_effect: Effect = "none"
    day_effect: Effect = "none"
    max_shift: float = 0

    def __post_init__(self) -> None:
        for name in ("station_effect", "day_effect"):
            if (effect := getattr(self, name)) not in get_args(Effect):
                raise ValueError(f"{name} must be one of {', '.join(get_args(Effect))}, not {effect!r}.")
        if not (isinstance(self.max_shift, Real) and 0 <= self.max_shift < math.inf):
            raise ValueError(f"max_shift must be a number from 0 up, not {self.max_shift!r}.")

    @property
    def effects(self) -> tuple[Effect, Effect]:
        """By axis: the stations', then the days'."""
        return self.station_effect, self.day_effect

    @property
    def shifts(self) -> np.ndarray:
        """The shifts that are tried, in steps. The smallest come first, and win a tie."""
        most = int(self.max_shift * SHIFTS_PER_STEP)
        return np.array(sorted(range(-most, most + 1), key=abs)) / SHIFTS_PER_STEP


class BlockFit(NamedTuple):
    """A block's curves, each moved back by its shift, are about template + station effect + day effect."""

    template: np.ndarray
    station_effects: np.ndarray
    day_effects: np.ndarray
    shifts: np.ndarray
    h_score: float


def as_effect(gaps: np.ndarray, effect: Effect) -> np.ndarray:
    """The part of `gaps` (lines, T) that an effect of this kind can account for."""
    if effect == "constant":
        return np.repeat(gaps.mean(axis=1, keepdims=True), gaps.shape[1], axis=1)
    return gaps if effect == "curve" else np.zeros_like(gaps)


# In both kernels, `cells` (lines, crossings) points into `curves`, and is -1 where a curve is unknown.
# A curve moved back by shift number k is `curves[cell, positions[k]]`.


@kernel
def mean_gaps(
    curves: np.ndarray, positions: np.ndarray, cells: np.ndarray, shifts: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """(lines, T): how far each line's shifted curves lie above `expected` (crossings, T), on average."""
    gaps = np.zeros((len(cells), positions.shape[1]))
    for line in range(len(cells)):
        known = 0
        for crossing in range(cells.shape[1]):
            cell, shift = cells[line, crossing], shifts[line, crossing]
            if cell >= 0:
                known += 1
                for time in range(positions.shape[1]):
                    gaps[line, time] += curves[cell, positions[shift, time]] - expected[crossing, time]
        for time in range(positions.shape[1]):
            gaps[line, time] /= max(known, 1)
    return gaps


@kernel
def align(
    curves: np.ndarray, positions: np.ndarray, cells: np.ndarray, own: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each curve's best shift towards `own` (lines, T) + `expected` (crossings, T), and its residue then."""
    shifts, residues = np.zeros(cells.shape, np.int64), np.zeros(cells.shape)
    target = np.empty(positions.shape[1])
    for line in range(len(cells)):
        for crossing in range(cells.shape[1]):
            cell, least = cells[line, crossing], np.inf
            if cell < 0:
                continue
            for time in range(len(target)):
                target[time] = own[line, time] + expected[crossing, time]
            for shift in range(len(positions)):
                squares = 0.0
                for time in range(len(target)):
                    squares += (curves[cell, positions[shift, time]] - target[time]) ** 2
                if squares < least:
                    least, shifts[line, crossing] = squares, shift
            residues[line, crossing] = least / len(target)
    return shifts, residues
