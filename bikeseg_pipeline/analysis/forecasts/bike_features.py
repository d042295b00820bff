"""What the model of bikes is told about a station, an origin and a target."""

from dataclasses import dataclass, field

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
from bikeseg_pipeline.analysis.forecasts.queue_runs import count_flows, run_queues
from bikeseg_pipeline.analysis.forecasts.spans import SLOTS_PER_DAY

LAGS = np.array([3, 12, 36, SLOTS_PER_DAY, 3 * SLOTS_PER_DAY])
# A segment's habits count for at most this many days of the station's own.
SEGMENT_DAYS = 1.0


@dataclass
class Description:
    # Simple guesses at the change in bikes, at the chance of empty, and at that of full.
    change: Features = field(default_factory=dict)
    empty: Features = field(default_factory=dict)
    full: Features = field(default_factory=dict)
    # Other features that are in bikes, or have a long tail.
    amounts: Features = field(default_factory=dict)
    others: Features = field(default_factory=dict)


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
        self.flows = count_flows(
            self.last_bikes, grid.measures["minutes_empty"], grid.measures["minutes_full"]
        )
        self.group_fill = groups.means(np.minimum(self.bikes / self.docks, 1.5))
        self.surprise = network_surprise(groups.network_mean(self.moves), self.days)

    def _happened(self, minutes: np.ndarray, guess: np.ndarray) -> np.ndarray:
        return ((minutes > 0) | (np.isnan(minutes) & guess)) + 0 * self.bikes

    def ceiling(self, cases: Cases) -> np.ndarray:
        """The most bikes to forecast: the capacity, unless the station has had more within a day."""
        most = lookback.trailing(self.bikes, cases, np.array([SLOTS_PER_DAY]))[2, 0]
        return known(
            np.maximum(self.capacity[cases.row], np.maximum(most, cases.latest(self.last_bikes))), np.inf
        )

    def describe(self, cases: Cases) -> Description:
        found = Description(others=calendar_features(self.grid, cases))
        now, docks = cases.latest(self.last_bikes), cases.latest(self.docks)
        for add in (self._present, self._habits, self._like_days, self._surroundings):
            add(found, cases, now, docks)
        for name, guesses, values in (("empty", found.empty, self.empty), ("full", found.full, self.full)):
            guesses[f"was_{name}"] = cases.latest(values)
            guesses[f"typical_{name}"], guesses[f"recent_{name}"], _ = lookback.typical(
                values, cases, self.days, 1
            )
            shares = lookback.trailing(values, cases, SPAN_SLOTS[2:])[0]
            guesses[f"of_day_{name}"], guesses[f"of_week_{name}"] = shares
        return found

    def _present(self, found: Description, cases: Cases, now: np.ndarray, docks: np.ndarray) -> None:
        """Where the station stands, and how it has moved of late."""
        mean, least, most, moved = lookback.trailing(self.bikes, cases, SPAN_SLOTS)
        top = np.maximum(most[-1], now)
        found.change |= {f"to_mean_of_{span}": mean[index] - now for index, span in enumerate(SPANS)}
        found.change["to_latest_slot"] = cases.latest(self.bikes) - now
        found.empty |= {"has_none": now < 0.5, "has_one_at_most": now < 1.5}
        found.full |= {"is_at_top": now > top - 0.5, "is_at_docks": now > docks - 0.5}
        found.amounts |= {
            "bikes": now,
            "docks": docks,
            "free_docks": np.maximum(docks - now, 0),
            "to_least_of_day": least[2] - now,
            "to_least_of_week": least[3] - now,
            "to_most_of_day": most[2] - now,
            "to_most_of_week": top - now,
            "unchanged_for": lookback.unchanged_for(self.bikes, cases),
        }
        found.amounts |= {f"moves_of_{span}": moved[index] for index, span in enumerate(SPANS)}
        changes = lookback.variogram(self.bikes, cases, LAGS)
        found.amounts |= {f"change_in_{lag}": changes[index] for index, lag in enumerate(LAGS)}
        found.others["fill"] = now / docks

    def _habits(self, found: Description, cases: Cases, now: np.ndarray, docks: np.ndarray) -> None:
        """The station's typical day. Its segment's stands in for the days that only the segment has seen."""

        def levels(at: Cases) -> tuple[np.ndarray, ...]:
            own, recent, days = lookback.typical(self.bikes, at, self.days, 0)
            smooth = lookback.typical(self.bikes, at, self.days, 2)[0]
            in_segment = at.of_rows(self.groups.segment)
            fill, _, segment_days = lookback.typical(self.group_fill, in_segment, self.days, 0)
            segment, share = docks * fill, days / (days + (segment_days - days).clip(1e-6, SEGMENT_DAYS))
            return *(segment + known(share * (each - segment), 0) for each in (own, recent, smooth)), days

        level, recent, smooth, days = levels(cases)
        usual, recent_usual, smooth_usual, _ = levels(cases.at_latest_slot())
        found.change |= {
            "to_typical": level - now,
            "to_recent_typical": recent - now,
            "typical_change": smooth - smooth_usual,
        }
        found.amounts |= {
            "to_typical_now": usual - now,
            "recent_typical_change": recent - recent_usual,
            "days_seen": days,
            "typical_moves": lookback.typical(self.moves, cases, self.days, 1)[0],
        }

    def _like_days(self, found: Description, cases: Cases, now: np.ndarray, docks: np.ndarray) -> None:
        """What earlier days would make of the bikes that it has now."""
        (
            found.change["mean_change"],
            found.amounts["change_spread"],
            found.amounts["level_spread"],
            found.others["slope"],
            found.others["still"],
            found.change["near_change"],
            found.empty["near_empty"],
            found.full["near_full"],
            found.amounts["near_days"],
        ) = lookback.analogues(self.bikes, self.empty, self.full, cases, self.days, now[:, 0])
        room = np.maximum(docks, now)[:, 0]
        level, found.amounts["replay_spread"], found.empty["replay_empty"], found.full["replay_full"] = (
            lookback.replays(self.bikes, cases, self.days, now[:, 0], room)
        )
        found.change["replay_change"] = level - now
        (
            found.change["queue_change"],
            found.amounts["queue_spread"],
            found.empty["queue_empty"],
            found.full["queue_full"],
        ) = run_queues(self.flows, cases, self.days, now[:, 0], room)

    def _surroundings(self, found: Description, cases: Cases, now: np.ndarray, docks: np.ndarray) -> None:
        """The fill of the neighbours, in this station's bikes, and how busy the network is."""
        group = cases.of_rows(self.groups.neighbours)
        level = docks * group.latest(self.group_fill)
        then = docks * lookback.typical(self.group_fill, group, self.days, 0)[0]
        usual = docks * lookback.typical(self.group_fill, group.at_latest_slot(), self.days, 0)[0]
        last_hour = docks * lookback.trailing(self.group_fill, group, SPAN_SLOTS[:1])[0, 0]
        found.change |= {"neighbours_change": then - usual, "neighbours_surplus": level - usual}
        found.amounts |= {"to_neighbours": level - now, "neighbours_trend": level - last_hour}
        found.others |= {name: values[cases.origin[:, None] - 1] for name, values in self.surprise.items()}
