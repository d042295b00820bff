"""The hierarchical and the flat pipeline, from filtered counts to each rider's segment."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import block_diag, csr_array

from bikeseg_pipeline.analysis.riders.clustering import Candidate, cluster, explained_variance, seeded_sample
from bikeseg_pipeline.analysis.riders.counts import RiderCounts
from bikeseg_pipeline.analysis.riders.features import FeatureSpace
from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.errors import NotEnoughData

LEAST_SPLIT_GAIN = 0.15
CANDIDATE_COLUMNS = ["step", "group_name", "riders", "k", "clusters", "calinski_harabasz", "is_chosen"]


@dataclass(frozen=True)
class Segmentation:
    """Segments numbered from 0, each rider's mixture of them (all in one for K-means), and every k tried."""

    labels: np.ndarray
    mixtures: csr_array
    candidates: pd.DataFrame
    steps: "list[_Step]"

    def predict(self, counts: RiderCounts, options: RiderOptions) -> np.ndarray:
        """The labels of other riders, whose counts have the same zones and tickets as columns."""
        is_frequent = counts.trips > (options.frequent_trips or 0)
        strata = {"all": np.ones(len(counts), bool), "frequent": is_frequent, "infrequent": ~is_frequent}
        rows_of = {name: np.flatnonzero(is_in) for name, is_in in strata.items()}
        applied = []
        for step in self.steps:
            rows, clusters = rows_of[step.group_name], step.memberships.shape[1]
            memberships = np.ones((len(rows), clusters))
            if clusters > 1 and len(rows):
                memberships = step.candidates[0].memberships(counts[rows])
            if step.step == "segments":
                applied.append(replace(step, rows=rows, memberships=memberships))
            for group in range(clusters):
                rows_of[f"{step.group_name} {group + 1}"] = rows[memberships.argmax(axis=1) == group]
        return _labels(applied, len(counts))


@dataclass(frozen=True)
class _Step:
    """What one clustering made of some riders."""

    step: str
    group_name: str
    rows: np.ndarray
    memberships: np.ndarray
    candidates: list[Candidate]

    def scores(self) -> list[tuple]:
        is_split = self.memberships.shape[1] > 1
        return [
            (self.step, self.group_name, len(self.rows), c.k, c.clusters, c.score, is_split and rank == 0)
            for rank, c in enumerate(self.candidates)
        ]


def segment_riders(counts: RiderCounts, options: RiderOptions) -> Segmentation:
    """Segment riders who passed the filters. No segment has fewer than `options.min_riders`."""
    if len(counts) < 2 * options.min_riders:
        raise NotEnoughData(
            f"fewer than {2 * options.min_riders} riders have {options.min_trips} or more trips in the month"
        )
    pipeline = _hierarchical if options.pipeline == "hierarchical" else _flat
    steps = [
        step for name, rows in _strata(counts, options) for step in pipeline(counts, rows, name, options)
    ]
    last_steps = [step for step in steps if step.step == "segments"]
    order = np.argsort(np.concatenate([step.rows for step in last_steps]))
    mixtures = block_diag([csr_array(step.memberships) for step in last_steps], format="csr")[order]
    candidates = pd.DataFrame([row for step in steps for row in step.scores()], columns=CANDIDATE_COLUMNS)
    return Segmentation(
        labels=_labels(last_steps, len(counts)),
        mixtures=mixtures,
        candidates=candidates.sort_values(["step", "group_name", "k"], ignore_index=True),
        steps=steps,
    )


def _strata(counts: RiderCounts, options: RiderOptions) -> list[tuple[str, np.ndarray]]:
    if options.frequent_trips is not None:
        is_frequent = counts.trips > options.frequent_trips
        if options.min_riders <= is_frequent.sum() <= len(counts) - options.min_riders:
            return [("frequent", np.flatnonzero(is_frequent)), ("infrequent", np.flatnonzero(~is_frequent))]
    return [("all", np.arange(len(counts)))]


def _flat(counts: RiderCounts, rows: np.ndarray, name: str, options: RiderOptions) -> list[_Step]:
    rest = (100 - options.time_weight) / 2
    weights = {"time": options.time_weight, "zones": rest, "tickets": rest}
    found = cluster(counts[rows], weights, options.algorithm, options.max_segments, options)
    return [_Step("segments", name, rows, *found)]


def _hierarchical(counts: RiderCounts, rows: np.ndarray, name: str, options: RiderOptions) -> list[_Step]:
    found = cluster(counts[rows], {"week": 100, "tickets": 100}, "kmeans", options.max_groups, options)
    first = _Step("groups", name, rows, *found)
    groups = first.memberships.argmax(axis=1)

    weights = {"time": options.time_weight, "zones": 100 - options.time_weight}
    splits = []
    for group in range(first.memberships.shape[1]):
        members = rows[groups == group]
        found = cluster(counts[members], weights, options.algorithm, options.max_segments_per_group, options)
        splits.append(_Step("segments", f"{name} {group + 1}", members, *found))
    return [first, *_undo_idle_splits(counts, first, splits, weights, options)]


def _undo_idle_splits(
    counts: RiderCounts, first: _Step, splits: list[_Step], weights: dict[str, float], options: RiderOptions
) -> list[_Step]:
    """Leave a group whole if splitting it explains far less than setting a group apart did.

    Calinski-Harabasz has no value for k = 1, so by itself it cuts even a uniform group in two.
    """
    sampled = seeded_sample(len(first.rows), options)
    sample = counts[first.rows[sampled]]
    space = FeatureSpace(sample, weights)
    if len(splits) == 1 or not space.weights:
        return splits
    points, groups = space.points(sample), first.memberships[sampled].argmax(axis=1)
    segments = _labels(splits, len(counts))[first.rows[sampled]]
    by_groups = explained_variance(points, groups)
    kept = []
    for group, split in enumerate(splits):
        gain = explained_variance(points, np.where(groups == group, -1 - segments, groups)) - by_groups
        is_idle = gain < LEAST_SPLIT_GAIN * by_groups / (len(splits) - 1)
        kept.append(replace(split, memberships=np.ones((len(split.rows), 1))) if is_idle else split)
    return kept


def _labels(steps: list[_Step], riders: int) -> np.ndarray:
    """The clusters of some steps, numbered in one sequence."""
    labels, first_label = np.zeros(riders, dtype=np.int64), 0
    for step in steps:
        labels[step.rows] = first_label + step.memberships.argmax(axis=1)
        first_label += step.memberships.shape[1]
    return labels
