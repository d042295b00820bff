"""Outages and peaks."""

from bikeseg_pipeline.preparation.series.inputs import ANALYSED_SERIES
from bikeseg_pipeline.results.demand.tables import STATION_DEMAND
from bikeseg_pipeline.results.rebalancing import tables
from bikeseg_pipeline.results.segments.tables import STATION_SEGMENTS
from bikeseg_pipeline.warehouse.query import Query, query, sql_files
from bikeseg_pipeline.warehouse.step import Result, Run, step
from bikeseg_pipeline.warehouse.table import Table

sql = sql_files(__package__)


@step(
    makes=[tables.STATION_HOURS, tables.STATION_REBALANCING],
    reads=[*ANALYSED_SERIES, STATION_DEMAND],
    skips_with_inputs=False,
)
def measure_outages(run: Run) -> Result:
    """Sums up each station's empty and full hours, and its peaks."""
    return Result(
        {
            tables.STATION_HOURS: sql("station_hours"),
            tables.STATION_REBALANCING: _daily(tables.STATION_HOURS, sql("station_peaks")),
        }
    )


@step(
    makes=[tables.SEGMENT_HOURS, tables.SEGMENT_REBALANCING],
    reads=[tables.STATION_HOURS, tables.STATION_REBALANCING, STATION_SEGMENTS],
)
def measure_rebalancing_needs(run: Run) -> Result:
    """Sums up each segment's outages and peaks."""
    return Result(
        {
            tables.SEGMENT_HOURS: sql("segment_hours"),
            tables.SEGMENT_REBALANCING: _daily(tables.SEGMENT_HOURS, sql("segment_peaks")),
        }
    )


def _daily(hours: Table, peaks: Query) -> Query:
    """Stations and segments are summed up by the same query, under the name `owner`."""
    owner = hours.key[0]
    return query(
        f"SELECT * RENAME (owner AS {owner}) FROM $outages LEFT JOIN $peaks USING (owner, day_kind)"
        " ORDER BY 1, day_kind DESC",
        outages=sql("outages", hours=Query(f"SELECT * RENAME ({owner} AS owner) FROM {hours.name}")),
        peaks=peaks,
    )
