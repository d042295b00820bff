"""Station segments: what they were made from, how they were chosen, what they are, and how they changed."""

from bikeseg_pipeline.warehouse.table import DAY, STATION_ID, Column, Table

SHARE = "BETWEEN 0 AND 1"
SEGMENT_ID = Column("segment_id", "INTEGER", "The segment, as in `segments`.", ">= 0")
DAY_KIND = Column("day_kind", "VARCHAR", "`working day` or `day off`.", "IN ('working day', 'day off')")
SIGNAL = Column(
    "signal",
    "VARCHAR",
    "`fill`, the share of docks with a bike, or `flow`: arrivals less departures an hour, over daily trips.",
)
_MINUTE = Column("minute_of_day", "SMALLINT", "When the slot begins, local time.", "BETWEEN 0 AND 1420")
_PERIOD = [Column("first_day", "DATE", "The first day analysed."), Column("last_day", "DATE", "The last.")]
_METHOD = Column("method", "VARCHAR", "The clustering method.")
_SILHOUETTE = Column("silhouette", "DOUBLE", "How far apart the segments lie.", "BETWEEN -1 AND 1")
_CARRY_OVER = Column(
    "carry_over", "DOUBLE", "The share of variance explained on held-out days; chance is 0.", "<= 1"
)

STATION_PROFILES = Table(
    "station_profiles",
    "Each station's typical working day and day off, at the times when the network is open.",
    [STATION_ID, DAY_KIND, _MINUTE, Column("value", "FLOAT", "The signal that `segmentation` names.")],
    key=("station_id", "day_kind", "minute_of_day"),
    is_published=True,
)

LEFT_OUT_STATIONS = Table(
    "left_out_stations",
    "Stations with too little data for a segment.",
    [
        STATION_ID,
        Column("reason", "VARCHAR", "Why."),
        Column("coverage", "DOUBLE", "The share of the network's open time that is known for it.", SHARE),
    ],
    key=("station_id",),
    is_published=True,
)

DTW_DISTANCES = Table(
    "dtw_distances",
    "The DTW distance between every two stations, each pair once.",
    [
        Column("station_a", "VARCHAR", "The station whose id sorts first."),
        Column("station_b", "VARCHAR", "The other."),
        Column("distance", "DOUBLE", "The distance.", ">= 0"),
    ],
    key=("station_a", "station_b"),
    is_published=True,
    is_large=True,
)

DENDROGRAM = Table(
    "dendrogram",
    "The tree of the stations, under the chosen linkage or else Ward's: leaves first, then merges in order.",
    [
        Column("node", "INTEGER", "The node's number, as in SciPy's linkage matrix."),
        Column("station_id", "VARCHAR", "A leaf's station; NULL for a merge."),
        Column("left_node", "INTEGER", "One of the two nodes merged."),
        Column("right_node", "INTEGER", "The other."),
        Column("height", "DOUBLE", "The distance at which they merge.", ">= 0"),
        Column("stations", "INTEGER", "The stations under the node."),
    ],
    key=("node",),
    is_published=True,
)

CLUSTER_CANDIDATES = Table(
    "cluster_candidates",
    "Every grouping that was tried, with its scores.",
    [
        _METHOD,
        Column("setting", "DOUBLE", "The number of segments asked for, or DBSCAN's radius."),
        Column("segments", "INTEGER", "The segments found."),
        Column("smallest_segment", "INTEGER", "The stations in the smallest."),
        Column("outliers", "INTEGER", "The stations that DBSCAN puts in no segment."),
        _SILHOUETTE,
        Column("calinski_harabasz", "DOUBLE", "Variance between the segments over that within them."),
        _CARRY_OVER,
        Column("is_eligible", "BOOLEAN", "False with a tiny segment, or with mostly outliers."),
        Column("is_chosen", "BOOLEAN", "Whether it gave the segments."),
    ],
    key=("method", "setting"),
    is_published=True,
)

SEGMENTATION = Table(
    "segmentation",
    "One row: what the latest segments were made from, and how far to trust them.",
    [
        *_PERIOD,
        Column("days", "INTEGER", "The days with data."),
        SIGNAL,
        _METHOD,
        Column("segments", "INTEGER", "The number of segments."),
        Column("stations", "INTEGER", "The stations that took part."),
        Column("stations_left_out", "INTEGER", "Those in `left_out_stations`."),
        _SILHOUETTE,
        _CARRY_OVER,
        Column("structure", "VARCHAR", "`distinct`, `gradual`, `weak`, `none` or `untested`."),
        Column("verdict", "VARCHAR", "The same in a sentence."),
    ],
    is_published=True,
)

STATION_SEGMENTS = Table(
    "station_segments",
    "The segment of each station.",
    [
        STATION_ID,
        SEGMENT_ID,
        Column("confidence", "DOUBLE", "The share of resamples of the days that keep it there.", SHARE),
    ],
    key=("station_id",),
    is_published=True,
)

SEGMENTS = Table(
    "segments",
    "The kinds of station that the network has.",
    [
        Column("segment_id", "INTEGER", "Lasts while the segment does. 0 holds DBSCAN's outliers.", ">= 0"),
        Column("name", "VARCHAR", "A plain name that no other segment has."),
        Column("stations", "INTEGER", "Its size.", ">= 1"),
        Column("sentence", "VARCHAR", "Its name, and what its stations do through the day."),
        Column("place", "VARCHAR", "The name without its qualifiers, such as Residential."),
        Column("typical_station_id", "VARCHAR", "The station nearest to all its others."),
        Column("confidence", "DOUBLE", "The mean confidence of its stations.", SHARE),
    ],
    key=("segment_id",),
    is_published=True,
)

SEGMENT_TEMPLATES = Table(
    "segment_templates",
    "Each segment's typical working day and day off, with their spread.",
    [
        SEGMENT_ID,
        DAY_KIND,
        _MINUTE,
        Column("value", "FLOAT", "The mean of its stations' profiles."),
        Column("low", "FLOAT", "Their 10th percentile."),
        Column("high", "FLOAT", "Their 90th percentile.", ">= low"),
    ],
    key=("segment_id", "day_kind", "minute_of_day"),
    is_published=True,
)

SEGMENT_DAYS = Table(
    "segment_days",
    "How busy each segment was on each day that is known well enough.",
    [
        SEGMENT_ID,
        DAY,
        Column("activity", "DOUBLE", "Per station: trips under flow, summed changes of fill under fill."),
    ],
    key=("segment_id", "day"),
    is_published=True,
)

SEGMENT_HISTORY = Table(
    "segment_history",
    "Each station's first segment and every move since. An analysis that moves no station adds no row.",
    [
        Column("revision", "INTEGER", "Counts the analyses that changed something, from 1."),
        *_PERIOD,
        STATION_ID,
        Column("from_segment_id", "INTEGER", "Where it was; NULL if it had no segment."),
        Column("to_segment_id", "INTEGER", "Where it went; NULL if it was left out."),
        Column("to_segment_name", "VARCHAR", "That segment's name at the time."),
    ],
    key=("revision", "station_id"),
    is_published=True,
)
