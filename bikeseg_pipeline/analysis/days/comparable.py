"""The days with which a day is compared: the nearest working days, or the nearest days off."""

import numpy as np
import pandas as pd

# About a month of working days, or of days off, so that a season is no surprise.
PEERS = {True: 20, False: 10}
MIN_PEERS = 3
# Days beyond a gap of this length belong to another season.
REACH_DAYS = 60
NO_PEER = -1


def nearest_peers(
    days: np.ndarray,
    is_working_day: np.ndarray,
    is_eligible: np.ndarray | bool = True,
    by_weekday: bool = False,
    months: int = 1,
) -> np.ndarray:
    """(days, peers): the positions of each day's peers among the eligible days, padded with NO_PEER.

    The `days` are in order. No day is its own peer, and one with too few has none.
    """
    number = day_numbers(days)
    group = 7 * is_working_day + pd.DatetimeIndex(days).day_of_week.to_numpy() * by_weekday
    peers = np.full((len(days), months * max(PEERS.values())), NO_PEER)
    for value in np.unique(group[np.broadcast_to(is_eligible, group.shape)]):
        own, pool = np.flatnonzero(group == value), np.flatnonzero((group == value) & is_eligible)
        count = months * PEERS[bool(is_working_day[own[0]])]
        window = np.searchsorted(pool, own)[:, None] + np.arange(-count, count + 1)
        found = pool[window.clip(0, len(pool) - 1)]
        distance = np.abs(number[found] - number[own, None])
        is_peer = (window >= 0) & (window < len(pool)) & (distance > 0) & (distance <= months * REACH_DAYS)
        nearest = np.argsort(np.where(is_peer, distance, np.inf), axis=1, kind="stable")[:, :count]
        peers[own, :count] = np.take_along_axis(np.where(is_peer, found, NO_PEER), nearest, axis=1)
    peers[(peers != NO_PEER).sum(axis=1) < MIN_PEERS] = NO_PEER
    return peers


def peer_medians(
    values: np.ndarray, days: np.ndarray, is_working_day: np.ndarray, by_weekday: bool = False
) -> np.ndarray:
    """For each day, the median of `values` (days, ...) over its peers. NaN with too few of them."""
    peers = nearest_peers(days, is_working_day, by_weekday=by_weekday)
    counts, medians = (peers != NO_PEER).sum(axis=1), np.full(values.shape, np.nan)
    for count in np.unique(counts[counts > 0]):
        medians[counts == count] = np.median(values[peers[counts == count, :count]], axis=1)
    return medians


def day_numbers(days: np.ndarray) -> np.ndarray:
    return np.asarray(days, "datetime64[D]").astype(np.int64)
