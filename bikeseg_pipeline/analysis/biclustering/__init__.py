"""Functional biclusters: sets of stations that follow one daily curve on a set of days."""

from typing import TYPE_CHECKING

from bikeseg_pipeline.lazy_imports import lazy_getattr

if TYPE_CHECKING:
    from bikeseg_pipeline.analysis.biclustering.estimator import FunctionalBiclustering
    from bikeseg_pipeline.analysis.biclustering.sweep import elbow_delta, sweep_deltas

__all__ = ["FunctionalBiclustering", "elbow_delta", "sweep_deltas"]
__getattr__ = lazy_getattr(
    __name__, {"FunctionalBiclustering": "estimator", "elbow_delta": "sweep", "sweep_deltas": "sweep"}
)
