"""One table with all that is said of each station."""

from bikeseg_pipeline.preparation.stations.tables import STATIONS
from bikeseg_pipeline.results.demand.tables import LOST_TRIPS
from bikeseg_pipeline.results.segments.tables import CONFIDENCE, ROLE, SEGMENT_ID, STOCK_LEVEL
from bikeseg_pipeline.warehouse.table import Column, Table

STATION_OVERVIEW = Table(
    "station_overview",
    "Each station with its segment, and its outages and peaks over the days analysed.",
    [
        *STATIONS.columns,
        SEGMENT_ID,
        Column("segment", "VARCHAR", "That segment's name."),
        CONFIDENCE,
        Column("left_out_reason", "VARCHAR", "Why it has no segment."),
        Column("minutes_empty", "DOUBLE", "Mean minutes a day without a bike."),
        Column("minutes_full", "DOUBLE", "Mean minutes a day without a free dock that works."),
        Column(
            "morning_peak_bikes", "DOUBLE", "Mean bikes gained, or lost, from 06:00 to 10:00 on working days."
        ),
        Column("evening_peak_bikes", "DOUBLE", "Likewise from 16:00 to 20:00."),
        LOST_TRIPS,
        ROLE,
        STOCK_LEVEL,
    ],
    key=("station_id",),
    is_published=True,
)
