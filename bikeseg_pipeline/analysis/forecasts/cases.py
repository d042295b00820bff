"""The questions that a model is asked: which row, from which origin, about which later slots."""

from typing import NamedTuple

import numpy as np

from bikeseg_pipeline.analysis.forecasts.spans import BANDS, SILENT_DAYS, SLOTS_PER_DAY, STEPS

LONGEST_SILENCE = SILENT_DAYS * SLOTS_PER_DAY
# A training case has one target between each two of these steps, as near targets are few but matter as much.
_STRATA = np.array([0, 4, 14, 40, STEPS])
# The shares of training cases that are made to look like a silent station, and like a new one.
_SILENT_SHARE = 0.04
_NEW_SHARE = 0.08
FOLDS = 4
# Horizons of more than a day, from an old reading, make a band of their own.
BAND_COUNT = len(BANDS) + 1


class Cases(NamedTuple):
    """A case may use the slots of its row from `since` to before `origin`."""

    row: np.ndarray  # (cases,)
    since: np.ndarray  # (cases,)
    origin: np.ndarray  # (cases,)
    target: np.ndarray  # (cases, targets): the slots to forecast, in rising order.

    @property
    def steps(self) -> np.ndarray:
        """How far ahead each target is: 1 for the origin's own slot."""
        return self.target - self.origin[:, None] + 1

    def part(self, which: slice | np.ndarray) -> "Cases":
        return Cases(*(np.ascontiguousarray(field[which]) for field in self))

    def of_rows(self, rows: np.ndarray) -> "Cases":
        """The same questions about the whole history of other rows, one for each station."""
        return self._replace(row=rows[self.row], since=np.zeros_like(self.since))

    def at_latest_slot(self) -> "Cases":
        return self._replace(target=self.origin[:, None] - 1)

    def latest(self, values: np.ndarray) -> np.ndarray:
        """The value just before each origin: (cases, 1)."""
        return values[self.row, self.origin - 1][:, None]

    def outcomes(self, values: np.ndarray) -> np.ndarray:
        return values[self.row[:, None], self.target]


def training_cases(values: np.ndarray, max_cases: int) -> Cases:
    """A seeded sample of the origins that follow a known value."""
    random, length = np.random.default_rng(0), values.shape[1]
    is_known = ~np.isnan(values[:, :-1])
    # The first day has no earlier ones to learn from, unlike any day that will be forecast.
    first = is_known.any(axis=0).argmax()
    is_known[:, : first + SLOTS_PER_DAY * (is_known.any(axis=0).sum() > 4 * SLOTS_PER_DAY)] = False
    cells = np.flatnonzero(is_known)
    count = min(max_cases, len(cells) // 2 + 1)
    # Later origins are more like those that will be forecast, in their season and their length of history.
    weights = np.sqrt(cells % (length - 1) + 1 - first)
    row, latest = np.divmod(np.sort(random.choice(cells, count, p=weights / weights.sum())), length - 1)

    def spells(share: float) -> np.ndarray:
        return (LONGEST_SILENCE ** random.random(count)).astype(np.int64) * (random.random(count) < share)

    origin, silence, age = latest + 1, spells(_SILENT_SHARE), spells(_NEW_SHARE)
    ahead = silence[:, None] + random.integers(_STRATA[:-1], _STRATA[1:], (count, len(_STRATA) - 1))
    # Targets past the end wrap round to near ones, rather than pile up on the last slot.
    ahead = np.sort(ahead % (length - origin)[:, None], axis=1)
    return Cases(row, np.where(age, origin - age, 0).clip(0), origin, origin[:, None] + ahead)


def band_of(steps: np.ndarray) -> np.ndarray:
    return np.searchsorted(list(BANDS.values()), steps)


def folds_of(cases: Cases) -> np.ndarray:
    """The fold of each target. Whole days take turns, or parts of days if there are few."""
    span = min(SLOTS_PER_DAY, np.ptp(cases.target) // FOLDS + 1)
    return cases.target // span % FOLDS


def current_cases(values: np.ndarray, targets: np.ndarray, silent_until: int) -> Cases:
    """A case for each row that has a value from the slot `silent_until` on. Its origin follows its last."""
    is_known = ~np.isnan(values)
    origin = values.shape[1] - is_known[:, ::-1].argmax(axis=1)
    row = np.flatnonzero(is_known.any(axis=1) & (origin > silent_until))
    return Cases(row, np.zeros_like(row), origin[row], np.tile(targets, (len(row), 1)))
