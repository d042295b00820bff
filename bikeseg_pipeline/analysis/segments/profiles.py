"""Which stations can be segmented, and their typical working day and day off."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bikeseg_pipeline.analysis.station_signal import (
    MIN_TRIPS_PER_DAY,
    SLOTS_PER_DAY,
    Signal,
    bridge_gaps,
    known_mean,
    open_times,
    ratio,
    regular_times,
)
from bikeseg_pipeline.errors import NotEnoughData

WORKING_DAY, DAY_OFF = "working day", "day off"
DAYS_PER_WEEK = {WORKING_DAY: 5, DAY_OFF: 2}
# A station's typical day must be known for this share of the network's regular hours.
MIN_PROFILE_SHARE = 0.75
# Single trips are spikes, so flow is blurred over about half an hour.
FLOW_BLUR_SLOTS = 1.5
STATIONS_PER_CHUNK = 64


@dataclass(frozen=True)
class DayKind:
    """Working days or days off: their positions in the signal, and the slots at which the network is open."""

    name: str
    days: np.ndarray
    is_regular: np.ndarray


@dataclass(frozen=True)
class Profiles:
    """`stations` are the positions in `signal` of those that take part. `left_out` says why not."""

    signal: Signal
    stations: np.ndarray
    left_out: dict[int, str]
    coverage: np.ndarray
    is_open: np.ndarray
    kinds: list[DayKind]
    movements: np.ndarray
    """(stations, days): the mean change from one slot to the next."""
    day_weights: np.ndarray
    relevance: np.ndarray
    """(stations, days): a factor on the day weights, which is under 1 before a station changed."""

    @cached_property
    def typical_days(self) -> np.ndarray:
        """(stations, kinds, 72): complete, but for NaN where the network is usually closed."""
        means = self.mean_days(self.day_weights[None])[0]
        for position, kind in enumerate(self.kinds):
            means[:, position] = np.where(kind.is_regular, bridge_gaps(means[:, position]), np.nan)
        return means

    @property
    def shares(self) -> np.ndarray:
        """How much each kind of day counts: its share of a week."""
        days = np.array([DAYS_PER_WEEK[kind.name] for kind in self.kinds])
        return days / days.sum()

    def blocks(self, count: int) -> np.ndarray:
        """(blocks, days) booleans: at most `count` runs of days, each with its part of every kind of day.

        Today's fill says much about tomorrow's by itself, so scattered days would not be independent.
        """
        blocks = np.zeros((count, len(self.day_weights)), dtype=bool)
        for kind in self.kinds:
            for block, days in enumerate(np.array_split(kind.days, count) if len(kind.days) > 1 else []):
                blocks[block, days] = True
        return blocks[blocks.any(axis=1)]

    def mean_days(self, weights: np.ndarray) -> np.ndarray:
        """(weightings, days) -> (weightings, stations, kinds, 72), NaN where no weighted day is known."""
        means = np.empty((len(weights), len(self.stations), len(self.kinds), SLOTS_PER_DAY), dtype=np.float32)
        for start in range(0, len(self.stations), STATIONS_PER_CHUNK):
            chunk = slice(start, start + STATIONS_PER_CHUNK)
            for position, kind in enumerate(self.kinds):
                values = self.signal.values[np.ix_(self.stations[chunk], kind.days)]
                is_known = ~np.isnan(values) & kind.is_regular
                own = weights[:, kind.days] * self.relevance[chunk, None, kind.days]
                mean = ratio(own @ np.where(is_known, values, 0), own @ is_known)
                means[:, chunk, position] = mean.swapaxes(0, 1)
        return _blur(means) if self.signal.kind == "flow" else means


def profile_stations(
    signal: Signal, min_coverage: float = 0.5, is_unusual: np.ndarray | None = None, fewest: int = 2
) -> Profiles:
    """Sort out the stations with too little data, and weigh the days. Unusual days count for nothing."""
    is_known = ~np.isnan(signal.values)
    is_open = open_times(is_known)
    if not is_open.any():
        raise NotEnoughData(f"no station's {signal.kind} is known in this period")
    is_used = is_open if is_unusual is None else is_open & ~is_unusual[:, None]
    if not is_used.any():
        raise NotEnoughData("every day of this period is unusual or excluded")
    kinds = _day_kinds(signal.is_working_day, is_used)
    coverage = (is_known & is_used).sum(axis=(1, 2)) / is_used.sum()

    # A later reason replaces an earlier one, so the most basic comes last.
    left_out: dict[int, str] = {}
    needed = f"{100 * min_coverage:g} % is needed"
    known = "in use" if signal.kind == "flow" else "known"
    for kind in kinds:
        share = is_known[:, kind.days].any(axis=1)[:, kind.is_regular].mean(axis=1)
        for station in np.flatnonzero(share < MIN_PROFILE_SHARE).tolist():
            left_out[station] = f"only {int(100 * share[station])} % of its typical {kind.name} is known"
    for station in np.flatnonzero(coverage < min_coverage).tolist():
        left_out[station] = f"{known} for {int(100 * coverage[station])} % of the time, and {needed}"
    for station in np.flatnonzero(signal.is_too_quiet).tolist():
        left_out[station] = f"under {MIN_TRIPS_PER_DAY:g} trip a day"
    for station in np.flatnonzero(~(is_known & is_open).any(axis=(1, 2))).tolist():
        left_out[station] = (
            "no trips in this period" if signal.kind == "flow" else "no readings in this period"
        )

    stations = np.setdiff1d(np.arange(len(coverage)), list(left_out))
    if len(stations) < fewest:
        example = f" (the best of the rest: {left_out[max(left_out, key=coverage.item)]})" if left_out else ""
        raise NotEnoughData(
            f"segments need {fewest} station{'s' * (fewest > 1)} with enough data; "
            f"{len(stations)} of {len(coverage)} have it{example}"
        )
    movements = np.array([known_mean(np.abs(np.diff(signal.values[each])), axis=1) for each in stations])
    weights = _day_weights(movements, kinds)
    relevance = np.ones(movements.shape)
    reasons = dict(sorted(left_out.items()))
    return Profiles(signal, stations, reasons, coverage, is_open, kinds, movements, weights, relevance)


def _day_kinds(is_working_day: np.ndarray, is_open: np.ndarray) -> list[DayKind]:
    """The kinds of day that the period has. A scrap, such as a Saturday's first hour, is not enough."""
    kinds = []
    for name, is_of_kind in ((WORKING_DAY, is_working_day), (DAY_OFF, ~is_working_day)):
        days = np.flatnonzero(is_of_kind & is_open.any(axis=1))
        kinds.append(DayKind(name, days, regular_times(is_open[days])))
    most_slots = max(kind.is_regular.sum() for kind in kinds)
    return [kind for kind in kinds if 2 * kind.is_regular.sum() >= most_slots]


def _day_weights(movements: np.ndarray, kinds: list[DayKind]) -> np.ndarray:
    """Quiet days count less: when few bikes move, a station shows where they were left, not how it is used.

    The weight is the square of a day's movement against a busy day of its kind. It stops at 1, so that a
    flapping feed cannot take over. The last day counts twice the first, as networks drift.
    """
    by_day = np.nan_to_num(known_mean(movements, axis=0))
    weights = np.zeros(len(by_day))
    for kind in kinds:
        movement = by_day[kind.days]
        busy = np.quantile(movement, 0.75)
        weights[kind.days] = (movement / busy).clip(0.1, 1) ** 2 if busy > 0 else 1
    return weights * np.geomspace(0.5, 1, len(weights))


def _blur(curves: np.ndarray) -> np.ndarray:
    slots = np.arange(SLOTS_PER_DAY, dtype=np.float32)
    apart = np.abs(slots[:, None] - slots)
    kernel = np.exp(-0.5 * (apart / FLOW_BLUR_SLOTS) ** 2) * (apart <= 4 * FLOW_BLUR_SLOTS)
    is_known = ~np.isnan(curves)
    return np.where(is_known, ratio(np.where(is_known, curves, 0) @ kernel, is_known @ kernel), np.nan)
