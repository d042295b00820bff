"""The numeric work: arrays and frames in and out, with no knowledge of Dagster or DuckDB."""

from typing import TYPE_CHECKING

from bikeseg_pipeline.lazy_imports import lazy_getattr

if TYPE_CHECKING:
    from bikeseg_pipeline.analysis.biclustering import FunctionalBiclustering
    from bikeseg_pipeline.analysis.biclustering.stations import StationBiclustering
    from bikeseg_pipeline.analysis.demand.estimator import DemandEstimator
    from bikeseg_pipeline.analysis.dtw import dtw_matrix
    from bikeseg_pipeline.analysis.forecasts.estimator import StationForecaster
    from bikeseg_pipeline.analysis.riders.estimator import RiderSegmenter
    from bikeseg_pipeline.analysis.segments.estimator import StationSegmenter

__all__ = [
    "DemandEstimator",
    "FunctionalBiclustering",
    "RiderSegmenter",
    "StationBiclustering",
    "StationForecaster",
    "StationSegmenter",
    "dtw_matrix",
]

_HOMES = {
    "DemandEstimator": "demand.estimator",
    "FunctionalBiclustering": "biclustering",
    "RiderSegmenter": "riders.estimator",
    "StationBiclustering": "biclustering.stations",
    "StationForecaster": "forecasts.estimator",
    "StationSegmenter": "segments.estimator",
    "dtw_matrix": "dtw",
}
__getattr__ = lazy_getattr(__name__, _HOMES)
