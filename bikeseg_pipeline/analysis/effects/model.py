"""Each day's expected activity: the level of its peers, times factors for its weekday and its weather.

    expected[i] = exp(x[i] b) * sum(w[i, j] activity[j]) / sum(w[i, j] exp(x[j] b))

This is a partially linear Poisson regression with a leave-one-out kernel estimate of the season. Only
differences between days that are close in time inform `b`, so no season or trend can pass for weather.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bikeseg_pipeline.analysis.days.comparable import NO_PEER, day_numbers, nearest_peers
from bikeseg_pipeline.analysis.days.unusual import DEVIATIONS, MAD_TO_DEVIATION, QUIET_BELOW
from bikeseg_pipeline.analysis.effects.terms import WEEKDAY, regression_terms
from bikeseg_pipeline.analysis.station_signal import ratio

# A peer's weight halves with every so many days of distance.
HALF_LIFE_DAYS = 7
MOST_ITERATIONS, TOLERANCE = 30, 1e-6
# Keeps the logarithm of a day without activity finite.
LEAST_RATIO = 0.05


@dataclass(frozen=True)
class Fit:
    """Arrays run over the days. Those without enough peers have NaN for `expected`."""

    terms: pd.DataFrame
    coefficients: pd.Series
    expected: np.ndarray
    residuals: np.ndarray
    """The logarithm of activity over expected."""
    peers: np.ndarray
    is_fitted: np.ndarray
    gradient: np.ndarray
    """(days, terms): of the logarithm of `expected`, by the coefficients."""
    influence: np.ndarray
    """(terms, days): how a day's relative error moves each coefficient."""

    @property
    def robust_deviation(self) -> float:
        return (
            MAD_TO_DEVIATION * np.median(np.abs(self.residuals[self.is_fitted]))
            if self.is_fitted.any()
            else 0
        )


def fit_days(days: pd.DataFrame, is_ordinary: np.ndarray) -> Fit:
    """Only the ordinary days are peers, and inform the coefficients. All days get an expectation."""
    first = _fit(days, is_ordinary, is_ordinary)
    # A storm or a bridge day would drag down what is expected of all the days around it.
    limit = max(DEVIATIONS * first.robust_deviation, -np.log(QUIET_BELOW))
    is_typical = is_ordinary & ~(np.abs(first.residuals) > limit)
    return first if (is_typical == is_ordinary).all() else _fit(days, is_ordinary, is_typical)


def _fit(days: pd.DataFrame, is_ordinary: np.ndarray, is_typical: np.ndarray) -> Fit:
    activity = days.activity.to_numpy(float)
    peers = nearest_peers(days.day.to_numpy(), days.is_working_day.to_numpy(), is_typical)
    peer_mean = _kernel(day_numbers(days.day.to_numpy()), peers)
    level = peer_mean @ activity
    is_fitted = is_ordinary & (level > 0)
    terms = regression_terms(days, peer_mean, is_fitted)
    x = terms.to_numpy(float)
    # An outlier says nothing of its weekday. It counts for the weather, or a downpour would be no rain.
    is_weather = np.array([not name.startswith(WEEKDAY) for name in terms], bool)
    counts = is_fitted[:, None] & (is_typical[:, None] | is_weather)

    coefficients = step = np.zeros(x.shape[1])
    for _ in range(MOST_ITERATIONS):
        coefficients = coefficients + step
        factors = np.exp(x @ coefficients)
        peer_factors = peer_mean @ factors
        expected = np.nan_to_num(ratio(factors * level, peer_factors))
        gradient = np.nan_to_num(x - ratio(peer_mean @ (factors[:, None] * x), peer_factors[:, None]))
        scores = (gradient * counts).T
        solver = np.linalg.pinv((scores * expected) @ gradient) @ scores
        step = (solver @ (activity - expected)).clip(-1, 1)
        if np.abs(step).max(initial=0) < TOLERANCE:
            break
    influence = solver * expected
    expected[level <= 0] = np.nan
    residuals = np.log(np.maximum(activity / expected, LEAST_RATIO))
    named = pd.Series(coefficients, terms.columns)
    return Fit(terms, named, expected, residuals, peers, is_fitted, gradient, influence)


def _kernel(day_number: np.ndarray, peers: np.ndarray) -> csr_array:
    """(days, days): each row takes a weighted mean over the day's peers."""
    rows, places = np.nonzero(peers != NO_PEER)
    columns = peers[rows, places]
    weights = 0.5 ** (np.abs(day_number[rows] - day_number[columns]) / HALF_LIFE_DAYS)
    weights /= np.bincount(rows, weights)[rows]
    return csr_array((weights, (rows, columns)), shape=(len(peers), len(peers)))
