"""The stations, and the ids that stand for them."""

from bikeseg_pipeline.ingest.tables import CAPACITY, NAME, POSITION, ZONE
from bikeseg_pipeline.warehouse.table import DAY, Column, Table

SOURCE_ID = Column("source_id", "VARCHAR", "The id in the files.")

SOURCE_STATION_DAYS = Table(
    "source_station_days",
    "What the readings and trips of each day say of each id, before ids are joined.",
    [
        DAY,
        SOURCE_ID,
        NAME,
        *POSITION,
        CAPACITY,
        Column("readings", "INTEGER", "Its readings in service."),
        Column("departures", "INTEGER", "The day's trips that began there."),
        Column("arrivals", "INTEGER", "Those that ended there, on whichever day."),
        Column("first_seen", "TIMESTAMPTZ", "The first of all these; NULL if it was out of service all day."),
        Column("last_seen", "TIMESTAMPTZ", "The last."),
    ],
    is_internal=True,
    is_daily=True,
)

STATIONS = Table(
    "stations",
    "Every station that was ever in service or is on a station list, with its latest name and place.",
    [
        Column("station_id", "VARCHAR", "The operator's id; the latest one, if it has changed."),
        NAME,
        *POSITION,
        Column("capacity", "INTEGER", CAPACITY.description, ">= 0"),
        ZONE,
        Column("first_day", "DATE", "The day of its first reading or trip; NULL if it is only listed."),
        Column("last_day", "DATE", "The day of its last."),
    ],
    key=("station_id",),
    is_published=True,
)

STATION_ALIASES = Table(
    "station_aliases",
    "Ids in the files that stand for another station, or for none.",
    [
        SOURCE_ID,
        Column("station_id", "VARCHAR", "The station that it stands for; NULL for a depot or test station."),
        Column("reason", "VARCHAR", "Why."),
        Column("first_day", "DATE", "The first day that the id was used."),
        Column("last_day", "DATE", "The last."),
    ],
    key=("source_id",),
    is_published=True,
)

NETWORK_PLACE = Table(
    "network_place",
    "The one position that stands for the network, for weather and sun.",
    POSITION,
    is_internal=True,
)
