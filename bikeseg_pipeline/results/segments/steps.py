"""The station segments, and their history."""

from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.preparation.series.inputs import ANALYSED_SERIES
from bikeseg_pipeline.results.segments import tables
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.step import Result, Run, step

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


@step(
    makes=[tables.STATION_PROFILES, tables.LEFT_OUT_STATIONS, *FOLLOWS],
    reads=ANALYSED_SERIES,
    follows=FOLLOWS,
    settings=["segments"],
    checks=[HAS_STRUCTURE],
)
def find_segments(run: Run) -> Result:
    """Compares the stations' typical days by DTW, tries the clustering methods, and names the segments."""
    from bikeseg_pipeline.analysis.segments.segmentation import segment_stations
    from bikeseg_pipeline.preparation.series.signal import read_signal

    options = run.options(SegmentOptions)
    with run.warehouse.reading() as session:
        signal = read_signal(session, options.signal)
        earlier = session.frame(
            "SELECT recorded.*, place FROM $recorded AS recorded LEFT JOIN segments USING (segment_id)",
            recorded=sql("recorded_segments"),
        )
        highest_id = session.value("SELECT coalesce(max(to_segment_id), 0) FROM segment_history")
    found = segment_stations(signal, options, earlier, highest_id, run.settings.dask_scheduler)
    return Result(
        {
            tables.STATION_PROFILES: found.station_profiles(),
            tables.LEFT_OUT_STATIONS: found.left_out_stations(),
            tables.DTW_DISTANCES: found.dtw_distances(),
            tables.DENDROGRAM: found.dendrogram(),
            tables.CLUSTER_CANDIDATES: found.choice.candidates,
            tables.SEGMENTATION: found.overview(),
            tables.STATION_SEGMENTS: found.station_segments(),
            tables.SEGMENTS: found.segment_list(),
            tables.SEGMENT_TEMPLATES: found.templates(),
            tables.SEGMENT_DAYS: found.segment_days(),
        }
    )


@step(
    makes=[tables.SEGMENT_HISTORY],
    reads=[tables.STATION_SEGMENTS, tables.SEGMENTS, tables.SEGMENTATION],
    skips_with_inputs=False,
)
def record_moves(run: Run) -> Result:
    """Adds the stations that changed segment to the history, which no skipped analysis empties."""
    moves = sql("moves", recorded=sql("recorded_segments"))
    with run.warehouse.reading() as session:
        history = session.arrow("FROM segment_history UNION ALL BY NAME FROM $moves", moves=moves)
    return Result({tables.SEGMENT_HISTORY: history})
