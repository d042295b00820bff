"""Placing other stations, or the same ones in other weeks, in segments that are already drawn."""

import numpy as np

from bikeseg_pipeline.analysis.dtw import dtw_matrix
from bikeseg_pipeline.analysis.segments.comparison import Comparison
from bikeseg_pipeline.analysis.segments.methods import membership
from bikeseg_pipeline.analysis.segments.model import Segmentation
from bikeseg_pipeline.analysis.segments.profiles import Profiles
from bikeseg_pipeline.analysis.segments.standing import has_centres
from bikeseg_pipeline.errors import NotEnoughData

# Up to this distance, a profile is that of a fitted station.
SAME_PROFILE = 1e-5


def nearest_segments(found: Segmentation, new: Profiles) -> np.ndarray:
    """For each new station, the segment whose centre is nearest, on the kinds of day that both periods have.

    Where segments have no centres, or the profile is a fitted station's own, the nearest station decides.
    """
    labels, fitted = found.choice.labels, len(found.choice.labels)
    squared, shares = np.zeros((fitted + len(new.stations),) * 2), 0
    new_kinds = {kind.name: position for position, kind in enumerate(new.kinds)}
    for position, (kind, share) in enumerate(zip(found.profiles.kinds, found.profiles.shares, strict=True)):
        if kind.name in new_kinds:
            days = np.vstack(
                [found.profiles.typical_days[:, position], new.typical_days[:, new_kinds[kind.name]]]
            )
            days = days[:, ~np.isnan(days).any(axis=0)].astype(np.float64)
            if days.size:
                days -= found.options.level_discount * days.mean(axis=1, keepdims=True)
                squared += share * dtw_matrix(days, found.comparison.radius) ** 2
                shares += share
    if not shares:
        raise NotEnoughData("series has no kind of day and no hours in common with the fitted period")

    to_fitted = squared[fitted:, :fitted]
    by_station = labels[to_fitted.argmin(axis=1)]
    if not has_centres(found.options):
        return by_station
    is_member = np.pad(membership(labels), ((0, len(new.stations)), (0, 0)))
    to_centres = Comparison(np.empty(0), np.sqrt(squared), None).distances_to_centres(is_member)[fitted:]
    by_centre = np.unique(labels)[to_centres.argmin(axis=1)]
    return np.where(to_fitted.min(axis=1) <= SAME_PROFILE**2, by_station, by_centre)
