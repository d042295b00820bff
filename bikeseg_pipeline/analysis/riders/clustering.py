"""One clustering step: fit each k on a sample, keep the best by Calinski-Harabasz, assign every rider."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from bikeseg_pipeline.analysis.parallel import parallel_map
from bikeseg_pipeline.analysis.riders.counts import RiderCounts, indicator
from bikeseg_pipeline.analysis.riders.features import FeatureSpace, total_variance
from bikeseg_pipeline.analysis.riders.lda import fit_topics, infer_mixtures
from bikeseg_pipeline.analysis.riders.options import RiderOptions

KMEANS_STARTS = 4
SMALLEST_CLUSTER_SHARE = 0.02


class Model(Protocol):
    """Fitted clusters."""

    def memberships(self, rows: csr_array) -> np.ndarray:
        """(riders, clusters); each row sums to 1."""

    def without(self, cluster: int) -> Self:
        """The same model, less one cluster."""


@dataclass(frozen=True)
class Centres:
    """K-means: a rider belongs wholly to the nearest centre."""

    centres: np.ndarray

    def memberships(self, rows: csr_array) -> np.ndarray:
        closeness = rows @ self.centres.T - (self.centres**2).sum(axis=1) / 2
        return np.eye(len(self.centres))[closeness.argmax(axis=1)]

    def without(self, cluster: int) -> Self:
        return replace(self, centres=np.delete(self.centres, cluster, axis=0))


@dataclass(frozen=True)
class Topics:
    """LDA: a rider is a mixture of topics."""

    topics: np.ndarray

    def memberships(self, rows: csr_array) -> np.ndarray:
        return infer_mixtures(rows, self.topics)

    def without(self, cluster: int) -> Self:
        return replace(self, topics=np.delete(self.topics, cluster, axis=0))


@dataclass(frozen=True)
class Candidate:
    """One k that was tried. It has fewer `clusters` than k if some were too small to keep."""

    k: int
    clusters: int
    score: float
    model: Model
    describe: Callable[[RiderCounts], csr_array]
    """Gives the rows that the model takes."""

    def memberships(self, counts: RiderCounts) -> np.ndarray:
        return np.vstack(
            parallel_map(lambda rows: self.model.memberships(self.describe(counts[rows])), counts.chunks())
        )


def seeded_sample(riders: int, options: RiderOptions) -> np.ndarray:
    """The rows that a step is fitted on."""
    return np.sort(np.random.default_rng(options.seed).permutation(riders)[: options.sample_riders])


def explained_variance(points: csr_array, labels: np.ndarray) -> float:
    """The share of the points' variance that lies between the clusters."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    means = (indicator(labels, len(sizes)).T @ points).toarray() / sizes[:, None]
    return float(
        sizes @ ((means - points.mean(axis=0)) ** 2).sum(axis=1) / len(labels) / total_variance(points)
    )


def calinski_harabasz(points: csr_array, labels: np.ndarray) -> float:
    """Variance between clusters over variance within, each per degree of freedom. NaN for one cluster."""
    clusters = len(np.unique(labels))
    if clusters < 2:
        return np.nan
    between = explained_variance(points, labels)
    return between / max(1 - between, 1e-9) * (len(labels) - clusters) / (clusters - 1)


def cluster(
    counts: RiderCounts, weights: dict[str, float], algorithm: str, max_k: int, options: RiderOptions
) -> tuple[np.ndarray, list[Candidate]]:
    """Each rider's memberships under the best k, and all candidates, the best first.

    Riders who are too few or too alike to be split come back as one cluster.
    """
    sample = counts[seeded_sample(len(counts), options)]
    space = FeatureSpace(sample, weights)
    whole = np.ones((len(counts), 1))
    if not space.weights:
        return whole, []

    describe = space.words if algorithm == "lda" else space.points
    points, rows = space.points(sample), describe(sample)
    smallest = max(options.min_riders, SMALLEST_CLUSTER_SHARE * len(sample))

    def candidate(k: int) -> Candidate:
        model: Model = _fit_centres(points, k, options.seed)
        if algorithm == "lda":
            model = Topics(fit_topics(rows, model.memberships(points)))
        model, labels = _dissolve_small_clusters(model, rows, smallest)
        return Candidate(k, int(labels.max()) + 1, calinski_harabasz(points, labels), model, describe)

    # Fewer distinct points than k is no fault: the empty clusters are dissolved.
    with (
        _thread_pools().limit(limits=1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        ks = range(min(max_k, len(sample) // options.min_riders), 1, -1)  # The slowest first.
        candidates = parallel_map(candidate, ks)[::-1]
    candidates.sort(key=lambda candidate: -np.nan_to_num(candidate.score))
    if not candidates or candidates[0].clusters == 1:
        return whole, candidates
    return candidates[0].memberships(counts), candidates


def _fit_centres(points: csr_array, k: int, seed: int) -> Centres:
    # One thread, as the order of its sums depends on their number. OpenMP's limit holds for this thread only.
    with _thread_pools().limit(limits=1, user_api="openmp"):
        return Centres(KMeans(k, n_init=KMEANS_STARTS, random_state=seed).fit(points).cluster_centers_)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _dissolve_small_clusters(model: Model, rows: csr_array, smallest: float) -> tuple[Model, np.ndarray]:
    """Hand the riders of the smallest cluster to the others, until none is too small."""
    while True:
        memberships = model.memberships(rows)
        labels = memberships.argmax(axis=1)
        sizes = np.bincount(labels, minlength=memberships.shape[1])
        if sizes.min() >= smallest:
            return model, labels
        model = model.without(int(sizes.argmin()))
