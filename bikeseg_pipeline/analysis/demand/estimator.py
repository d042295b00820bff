"""The scikit-learn face of demand, lost trips, targets and dock advice."""

from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from bikeseg_pipeline.analysis.demand import advice, frames
from bikeseg_pipeline.analysis.demand.estimation import Observations, demand_from
from bikeseg_pipeline.analysis.demand.history import History
from bikeseg_pipeline.analysis.demand.options import DemandOptions
from bikeseg_pipeline.analysis.demand.stock import stock_frame
from bikeseg_pipeline.analysis.demand.user_history import history_of
from bikeseg_pipeline.analysis.parallel import one_native_thread
from bikeseg_pipeline.analysis.user_frames import (
    by_id,
    check_columns,
    checked_options,
    id_text,
    local_days,
    numbered_ids,
    times_in,
    with_plain_ids,
    working_days,
)
from bikeseg_pipeline.errors import BadInput, NotEnoughData
from bikeseg_pipeline.figures import demand as figures
from bikeseg_pipeline.figures.style import paper_figure

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

DEFAULT = DemandOptions()
# Between readings that are further apart, too much happens unseen.
LONGEST_GAP_MINUTES = 180
# Fewer hours with data than this say too little of a day.
FEWEST_HOURS = 12
DOCKS_MOVED_SHARE = 0.02
RATES = ["pickups", "returns", "lost_pickups", "lost_returns"]


class DemandEstimator(BaseEstimator):
    """Estimate the trips that riders wanted, and those lost at empty and full stations.

    `hold_minutes` is the longest gap between two readings that still counts as known. The other parameters
    are the settings of `[demand]` in docs/settings.md, and `timezone` as for `StationSegmenter`.

    Attributes
    ----------
    demand_ : The rows of `station_demand`: wanted and lost trips by station, kind of day and hour.
    losses_, docks_, dock_advice_ : By station id, those of `station_losses`, `station_docks`, `dock_advice`.
    network_ : The one row of `network_demand`.
    targets_, dock_moves_, van_visits_, stock_ : Those of `station_targets`, `dock_moves`, `van_visits` and
        `station_stock`.
    """

    demand_: pd.DataFrame
    losses_: pd.DataFrame
    docks_: pd.DataFrame
    dock_advice_: pd.DataFrame
    network_: pd.DataFrame
    targets_: pd.DataFrame
    dock_moves_: pd.DataFrame
    van_visits_: pd.DataFrame
    stock_: pd.DataFrame

    def __init__(
        self,
        *,
        hold_minutes: float = 120,
        nearby_metres: float = DEFAULT.nearby_metres,
        hours_to_next_van: float = DEFAULT.hours_to_next_van,
        docks_to_move: int | None = None,
        timezone: str | None = None,
    ) -> None:
        self.hold_minutes = hold_minutes
        self.nearby_metres = nearby_metres
        self.hours_to_next_van = hours_to_next_van
        self.docks_to_move = docks_to_move
        self.timezone = timezone

    def fit(
        self,
        readings: pd.DataFrame | None = None,
        trips: pd.DataFrame | None = None,
        stations: pd.DataFrame | None = None,
        segments: pd.Series | None = None,
    ) -> Self:
        """Readings or trips will do, but lost trips need readings. Either may have `is_working_day`.

        `readings` has `station_id`, `time` and `bikes`, and should have free `docks` or `capacity`.
        `trips` has `start_station_id`, `started_at`, `end_station_id` and `ended_at`. `stations` may give
        `capacity`, `lat` and `lon`. Stations with little data are drawn toward their `segments`.
        """
        history, zone = history_of(readings, trips, stations, segments, self.timezone)
        visits = self.fit_history(history).van_visits_
        for column in ("started_after", "ended_before"):
            visits[column] = visits[column].dt.tz_convert(zone)
        self._zone = zone
        return self

    def fit_history(self, history: History) -> Self:
        """As `fit`, on the readings and trips as arrays."""
        options = checked_options(DemandOptions, self.get_params())
        if not (isinstance(self.hold_minutes, Real) and self.hold_minutes > 0):
            raise BadInput(f"hold_minutes must be a positive number, not {self.hold_minutes!r}.")
        if not (history.readings.bikes >= 0).any() and not len(history.trip_ends.time):
            raise NotEnoughData("demand needs readings that count bikes, or trips with both ends")
        gap_minutes = min(self.hold_minutes, LONGEST_GAP_MINUTES)
        stock, seen = stock_frame(history), Observations.of(history, gap_minutes)
        history = history.without_trip_ends()
        with one_native_thread():
            demand = demand_from(history, seen, options.nearby_metres)
        if np.isfinite(demand.rates).any(axis=(0, 2)).sum() < FEWEST_HOURS:
            raise NotEnoughData(
                f"demand needs trips, or {FEWEST_HOURS} hours of readings at most {gap_minutes} minutes apart"
            )

        docks, budget = frames.dock_frame(history, demand), options.docks_to_move
        budget = round(DOCKS_MOVED_SHARE * docks.usable_docks.sum()) if budget is None else budget
        advised, moves = advice.dock_advice_frames(history, demand, docks, budget)
        self.demand_ = with_plain_ids(frames.demand_frame(history, demand))
        self.losses_ = with_plain_ids(frames.loss_frame(history, demand)).set_index("station_id")
        self.network_ = frames.network_frame(history, demand)
        self.docks_ = with_plain_ids(docks).set_index("station_id")
        self.targets_ = with_plain_ids(advice.target_frame(history, demand, docks, options.hours_to_next_van))
        self.dock_advice_, self.dock_moves_ = (
            with_plain_ids(advised).set_index("station_id"),
            with_plain_ids(moves),
        )
        self.van_visits_ = with_plain_ids(frames.van_frame(history, demand)).reset_index(drop=True)
        self.stock_ = with_plain_ids(stock)
        self._zone = self.timezone
        return self

    def predict(self, slots: pd.DataFrame) -> pd.DataFrame:
        """For each row's `station_id` and `slot_start`, the usual wanted and lost trips an hour, or NaN."""
        check_is_fitted(self)
        check_columns(slots, "slots", "station_id", "slot_start")
        times = times_in(slots, "slots", "slot_start", self._zone)
        days = local_days(times)
        distinct, day = np.unique(days, return_inverse=True)
        is_working_day = working_days(distinct, [(slots, "slots", days)])[day]
        _, (asked, fitted) = numbered_ids(slots.station_id, self.demand_.station_id)
        rates = self.demand_.set_index([fitted, "is_working_day", "hour"])[RATES]
        found = rates.reindex(pd.MultiIndex.from_arrays([asked, is_working_day, times.hour]))
        return slots[["station_id", "slot_start"]].assign(**{name: found[name].to_numpy() for name in RATES})

    def plot(self, station_id: Any = None) -> "Figure":
        """Wanted and lost trips through the day, in the whole network or at one station."""
        check_is_fitted(self)
        rows = self.demand_
        if (
            station_id is not None
            and (rows := rows[id_text(rows.station_id) == id_text([station_id])[0]]).empty
        ):
            raise BadInput(f"station_id: no demand is known of {station_id!r}.")
        days = {
            "working day" if is_working else "day off": own.groupby("hour")[RATES].sum().reindex(range(24))
            for is_working, own in list(rows.groupby("is_working_day"))[::-1]
        }
        by_kind = {kind: day.to_dict("list") for kind, day in days.items()}
        return paper_figure(figures.by_hour(by_kind, has_losses=bool(rows.lost_pickups.notna().any())))

    def plot_losses(self, stations: pd.DataFrame | None = None, top: int = 15) -> "Figure":
        """The stations that lose most trips. `stations` gives their `name`."""
        check_is_fitted(self)
        if self.losses_.empty:
            raise NotEnoughData("lost trips are unknown, as no readings say when stations were empty or full")
        worst = self.losses_.nlargest(top, "lost_trips")
        labels = list(id_text(worst.index))
        if stations is not None:
            check_columns(stations, "stations", "station_id", "name")
            names = by_id(stations["name"], stations.station_id, labels).fillna("")
            labels = [
                name if own in str(name).split() else f"{name} ({own})" if name else own
                for name, own in zip(names, labels, strict=True)
            ]
        return paper_figure(figures.by_station(worst.assign(label=labels).to_dict("records")))
