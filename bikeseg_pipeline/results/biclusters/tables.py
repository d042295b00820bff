"""Day curves, and their biclusters: sets of stations that follow one curve on a set of days."""

from bikeseg_pipeline.results.segments.tables import SHARE, SIGNAL
from bikeseg_pipeline.warehouse.table import DAY, STATION_ID, Column, Table

DAY_CURVES = Table(
    "day_curves",
    "Each station's smoothed day, where enough of it is known.",
    [
        STATION_ID,
        DAY,
        Column("curve", "FLOAT[]", "Fill, or flow over its noise, at hours 0 to 23; NULL at closed hours."),
        Column("scale", "FLOAT", "A flow curve times this is in bikes an hour. It is 1 for fill."),
    ],
    key=("station_id", "day"),
    is_published=True,
    is_large=True,
)

DELTA_SWEEP = Table(
    "delta_sweep",
    "The outcome of the search at rising deltas.",
    [
        Column("delta", "DOUBLE", "The largest H-score allowed.", "> 0"),
        Column("variance_share", "DOUBLE", "Delta over the H-score of all curves together."),
        Column("curves", "INTEGER", "The curves searched: a seeded sample, if there are many."),
        Column("biclusters", "INTEGER", "The biclusters found."),
        Column("unassigned_share", "DOUBLE", "The share of the curves that are in none.", SHARE),
        Column("summed_h", "DOUBLE", "The sum of their H-scores."),
        Column("ten_largest_share", "DOUBLE", "The share of the curves in the ten largest.", SHARE),
        Column("is_elbow", "BOOLEAN", "Whether this is the delta to use, unless the settings fix one."),
    ],
    key=("delta",),
    is_published=True,
)

BICLUSTERS = Table(
    "biclusters",
    "Sets of stations that follow one curve on a set of days.",
    [
        Column("bicluster_id", "INTEGER", "From 1, largest first.", ">= 1"),
        Column(
            "type",
            "VARCHAR",
            "`residential`, `working`, `weekend or night life`, `draining`, `filling`, `always full`, "
            "`always empty`, `well stocked`, `low on bikes`, `steady` or `mixed`.",
        ),
        Column("stations", "INTEGER", "Its stations."),
        Column("days", "INTEGER", "Its days."),
        Column("curves", "INTEGER", "Its size: the known curves of those stations on those days.", ">= 2"),
        Column("h_score", "DOUBLE", "Their mean squared difference from the template.", "<= delta"),
        Column("delta", "DOUBLE", "The largest H-score that the search allowed."),
        Column("working_day_share", "DOUBLE", "The share of its days that are working days.", SHARE),
        Column("days_with_weather", "INTEGER", "The days behind the next four figures."),
        Column("rainy_day_share", "DOUBLE", "The share with 1 mm or more from 06:00 to 22:00.", SHARE),
        Column("precipitation_mm", "DOUBLE", "The mean precipitation a day in those hours."),
        Column("temperature_c", "DOUBLE", "The mean temperature in those hours."),
        Column("wind_speed_ms", "DOUBLE", "The mean wind speed in those hours."),
        SIGNAL,
        Column("template", "FLOAT[]", "The mean curve at hours 0 to 23; NULL at closed hours."),
        Column("pattern_id", "INTEGER", "As in `bicluster_patterns`.", ">= 1"),
    ],
    key=("bicluster_id",),
    is_published=True,
)

BICLUSTER_PATTERNS = Table(
    "bicluster_patterns",
    "The biclusters gathered into at most 12 named kinds of station day.",
    [
        Column("pattern_id", "INTEGER", "From 1, largest first.", "BETWEEN 1 AND 12"),
        Column("name", "VARCHAR", "Unique, and true of most of its curves."),
        Column("pattern_type", "VARCHAR", "The type of all its curves together; see `biclusters.type`."),
        Column("description", "VARCHAR", "Its mean day in words."),
        Column("biclusters", "INTEGER", "Its biclusters."),
        Column("stations", "INTEGER", "The stations that follow it on some day."),
        Column("curves", "INTEGER", "Its station days."),
        Column("curve_share", "DOUBLE", "Their share of all day curves.", SHARE),
        Column("working_day_share", "DOUBLE", "The share of its curves that are of working days.", SHARE),
        Column("rainy_day_share", "DOUBLE", "Likewise of rainy days, where the weather is known.", SHARE),
        Column("precipitation_mm", "DOUBLE", "The mean over its curves' days, from 06:00 to 22:00."),
        Column("temperature_c", "DOUBLE", "Likewise."),
        Column("wind_speed_ms", "DOUBLE", "Likewise."),
        Column("explained_share", "DOUBLE", "The variance that all patterns explain, over the biclusters'."),
        SIGNAL,
        Column("template", "FLOAT[]", "The mean fill, or net arrivals in bikes, at hours 0 to 23."),
    ],
    key=("pattern_id",),
    is_published=True,
)

BICLUSTER_CELLS = Table(
    "bicluster_cells",
    "The bicluster of each known day curve.",
    [STATION_ID, DAY, Column("bicluster_id", "INTEGER", "As in `biclusters`; 0 is unassigned.", ">= 0")],
    key=("station_id", "day"),
    is_published=True,
)
