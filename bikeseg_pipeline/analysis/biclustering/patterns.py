"""Patterns: the few kinds of station day that hundreds of biclusters come down to."""

from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans

MOST_PATTERNS = 12
# Fewer patterns do, if they explain this share of the variance that the biclusters explain.
ENOUGH_EXPLAINED = 0.95


class Patterns(NamedTuple):
    labels: np.ndarray
    """Each bicluster's pattern, from 1 for the one with most curves."""
    explained_share: float
    """The variance that the patterns explain, over that which the biclusters do."""


def gather_patterns(templates: np.ndarray, sizes: np.ndarray) -> Patterns:
    """K-means on the templates (biclusters, T), each weighted by its number of curves."""
    points = np.nan_to_num(templates)
    distinct = len(np.unique(points.round(9), axis=0))
    if distinct < 2:
        return Patterns(np.ones(len(points), np.int64), 1.0)
    variance = sizes @ np.square(points - np.average(points, axis=0, weights=sizes)).sum(axis=1)
    fits = (
        KMeans(count, n_init=10, random_state=0).fit(points, sample_weight=sizes)
        for count in range(min(MOST_PATTERNS, distinct), 1, -1)
    )
    best = next(fits)
    for fit in fits:
        if fit.inertia_ > (1 - ENOUGH_EXPLAINED) * variance:
            break
        best = fit
    by_size = np.argsort(-np.bincount(best.labels_, sizes), kind="stable")
    return Patterns(np.argsort(by_size)[best.labels_] + 1, float(1 - best.inertia_ / variance))
