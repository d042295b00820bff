"""The day curves and their biclusters."""

from bikeseg_pipeline.analysis.biclustering.options import BiclusterOptions
from bikeseg_pipeline.preparation.series.inputs import ANALYSED_SERIES, DAY_WEATHER
from bikeseg_pipeline.results.biclusters.tables import (
    BICLUSTER_CELLS,
    BICLUSTER_PATTERNS,
    BICLUSTERS,
    DAY_CURVES,
    DELTA_SWEEP,
)
from bikeseg_pipeline.warehouse.step import Result, Run, step


@step(
    makes=[DAY_CURVES, DELTA_SWEEP, BICLUSTERS, BICLUSTER_CELLS, BICLUSTER_PATTERNS],
    reads=ANALYSED_SERIES,
    follows={
        DELTA_SWEEP: [DAY_CURVES],
        BICLUSTERS: [DELTA_SWEEP],
        BICLUSTER_CELLS: [DELTA_SWEEP],
        BICLUSTER_PATTERNS: [BICLUSTERS],
    },
    settings=["biclusters"],
)
def find_biclusters(run: Run) -> Result:
    """Smooths each station's days, finds sets of stations and days with one curve, and names patterns."""
    from bikeseg_pipeline.analysis.biclustering.stations import StationBiclustering
    from bikeseg_pipeline.preparation.series.signal import read_signal

    options = run.options(BiclusterOptions)
    with run.warehouse.reading() as session:
        named = read_signal(session, options.signal)
        weather = session.frame(DAY_WEATHER)
    model = StationBiclustering(**options.model_dump(), scheduler=run.settings.dask_scheduler)
    model.fit_signal(named, weather, run.cache_folder)
    return Result(
        {
            DAY_CURVES: model.curves_,
            DELTA_SWEEP: model.sweep_,
            BICLUSTERS: model.biclusters_.reset_index(),
            BICLUSTER_PATTERNS: model.patterns_.reset_index(),
            BICLUSTER_CELLS: model.cells_,
        },
        metadata={BICLUSTERS: {"delta": model.delta_}},
    )
