"""The day curves and their biclusters."""

from bikeseg_pipeline.preparation.series.inputs import ANALYSED_SERIES, DAY_WEATHER
from bikeseg_pipeline.results.biclusters.settings import BiclusterOptions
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
    from bikeseg_pipeline.analysis.biclustering import FunctionalBiclustering, elbow_delta, sweep_deltas
    from bikeseg_pipeline.analysis.biclustering.frames import bicluster_frames, cell_frame, curve_frame
    from bikeseg_pipeline.analysis.day_curves import day_curves
    from bikeseg_pipeline.preparation.series.signal import read_signal

    options = run.options(BiclusterOptions)
    with run.warehouse.reading() as session:
        named = read_signal(session, options.signal)
        weather = session.frame(DAY_WEATHER)
    curves = day_curves(named.signal, options.bandwidth_hours, run.cache_folder)
    effects = options.model_dump(include={"station_effect", "day_effect"})
    effects["max_shift"] = options.max_shift_hours  # A curve's steps are hours.
    sweep = sweep_deltas(curves, options.search, run.settings.dask_scheduler, **effects)
    elbow = elbow_delta(sweep)
    model = FunctionalBiclustering(options.delta or elbow, options.search, **effects).fit(curves)
    biclusters, patterns = bicluster_frames(named, curves, model, weather)
    return Result(
        {
            DAY_CURVES: curve_frame(named, curves),
            DELTA_SWEEP: sweep.assign(is_elbow=sweep.delta == elbow),
            BICLUSTERS: biclusters,
            BICLUSTER_PATTERNS: patterns,
            BICLUSTER_CELLS: cell_frame(named, curves, model),
        },
        metadata={BICLUSTERS: {"delta": float(model.delta_)}},
    )
