"""Every method at every k, scored on the distances and on held-out days, and the choice among them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.parallel import parallel_map
from bikeseg_pipeline.analysis.segments.comparison import Comparison
from bikeseg_pipeline.analysis.segments.folds import Fold
from bikeseg_pipeline.analysis.segments.methods import METHODS, NOISE, membership
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.segments.scores import chance_level, explained_variance, intrinsic_scores
from bikeseg_pipeline.errors import BadInput

# Held-out scores this close are a tie, and the fewer segments win.
TIE = 0.005
# An elbow is near the best score, and gains at least this much and several times more than any further
# segment. It counts only between distinct segments: where they shade into each other, noise makes elbows.
ELBOW_SHARE, ELBOW_GAIN, ELBOW_RATIO = 0.9, 0.02, 3
DISTINCT_SILHOUETTE, WEAK_R2 = 0.5, 0.25
# DBSCAN's radii, as multiples of the median distance at which a station has enough neighbours.
DBSCAN_REACHES = (0.8, 1.0, 1.25, 1.5, 2.0, 3.0)
SCORE_COLUMNS = ["segments", "smallest_segment", "outliers", "silhouette", "calinski_harabasz", "held_out_r2"]

VERDICTS = {
    "distinct": "The stations fall into distinct kinds, which hold on days that they were not fitted on.",
    "gradual": "The segments hold on days that they were not fitted on, but shade into each other.",
    "weak": "The segments explain little on days that they were not fitted on: use them with care.",
    "none": "No real structure: the method finds no segments that hold on days that they were not fitted on.",
    "untested": "There are too few days to test the segments on days that they were not fitted on.",
}


@dataclass(frozen=True)
class Choice:
    """One row for each candidate, and the chosen one's labels, scores and key in VERDICTS."""

    candidates: pd.DataFrame
    labels: np.ndarray
    held_out_r2: float
    silhouette: float
    structure: str

    @property
    def segments(self) -> int:
        return len(np.unique(self.labels))


def choose_segments(
    comparison: Comparison, folds: list[Fold], options: SegmentOptions, scheduler: str | None = None
) -> Choice:
    """Score all candidates, and choose among those of `options.method`.

    A network without structure gets a single segment, unless the settings ask for more.
    """
    stations = len(comparison.distances)
    if options.k and options.k > stations:
        raise BadInput(f"segments.k is {options.k}, but only {stations} stations have enough data.")
    min_stations = smallest_segment(options, stations)
    trials = [
        (method, _settings(method, comparison, options, min_stations))
        for method in dict.fromkeys([options.method, *options.also_try])
    ]
    results = parallel_map(partial(_try_method, comparison, folds, min_stations), trials, scheduler)
    table = pd.concat([scores for scores, _ in results], ignore_index=True)
    table["is_eligible"] = (table.smallest_segment >= min_stations) & (table.outliers <= stations / 2)

    own = table[table.method == options.method]
    chosen = _choose(own, options)
    structure = judge_structure(comparison, *own.loc[chosen, ["segments", "held_out_r2", "silhouette"]])
    is_asked_for = options.k or options.choose_by == "silhouette"
    if structure == "none" and not is_asked_for:
        chosen = own.index[0]
    table["is_chosen"] = table.index == chosen
    return Choice(
        table, results[0][1][chosen], table.held_out_r2[chosen], table.silhouette[chosen], structure
    )


def smallest_segment(options: SegmentOptions, stations: int) -> int:
    return options.min_stations or int(np.clip(stations // 8, 2, 5))


def _settings(method: str, comparison: Comparison, options: SegmentOptions, min_stations: int) -> list[float]:
    """What to try. The first always gives one segment of all stations."""
    stations = len(comparison.distances)
    if method != "dbscan":
        return sorted({*range(1, min(options.max_k, stations) + 1), options.k or 1})
    reach = np.median(np.sort(comparison.distances, axis=1)[:, min(min_stations, stations - 1)])
    radii = [options.dbscan_eps] if options.dbscan_eps else [reach * times for times in DBSCAN_REACHES]
    return [
        2 * comparison.distances.max() + 1,
        *sorted({max(radius, 1e-9) for radius in radii}, reverse=True),
    ]


def _try_method(
    comparison: Comparison, folds: list[Fold], min_stations: int, trial: tuple[str, list[float]]
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    method, settings = trial

    def cluster(compared: Comparison) -> list[np.ndarray]:
        together = np.zeros(len(compared.distances), dtype=np.int64)
        return [together, *METHODS[method](compared, settings[1:], min_stations)]

    found = cluster(comparison)
    held_out = pd.DataFrame(
        [
            [explained_variance(fold.held_out, labels) for labels in cluster(fold.comparison)]
            for fold in folds
        ],
        columns=range(len(settings)),
        dtype=float,
    ).mean()
    rows = []
    for labels, score in zip(found, held_out, strict=True):
        sizes = membership(labels[labels != NOISE]).sum(axis=0)
        counts = (len(sizes), min(sizes, default=0), int((labels == NOISE).sum()))
        rows.append((*counts, *intrinsic_scores(comparison, labels), score))
    scores = pd.DataFrame(rows, columns=SCORE_COLUMNS)
    scores.insert(0, "method", method)
    scores.insert(1, "setting", np.array(settings, dtype=float))
    return scores, found


def _choose(own: pd.DataFrame, options: SegmentOptions) -> int:
    if options.method == "dbscan" and options.dbscan_eps:
        return own.index[-1]
    if options.k and options.method != "dbscan":
        return own.index[own.setting == options.k][0]
    if options.k:
        allowed = own[own.segments == options.k]
        if allowed.empty:
            raise BadInput(f"DBSCAN finds {options.k} segments at no radius: unset k, or set dbscan_eps")
    else:
        allowed = own[own.is_eligible & own.segments.between(2, options.max_k)]
    if options.choose_by == "silhouette" or allowed.held_out_r2.isna().all():
        return own.index[0] if allowed.empty else allowed.silhouette.fillna(-1).idxmax()
    best_per_k = allowed.loc[allowed.held_out_r2.fillna(0).groupby(allowed.segments).idxmax()]
    return best_per_k.index[
        enough_segments(*best_per_k[["held_out_r2", "silhouette"]].fillna(0).to_numpy().T)
    ]


def enough_segments(scores: np.ndarray, silhouettes: np.ndarray) -> int:
    """Where to stop along the scores of ever more segments: at the last clear elbow, else near the best.

    Stations of one kind differ a little for good, so the score creeps up even after all kinds are found.
    """
    best = scores.max()
    near_best = int(np.argmax(scores >= best - TIE))
    gains = np.diff(np.maximum.accumulate(scores), prepend=0)
    for position in range(min(near_best, len(gains) - 2), -1, -1):
        is_elbow = gains[position] >= max(ELBOW_GAIN, ELBOW_RATIO * gains[position + 1 :].max())
        if (
            is_elbow
            and scores[position] >= ELBOW_SHARE * best
            and silhouettes[position] >= DISTINCT_SILHOUETTE
        ):
            return position
    return near_best


def judge_structure(comparison: Comparison, segments: int, held_out_r2: float, silhouette: float) -> str:
    """Which of the VERDICTS a grouping earns. Without days to hold out, `held_out_r2` is NaN."""
    if segments < 2:
        return "none"
    if np.isnan(held_out_r2) and segments < len(comparison.series):
        return "untested"
    if not held_out_r2 >= chance_level(comparison.series, segments):
        return "none"
    if held_out_r2 < WEAK_R2:
        return "weak"
    return "distinct" if silhouette >= DISTINCT_SILHOUETTE else "gradual"
