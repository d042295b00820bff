"""The numeric work: arrays and frames in and out, with no knowledge of Dagster or DuckDB.

The public names load on first use, so that importing one submodule does not import the others.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bikeseg_pipeline.analysis.biclustering import FunctionalBiclustering
    from bikeseg_pipeline.analysis.dtw import dtw_matrix
    from bikeseg_pipeline.analysis.forecasts.estimator import StationForecaster

__all__ = ["FunctionalBiclustering", "StationForecaster", "dtw_matrix"]

_HOMES = {
    "FunctionalBiclustering": "biclustering",
    "StationForecaster": "forecasts.estimator",
    "dtw_matrix": "dtw",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
