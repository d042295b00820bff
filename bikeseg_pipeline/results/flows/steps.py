"""The flows of the period."""

from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline.preparation.cleaning.tables import TRIPS
from bikeseg_pipeline.preparation.series.tables import ANALYSIS_DAYS
from bikeseg_pipeline.preparation.stations.tables import STATIONS
from bikeseg_pipeline.results.flows.tables import SEGMENT_FLOWS, STATION_FLOWS
from bikeseg_pipeline.results.segments.tables import STATION_SEGMENTS
from bikeseg_pipeline.warehouse.query import Query
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step


@step(
    makes=[STATION_FLOWS, SEGMENT_FLOWS],
    reads=[
        ANALYSIS_DAYS,
        Input(TRIPS, within=ANALYSIS_DAYS),
        Input(STATIONS, Query("SELECT station_id FROM stations")),
        Input(STATION_SEGMENTS, Query("SELECT station_id, segment_id FROM station_segments")),
    ],
    settings=["riders.min_riders"],
    skips_with_inputs=False,
)
def count_flows(run: Run) -> Result:
    """Counts the trips between stations and between segments, and pools the pairs with few riders."""
    with run.warehouse.reading() as session:
        if not session.value("SELECT bool_or(has_flow) FROM analysis_days"):
            raise NotEnoughData("flows need trips from station to station, and the period has none")

    from bikeseg_pipeline.results.flows.period import flows_of_period

    return Result(flows_of_period(run))
