"""How near the estimates and the advice come to a known truth."""

import numpy as np
import pandas as pd

from benchmarks.demand.networks import Network
from bikeseg_pipeline.analysis.demand import advice, frames
from bikeseg_pipeline.analysis.demand.estimation import estimate_demand
from bikeseg_pipeline.analysis.demand.history import CELLS, TripEnds, first_rows
from bikeseg_pipeline.analysis.demand.plan import best_moves
from bikeseg_pipeline.analysis.demand.targets import Outlook

HELD_OUT_DAYS = 14
HOURS_TO_NEXT_VAN = 24
STARTING_HOURS = (6, 15, 22)
BIKES_MOVED, DOCKS_MOVED = 200, 50


def score_estimates(network: Network, poll_minutes: int, has_trips: bool = False) -> dict[str, float]:
    history = network.history(poll_minutes, has_trips)
    demand, truth = estimate_demand(history), network.lost_trips.sum(axis=1)
    whole, by_station = frames.network_frame(history, demand).iloc[0], frames.loss_frame(history, demand)
    is_right = frames.dock_frame(history, demand).usable_docks.to_numpy(int) == network.docks
    was_full = (history.readings.bikes.reshape(len(truth), -1) == network.docks[:, None]).any(axis=1)
    is_inside = (by_station.lost_trips_low <= truth) & (truth <= by_station.lost_trips_high)

    calls = pd.DataFrame({"station": network.vans.station, "time": network.vans.time})[
        network.outcome.van_bikes != 0
    ]
    pairs = demand.van_visits.reset_index(names="visit").merge(calls.reset_index(names="call"), on="station")
    pairs = pairs[(pairs.start < pairs.time) & (pairs.time <= pairs.end)]
    return {
        "lost / truth": whole.lost_trips / truth.sum(),
        "station error": np.abs(by_station.lost_trips - truth).sum() / truth.sum(),
        "network in interval": whole.lost_trips_low <= truth.sum() <= whole.lost_trips_high,
        "stations in interval": is_inside[np.maximum(truth, by_station.lost_trips) >= 0.25].mean(),
        "docks right": is_right.mean(),
        "if ever full": is_right[was_full].mean(),
        "vans found": pairs.call.nunique() / len(calls),
        "visits true": pairs.visit.nunique() / len(demand.van_visits),
    }


def score_targets_and_plans(network: Network, poll_minutes: int) -> dict[str, float]:
    """Fit on the first weeks. On the last two, play each station's wanted trips from the advised bikes.

    The best targets and the best plan know the true docks, and all the wanted trips of every other day.
    """
    days, hours, stations = len(network.days) - HELD_OUT_DAYS, network.hours, np.arange(len(network.docks))
    history = network.history(poll_minutes, days=days)
    demand = estimate_demand(history)
    docks = frames.dock_frame(history, demand)
    targets = advice.target_frame(history, demand, docks, HOURS_TO_NEXT_VAN).target_bikes.to_numpy()
    outlook, wanted = Outlook(demand.grouping, HOURS_TO_NEXT_VAN), network.wanted_ends()
    true_counts = np.zeros((len(stations), len(hours.cell) + 1, 2))
    np.add.at(true_counts, (wanted.station, hours.at(wanted.time), wanted.direction), 1)

    saved = []
    is_start = (hours.day >= days) & np.isin(hours.cell % 24, STARTING_HOURS)
    for hour in np.flatnonzero(is_start[: -outlook.hours]):
        lost, lost_until_van = _lost_by_level(network, wanted, hours.start[hour])
        bikes, cells = (
            network.bikes_at(hours.start[hour : hour + 1])[0],
            hours.cell[hour : hour + outlook.hours],
        )
        is_other = (np.abs(np.arange(len(hours.cell)) - hour - 11.5) > 12)[:, None].astype(float)
        true_rates = hours.by_cell(true_counts[:, :-1] * is_other) / hours.by_cell(is_other)
        own, true = (
            [outlook.losses(*each) for each in zip(rates[:, cells], counts, bikes, strict=True)]
            for rates, counts in (
                (np.nan_to_num(demand.rates), docks.usable_docks),
                (true_rates, network.docks),
            )
        )
        half, planned = network.docks // 2, bikes + best_moves(own, bikes, BIKES_MOVED)
        changes = {
            "targets": (lost, half, targets.reshape(-1, CELLS)[:, cells[0]]),
            "best targets": (lost, half, [loss.argmin() for loss in true]),
            "plan": (lost, bikes, planned),
            "best plan": (lost, bikes, bikes + best_moves(true, bikes, BIKES_MOVED)),
            "toward half": (lost, bikes, _toward_half(bikes, network.docks, BIKES_MOVED)),
            "until van": (lost_until_van, bikes, planned),
        }
        saved.append(
            {
                name: (
                    by_level[stations, before] - by_level[stations, np.minimum(after, network.docks)]
                ).sum()
                for name, (by_level, before, after) in changes.items()
            }
            | {
                "claimed": sum(
                    loss[now] - loss[then] for loss, now, then in zip(own, bikes, planned, strict=True)
                )
            }
        )
    mean = pd.DataFrame(saved).mean()
    return {
        "targets / best": mean["targets"] / mean["best targets"],
        **mean[["plan", "best plan", "toward half"]],
        "saved / claimed": mean["until van"] / mean["claimed"],
    }


def score_dock_advice(network: Network, poll_minutes: int) -> dict[str, float]:
    """Move the docks as the first weeks advise, and play the whole network again. Trips a day."""
    history = network.history(poll_minutes, days=len(network.days) - HELD_OUT_DAYS)
    demand = estimate_demand(history)
    advised, _ = advice.dock_advice_frames(history, demand, frames.dock_frame(history, demand), DOCKS_MOVED)
    change = (advised.advised_docks - advised.usable_docks).reindex(range(len(network.docks)), fill_value=0)
    rebuilt = network.with_docks(network.docks + change.to_numpy(int))
    return {
        "docks claim": advised.trips_saved.sum(),
        "docks save": network.lost_trips.sum() - rebuilt.lost_trips.sum(),
    }


def _lost_by_level(network: Network, wanted: TripEnds, since: float) -> np.ndarray:
    """The trips lost from each number of bikes: within 24 hours, and until the next van."""
    is_ahead = (wanted.time >= since) & (wanted.time < since + 72 * 3600)
    station, time, direction = (column[is_ahead] for column in wanted)
    turn = np.arange(len(station)) - first_rows(station, len(network.docks))[station]
    bikes = np.minimum(np.arange(network.docks.max() + 1), network.docks[:, None])
    lost = np.zeros((2, *bikes.shape))
    for rows in pd.Series(turn).groupby(turn).indices.values():
        at, waited_h = station[rows], (time[rows, None] - since) / 3600
        wished = bikes[at] + 2 * direction[rows, None] - 1
        bikes[at] = wished.clip(0, network.docks[at, None])
        lost[:, at] += (wished != bikes[at]) * np.array(
            [waited_h < 24, np.exp(-waited_h / HOURS_TO_NEXT_VAN)]
        )
    return lost


def _toward_half(bikes: np.ndarray, docks: np.ndarray, budget: int) -> np.ndarray:
    """The usual rule: one bike at a time, from the fullest station to the emptiest."""
    bikes = bikes.copy()
    for _ in range(budget):
        giver, taker = (bikes / docks).argmax(), (bikes / docks).argmin()
        if bikes[giver] - 1 < docks[giver] / 2 or bikes[taker] + 1 > docks[taker] / 2:
            break
        bikes[[giver, taker]] += -1, 1
    return bikes
