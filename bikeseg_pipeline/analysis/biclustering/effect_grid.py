"""The grid of the models with effects or shifts, and both searches' steps on it.

Their H-scores do not follow from sums of moments, as the plain model's do, so each step fits its block anew.
A line is a station (axis 0) or a day (axis 1), and its crossings are the block's lines of the other axis.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bikeseg_pipeline.analysis.biclustering.carving import MANY_LINES, ROUNDING
from bikeseg_pipeline.analysis.biclustering.effects import BlockFit, Model, align, as_effect, mean_gaps
from bikeseg_pipeline.analysis.biclustering.grid import Block, Grid
from bikeseg_pipeline.analysis.biclustering.growth import (
    MOST_ALTERNATIONS,
    MOST_TRIAL_DAYS,
    MOST_TRIAL_STATIONS,
    NEIGHBOUR_RESIDUE,
    WORST_RESIDUE,
    richest_days,
)

MOST_ROUNDS = 20
# Backfitting ends when a round lowers the H-score by less than this share.
TOLERANCE = 1e-3
# In multiples of the residue that noise of size delta leaves against the seed's own station and day.
BREAK_EVEN_RESIDUE = 1.25
# What the calls of one step of growth cost, in cells visited.
VISITS_PER_STEP = 1000


@dataclass(frozen=True)
class EffectGrid(Grid):
    """Its cells are the curves at every time that some shift reads."""

    model: Model
    positions: np.ndarray
    """(shifts, T): where in a cell each shifted curve is."""

    @classmethod
    def of(cls, curves: np.ndarray, is_known: np.ndarray, times: np.ndarray, model: Model) -> Self:
        """Between its `times` a curve is a straight line, and beyond them it keeps its end value."""
        read_times, positions = np.unique(model.shifts[:, None] + times, return_inverse=True)
        interpolation = np.array([np.interp(read_times, times, spike) for spike in np.eye(len(times))])
        return cls(curves @ interpolation, is_known, model, positions.astype(np.uint32))

    def h_score(self, block: Block) -> float:
        return self.fit(block).h_score

    def fit(self, block: Block) -> BlockFit:
        return self._fit(block)[0]

    def grow(self, is_free: np.ndarray, seed: int, delta: float) -> tuple[Block, int]:
        block, visits = self._first_block(is_free, seed, delta)
        best = block._replace(size=0)
        for turn in range(2 * MOST_ALTERNATIONS):
            if (block := self._trimmed(block)).size < 2:
                break
            fit, axis = self.fit(block), turn % 2
            if fit.h_score <= delta and block.size > best.size:
                best = block
            elif turn >= 3:
                break
            crossings = block.stations if axis else block.days
            lines = np.flatnonzero(_along(axis, is_free)[:, crossings].all(axis=1))
            residues, curves = self._line_residues(axis, lines, crossings, fit)
            nearest = np.argsort(residues, kind="stable")[: np.sum(residues <= WORST_RESIDUE * delta)]
            fitting = nearest[np.cumsum((residues[nearest] - delta) * curves[nearest]) <= 0]
            visits += len(lines) * len(crossings) + block.size + VISITS_PER_STEP
            block = self._with_lines(block, axis, lines[fitting])
        return best, visits

    def carve(self, stations: np.ndarray, days: np.ndarray, delta: float) -> Block:
        block = self._trimmed(self.block(stations, days))
        while block.size >= 2:
            fit, residues = self._fit(block)
            if fit.h_score <= delta:
                return self._with_additions(block, fit, (stations, days), delta)
            block = self._trimmed(self._without_worst(block, residues, fit.h_score))
        return block

    def _fit(self, block: Block) -> tuple[BlockFit, np.ndarray]:
        """The fit, and each curve's residue."""
        cells = self._cells(0, block.stations, block.days)
        by_day, shifts = cells.T.copy(), np.zeros(cells.shape, np.int64)
        station_shares, day_shares = ((cells >= 0).sum(axis=axis) / block.size for axis in (1, 0))
        day_effects, h_score = np.zeros((len(block.days), self.positions.shape[1])), np.inf
        for _ in range(MOST_ROUNDS):
            gaps = mean_gaps(self.flat, self.positions, cells, shifts, day_effects)
            station_effects = as_effect(gaps - station_shares @ gaps, self.model.station_effect)
            gaps = mean_gaps(self.flat, self.positions, by_day, shifts.T.copy(), station_effects)
            template = day_shares @ gaps
            day_effects = as_effect(gaps - template, self.model.day_effect)
            shifts, residues = align(
                self.flat, self.positions, cells, station_effects, template + day_effects
            )
            before, h_score = h_score, residues.sum() / block.size
            if h_score >= before * (1 - TOLERANCE):
                break
        return BlockFit(template, station_effects, day_effects, self.model.shifts[shifts], h_score), residues

    def _fit_lines(self, axis: int, cells: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each line's effect and its curves' residues, where `expected` (crossings, T) stays as it is."""
        effect, shifts = self.model.effects[axis], np.zeros(cells.shape, np.int64)
        for _ in range(2 if self.model.max_shift and effect != "none" else 1):
            own = as_effect(mean_gaps(self.flat, self.positions, cells, shifts, expected), effect)
            shifts, residues = align(self.flat, self.positions, cells, own, expected)
        return own, residues

    def _line_residues(
        self, axis: int, lines: np.ndarray, crossings: np.ndarray, fit: BlockFit
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each line's mean residue against a fit, and its number of curves.

        An effect that is a curve uses up one of its line's curves. Else any two days would make a bicluster.
        """
        cells = self._cells(axis, lines, crossings)
        expected = fit.template + (fit.station_effects if axis else fit.day_effects)
        sums, curves = self._fit_lines(axis, cells, expected)[1].sum(axis=1), (cells >= 0).sum(axis=1)
        spare = curves - (self.model.effects[axis] == "curve")
        return np.divide(sums, spare, out=np.full(len(lines), np.inf), where=spare > 0), curves

    def _first_block(self, is_free: np.ndarray, seed: int, delta: float) -> tuple[Block, int]:
        """The cells that the curves of the seed's station and day predict, and the cells visited."""
        seed_lines = divmod(seed, is_free.shape[1])
        seed_curve, near, effects = self.flat[seed, self.positions[0]], [], []
        for axis, most in enumerate((MOST_TRIAL_STATIONS, MOST_TRIAL_DAYS)):
            crossing = np.array([seed_lines[1 - axis]])
            lines = np.flatnonzero(
                _along(axis, is_free)[:, crossing] & _along(axis, self.is_known)[:, crossing]
            )
            lines = np.roll(lines, -np.searchsorted(lines, seed_lines[axis]))  # The seed's line comes first.
            own, residues = self._fit_lines(axis, self._cells(axis, lines, crossing), seed_curve[None])
            kept = np.flatnonzero(residues <= NEIGHBOUR_RESIDUE * delta)
            kept = kept[:: 1 + len(kept) // most]
            near.append(lines[kept])
            effects.append(own[kept])

        stations, days = near
        cells = self._cells(1, days, stations)
        residues = align(self.flat, self.positions, cells, effects[1], seed_curve + effects[0])[1]
        noise = delta * (4 if self.model.effects == ("curve", "curve") else 2)
        gains = (BREAK_EVEN_RESIDUE * (cells >= 0) - residues / noise).astype(np.float32)
        # An effect that is a curve was read from the seed's own day or station, which fits it for that alone.
        for axis in (0, 1):
            if self.model.effects[axis] == "curve":
                _along(axis, gains)[0] = 0
        gains[~is_free[stations, days[:, None]]] = -np.inf
        chosen = richest_days(gains, np.arange(len(days)))
        visits = sum(is_free.shape) + gains.size + VISITS_PER_STEP
        joins = (gains[chosen].sum(axis=0) > 0) | (stations == seed_lines[0])
        return self.block(stations[joins], days[chosen]), visits

    def _without_worst(self, block: Block, residues: np.ndarray, h_score: float) -> Block:
        """The paper's deletions: of many lines, all that fit worse than the average; else the worst one."""
        is_known, lines = self.is_known[block.cells], (block.stations, block.days)
        means = [residues.sum(axis=1 - axis) / is_known.sum(axis=1 - axis) for axis in (0, 1)]
        for axis in (0, 1):
            fits = means[axis] <= h_score * (1 + ROUNDING)
            if len(fits) > MANY_LINES and not fits.all():
                return self._with_lines(block, axis, lines[axis][fits])
        # An axis that is down to its fewest lines loses one only when the other is too.
        axis = max((0, 1), key=lambda a: (len(lines[a]) > self._fewest_curves(1 - a), means[a].max()))
        return self._with_lines(block, axis, np.delete(lines[axis], means[axis].argmax()))

    def _with_additions(
        self, block: Block, fit: BlockFit, offered: tuple[np.ndarray, np.ndarray], delta: float
    ) -> Block:
        """The paper's additions: all days, then all stations, that fit no worse than the average."""
        size = 0
        while size < block.size:
            size = block.size
            for axis in (1, 0):
                lines = (block.stations, block.days)
                others = np.setdiff1d(offered[axis], lines[axis])
                residues, _ = self._line_residues(axis, others, lines[1 - axis], fit)
                added = others[residues <= fit.h_score + ROUNDING * delta]
                larger = self._with_lines(block, axis, np.union1d(lines[axis], added))
                if len(added) and (refit := self.fit(larger)).h_score <= delta:
                    block, fit = larger, refit
        return block

    def _fewest_curves(self, axis: int) -> int:
        """An effect that is a curve would fit a line's only curve perfectly."""
        return 2 if self.model.effects[axis] == "curve" else 1

    def _trimmed(self, block: Block) -> Block:
        """The block without the lines that have too few known curves in it."""
        while True:
            is_known = self.is_known[block.cells]
            stations, days = (is_known.sum(axis=1 - axis) >= self._fewest_curves(axis) for axis in (0, 1))
            if stations.all() and days.all():
                return block
            block = self.block(block.stations[stations], block.days[days])

    def _with_lines(self, block: Block, axis: int, lines: np.ndarray) -> Block:
        return self.block(block.stations, lines) if axis else self.block(lines, block.days)

    def _cells(self, axis: int, lines: np.ndarray, crossings: np.ndarray) -> np.ndarray:
        """(lines, crossings), as the kernels of `effects` take them."""
        stations, days = (crossings, lines[:, None]) if axis else (lines[:, None], crossings)
        return np.where(self.is_known[stations, days], stations * self.is_known.shape[1] + days, -1)


def _along(axis: int, cells: np.ndarray) -> np.ndarray:
    return cells.T if axis else cells
