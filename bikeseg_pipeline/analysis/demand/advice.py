"""Targets and dock advice for a whole network, as frames by station id. `docks` is a `dock_frame`."""

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.demand.dock_moves import FILL_STEPS, best_dock_moves, daily_loss
from bikeseg_pipeline.analysis.demand.estimation import Demand
from bikeseg_pipeline.analysis.demand.frames import cell_frame
from bikeseg_pipeline.analysis.demand.history import CELLS, DAWN_HOUR, PICKUPS, History
from bikeseg_pipeline.analysis.demand.targets import Outlook, with_both_kinds
from bikeseg_pipeline.analysis.parallel import parallel_map, thread_count

# Closed stations need no dock advice: a station must have been in service for this share of the last days.
_LAST_DAYS, _LEAST_SEEN = 7, 0.25


def target_frame(
    history: History, demand: Demand, docks: pd.DataFrame, hours_to_next_van: float
) -> pd.DataFrame:
    """For the stations whose docks are known, and those whose readings show that they have none."""
    outlook, places, stuck = (
        Outlook(demand.grouping, hours_to_next_van),
        _places(docks),
        docks.stuck_bikes.to_numpy(),
    )
    rates = with_both_kinds(demand.rates).reshape(-1, 2, 24, 2)
    has_kind = ~np.isnan(demand.rates).reshape(rates.shape).all(axis=(2, 3))
    has_kind &= (demand.has_losses | docks.usable_docks.notna().to_numpy())[:, None]
    targets = np.zeros((len(docks), 2, 24, 3), int)

    def fill_in(stations: np.ndarray) -> None:
        for s in stations:
            targets[s] = outlook.targets(rates[s], places[s]) + stuck[s]

    parallel_map(fill_in, np.array_split(np.flatnonzero(has_kind.any(axis=1)), thread_count()))
    station, cell = np.nonzero(has_kind.repeat(24, axis=1))
    target, low, high = targets.reshape(-1, CELLS, 3)[station, cell].T
    return cell_frame(history, station, cell).assign(target_bikes=target, low_bikes=low, high_bikes=high)


def dock_advice_frames(
    history: History, demand: Demand, docks: pd.DataFrame, budget: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The advice by station, and the moves of single docks that it consists of, best first."""
    rates, places = np.nan_to_num(demand.rates).reshape(len(docks), 2, 24, 2), _places(docks)
    rates = np.roll(rates, -DAWN_HOUR, axis=2)
    fills, shares = _dawn_fills(history, demand), history.day_shares
    own = {int(station): count for station in _open_stations(history, demand) if (count := places[station])}

    def loss(station: int, count: int) -> float:
        return daily_loss(rates[station], fills[station], shares, demand.grouping, count)

    moves, stations = best_dock_moves(loss, own, budget), list(own)

    def net(giving: pd.Series | int, taking: pd.Series | int) -> np.ndarray:
        change = np.zeros(len(docks))
        np.add.at(change, moves.taker, taking)
        np.subtract.at(change, moves.giver, giving)
        return change[stations]

    advice = docks.iloc[stations]
    unusable = np.fmax((advice.listed_docks - advice.usable_docks).astype(float), advice.dead_docks).astype(
        int
    )
    repairs = [
        loss(station, own[station]) - loss(station, own[station] + dead) if dead else 0.0
        for station, dead in zip(stations, unusable, strict=True)
    ]
    ids = docks.station_id.array
    return (
        advice[["station_id", "listed_docks", "usable_docks"]].assign(
            advised_docks=advice.usable_docks + net(1, 1).astype(int),
            trips_saved=net(moves.lost, moves.saved).round(3),
            trips_saved_by_repair=np.round(repairs, 3),
        ),
        pd.DataFrame(
            {
                "docks_moved": np.arange(1, len(moves) + 1),
                "from_station_id": ids[moves.giver.to_numpy()],
                "to_station_id": ids[moves.taker.to_numpy()],
                "trips_saved": (moves.saved - moves.lost).cumsum().round(3),
            }
        ),
    )


def _places(docks: pd.DataFrame) -> list[int | None]:
    """The docks that riders can fill and empty, or None for a station without docks."""
    return [
        None if pd.isna(count) else max(int(count), 0) for count in docks.usable_docks - docks.stuck_bikes
    ]


def _open_stations(history: History, demand: Demand) -> np.ndarray:
    intervals, hours = demand.intervals, history.hours
    last_day = hours.day[intervals.hour.max(initial=-1)]
    rows = intervals.hour >= np.searchsorted(hours.day, last_day - _LAST_DAYS + 1)
    seen_h = np.bincount(intervals.station[rows], intervals.length_h[rows], len(history.stations))
    return np.flatnonzero(seen_h > _LEAST_SEEN * seen_h.max(initial=0))


def _dawn_fills(history: History, demand: Demand) -> np.ndarray:
    """How often each station has each fill when the day begins: (stations, kinds of day, FILL_STEPS + 1).

    A network that is closed at dawn is taken at the first hour after it in which it is open.
    """
    intervals, cell = demand.intervals, history.hours.cell
    is_open = ~np.isnan(demand.lost).all(axis=(0, 2)).reshape(2, 24)
    first_hour = (DAWN_HOUR + np.roll(is_open, -DAWN_HOUR, axis=1).argmax(axis=1)) % 24
    rows = np.flatnonzero(np.append(cell % 24 == first_hour[cell // 24], False)[intervals.hour])
    supply = intervals.supply[rows]
    step = np.rint(supply[:, PICKUPS] / supply.sum(axis=1).clip(1) * FILL_STEPS).astype(int)
    # The small start is all that is left for a station that was never seen at that hour.
    fills = np.full((len(history.stations), 2, FILL_STEPS + 1), 1e-3)
    np.add.at(
        fills, (intervals.station[rows], cell[intervals.hour[rows]] // 24, step), intervals.length_h[rows]
    )
    return fills / fills.sum(axis=2, keepdims=True)
