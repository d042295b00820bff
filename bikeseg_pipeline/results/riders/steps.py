"""Riders are counted and segmented month by month, and then followed from each month to the next."""

from datetime import date

from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline.preparation.calendar.tables import HOLIDAYS
from bikeseg_pipeline.preparation.cleaning.tables import DATA_DAYS, PRODUCTS, TRIPS
from bikeseg_pipeline.preparation.stations.tables import STATIONS
from bikeseg_pipeline.results.riders import tables
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import Query, sql_files
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step

sql = sql_files(__package__)

RIDER_TRIPS = Input(TRIPS, by_day=Query("SELECT day, checksum FROM trip_counts WHERE rider_trips > 0"))
IN_RIDER_MONTHS = "SEMI JOIN rider_months ON month = date_trunc('month', day)"


@step(
    makes=[tables.RIDER_FEATURES, tables.RIDER_MONTHS],
    reads=[
        RIDER_TRIPS,
        Input(STATIONS, by_day=sql("stations_by_month")),
        PRODUCTS,
    ],
    settings=["riders.zone_cell_km"],
    partitioned_by="month",
    partitions_at_once=lambda session: 1,
    checks=[
        Check(
            "trips_match_lists",
            tables.RIDER_MONTHS,
            "Every rider's trip matches a stop and a product. Those that do not are counted, and still used.",
            "In the month of {month}, {unmatched_stop_trips} trips match no stop "
            "and {unmatched_product_trips} no product.",
            sql("check_unmatched_trips"),
        )
    ],
)
def count_riders(run: Run, months: list[date]) -> Result:
    """Count each rider's trips of each month by hour of the week, zone and ticket."""
    from bikeseg_pipeline.results.riders.months import count_month

    return Result(count_month(run, *months))


@step(
    makes=tables.SEGMENT_TABLES,
    reads=[Input(tables.RIDER_MONTHS, by_day=Query("SELECT month AS day, digest FROM rider_months"))],
    follows=dict.fromkeys(tables.SEGMENT_TABLES, (tables.RIDER_FEATURES, tables.RIDER_MONTHS)),
    settings=["riders"],
    partitioned_by="month",
    partitions_at_once=lambda session: 1,
)
def segment_riders(run: Run, months: list[date]) -> Result:
    """Segment each month's riders by the MBTA method, and name the segments."""
    from bikeseg_pipeline.results.riders.months import segment_one_month

    return Result(segment_one_month(run, *months))


@step(
    makes=[tables.RIDER_SEGMENT_FLOWS],
    reads=[tables.RIDER_SEGMENTS, tables.RIDER_SEGMENT_PROFILES, tables.RIDER_ANALYSES],
    settings=["riders.min_trips", "riders.excluded_products"],
    # Not among the settings, so that a stricter limit withdraws the results rather than failing to keep them.
    also_depends_on=lambda run: run.options(RiderOptions).min_riders,
)
def follow_riders(run: Run) -> Result:
    """Count the riders who go from each segment to each other in the next month."""
    with run.warehouse.reading() as session:
        reasons = session.column("SELECT skipped FROM rider_analyses ORDER BY month DESC")
        flows = session.frame(sql("flows"))
    if all(reasons):
        raise NotEnoughData(reasons[0] if reasons else "no trip has a rider id")

    from bikeseg_pipeline.analysis.riders.suppression import safe_flows

    return Result({tables.RIDER_SEGMENT_FLOWS: safe_flows(flows, run.options(RiderOptions).min_riders)})


@step(
    makes=[tables.RIDER_LIFECYCLE],
    reads=[
        Input(tables.RIDER_MONTHS, by_day=sql("lifecycle_months")),
        Input(tables.RIDER_ANALYSES, by_day=Query("SELECT month AS day, digest FROM rider_analyses")),
        RIDER_TRIPS,
        Input(
            DATA_DAYS, by_day=Query(f"SELECT day, trips_from, trips_until FROM data_days {IN_RIDER_MONTHS}")
        ),
        Input(HOLIDAYS, by_day=Query(f"SELECT day FROM holidays {IN_RIDER_MONTHS}")),
    ],
    follows={tables.RIDER_LIFECYCLE: [tables.RIDER_FEATURES, tables.RIDER_SEGMENTS]},
    settings=["riders.min_trips", "riders.min_riders"],
    partitioned_by="month",
    partitions_at_once=lambda session: 1,
)
def count_rider_stages(run: Run, months: list[date]) -> Result:
    """Count each month's new, retained, returning and lapsed riders, by segment."""
    from bikeseg_pipeline.results.riders.lifecycle import lifecycle_of

    return Result({tables.RIDER_LIFECYCLE: lifecycle_of(run, *months)})
