"""What the model of bikes is told about a station, an origin and a target."""

from typing import NamedTuple

import numpy as np

from bikeseg_pipeline.analysis.forecasts import lookback
from bikeseg_pipeline.analysis.forecasts.cases import Cases
from bikeseg_pipeline.analysis.forecasts.features import (
    SPAN_SLOTS,
    SPANS,
    Features,
    calendar_features,
    known,
    network_surprise,
)
from bikeseg_pipeline.analysis.forecasts.grid import Grid
from bikeseg_pipeline.analysis.forecasts.groups import Groups
from bikeseg_pipeline.analysis.forecasts.spans import SLOTS_PER_DAY

LAGS = np.array([3, 12, 36, SLOTS_PER_DAY, 3 * SLOTS_PER_DAY])
# A segment's habits count as much as this many days of the station's own.
SEGMENT_DAYS = 0.3


class Described(NamedTuple):
    guesses: Features  # Simple estimates of the change in bikes, which the model weighs.
    amounts: Features  # Other features that are in bikes, or have a long tail.
    others: Features


class BikeFeatures:
    """A station is `empty` or `full` in a slot if it was so for any part of it."""

    def __init__(self, grid: Grid, groups: Groups, capacity: np.ndarray) -> None:
        self.grid, self.groups, self.days = grid, groups, grid.earlier_days
        self.bikes = grid.bikes(capacity)
        self.capacity = capacity = capacity.astype(np.float32)[:, None]
        self.last_bikes = known(grid.measures["last_bikes"], self.bikes)
        # Where the capacity is unknown, the most bikes so far stand in for it.
        self.docks = np.broadcast_to(capacity, self.bikes.shape).copy()
        is_unknown = np.isnan(capacity[:, 0])
        self.docks[is_unknown] = np.fmax.accumulate(np.fmax(self.bikes[is_unknown], 1), axis=1)
        self.empty = self._happened(grid.measures["minutes_empty"], self.bikes < 0.75)
        self.full = self._happened(grid.measures["minutes_full"], self.bikes > capacity - 0.75)
        self.moves = np.abs(np.diff(self.bikes, axis=1, prepend=np.float32(np.nan)))
        self.group_fill = groups.means(np.minimum(self.bikes / self.docks, 1.5))
        self.surprise = network_surprise(groups.network_mean(self.moves), self.days)

    def _happened(self, minutes: np.ndarray, guess: np.ndarray) -> np.ndarray:
        return ((minutes > 0) | (np.isnan(minutes) & guess)) + 0 * self.bikes

    def describe(self, cases: Cases) -> Described:
        parts = [part(cases) for part in (self._present, self._habits, self._like_days, self._surroundings)]
        return Described(
            *({k: v for part in kind for k, v in part.items()} for kind in zip(*parts, strict=True))
        )

    def _present(self, cases: Cases) -> Described:
        """Where the station stands, and how it has moved of late."""
        now, docks = cases.latest(self.last_bikes), cases.latest(self.docks)
        mean, least, most, moved = lookback.trailing(self.bikes, cases, SPAN_SLOTS)
        top = np.maximum(most[-1], now)
        guesses = {f"to_mean_of_{span}": mean[index] - now for index, span in enumerate(SPANS)}
        guesses["to_latest_slot"] = cases.latest(self.bikes) - now
        amounts = {
            "bikes": now,
            "docks": docks,
            "free_docks": np.maximum(docks - now, 0),
            "to_least_of_day": least[2] - now,
            "to_least_of_week": least[3] - now,
            "to_most_of_day": most[2] - now,
            "to_most_of_week": top - now,
            "unchanged_for": lookback.unchanged_for(self.bikes, cases),
        }
        amounts |= {f"moves_of_{span}": moved[index] for index, span in enumerate(SPANS)}
        changes = lookback.variogram(self.bikes, cases, LAGS)
        amounts |= {f"change_in_{lag}": changes[index] for index, lag in enumerate(LAGS)}
        others = calendar_features(self.grid, cases) | {
            "fill": now / docks,
            "has_none": now < 0.5,
            "has_one_at_most": now < 1.5,
            "is_at_top": now > top - 0.5,
            "is_at_docks": now > docks - 0.5,
            "was_empty": cases.latest(self.empty),
            "was_full": cases.latest(self.full),
        }
        return Described(guesses, amounts, others)

    def _habits(self, cases: Cases) -> Described:
        """The station's typical day. The fewer days it has, the more its segment's stands in."""
        now, docks, start = cases.latest(self.last_bikes), cases.latest(self.docks), cases.at_latest_slot()

        def levels(at: Cases) -> tuple[np.ndarray, ...]:
            own, recent, weight = lookback.typical(self.bikes, at, self.days, 0)
            smooth = lookback.typical(self.bikes, at, self.days, 2)[0]
            segment = (
                docks * lookback.typical(self.group_fill, at.of_rows(self.groups.segment), self.days, 0)[0]
            )
            trust = weight / (weight + SEGMENT_DAYS)
            shrunk = (segment + known(trust * (each - segment), 0) for each in (own, recent, smooth))
            return *shrunk, segment, weight

        level, recent, smooth, segment, weight = levels(cases)
        usual, recent_usual, smooth_usual, segment_usual, _ = levels(start)
        guesses = {
            "to_typical": level - now,
            "to_recent_typical": recent - now,
            "typical_change": smooth - smooth_usual,
            "segment_change": segment - segment_usual,
            "to_segment": segment - now,
        }
        amounts = {
            "to_typical_now": usual - now,
            "recent_typical_change": recent - recent_usual,
            "days_seen": weight,
            "typical_moves": lookback.typical(self.moves, cases, self.days, 1)[0],
        }
        others = {}
        for name, values in (("empty", self.empty), ("full", self.full)):
            others[f"typically_{name}"], others[f"recently_{name}"], _ = lookback.typical(
                values, cases, self.days, 1
            )
            others[f"{name}_of_day"], others[f"{name}_of_week"] = lookback.trailing(
                values, cases, SPAN_SLOTS[2:]
            )[0]
        return Described(guesses, amounts, others)

    def _like_days(self, cases: Cases) -> Described:
        """What earlier days would make of the bikes that it has now."""
        now = cases.latest(self.last_bikes)
        docks = np.maximum(cases.latest(self.docks), now)
        change, spread, level_spread, slope, still, near_change, near_empty, near_full, near = (
            lookback.analogues(self.bikes, self.empty, self.full, cases, self.days, now[:, 0])
        )
        replay, replay_spread, replay_empty, replay_full = lookback.replays(
            self.bikes, cases, self.days, now[:, 0], docks[:, 0]
        )
        return Described(
            {"mean_change": change, "near_change": near_change, "replay_change": replay - now},
            {
                "change_spread": spread,
                "level_spread": level_spread,
                "replay_spread": replay_spread,
                "near_days": near,
            },
            {
                "slope": slope,
                "still": still,
                "near_empty": near_empty,
                "near_full": near_full,
                "replay_empty": replay_empty,
                "replay_full": replay_full,
            },
        )

    def _surroundings(self, cases: Cases) -> Described:
        """The fill of the neighbours and the network, in this station's bikes, and how busy the day is."""
        now, docks = cases.latest(self.last_bikes), cases.latest(self.docks)
        guesses, amounts = {}, {}
        for name, rows in (("neighbours", self.groups.neighbours), ("network", self.groups.network)):
            group = cases.of_rows(rows)
            fill = group.latest(self.group_fill)
            then = lookback.typical(self.group_fill, group, self.days, 0)[0]
            usual = lookback.typical(self.group_fill, group.at_latest_slot(), self.days, 0)[0]
            guesses[f"{name}_change"] = (then - usual) * docks
            guesses[f"{name}_surplus"] = (fill - usual) * docks
            amounts[f"to_{name}"] = fill * docks - now
            amounts[f"{name}_trend"] = (
                fill - lookback.trailing(self.group_fill, group, SPAN_SLOTS[:1])[0, 0]
            ) * docks
        return Described(
            guesses, amounts, {k: v[cases.origin[:, None] - 1] for k, v in self.surprise.items()}
        )
