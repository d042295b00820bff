"""Each station's day as a smooth curve of 24 hourly points."""

import contextlib
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.station_signal import (
    SLOTS_PER_HOUR,
    Signal,
    known_mean,
    open_times,
    ratio,
    regular_times,
)

HOURS = 24
# A curve needs this share of the hours at which the network was open that day.
MIN_KNOWN_SHARE = 0.75
# A day needs this share of the network's regular hours. Smoothing bridges the rest.
MIN_OPEN_SHARE = 2 / 3
SEASON_DAYS = 29
# Below this share of the usual traffic, scaling up would only blow up stray trips.
LEAST_SEASON = 0.1


def day_curves(signal: Signal, bandwidth_hours: float = 1.0, cache_folder: Path | None = None) -> np.ndarray:
    """(stations, days, 24): Gaussian Nadaraya-Watson smoothing of each day's known hourly means.

    A curve with too few known hours is all NaN, and so is an hour at which the network is usually closed.
    Flow is in bikes an hour over `flow_noise`, so that chance moves the curves of all stations equally.
    """
    hourly = _hourly_means(signal.values)
    hourly[signal.is_too_quiet] = np.nan
    if signal.daily_trips is not None:
        mean_trips = known_mean(signal.daily_trips, axis=1)[:, None]
        hourly *= ratio(mean_trips, flow_noise(signal.daily_trips))[:, :, None]
    is_known = ~np.isnan(hourly)
    is_open = open_times(is_known)
    is_regular = regular_times(is_open)
    is_open &= is_regular
    is_usable = (is_known & is_open).sum(axis=2) >= MIN_KNOWN_SHARE * is_open.sum(axis=1)
    is_usable &= is_open.sum(axis=1) >= MIN_OPEN_SHARE * is_regular.sum()

    weights = smoothing_matrix(bandwidth_hours, cache_folder).T
    curves = ratio(np.where(is_known, hourly, 0) @ weights, is_known @ weights).astype(np.float32)
    curves[:, :, ~is_regular] = np.nan
    curves[~is_usable | np.isnan(curves[:, :, is_regular]).any(axis=2)] = np.nan
    return curves


def flow_noise(daily_trips: np.ndarray) -> np.ndarray:
    """(stations, days): the bikes that a station gains or loses in a day by chance, as a standard deviation.

    Arrivals and departures are about Poisson, so that is the root of the trips expected at that season.
    """
    return np.sqrt(known_mean(daily_trips, axis=1)[:, None] * _season(daily_trips))


def smoothing_matrix(bandwidth_hours: float, cache_folder: Path | None = None) -> np.ndarray:
    """scikit-fda's (24, 24) hat matrix. It is kept in `cache_folder`, as the import takes seconds."""
    if cache_folder is None:
        return _hat_matrix(bandwidth_hours)
    path = cache_folder / f"smoothing-{bandwidth_hours}h.npy"
    with contextlib.suppress(OSError, ValueError, EOFError):
        return np.load(path)
    matrix = _hat_matrix(bandwidth_hours)
    with contextlib.suppress(OSError):
        cache_folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder) as scratch:
            draft = Path(scratch) / path.name
            np.save(draft, matrix)
            draft.replace(path)
    return matrix


def _hat_matrix(bandwidth_hours: float) -> np.ndarray:
    from skfda import FDataGrid
    from skfda.misc.hat_matrix import NadarayaWatsonHatMatrix
    from skfda.preprocessing.smoothing import KernelSmoother

    # The smoother is linear, so smoothing one spike for each hour gives its matrix.
    spikes = FDataGrid(np.eye(HOURS), grid_points=np.arange(HOURS))
    smoother = KernelSmoother(NadarayaWatsonHatMatrix(bandwidth=bandwidth_hours))
    return smoother.fit_transform(spikes).data_matrix[:, :, 0].T


def _season(daily_trips: np.ndarray) -> np.ndarray:
    """For each day, the traffic of the weeks around it as a share of the period's."""
    traffic = pd.Series(known_mean(daily_trips, axis=0))
    around = traffic.rolling(SEASON_DAYS, center=True, min_periods=1).mean()
    return ratio(around.to_numpy(), np.array(traffic.mean())).clip(LEAST_SEASON)


def _hourly_means(values: np.ndarray) -> np.ndarray:
    shape = (*values.shape[:2], HOURS)
    total, count = np.zeros(shape, dtype=np.float32), np.zeros(shape, dtype=np.float32)
    for offset in range(SLOTS_PER_HOUR):
        slots = values[:, :, offset::SLOTS_PER_HOUR]
        is_known = ~np.isnan(slots)
        total += np.where(is_known, slots, 0)
        count += is_known
    return ratio(total, count)
