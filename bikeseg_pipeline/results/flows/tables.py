"""The period's trips by where they begin and end. Each table adds up to all of them."""

from bikeseg_pipeline.preparation.series.tables import IS_WORKING_DAY
from bikeseg_pipeline.warehouse.table import Column, Table

_FLOW = [
    IS_WORKING_DAY,
    Column(
        "day_part",
        "VARCHAR",
        "When they began: `morning` from 06:00, `midday` from 10:00, `evening` from 16:00, "
        "`night` from 20:00. `other` merges the parts that have too few riders for a row.",
    ),
    Column("trips", "INTEGER", "In the whole period.", ">= 1"),
    Column("median_minutes", "DOUBLE", "Their median duration.", ">= 0"),
    Column(
        "is_pooled", "BOOLEAN", "Whether the row pools pairs to protect their riders. It then has no ends."
    ),
]
_KEY = ("is_working_day", "day_part", "is_pooled")

STATION_FLOWS = Table(
    "station_flows",
    "The period's trips from each station to each other. Pairs with few riders are pooled.",
    [
        Column("start_station_id", "VARCHAR", "Where they began; NULL if at no station."),
        Column("end_station_id", "VARCHAR", "Where they ended, likewise."),
        *_FLOW,
    ],
    key=("start_station_id", "end_station_id", *_KEY),
    is_published=True,
)

SEGMENT_FLOWS = Table(
    "segment_flows",
    "The period's trips from each segment of stations to each other. Pairs with few riders are pooled.",
    [
        Column("start_segment_id", "INTEGER", "The segment in which they began; NULL if in none."),
        Column("end_segment_id", "INTEGER", "The one in which they ended, likewise."),
        *_FLOW,
    ],
    key=("start_segment_id", "end_segment_id", *_KEY),
    is_published=True,
)
