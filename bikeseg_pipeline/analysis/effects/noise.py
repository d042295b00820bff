"""How far ordinary days stray from what is expected of them, and the intervals that follow."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bikeseg_pipeline.analysis.days.comparable import NO_PEER, day_numbers, nearest_peers
from bikeseg_pipeline.analysis.days.unusual import QUIET_BELOW
from bikeseg_pipeline.analysis.effects.model import Fit
from bikeseg_pipeline.analysis.station_signal import ratio

LEVEL = 0.95
# Winter days stray further than summer days, so a day's variance is that of the months around it.
VARIANCE_MONTHS = 3
MIN_DEGREES_OF_FREEDOM = 2
# In robust standard deviations. Unchecked, one standstill would widen the intervals of a whole season.
LARGEST_DEVIATIONS = 5
MOST_CORRELATION, LONGEST_LAG_DAYS = 0.9, 28


@dataclass(frozen=True)
class Noise:
    """The errors of the logarithms, as an AR(1) process whose variance follows the season."""

    day_number: np.ndarray
    deviation: np.ndarray
    degrees_of_freedom: np.ndarray
    correlation: float
    """Between one day and the next."""

    def margin(self, weights: np.ndarray, more_variance: float = 0) -> float:
        """Half the interval of a weighted sum of the days' errors. NaN if too few days show the noise."""
        is_used = np.abs(weights) > 1e-12
        scaled, number = (weights * self.deviation)[is_used], self.day_number[is_used]
        if not is_used.any() or not (is_known := ~np.isnan(scaled)).any():
            return np.nan
        if (weights[is_used][~is_known] ** 2).sum() > 0.1 * (weights**2).sum():
            return np.nan
        scaled, number = scaled[is_known], number[is_known]
        calendar = np.bincount(number - number[0], scaled)
        lags = np.arange(-LONGEST_LAG_DAYS, LONGEST_LAG_DAYS + 1)
        smoothed = np.convolve(calendar, self.correlation ** np.abs(lags))[lags[-1] : lags[0]]
        degrees = np.average(self.degrees_of_freedom[is_used][is_known], weights=scaled**2 + 1e-30)
        return float(_quantile(degrees) * np.sqrt(abs(calendar @ smoothed) + more_variance))

    @property
    def day_margins(self) -> np.ndarray:
        return _quantile(self.degrees_of_freedom) * self.deviation


def measure_noise(days: pd.DataFrame, fit: Fit) -> Noise:
    """Outliers count, since a holiday may meet with a storm as well as any other day."""
    # A day that its own term has absorbed, such as the only rainy one, says nothing of the noise.
    freedom = np.where(fit.is_fitted, 1 - (fit.gradient * fit.influence.T).sum(axis=1), 0).clip(0, 1)
    limit = max(LARGEST_DEVIATIONS * fit.robust_deviation, -np.log(QUIET_BELOW))
    residuals = np.where(fit.is_fitted, fit.residuals.clip(-limit, limit), 0)
    squares = residuals**2
    number, is_working_day = day_numbers(days.day.to_numpy()), days.is_working_day.to_numpy()
    peers = nearest_peers(days.day.to_numpy(), is_working_day, fit.is_fitted, months=VARIANCE_MONTHS)
    around = np.column_stack([peers, np.arange(len(peers))])
    total, count = (np.where(around != NO_PEER, each[around], 0).sum(axis=1) for each in (squares, freedom))
    # One degree of freedom goes to the level.
    variance = np.where(count - 1 >= MIN_DEGREES_OF_FREEDOM, ratio(total, count), np.nan)

    standard = np.nan_to_num(ratio(residuals, np.sqrt(variance)))
    is_rainy = days.is_rainy.eq(1).to_numpy()
    # Rain is a drizzle or a downpour, so rainy days stray further. One dry day's worth steadies the ratio.
    variance[is_rainy] *= max(1, ((standard[is_rainy] ** 2).sum() + 1) / (freedom[is_rainy].sum() + 1))
    # A few days may agree by chance more closely than counts can.
    variance = np.maximum(variance, np.nan_to_num(1 / expected_trips(days, fit).clip(1)))
    lagged = (standard[1:] * standard[:-1])[np.diff(number) == 1].sum()
    correlation = float(np.clip(lagged / max(standard @ standard, 1e-12), 0, MOST_CORRELATION))
    degrees = (count - 1) * (1 - correlation**2) / (1 + correlation**2)
    return Noise(number, np.sqrt(variance), degrees.clip(MIN_DEGREES_OF_FREEDOM), correlation)


def expected_trips(days: pd.DataFrame, fit: Fit) -> np.ndarray:
    """The count behind each day's expected activity. NaN where the activity is no count."""
    return fit.expected * ratio(days.trips.sum(min_count=1), days.activity.sum())


def _quantile(degrees_of_freedom: np.ndarray | float) -> np.ndarray:
    return stdtrit(degrees_of_freedom, (1 + LEVEL) / 2)
