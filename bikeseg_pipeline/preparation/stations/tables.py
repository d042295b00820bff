"""The stations, and the ids that stand for them."""

from bikeseg_pipeline.ingest.tables import CAPACITY, CELL, FILE_ID, NAME, POSITION, ZONE
from bikeseg_pipeline.warehouse.table import DAY, Column, Table

SOURCE_ID = Column("source_id", "VARCHAR", "The id in the files.")

SOURCE_STATION_DAYS = Table(
    "source_station_days",
    "How each id was used on each day, before ids are joined.",
    [
        DAY,
        SOURCE_ID,
        Column("readings", "INTEGER", "Its readings in service."),
        Column("departures", "INTEGER", "The day's trips that began there."),
        Column("arrivals", "INTEGER", "Those that ended there, on whichever day."),
        Column("round_trips", "INTEGER", "Those that did both."),
        Column("bike_range", "DOUBLE", "From its fewest bikes to its most."),
        Column(
            "clashes", "INTEGER", "The times for which a file has readings that differ, if that is its habit."
        ),
        Column(
            "first_seen", "TIMESTAMPTZ", "Its first reading or trip; NULL if it was out of service all day."
        ),
        Column("last_seen", "TIMESTAMPTZ", "The last."),
    ],
    is_internal=True,
    is_daily=True,
)

DAILY_OBSERVATIONS = Table(
    "daily_observations",
    "The names and positions that the rows of each day give each id.",
    [
        DAY,
        SOURCE_ID,
        NAME,
        CELL,
        Column("is_exact", "BOOLEAN", "Whether the position is that of readings, and no mean of trips'."),
        *POSITION,
        CAPACITY,
        Column("rows", "DOUBLE", "How many rows say so, on an average day of the month on which any does."),
        Column("last_seen", "TIMESTAMPTZ", "The last of them, which is exact on the month's last such day."),
    ],
    is_internal=True,
    is_daily=True,
)

LIST_ORDER = Table(
    "list_order",
    "Which station list outranks which, where their dates do not tell.",
    [FILE_ID, Column("list_rank", "INTEGER", "Higher for a later list.")],
    is_internal=True,
)

STATIONS = Table(
    "stations",
    "Every station that was ever in service or is on a station list, with its latest name and place.",
    [
        Column(
            "station_id",
            "VARCHAR",
            "The operator's id; a new one once it has settled. A reused id has `@` and a day added.",
        ),
        NAME,
        *POSITION,
        Column("capacity", "INTEGER", CAPACITY.description, ">= 0"),
        ZONE,
        Column("first_day", "DATE", "The day of its first reading or trip; NULL if it is only listed."),
        Column("last_day", "DATE", "The day of its last."),
        Column("label", "VARCHAR", "What reports call it: its name, and its id if that is short or needed."),
    ],
    key=("station_id",),
    is_published=True,
)

STATION_ALIASES = Table(
    "station_aliases",
    "Ids in the files that stand for another station, or for none. Any other id is its station's own.",
    [
        SOURCE_ID,
        Column("station_id", "VARCHAR", "The station that it stands for; NULL if it is none."),
        Column("reason", "VARCHAR", "Why."),
        Column("first_day", "DATE", "The first day that the id was used so; NULL if it is only listed."),
        Column("last_day", "DATE", "The last."),
        Column(
            "valid_from",
            "DATE",
            "The first day on which the row holds; NULL if the id meant nothing else before.",
        ),
        Column("valid_to", "DATE", "The last; NULL if it has meant nothing else since."),
        Column("only_in", "VARCHAR", "`trips` or `status`, if the id means another station in the other."),
        Column("name", "VARCHAR", "The name that the files give the id."),
        Column("evidence", "VARCHAR", "What shows that it is no station."),
        Column(
            "drops_trips", "BOOLEAN", "Whether its trips are left out, and do not count at their other end."
        ),
    ],
    key=("source_id", "valid_from", "only_in"),
    is_published=True,
)

STATION_DOUBTS = Table(
    "station_doubts",
    "Ids of which the files do not settle which station they are.",
    [SOURCE_ID, Column("doubt", "VARCHAR", "What is unclear.")],
)

NETWORK_PLACE = Table(
    "network_place",
    "The one position that stands for the network, for weather and sun.",
    POSITION,
    is_internal=True,
)
