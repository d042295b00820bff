"""A `Demand` as frames by station id: rates, lost trips with their intervals, docks, and vans' visits."""

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.demand.estimation import Demand
from bikeseg_pipeline.analysis.demand.history import CELLS, PICKUPS, RETURNS, UNLIMITED, History, first_rows

# The 90 % quantile of the normal distribution, for intervals of 80 %.
_Z = 1.2816
# The model's own error in the log of lost trips, and its growth with each hour between polls.
# benchmarks/demand/accuracy.py shows how often the intervals hold the truth.
_STATION_ERROR, _NETWORK_ERROR, _ERROR_PER_POLL_HOUR = 0.17, 0.09, 0.15
# A station's size is its median over its last week, and its faults are those of its last day.
_SIZE_S, _FAULTS_S = 7 * 86_400, 86_400


def demand_frame(history: History, demand: Demand) -> pd.DataFrame:
    """A row for each station and cell that has rates."""
    station, cell = np.nonzero(~np.isnan(demand.rates[..., 0]))
    rates, lost = demand.rates[station, cell], demand.lost[station, cell]
    return (
        cell_frame(history, station, cell)
        .assign(
            pickups=rates[:, PICKUPS],
            returns=rates[:, RETURNS],
            lost_pickups=lost[:, PICKUPS],
            lost_returns=lost[:, RETURNS],
            minutes_at_dead_docks=demand.minutes_at_dead_docks[station, cell],
        )
        .round(4)
    )


def cell_frame(history: History, station: np.ndarray, cell: np.ndarray) -> pd.DataFrame:
    ids = history.stations.station_id.array
    return pd.DataFrame({"station_id": ids[station], "is_working_day": cell >= CELLS // 2, "hour": cell % 24})


def loss_frame(history: History, demand: Demand) -> pd.DataFrame:
    """A mean day of each station whose lost trips are known."""
    lost, nearby = _mean_day(history, demand.lost), _mean_day(history, demand.lost_nearby)
    frame = _losses(
        _mean_day(history, demand.rates), lost, nearby, demand.lost_variance, _STATION_ERROR, demand
    )
    frame.insert(0, "station_id", history.stations.station_id.array)
    return frame[demand.has_losses]


def network_frame(history: History, demand: Demand) -> pd.DataFrame:
    """One row: the sums of `loss_frame`, and what the estimates rest on."""
    rates, lost, nearby = (
        _mean_day(history, values).sum(axis=0, keepdims=True)
        for values in (demand.rates, demand.lost, demand.lost_nearby)
    )
    frame = _losses(rates, lost, nearby, demand.lost_variance.sum(keepdims=True), _NETWORK_ERROR, demand)
    if not demand.has_losses.any():
        frame = frame[["pickups", "returns"]].reindex(columns=frame.columns)
    source = "trips" if not demand.has_losses.any() else "trips and status" if demand.has_trips else "status"
    return frame.assign(
        source=source,
        poll_minutes=round(demand.poll_minutes, 1) or None,
        group_size=round(1 / (1 - demand.grouping), 3),
    )


def dock_frame(history: History, demand: Demand) -> pd.DataFrame:
    """Every station's docks at the end of the period. Without readings, the listed ones count as usable."""
    readings, faults, stations = history.readings, demand.faults, history.stations
    found = np.zeros((len(stations), 5))
    found[:, 0] = stations.capacity.to_numpy(float, na_value=np.nan)
    firsts = first_rows(readings.station, len(stations))
    for station in range(len(stations)):
        rows = firsts[station] + np.flatnonzero(
            demand.intervals.hour[firsts[station] : firsts[station + 1]] >= 0
        )
        if len(rows):
            age = readings.time[rows[-1]] - readings.time[rows]
            week, day = rows[age < _SIZE_S], rows[age < _FAULTS_S]
            was_full = (demand.intervals.supply[rows, RETURNS] == 0).any()
            size = _median(readings.bikes[week] + readings.free[week])
            found[station, :-1] = size, *_median(faults.unusable[day]), was_full
        found[station, -1] = faults.is_frozen[firsts[station] : firsts[station + 1]][-1:].any()
    places, stuck, dead, was_full, is_frozen = found.T
    return pd.DataFrame(
        {
            "station_id": stations.station_id.array,
            "listed_docks": stations.capacity.array,
            "usable_docks": pd.array(
                np.where((places > 0) & (places < UNLIMITED), (places - dead).clip(0), np.nan), "Int64"
            ),
            "dead_docks": dead.astype(int),
            "stuck_bikes": stuck.astype(int),
            "was_full": was_full > 0,
            "is_frozen": is_frozen > 0,
        }
    )


def van_frame(history: History, demand: Demand) -> pd.DataFrame:
    visits = demand.van_visits
    return pd.DataFrame(
        {
            "station_id": history.stations.station_id.array[visits.station.to_numpy()],
            "started_after": pd.to_datetime(visits.start.round(), unit="s", utc=True),
            "ended_before": pd.to_datetime(visits.end.round(), unit="s", utc=True),
            "bikes": visits.bikes,
        }
    )


def _median(counts: np.ndarray) -> np.ndarray:
    return np.sort(counts, axis=0)[len(counts) // 2]


def _mean_day(history: History, values: np.ndarray) -> np.ndarray:
    return np.nansum(values * np.repeat(history.day_shares, 24)[:, None], axis=1)


def _losses(
    rates: np.ndarray,
    lost: np.ndarray,
    nearby: np.ndarray,
    variance: np.ndarray,
    error: float,
    demand: Demand,
) -> pd.DataFrame:
    total = lost.sum(axis=1)
    error += _ERROR_PER_POLL_HOUR * demand.poll_minutes / 60
    # Log-normal, as lost trips are positive and their errors are ratios.
    spread = np.exp(_Z * np.sqrt(np.log1p(variance / np.maximum(total, 1e-6) ** 2) + error**2))
    return pd.DataFrame(
        {
            "pickups": rates[:, PICKUPS],
            "returns": rates[:, RETURNS],
            "lost_pickups": lost[:, PICKUPS],
            "lost_returns": lost[:, RETURNS],
            "lost_trips": total,
            "lost_trips_low": total / spread,
            "lost_trips_high": total * spread,
            "lost_with_alternative": nearby.sum(axis=1),
        }
    ).round(2)
