"""The number of bikes that loses the fewest trips before a van comes again."""

import math
from dataclasses import dataclass

import numpy as np

from bikeseg_pipeline.analysis.demand.queue import expected_losses

# A level is nearly as good as the best if it loses at most this many trips more, or this share more.
NEARLY_TRIPS, NEARLY_SHARE = 0.25, 0.05
# The most bikes that are advised for a station without docks.
DOCKLESS_BIKES = 40
# Losses are followed for this many times the mean wait for a van.
_WAITS = 3
# The chances that a day off, and a working day, are followed by a day off or a working day.
_NEXT_DAY = np.array([[0.5, 0.5], [0.2, 0.8]])


@dataclass(frozen=True)
class Outlook:
    """The next van comes at a random time, so a later loss counts by the chance that none has come."""

    grouping: float
    hours_to_next_van: float

    @property
    def hours(self) -> int:
        """How far ahead the rates must go."""
        return math.ceil(_WAITS * self.hours_to_next_van)

    def losses(self, rates: np.ndarray, docks: int | None, bikes: int) -> np.ndarray:
        """The trips lost until the next van, by the bikes now. There is room for `bikes` in any case."""
        return self._losses(rates, np.zeros(max(_places(docks), bikes) + 1), docks)[0]

    def targets(self, rates: np.ndarray, docks: int | None) -> np.ndarray:
        """`best_levels` for each kind of day and hour, from `rates` as (2, 24, 2)."""
        afterwards = np.zeros((2, _places(docks) + 1))
        for _ in range(1 + math.ceil(self.hours / 24)):
            losses = np.array([self._losses(*kind, docks) for kind in zip(rates, afterwards, strict=True)])
            afterwards = _NEXT_DAY @ losses[:, 0]
        return best_levels(losses, docks is None)

    def _losses(self, rates: np.ndarray, afterwards: np.ndarray, docks: int | None) -> np.ndarray:
        discount = math.exp(-1 / self.hours_to_next_van)
        return expected_losses(
            np.ascontiguousarray(rates), afterwards, self.grouping, discount, docks is None
        )


def with_both_kinds(rates: np.ndarray) -> np.ndarray:
    """(stations, cells, 2) without NaN. An unseen kind of day is like the other, and a closed hour is 0."""
    by_kind = rates.reshape(-1, 2, 24, 2)
    is_unseen = np.isnan(by_kind).all(axis=(2, 3), keepdims=True)
    return np.nan_to_num(np.where(is_unseen, by_kind[:, ::-1], by_kind)).reshape(rates.shape)


def best_levels(losses: np.ndarray, is_dockless: bool = False) -> np.ndarray:
    """For each row of losses by bikes: the target, and the two ends of the range that is nearly as good.

    Of levels that tie, the middle one is the target. Without docks more is never worse, so it is the low end.
    """
    least = losses.min(axis=-1, keepdims=True)
    first, last = _ends(losses <= least + 1e-3)
    low, high = _ends(losses <= least + np.maximum(NEARLY_TRIPS, NEARLY_SHARE * least))
    return np.stack([low if is_dockless else (first + last) // 2, low, high], axis=-1)


def _places(docks: int | None) -> int:
    return DOCKLESS_BIKES if docks is None else docks


def _ends(is_good: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return is_good.argmax(axis=-1), is_good.shape[-1] - 1 - is_good[..., ::-1].argmax(axis=-1)
