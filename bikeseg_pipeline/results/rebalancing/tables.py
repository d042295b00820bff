"""What those who move bikes need: when stations run empty or full, and the peaks."""

from bikeseg_pipeline.results.segments.tables import DAY_KIND, SEGMENT_ID
from bikeseg_pipeline.warehouse.table import STATION_ID, Column, Table

_DAYS = Column("days", "INTEGER", "The days behind the figures.")
_HOUR = [
    DAY_KIND,
    Column("hour", "TINYINT", "The local hour.", "BETWEEN 0 AND 23"),
    Column("minutes_empty", "DOUBLE", "Mean minutes of the hour without a bike.", "BETWEEN 0 AND 60"),
    Column("minutes_full", "DOUBLE", "Mean minutes without a free dock that works.", "BETWEEN 0 AND 60"),
    Column("bikes", "DOUBLE", "Mean bikes."),
    Column("net_flow", "DOUBLE", "Mean arrivals less departures."),
]
_DAY = [
    DAY_KIND,
    _DAYS,
    Column(
        "minutes_empty",
        "DOUBLE",
        "Mean minutes a day without a bike. Unknown hours count as the known ones; NULL if most are unknown.",
        "BETWEEN 0 AND 1440",
    ),
    Column("empty_hours", "VARCHAR", "The hours with 10 empty minutes or more, as `08:00-11:00`."),
    Column(
        "minutes_full", "DOUBLE", "Mean minutes a day without a free dock that works.", "BETWEEN 0 AND 1440"
    ),
    Column("full_hours", "VARCHAR", "The hours with 10 full minutes or more."),
    Column("morning_peak_bikes", "DOUBLE", "Mean bikes gained from 06:00 to 10:00; negative if lost."),
    Column("evening_peak_bikes", "DOUBLE", "Likewise from 16:00 to 20:00."),
    Column("morning_peak_fill", "DOUBLE", "The morning's gain as a share of the docks.", "BETWEEN -1 AND 1"),
    Column("evening_peak_fill", "DOUBLE", "The evening's.", "BETWEEN -1 AND 1"),
]

STATION_HOURS = Table(
    "station_hours",
    "Each station hour by hour, on working days and days off.",
    [STATION_ID, *_HOUR],
    key=("station_id", "day_kind", "hour"),
    is_published=True,
)

SEGMENT_HOURS = Table(
    "segment_hours",
    "The mean station of each segment, hour by hour.",
    [SEGMENT_ID, *_HOUR],
    key=("segment_id", "day_kind", "hour"),
    is_published=True,
)

STATION_REBALANCING = Table(
    "station_rebalancing",
    "When and for how long each station is empty or full, and what it gains over each peak.",
    [STATION_ID, *_DAY],
    key=("station_id", "day_kind"),
    is_published=True,
)

SEGMENT_REBALANCING = Table(
    "segment_rebalancing",
    "When and for how long each segment's mean station is empty or full, and what it gains over each peak.",
    [SEGMENT_ID, *_DAY],
    key=("segment_id", "day_kind"),
    is_published=True,
)
