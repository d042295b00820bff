"""The overview of the stations."""

from bikeseg_pipeline.preparation.stations.tables import STATIONS
from bikeseg_pipeline.results.demand.tables import STATION_LOSSES
from bikeseg_pipeline.results.overview.tables import STATION_OVERVIEW
from bikeseg_pipeline.results.rebalancing.tables import STATION_REBALANCING
from bikeseg_pipeline.results.segments.tables import LEFT_OUT_STATIONS, SEGMENTS, STATION_SEGMENTS
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.step import Result, Run, step

sql = sql_files(__package__)


@step(
    makes=[STATION_OVERVIEW],
    reads=[STATIONS, STATION_SEGMENTS, SEGMENTS, LEFT_OUT_STATIONS, STATION_REBALANCING, STATION_LOSSES],
    skips_with_inputs=False,
)
def sum_up_stations(run: Run) -> Result:
    """One row for each station, with what a map or a spreadsheet wants beside it."""
    return Result({STATION_OVERVIEW: sql("station_overview")})
