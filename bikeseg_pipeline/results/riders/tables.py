"""Riders and their segments, month by month. Only tables about ten or more riders at once are published."""

from bikeseg_pipeline.warehouse.table import Column, Table

MONTH = Column("month", "DATE", "The first day of the local month.")
RIDER_ID = Column("rider_id", "VARCHAR", "The rider or card, as in `trips`.")
SEGMENT_ID = Column(
    "segment_id", "INTEGER", "The rider segment. It keeps its id from month to month.", ">= 1"
)
DIGEST = Column("digest", "VARCHAR", "Changes when what the month was computed from does.")
SHARE, HOUR, ENOUGH = "BETWEEN 0 AND 1", "BETWEEN 0 AND 23", ">= 10"
CELL = [
    Column("riders", "INTEGER", "The segment's riders who made such a trip; NULL if withheld.", ENOUGH),
    Column("trips", "BIGINT", "Their trips."),
    Column("share", "DOUBLE", "Those trips as a share of all the segment's.", SHARE),
]
WITHHELD = " A cell has no row if it has too few riders, or would give such a group away."

RIDER_FEATURES = Table(
    "rider_features",
    "What each rider did in each month, before any filter.",
    [
        MONTH,
        RIDER_ID,
        Column("weekday_trips", "INTEGER", "Trips from Monday to Friday."),
        Column("weekend_trips", "INTEGER", "Trips on Saturday and Sunday."),
        Column("weekday_peak_hour", "TINYINT", "The weekday hour with most trips, if any.", HOUR),
        Column("weekday_second_peak_hour", "TINYINT", "The one with second most, if any.", HOUR),
        Column("weekend_peak_hour", "TINYINT", "The weekend hour with most trips, if any.", HOUR),
        Column("weekday_flexibility", "FLOAT", "The peak's share of weekday trips. Low is flexible.", SHARE),
        Column("weekend_flexibility", "FLOAT", "The peak's share of weekend trips.", SHARE),
        Column(
            "trips_by_hour", "MAP(INTEGER, INTEGER)", "By hour of the week, from 0 (Monday 00:00) to 167."
        ),
        Column("trips_by_zone", "MAP(VARCHAR, INTEGER)", "By the zone that they start in."),
        Column("trips_by_ticket", "MAP(VARCHAR, INTEGER)", "By `ticket_id`."),
    ],
    key=("month", "rider_id"),
)

RIDER_MONTHS = Table(
    "rider_months",
    "The months whose trips have rider ids. Trips that match no stop or product are counted, and kept.",
    [
        MONTH,
        Column("days", "INTEGER", "Days with such trips."),
        Column("trips", "BIGINT", "Trips with a rider id."),
        Column("unmatched_stop_trips", "BIGINT", "Of those, from a stop with no name, zone or position."),
        Column("unmatched_product_trips", "BIGINT", "Of those, on a ticket that is not in `products`."),
        DIGEST,
    ],
    key=("month",),
)

RIDER_ANALYSES = Table(
    "rider_analyses",
    "For each month, who was left out, and the settings behind its segments.",
    [
        MONTH,
        Column("riders", "INTEGER", "Riders with any trip."),
        Column("riders_on_excluded_products", "INTEGER", "Those left out for a product that they used."),
        Column("riders_with_few_trips", "INTEGER", "Others, left out for too few trips."),
        Column("skipped", "VARCHAR", "Why the month has no segments; NULL if it has."),
        Column("settings", "VARCHAR", "The rider settings, as JSON."),
        DIGEST,
    ],
    key=("month",),
)

RIDER_SEGMENTS = Table(
    "rider_segments",
    "The segment of each rider who passed the filters, in each month.",
    [
        MONTH,
        RIDER_ID,
        SEGMENT_ID,
        Column("mixture", "MAP(INTEGER, FLOAT)", "LDA's weight for each `segment_id`; NULL with K-means."),
    ],
    key=("month", "rider_id"),
)

RIDER_SEGMENT_PROFILES = Table(
    "rider_segment_profiles",
    "Each month's rider segments, with a name and a sentence.",
    [
        MONTH,
        SEGMENT_ID,
        Column("name", "VARCHAR", "A plain name, made by rule and distinct within the month."),
        Column("description", "VARCHAR", "The segment in one sentence."),
        Column("riders", "INTEGER", "Its size.", ENOUGH),
        Column("rider_share", "DOUBLE", "Its share of the month's segmented riders.", SHARE),
        Column("trips", "BIGINT", "Its riders' trips."),
        Column("trips_per_rider", "DOUBLE", "Their mean number in the month."),
        Column(
            "weekend_share", "DOUBLE", "The mean rider's share of trips at weekends, unless withheld.", SHARE
        ),
        Column("top_zones", "VARCHAR", "The three zones that most of its trips start in."),
        Column("ticket_mix", "VARCHAR", "Its top three tickets, by the attribute that differs most."),
    ],
    key=("month", "segment_id"),
    is_published=True,
)

RIDER_SEGMENT_HOURS = Table(
    "rider_segment_hours",
    "Each rider segment's 7 x 24 profile." + WITHHELD,
    [
        MONTH,
        SEGMENT_ID,
        Column("weekday", "TINYINT", "The local day of the week; 1 is Monday.", "BETWEEN 1 AND 7"),
        Column("hour", "TINYINT", "The local hour that trips start in.", HOUR),
        *CELL,
    ],
    key=("month", "segment_id", "weekday", "hour"),
    is_published=True,
)

RIDER_SEGMENT_ZONES = Table(
    "rider_segment_zones",
    "Where each rider segment's trips start." + WITHHELD,
    [
        MONTH,
        SEGMENT_ID,
        Column("zone", "VARCHAR", "The station's zone, a grid cell named after a station, or `unknown`."),
        *CELL,
    ],
    key=("month", "segment_id", "zone"),
    is_published=True,
)

RIDER_SEGMENT_TICKETS = Table(
    "rider_segment_tickets",
    "Each rider segment's ticket mix." + WITHHELD,
    [
        MONTH,
        SEGMENT_ID,
        Column("attribute", "VARCHAR", "`service_brand`, `tariff`, `user_type`, or `ticket` if unlisted."),
        Column("value", "VARCHAR", "The attribute's value."),
        *CELL,
    ],
    key=("month", "segment_id", "attribute", "value"),
    is_published=True,
)

RIDER_SEGMENT_FLOWS = Table(
    "rider_segment_flows",
    "How riders moved between segments from one month to the next." + WITHHELD,
    [
        Column("month", "DATE", "The first day of the later month."),
        Column("from_segment_id", "INTEGER", "Their segment in the month before."),
        Column("to_segment_id", "INTEGER", "Their segment in this month."),
        Column("riders", "INTEGER", "How many.", ENOUGH),
    ],
    key=("month", "from_segment_id", "to_segment_id"),
    is_published=True,
)

RIDER_LIFECYCLE = Table(
    "rider_lifecycle",
    "Each month's new, retained, returning and lapsed riders. A stage's rows add up to all its riders.",
    [
        MONTH,
        Column(
            "stage",
            "VARCHAR",
            "`new` in the data, `retained` from the month before, `returning` after a month or more away, "
            "or `lapsed`: rode in the month before, and not in this one.",
            "IN ('new', 'retained', 'returning', 'lapsed')",
        ),
        Column(
            "rider_group",
            "VARCHAR",
            "What they are in this month, or if lapsed what they were: in a `segment`, "
            "`light` (under `min_trips`), `excluded` (others without a segment), "
            "`unsegmented` (those two together), or `pooled` (the rest).",
        ),
        Column("segment_id", "INTEGER", "That segment, as in `rider_segment_profiles`."),
        Column("riders", "INTEGER", "How many.", ENOUGH),
        Column(
            "is_complete_month", "BOOLEAN", "Whether the data cover the month. If not, no one lapses in it."
        ),
        Column(
            "earlier_months",
            "INTEGER",
            "The months of data before it. With none, `new` only means first seen.",
        ),
        Column("note", "VARCHAR", "What limits the month's figures, and which stages are withheld."),
    ],
    key=("month", "stage", "rider_group", "segment_id"),
    is_published=True,
)

RIDER_CLUSTER_CANDIDATES = Table(
    "rider_cluster_candidates",
    "Every number of clusters that was tried, at each step of the rider segmentation.",
    [
        MONTH,
        Column("step", "VARCHAR", "`groups` (the hierarchical pipeline's first) or `segments`."),
        Column("group_name", "VARCHAR", "The riders that were clustered: `all`, or `all 2` for a group."),
        Column("riders", "INTEGER", "How many they are.", ENOUGH),
        Column("k", "INTEGER", "The clusters asked for."),
        Column("clusters", "INTEGER", "Those left when the tiny ones were dissolved."),
        Column("calinski_harabasz", "DOUBLE", "The score on the sample; NULL for one cluster.", ">= 0"),
        Column("is_chosen", "BOOLEAN", "Whether it was used. None is, for riders who were left as one."),
    ],
    key=("month", "step", "group_name", "k"),
    is_published=True,
)

RIDER_SEGMENT_SIGNATURES = Table(
    "rider_segment_signatures",
    "Each segment's mean rider, by which other months recognise it.",
    [
        MONTH,
        SEGMENT_ID,
        Column("block", "VARCHAR", "`time`, `frequency`, `zones` or `tickets`."),
        Column("feature", "VARCHAR", "The hour, band, zone or ticket."),
        Column("share", "DOUBLE", "Its share within the block."),
    ],
    key=("month", "segment_id", "block", "feature"),
    is_private=True,
)

SEGMENT_TABLES = [
    RIDER_SEGMENTS,
    RIDER_SEGMENT_PROFILES,
    RIDER_SEGMENT_HOURS,
    RIDER_SEGMENT_ZONES,
    RIDER_SEGMENT_TICKETS,
    RIDER_CLUSTER_CANDIDATES,
    RIDER_SEGMENT_SIGNATURES,
    RIDER_ANALYSES,
]
