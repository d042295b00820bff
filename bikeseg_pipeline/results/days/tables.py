"""The kind of each day, and what each kind looks like."""

from bikeseg_pipeline.warehouse.table import DAY, Column, Table

_DAY_TYPE = Column("day_type", "VARCHAR", "The kind of day, named after the days that make it up.")

DAY_TYPES = Table(
    "day_types",
    "Each analysed day with the kind whose curve is nearest to its own. A holiday may so be a `Working day`.",
    [
        DAY,
        _DAY_TYPE,
        Column("is_unusual", "BOOLEAN", "Whether it stays out of the stations' typical days."),
        Column("reason", "VARCHAR", "Why it is unusual."),
        Column("signal", "VARCHAR", "`fill` or `flow`, as for the segments."),
        Column(
            "activity", "DOUBLE", "Under flow, trips. Under fill, the mean station's summed changes of fill."
        ),
    ],
    key=("day",),
    is_published=True,
)

DAY_TYPE_CURVES = Table(
    "day_type_curves",
    "The activity of the network through each kind of day.",
    [
        _DAY_TYPE,
        Column("hour", "TINYINT", "The local hour.", "BETWEEN 0 AND 23"),
        Column(
            "activity", "DOUBLE", "As in `day_types`: the mean of the kind's usual days in that hour.", ">= 0"
        ),
    ],
    key=("day_type", "hour"),
    is_published=True,
)
