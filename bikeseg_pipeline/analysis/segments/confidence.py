"""How likely a fit on other weeks is to place each station alike."""

import numpy as np

from bikeseg_pipeline.analysis.segments.comparison import fill_from_typical, weighted_parts
from bikeseg_pipeline.analysis.segments.identity import is_placed_alike
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.segments.profiles import Profiles

REFITS, BLOCKS, COMPONENTS = 60, 8, 30
# Other weeks have noise of their own and lie further off in time, so they differ by about twice the standard
# error. A period of under four weeks sees less of the slow changes, and its noise is scaled up further.
NOISE_SCALE, FULL_PERIOD_DAYS = 2, 28
# A level of fill can hold for weeks and then go with the next van, so it drifts by this share of the levels'
# spread.
LEVEL_DRIFT = 0.5
# From the share of refits to the share that real later and earlier weeks bear out, as
# benchmarks/segment_quality.py measures.
CALIBRATION = {0.0: 0.2, 0.5: 0.5, 0.8: 0.76, 0.9: 0.87, 1.0: 0.99}


def station_confidence(
    profiles: Profiles, labels: np.ndarray, options: SegmentOptions, is_distinct: bool
) -> np.ndarray:
    """A wild bootstrap over runs of days, with the whole grouping redone by k-means each time.

    Redoing it matters: where segments shade into each other, their borders move more than their stations do.
    The result is NaN where there is nothing to doubt or to resample: one segment, or one day of each kind.
    """
    from sklearn.cluster import KMeans

    segments, weights = len(np.unique(labels)), profiles.blocks(BLOCKS) * profiles.day_weights
    if segments < 2 or not len(weights):
        return np.full(len(labels), np.nan)
    series = np.hstack(weighted_parts(profiles, profiles.typical_days, options.level_discount))
    axes = np.linalg.svd(series - series.mean(axis=0), full_matrices=False)[2][:COMPONENTS].T
    departures = _departures(profiles, weights, series, options.level_discount) @ axes
    drifts = profiles.signal.kind == "fill" and not is_distinct
    drift = drifts * LEVEL_DRIFT * series.mean(axis=1).std() * axes.sum(axis=0)
    series = series @ axes
    scale = NOISE_SCALE * np.sqrt(max(1, FULL_PERIOD_DAYS / np.count_nonzero(profiles.day_weights)))
    # Other weeks may also choose one segment more or fewer.
    spread = 0 if is_distinct or options.k else 1
    counts = np.clip([segments - spread, segments, segments + spread], 2, max(options.max_k, segments))

    random, alike = np.random.default_rng(0), np.zeros(len(labels))
    for refit in range(REFITS):
        resampled = series + scale * np.tensordot(random.normal(size=len(departures)), departures, 1)
        resampled += np.outer(random.normal(size=len(labels)), drift)
        k = min(counts[refit % len(counts)], len(np.unique(resampled[:, 0].round(5))))
        model = KMeans(k, n_init=2 if is_distinct else 1, random_state=refit)
        alike += is_placed_alike(labels, model.fit_predict(resampled))
    return np.interp(alike / REFITS, list(CALIBRATION), list(CALIBRATION.values())).round(2)


def _departures(
    profiles: Profiles, weights: np.ndarray, series: np.ndarray, level_discount: float
) -> np.ndarray:
    """(blocks, stations, T): how far each block lies from the typical days, times its share in them."""
    shares = weights @ profiles.relevance.T / (profiles.relevance @ profiles.day_weights)
    blocks = [
        np.hstack(weighted_parts(profiles, fill_from_typical(profiles, days), level_discount))
        for days in profiles.mean_days(weights)
    ]
    return shares[:, :, None] * (np.array(blocks) - series)
