"""The station segments, and their history."""

from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.preparation.series.inputs import ANALYSED_SERIES
from bikeseg_pipeline.results.days.tables import DAY_TYPES
from bikeseg_pipeline.results.segments import tables
from bikeseg_pipeline.results.segments.standing import Start, StoredModels, read_model
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import Query, sql_files
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step

sql = sql_files(__package__)

FOLLOWS = {
    tables.DTW_DISTANCES: [tables.STATION_PROFILES],
    tables.DENDROGRAM: [tables.DTW_DISTANCES],
    tables.CLUSTER_CANDIDATES: [tables.DTW_DISTANCES],
    tables.SEGMENTATION: [tables.CLUSTER_CANDIDATES],
    tables.STATION_SEGMENTS: [tables.CLUSTER_CANDIDATES],
    tables.SEGMENTS: [tables.CLUSTER_CANDIDATES],
    tables.SEGMENT_TEMPLATES: [tables.STATION_SEGMENTS],
    tables.SEGMENT_DAYS: [tables.STATION_SEGMENTS],
}

HAS_STRUCTURE = Check(
    "has_structure",
    tables.SEGMENTATION,
    "The segments hold on days that they were not fitted on.",
    "{verdict}",
    "SELECT verdict, carry_over FROM $checked WHERE structure IN ('weak', 'none', 'untested')",
)


UNUSUAL_DAYS = Query("SELECT day FROM day_types WHERE is_unusual")
SETTINGS = ["segments", "days"]


@step(
    makes=[tables.STATION_PROFILES, tables.LEFT_OUT_STATIONS, *FOLLOWS],
    reads=[*ANALYSED_SERIES, Input(DAY_TYPES, UNUSUAL_DAYS)],
    follows=FOLLOWS,
    settings=SETTINGS,
    also_depends_on=lambda run: (run.is_standing, run.settings.from_day),
    checks=[HAS_STRUCTURE],
)
def find_segments(run: Run) -> Result:
    """Compares the stations' typical days by DTW, updates or draws the segments, and names them."""
    from bikeseg_pipeline.analysis.segments import frames
    from bikeseg_pipeline.analysis.segments.estimator import StationSegmenter
    from bikeseg_pipeline.preparation.series.signal import read_signal

    options = run.options(SegmentOptions)
    with run.warehouse.reading() as session:
        named, unusual_days = read_signal(session, options.signal), session.column(UNUSUAL_DAYS)
        # The stored models are this step's own past, so declaring them as an input would make a cycle.
        start = Start(None, "fit", "own settings")
        if run.is_standing:
            first_day, last_day = named.days[[0, -1]].astype("datetime64[D]").tolist()
            start = StoredModels(session, run, named.signal.kind, first_day, last_day).start()
        earlier = read_model(session, start.revision)
    model = StationSegmenter(
        **options.model_dump(exclude={"redraws"}),
        unusual_days=unusual_days,
        scheduler=run.settings.dask_scheduler,
    )
    found = model.fit_signal(named, earlier, start.mode).segmentation_
    reason = start.reason
    if reason == "update" and start.mode == "update" and found.is_fresh:
        reason = "better fit" if found.is_better_fit else "refit"
    return Result(
        {
            tables.STATION_PROFILES: frames.station_profiles(found),
            tables.LEFT_OUT_STATIONS: frames.left_out_stations(found),
            tables.DTW_DISTANCES: frames.dtw_distances(found),
            tables.DENDROGRAM: frames.dendrogram(found),
            tables.CLUSTER_CANDIDATES: model.candidates_,
            tables.SEGMENTATION: frames.overview(found).assign(reason=reason),
            tables.STATION_SEGMENTS: model.stations_.reset_index(),
            tables.SEGMENTS: model.segments_.reset_index(),
            tables.SEGMENT_TEMPLATES: model.templates_,
            tables.SEGMENT_DAYS: frames.segment_days(found),
        }
    )


@step(
    makes=[tables.SEGMENT_HISTORY, tables.SEGMENT_MODELS, tables.SEGMENT_MODEL_INPUTS],
    reads=[*ANALYSED_SERIES, tables.STATION_SEGMENTS, tables.SEGMENTS, tables.SEGMENTATION],
    settings=SETTINGS,
    also_depends_on=lambda run: (run.is_standing, run.settings.from_day),
    skips_with_inputs=False,
)
def record_segments(run: Run) -> Result:
    """Stores the standing model, and adds its moves to the history. Both outlive a skipped analysis."""
    with run.warehouse.reading() as session:
        analysed = session.rows("SELECT signal, first_day, last_day FROM segmentation")
        if not (analysed and run.is_standing):
            return Result()
        moves = sql("moves", recorded=sql("recorded_segments"))
        history = session.arrow("FROM segment_history UNION ALL BY NAME FROM $moves", moves=moves)
        models = StoredModels(session, run, *analysed[0]).tables_after()
    return Result({tables.SEGMENT_HISTORY: history, **models})
