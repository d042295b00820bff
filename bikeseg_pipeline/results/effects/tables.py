"""The network's days against what was expected, and what weather and holidays do."""

from bikeseg_pipeline.preparation.series.tables import IS_WORKING_DAY
from bikeseg_pipeline.results.segments.tables import SEGMENT_ID
from bikeseg_pipeline.warehouse.table import DAY, STATION_ID, Column, Table

STATION_DAYS = Table(
    "station_days",
    "Each station's day in sum, so that the effects never read the slots of the whole history.",
    [
        DAY,
        STATION_ID,
        Column("slots", "SMALLINT", "The slots that are known."),
        Column("departures", "INTEGER", "Trips that began here; NULL where polls are the measure."),
        Column("arrivals", "INTEGER", "Trips that ended here, likewise."),
        Column("mean_change", "FLOAT", "Of its fill from slot to slot; NULL where trips are the measure."),
        Column("is_in_bikes", "BOOLEAN", "Whether that is of its bikes instead, for lack of a capacity."),
        Column("most_bikes", "FLOAT", "The most that a slot has."),
        Column("active_slots", "SMALLINT", "The slots of the day in which any station changes."),
    ],
    is_internal=True,
    is_daily=True,
)

_MEASURE = Column(
    "measure",
    "VARCHAR",
    "What the activity is: `trips`, or with polls alone `fill changes`, summed over the mean station's day.",
    "IN ('trips', 'fill changes')",
)

NETWORK_DAYS = Table(
    "network_days",
    "The network's activity against what was expected, on every day of the history that is wholly known.",
    [
        DAY,
        IS_WORKING_DAY,
        Column("holiday", "VARCHAR", "The holiday's name, if it is one."),
        Column("precipitation_mm", "DOUBLE", "Rain and snow from 06:00 to 22:00."),
        Column("is_rainy", "BOOLEAN", "Whether that is 1 mm or more."),
        Column("temperature_c", "DOUBLE", "The mean of those hours."),
        _MEASURE,
        Column("activity", "DOUBLE", "The trips that began at a station, or the fill changes.", ">= 0"),
        Column(
            "expected",
            "DOUBLE",
            "For its weekday and weather, were it no holiday. NULL with under 3 comparable days.",
            ">= 0",
        ),
        Column("expected_low", "DOUBLE", "The lower end of its 95 % prediction interval."),
        Column("expected_high", "DOUBLE", "The upper end."),
        Column("expected_if_dry", "DOUBLE", "`expected` without the effect of rain."),
        Column("change", "DOUBLE", "`activity` against `expected`: -0.2 is a fifth less.", ">= -1"),
    ],
    key=("day",),
    is_published=True,
    newest_first="day",
)

_EFFECT = [
    Column(
        "effect",
        "VARCHAR",
        "`rain on working days`, `rain on days off`, a rise in temperature, a holiday's name, "
        "or `holiday` for all those from Monday to Friday together.",
    ),
    Column("change", "DOUBLE", "-0.2 is a fifth less activity. NULL where the days cannot tell.", ">= -1"),
    Column("days_with", "INTEGER", "The rainy days, the days at such temperatures, or the holidays."),
    Column("days_without", "INTEGER", "The dry days of that kind, or the holidays' comparable days."),
    Column(
        "activity_with",
        "DOUBLE",
        "The mean activity on the former. A segment's is that of its mean station, with trips at both ends.",
    ),
    Column("activity_without", "DOUBLE", "What the same days would have had without the rain or holiday."),
    Column("change_low", "DOUBLE", "The 95 % interval's lower end. For `holiday`, the lowest of any one."),
    Column("change_high", "DOUBLE", "Its upper end, likewise. Both are NULL with too few days."),
    Column("kind", "VARCHAR", "`rain`, `temperature`, `holiday` or `all holidays`."),
    _MEASURE,
]

NETWORK_EFFECTS = Table(
    "network_effects",
    "How rain, temperature and each holiday change the network's activity, over the whole history.",
    _EFFECT,
    key=("effect",),
    is_published=True,
)

SEGMENT_EFFECTS = Table(
    "segment_effects",
    "How rain, temperature and each holiday change the activity of each segment, over the whole history.",
    [SEGMENT_ID, *_EFFECT],
    key=("segment_id", "effect"),
    is_published=True,
)
