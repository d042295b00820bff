"""Sun times and holidays."""

from bikeseg_pipeline.warehouse.table import DAY, Column, Table

SUN_TIMES = Table(
    "sun_times",
    "Sunrise and sunset in the middle of the network, on each day that has data.",
    [
        DAY,
        Column("sunrise", "TIMESTAMPTZ", "NULL on a day without one."),
        Column("sunset", "TIMESTAMPTZ", "NULL on a day without one."),
        Column("is_sun_up_at_noon", "BOOLEAN", "Tells polar day from polar night."),
    ],
    key=("day",),
    is_daily=True,
)

HOLIDAYS = Table(
    "holidays",
    "The public holidays of the years that have data, and the days in `holidays.extra`.",
    [DAY, Column("name", "VARCHAR", "The holiday's name.")],
    key=("day",),
    is_published=True,
)
