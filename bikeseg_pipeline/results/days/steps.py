"""The kinds of days."""

from bikeseg_pipeline.analysis.days.options import DayOptions
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.preparation.series.inputs import ANALYSED_SERIES
from bikeseg_pipeline.results.days.tables import DAY_TYPE_CURVES, DAY_TYPES
from bikeseg_pipeline.warehouse.step import Result, Run, step


@step(makes=[DAY_TYPES, DAY_TYPE_CURVES], reads=ANALYSED_SERIES, settings=["days", "segments.signal"])
def find_day_types(run: Run) -> Result:
    """Groups the days by the whole network's activity through the day, and marks the unusual ones."""
    from bikeseg_pipeline.analysis.days.frames import classify_days
    from bikeseg_pipeline.preparation.series.signal import read_signal

    with run.warehouse.reading() as session:
        signal = read_signal(session, run.options(SegmentOptions).signal)
    found = classify_days(signal, run.options(DayOptions))
    return Result({DAY_TYPES: found.days, DAY_TYPE_CURVES: found.curves})
