"""Every method at every k, scored on the distances and on held-out days, and the choice among them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.parallel import parallel_map
from bikeseg_pipeline.analysis.segments.comparison import Comparison, compare_stations, weighted_parts
from bikeseg_pipeline.analysis.segments.methods import METHODS, NOISE, membership
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.segments.profiles import Profiles
from bikeseg_pipeline.analysis.segments.scores import carry_over, chance_level, intrinsic_scores
from bikeseg_pipeline.errors import BikesegError

FOLDS = 3
# Carry-overs this close are a tie, and the fewer segments win.
TIE = 0.005
# An elbow is near the best carry-over, and gains at least this much and several times more than any further
# segment. It counts only where the segments lie apart: elsewhere, noise makes elbows.
ELBOW_SHARE, ELBOW_GAIN, ELBOW_RATIO, ELBOW_SILHOUETTE = 0.9, 0.02, 3, 0.35
DISTINCT_SILHOUETTE, WEAK_CARRY_OVER = 0.5, 0.25
# DBSCAN's radii, as multiples of the median distance at which a station has enough neighbours.
DBSCAN_REACHES = (0.8, 1.0, 1.25, 1.5, 2.0, 3.0)
SCORE_COLUMNS = ["segments", "smallest_segment", "outliers", "silhouette", "calinski_harabasz", "carry_over"]

VERDICTS = {
    "distinct": "The stations fall into distinct kinds, which hold on days that they were not fitted on.",
    "gradual": "The segments hold on days that they were not fitted on, but shade into each other.",
    "weak": "The segments explain little on days that they were not fitted on: use them with care.",
    "none": "No real structure: the method finds no segments that hold on days that they were not fitted on.",
    "untested": "There are too few days to test the segments on days that they were not fitted on.",
}


@dataclass(frozen=True)
class Fold:
    """The comparison on some days, and the stations' typical days (stations, T) on the others."""

    comparison: Comparison
    held_out: np.ndarray


@dataclass(frozen=True)
class Choice:
    """One row for each candidate, the labels of the chosen one, and which of the VERDICTS it earns."""

    candidates: pd.DataFrame
    labels: np.ndarray
    structure: str


def choose_segments(
    profiles: Profiles, comparison: Comparison, options: SegmentOptions, scheduler: str | None = None
) -> Choice:
    """Score all candidates, and choose among those of `options.method`.

    A network without structure gets a single segment, unless the settings ask for more.
    """
    stations = len(profiles.stations)
    if options.k and options.k > stations:
        raise BikesegError(f"segments.k is {options.k}, but only {stations} stations have enough data.")
    min_stations = options.min_stations or int(np.clip(stations // 8, 2, 5))
    trials = [
        (method, _settings(method, comparison, options, min_stations))
        for method in dict.fromkeys([options.method, *options.also_try])
    ]
    folds = _folds(profiles, comparison, options, scheduler)
    results = parallel_map(partial(_try_method, comparison, folds, min_stations), trials, scheduler)
    table = pd.concat([scores for scores, _ in results], ignore_index=True)
    table["is_eligible"] = (table.smallest_segment >= min_stations) & (table.outliers <= stations / 2)

    own = table[table.method == options.method]
    chosen = _choose(own, options)
    structure = _structure(own.loc[chosen], stations, is_tested=bool(folds))
    is_asked_for = options.k or options.choose_by == "silhouette"
    if structure == "none" and not is_asked_for:
        chosen = own.index[0]
    table["is_chosen"] = table.index == chosen
    return Choice(table, results[0][1][chosen], structure)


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


def _folds(
    profiles: Profiles, comparison: Comparison, options: SegmentOptions, scheduler: str | None
) -> list[Fold]:
    """Hold out runs of days, not scattered ones: today's fill says much about tomorrow's by itself."""
    kinds = [kind for kind in profiles.kinds if len(kind.days) > 1]
    folds = []
    for fold in range(FOLDS):
        is_held_out = np.zeros(len(profiles.day_weights), dtype=bool)
        for kind in kinds:
            is_held_out[np.array_split(kind.days, FOLDS)[fold]] = True
        if is_held_out.any():
            held_out = profiles.mean_days((profiles.day_weights * is_held_out)[None])[0]
            fitted = compare_stations(profiles, options, ~is_held_out, scheduler)
            folds.append(
                Fold(_on_scale_of(comparison, fitted), np.hstack(weighted_parts(profiles, held_out)))
            )
    return folds


def _on_scale_of(whole: Comparison, part: Comparison) -> Comparison:
    """Fewer days give other distances between neighbours, and DBSCAN's radius must mean the same in both."""
    wanted, found = (np.median(np.partition(each.distances, 1, axis=1)[:, 1]) for each in (whole, part))
    return Comparison(part.series, part.distances * (wanted / found if wanted * found else 1), part.radius)


def _try_method(
    comparison: Comparison, folds: list[Fold], min_stations: int, trial: tuple[str, list[float]]
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    method, settings = trial

    def cluster(compared: Comparison) -> list[np.ndarray]:
        together = np.zeros(len(compared.distances), dtype=np.int64)
        return [together, *METHODS[method](compared, settings[1:], min_stations)]

    found = cluster(comparison)
    carried = pd.DataFrame(
        [[carry_over(fold.held_out, labels) for labels in cluster(fold.comparison)] for fold in folds],
        columns=range(len(settings)),
        dtype=float,
    ).mean()
    rows = []
    for labels, score in zip(found, carried, strict=True):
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
            raise BikesegError(f"DBSCAN finds {options.k} segments at no radius: unset k, or set dbscan_eps")
    else:
        allowed = own[own.is_eligible & own.segments.between(2, options.max_k)]
    if options.choose_by == "silhouette" or allowed.carry_over.isna().all():
        return own.index[0] if allowed.empty else allowed.silhouette.fillna(-1).idxmax()
    best_per_k = allowed.loc[allowed.carry_over.fillna(0).groupby(allowed.segments).idxmax()]
    return best_per_k.index[enough_segments(*best_per_k[["carry_over", "silhouette"]].fillna(0).to_numpy().T)]


def enough_segments(carry_overs: np.ndarray, silhouettes: np.ndarray) -> int:
    """Where to stop along the carry-overs of ever more segments: at the last clear elbow, else near the best.

    Stations of one kind differ a little for good, so the score creeps up even after all kinds are found.
    """
    best = carry_overs.max()
    near_best = int(np.argmax(carry_overs >= best - TIE))
    gains = np.diff(np.maximum.accumulate(carry_overs), prepend=0)
    for position in range(min(near_best, len(gains) - 2), -1, -1):
        is_elbow = gains[position] >= max(ELBOW_GAIN, ELBOW_RATIO * gains[position + 1 :].max())
        if (
            is_elbow
            and carry_overs[position] >= ELBOW_SHARE * best
            and silhouettes[position] >= ELBOW_SILHOUETTE
        ):
            return position
    return near_best


def _structure(chosen: pd.Series, stations: int, is_tested: bool) -> str:
    if chosen.segments < 2:
        return "none"
    if not is_tested:
        return "untested"
    if not chosen.carry_over >= chance_level(stations, chosen.segments):
        return "none"
    if chosen.carry_over < WEAK_CARRY_OVER:
        return "weak"
    return "distinct" if chosen.silhouette >= DISTINCT_SILHOUETTE else "gradual"
