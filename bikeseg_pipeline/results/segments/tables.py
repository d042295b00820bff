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
CONFIDENCE = Column("confidence", "DOUBLE", "The chance that a fit on other weeks places it alike.", SHARE)
ROLE = Column(
    "role", "VARCHAR", "How the station itself is used, such as `residential`, whatever its segment."
)
STOCK_LEVEL = Column(
    "stock_level", "VARCHAR", "`low`, `medium` or `high`: its mean fill in thirds. NULL under flow."
)
_MINUTE = Column("minute_of_day", "SMALLINT", "When the slot begins, local time.", "BETWEEN 0 AND 1420")
_PERIOD = [Column("first_day", "DATE", "The first day analysed."), Column("last_day", "DATE", "The last.")]
_METHOD = Column("method", "VARCHAR", "The clustering method.")
_SILHOUETTE = Column("silhouette", "DOUBLE", "How far apart the segments lie.", "BETWEEN -1 AND 1")
_CARRY_OVER = Column(
    "carry_over", "DOUBLE", "Held-out R²: the share of variance explained on other days; chance is 0.", "<= 1"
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
        Column("is_chosen", "BOOLEAN", "Whether a fresh fit chooses it. Standing segments may differ."),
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
        Column("reason", "VARCHAR", "As in `segment_history`, or `own settings` for a run that has its own."),
    ],
    is_published=True,
)

STATION_SEGMENTS = Table(
    "station_segments",
    "The segment of each station, and its own role and stock level.",
    [
        STATION_ID,
        SEGMENT_ID,
        CONFIDENCE,
        ROLE,
        STOCK_LEVEL,
        Column(
            "swing", "DOUBLE", "The widest range of a typical day, as a share of its docks or daily trips."
        ),
        Column(
            "daytime_gain", "DOUBLE", "How much more it holds by day than by night on working days, likewise."
        ),
        Column("mean_fill", "DOUBLE", "Its mean fill on the usual days. NULL under flow.", SHARE),
        Column(
            "changed_around",
            "DATE",
            "When its use changed abruptly, to about a week, if it did in the period.",
        ),
    ],
    key=("station_id",),
    is_published=True,
)

SEGMENTS = Table(
    "segments",
    "The kinds of station that the network has.",
    [
        Column("segment_id", "INTEGER", "Lasts while the segment does. 0 holds DBSCAN's outliers.", ">= 0"),
        Column("name", "VARCHAR", "Yours from the settings, or else `generated_name`. No other has it."),
        Column("stations", "INTEGER", "Its size.", ">= 1"),
        Column("sentence", "VARCHAR", "Its name, and what its mean station does through the day."),
        Column("place", "VARCHAR", "The use with which `generated_name` begins, such as Residential."),
        Column("typical_station_id", "VARCHAR", "The station nearest to all its others."),
        Column("confidence", "DOUBLE", "The mean confidence of its stations.", SHARE),
        Column(
            "generated_name", "VARCHAR", "At most four words, true of at least four in five of its stations."
        ),
        Column("name_test", "VARCHAR", "What a station must pass for that name to be true of it."),
        Column("name_share", "DOUBLE", "The share of its stations that do.", SHARE),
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
    "Each station's first standing segment and every move since. An analysis without moves adds no row.",
    [
        Column("revision", "INTEGER", "Counts the analyses that changed something, from 1."),
        *_PERIOD,
        STATION_ID,
        Column("from_segment_id", "INTEGER", "Where it was; NULL if it had no segment."),
        Column("to_segment_id", "INTEGER", "Where it went; NULL if it was left out."),
        Column("to_segment_name", "VARCHAR", "That segment's name at the time."),
        Column(
            "reason",
            "VARCHAR",
            "`first fit`; `update`, on the station's own evidence; a redraw for a `better fit`, on `request` "
            "or for `new settings`; `corrected data`; or `refit`, where the segments could not be updated. "
            "NULL from release 0.1.0.",
        ),
    ],
    key=("revision", "station_id"),
    is_published=True,
)

SEGMENT_MODELS = Table(
    "segment_models",
    "The standing model and its recent predecessors: each one's stations, and what it was made from.",
    [
        Column("revision", "INTEGER", "Counts the models."),
        *_PERIOD,
        Column("settings", "VARCHAR", "Those that bear on it, as JSON."),
        Column("data_digest", "VARCHAR", "Of the period's rows in `segment_model_inputs`."),
        Column("reason", "VARCHAR", "As in `segment_history`."),
        Column("is_valid", "BOOLEAN", "False once its data or its settings have changed."),
        STATION_ID,
        SEGMENT_ID,
        Column("name", "VARCHAR", "The segment's generated name."),
    ],
    key=("revision", "station_id"),
    is_internal=True,
)

SEGMENT_MODEL_INPUTS = Table(
    "segment_model_inputs",
    "Each station's days as the models last saw them, by which a later run tells what was corrected.",
    [
        DAY,
        STATION_ID,
        Column("amount", "DOUBLE", "The minutes known under fill, and the trips under flow."),
        Column("checksum", "UBIGINT", "Of the day's signal."),
    ],
    key=("day", "station_id"),
    is_internal=True,
)
