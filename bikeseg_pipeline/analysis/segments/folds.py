"""Cross-validation over the days: compare the stations on some, and keep the others for scoring."""

from dataclasses import dataclass

import numpy as np

from bikeseg_pipeline.analysis.segments.comparison import Comparison, compare_stations, weighted_parts
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.segments.profiles import Profiles

FOLDS = 3


@dataclass(frozen=True)
class Fold:
    """The comparison on some days, and the stations' typical days (stations, T) on the others."""

    comparison: Comparison
    held_out: np.ndarray


def make_folds(
    profiles: Profiles, whole: Comparison, options: SegmentOptions, scheduler: str | None = None
) -> list[Fold]:
    """There are none if the period has at most one day of each kind."""
    folds = []
    for is_held_out in profiles.blocks(FOLDS):
        held_out = profiles.mean_days((profiles.day_weights * is_held_out)[None])[0]
        fitted = compare_stations(profiles, options, ~is_held_out, scheduler)
        folds.append(Fold(_on_scale_of(whole, fitted), np.hstack(weighted_parts(profiles, held_out))))
    return folds


def _on_scale_of(whole: Comparison, part: Comparison) -> Comparison:
    """Fewer days give other distances between neighbours, and DBSCAN's radius must mean the same in both."""
    wanted, found = (np.median(np.partition(each.distances, 1, axis=1)[:, 1]) for each in (whole, part))
    return Comparison(part.series, part.distances * (wanted / found if wanted * found else 1), part.radius)
