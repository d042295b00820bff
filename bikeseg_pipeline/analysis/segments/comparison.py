"""The series by which stations are compared, and the DTW distances between them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bikeseg_pipeline.analysis.dtw import dtw_matrix
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.segments.profiles import Profiles
from bikeseg_pipeline.analysis.station_signal import SLOT_MINUTES, bridge_gaps


@dataclass(frozen=True)
class Comparison:
    """`series` is (stations, T) and `distances` (stations, stations). `radius` is the band in slots."""

    series: np.ndarray
    distances: np.ndarray
    radius: int | None
    _trees: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def squared(self) -> np.ndarray:
        return self.distances**2

    @cached_property
    def total_squares(self) -> float:
        """The stations' summed squared distances from their common centre."""
        return float(self.squared.sum() / (2 * len(self.squared)))

    def linkage(self, method: str) -> np.ndarray:
        """SciPy's linkage matrix: one row for each merge."""
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

        if method not in self._trees:
            self._trees[method] = linkage(squareform(self.distances, checks=False), method)
        return self._trees[method]

    def distances_to_centres(self, is_member: np.ndarray) -> np.ndarray:
        """(stations, groups): squared distance to each group's centre, from the pairwise distances alone."""
        shares = is_member / is_member.sum(axis=0)
        to_members = self.squared @ shares
        return to_members - 0.5 * (to_members * shares).sum(axis=0)


def compare_stations(
    profiles: Profiles,
    options: SegmentOptions,
    is_day_used: np.ndarray | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Compare the stations on all days, or on some.

    Each kind of day is warped by itself, and the squared distances are averaged by their shares of a week.
    """
    if options.compare == "whole_series":
        parts = [_whole_series(profiles, is_day_used)]
    else:
        days = profiles.typical_days
        if is_day_used is not None:
            days = fill_from_typical(
                profiles, profiles.mean_days((profiles.day_weights * is_day_used)[None])[0]
            )
        parts = weighted_parts(profiles, days, options.level_discount)
    radius = None if options.warping == "free" else round(options.band_minutes / SLOT_MINUTES)
    squared = sum(dtw_matrix(part, radius, scheduler=scheduler) ** 2 for part in parts)
    return Comparison(np.hstack(parts), np.sqrt(squared), radius)


def weighted_parts(profiles: Profiles, days: np.ndarray, level_discount: float = 0) -> list[np.ndarray]:
    """(stations, kinds, 72) -> for each kind of day, its open slots, scaled so that squares sum by its share.

    A station's mean level hangs on where the vans last left bikes, and lasts less well than its shape.
    """
    parts = []
    for position, (kind, share) in enumerate(zip(profiles.kinds, profiles.shares, strict=True)):
        part = days[:, position, kind.is_regular].astype(np.float64)
        if level_discount:
            part -= level_discount * part.mean(axis=1, keepdims=True)
        parts.append(part * np.sqrt(share))
    return parts


def fill_from_typical(profiles: Profiles, days: np.ndarray) -> np.ndarray:
    """Where some days leave a slot unknown, all days speak for it."""
    return np.where(np.isnan(days), profiles.typical_days, days)


def _whole_series(profiles: Profiles, is_day_used: np.ndarray | None) -> np.ndarray:
    is_counted = profiles.day_weights > 0
    is_used = profiles.is_open & (is_counted if is_day_used is None else is_counted & is_day_used)[:, None]
    series = bridge_gaps(profiles.signal.values[:, is_used][profiles.stations])
    levels = np.nanmean(profiles.typical_days, axis=(1, 2))
    return np.where(np.isnan(series), levels[:, None], series)
