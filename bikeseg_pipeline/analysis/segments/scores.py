"""How good a grouping of stations is. Stations in no segment count as one more group."""

import numpy as np

from bikeseg_pipeline.analysis.segments.comparison import Comparison
from bikeseg_pipeline.analysis.segments.methods import membership
from bikeseg_pipeline.analysis.station_signal import ratio

# Variance below this is rounding: the stations are alike.
NO_VARIANCE = 1e-10


def explained_variance(held_out: np.ndarray, labels: np.ndarray) -> float:
    """The share of the variance between the rows of `held_out` that the labels explain, NaNs apart.

    It is adjusted as R squared is, so that random labels score 0 however many groups they have.
    """
    is_member = membership(labels)
    within = _variance_within(held_out, is_member)
    total = _variance_within(held_out, np.ones((len(labels), 1), dtype=bool))
    if total < NO_VARIANCE:
        return 0.0
    return 1 - max(within, 0) / total  # Rounding can leave it just below 0.


def chance_level(series: np.ndarray, segments: int) -> float:
    """The least held-out R² that counts as structure: three standard deviations of that of random labels.

    Chance evens out over the independent directions in which the `series` (stations, T) differ.
    """
    variances = np.linalg.svd(series - series.mean(axis=0), compute_uv=False) ** 2
    directions = variances.sum() ** 2 / (variances**2).sum() if variances.any() else 1
    return float(np.clip(3 * np.sqrt(2 * (segments - 1) / directions) / len(series), 0.1, 0.5))


def intrinsic_scores(comparison: Comparison, labels: np.ndarray) -> tuple[float, float]:
    """The silhouette and the Calinski-Harabasz index on the DTW distances, NaN where undefined."""
    is_member = membership(labels)
    stations, groups = is_member.shape
    if not 1 < groups < stations:
        return np.nan, np.nan
    within = comparison.distances_to_centres(is_member)[is_member].sum()
    between = comparison.total_squares - within
    calinski_harabasz = float(ratio(between * (stations - groups), within * (groups - 1)))
    return _silhouette(comparison.distances, is_member), calinski_harabasz


def _silhouette(distances: np.ndarray, is_member: np.ndarray) -> float:
    """As scikit-learn's, which checks and walks the matrix row by row for each of some 50 candidates."""
    sums, sizes = distances @ is_member.astype(float), is_member.sum(axis=0)
    own = ratio(sums[is_member], is_member @ sizes - 1)
    other = np.where(is_member, np.inf, sums / sizes).min(axis=1)
    return float(np.nan_to_num(ratio(other - own, np.maximum(own, other))).mean())


def _variance_within(rows: np.ndarray, is_member: np.ndarray) -> float:
    is_known = ~np.isnan(rows)
    known, members = np.where(is_known, rows, 0), is_member.T.astype(float)
    counts = members @ is_known
    squares = (known**2).sum() - ((members @ known) ** 2 / np.maximum(counts, 1)).sum()
    freedom = np.maximum(counts - 1, 0).sum()
    return float(squares / freedom) if freedom else np.nan
