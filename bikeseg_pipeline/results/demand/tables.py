"""Demand, lost trips, vans' visits, usable docks, targets and dock advice."""

from bikeseg_pipeline.preparation.series.tables import IS_WORKING_DAY
from bikeseg_pipeline.warehouse.table import STATION_ID, Column, Table

_HOUR = [STATION_ID, IS_WORKING_DAY, Column("hour", "TINYINT", "The local hour.", "BETWEEN 0 AND 23")]
_HOUR_KEY = ("station_id", "is_working_day", "hour")
_DEMAND = [
    Column("pickups", "DOUBLE", "Pickups wanted, the lost ones included.", ">= 0"),
    Column("returns", "DOUBLE", "Returns wanted, without those meant for a full neighbour.", ">= 0"),
    Column("lost_pickups", "DOUBLE", "Riders who found no bike. NULL without readings.", ">= 0"),
    Column("lost_returns", "DOUBLE", "Riders who found no free dock, likewise.", ">= 0"),
]
LOST_TRIPS = Column("lost_trips", "DOUBLE", "Lost pickups and returns together, on a mean day.", ">= 0")
_MEAN_DAY = [
    *_DEMAND,
    LOST_TRIPS,
    Column("lost_trips_low", "DOUBLE", "The low end of their 80 % interval.", "BETWEEN 0 AND lost_trips"),
    Column("lost_trips_high", "DOUBLE", "The high end.", ">= lost_trips"),
    Column("lost_with_alternative", "DOUBLE", "Those that a station nearby could have served.", ">= 0"),
]
_DOCKS = [
    Column("listed_docks", "INTEGER", "The capacity in `stations`."),
    Column("usable_docks", "INTEGER", "The docks that work. NULL for a station without docks.", ">= 0"),
]

STATION_DEMAND = Table(
    "station_demand",
    "Each station's hours on a mean working day and a mean day off. Hours in which the network is closed have"
    " no row.",
    [
        *_HOUR,
        *_DEMAND,
        Column(
            "minutes_at_dead_docks",
            "DOUBLE",
            "Minutes in which only dead docks were free.",
            "BETWEEN 0 AND 60",
        ),
    ],
    key=_HOUR_KEY,
    is_published=True,
)

STATION_LOSSES = Table(
    "station_losses",
    "The demand and the lost trips of each station with readings, on a mean day of the period.",
    [STATION_ID, *_MEAN_DAY],
    key=("station_id",),
    newest_first="lost_trips",
    is_published=True,
)

NETWORK_DEMAND = Table(
    "network_demand",
    "The whole network's mean day, in one row.",
    [
        *_MEAN_DAY,
        Column("source", "VARCHAR", "`status`, `trips and status`, or `trips`, which show no lost trips."),
        Column("poll_minutes", "DOUBLE", "The mean time between polls, where no trips are known."),
        Column("group_size", "DOUBLE", "The mean number of riders who come together.", ">= 1"),
    ],
    is_published=True,
)

VAN_VISITS = Table(
    "van_visits",
    "Changes of 4 bikes or more that riders do not explain.",
    [
        STATION_ID,
        Column("started_after", "TIMESTAMPTZ", "The last reading before the visit."),
        Column("ended_before", "TIMESTAMPTZ", "The first reading after it.", ">= started_after"),
        Column("bikes", "INTEGER", "The bikes that it left; negative if it took them."),
    ],
    key=("station_id", "started_after"),
    newest_first="started_after",
    is_published=True,
)

STATION_DOCKS = Table(
    "station_docks",
    "Each station's docks at the end of the period, with its likely faults.",
    [
        STATION_ID,
        *_DOCKS,
        Column("dead_docks", "INTEGER", "Docks that are shown as free, and that no rider can fill.", ">= 0"),
        Column(
            "stuck_bikes", "INTEGER", "Bikes that are shown as available, and that no rider takes.", ">= 0"
        ),
        Column(
            "was_full", "BOOLEAN", "Whether its usable docks were ever all taken. If not, dead ones may hide."
        ),
        Column("is_frozen", "BOOLEAN", "Whether its count has stood still for longer than riders explain."),
    ],
    key=("station_id",),
    is_published=True,
)

STATION_TARGETS = Table(
    "station_targets",
    "The bikes that each station should have at the start of each hour.",
    [
        *_HOUR,
        Column("target_bikes", "INTEGER", "The number that loses the fewest trips until the next van."),
        Column("low_bikes", "INTEGER", "The fewest that are nearly as good.", "BETWEEN 0 AND target_bikes"),
        Column("high_bikes", "INTEGER", "The most that are.", ">= target_bikes"),
    ],
    key=_HOUR_KEY,
    is_published=True,
)

DOCK_ADVICE = Table(
    "dock_advice",
    "Each open station's docks after all the `dock_moves`.",
    [
        STATION_ID,
        *_DOCKS,
        Column("advised_docks", "INTEGER", "The usable docks that it should have.", ">= 0"),
        Column("trips_saved", "DOUBLE", "The trips a day that this saves; negative where docks are taken."),
        Column(
            "trips_saved_by_repair",
            "DOUBLE",
            "The trips a day that making all its listed docks usable would save.",
        ),
    ],
    key=("station_id",),
    newest_first="trips_saved",
    is_published=True,
)

DOCK_MOVES = Table(
    "dock_moves",
    "Docks to move from idle stations to short ones, one a row and the best first.",
    [
        Column("docks_moved", "INTEGER", "1 for the best move, 2 for the next."),
        Column("from_station_id", "VARCHAR", "The station that gives the dock."),
        Column("to_station_id", "VARCHAR", "The station that gets it."),
        Column("trips_saved", "DOUBLE", "The trips a day that all the moves up to this one save.", ">= 0"),
    ],
    key=("docks_moved",),
    is_published=True,
)

STATION_STOCK = Table(
    "station_stock",
    "From trips: what a station needs at 04:00 to serve them without a van, on nine days in ten.",
    [
        STATION_ID,
        IS_WORKING_DAY,
        Column("days", "INTEGER", "The days behind the figures."),
        Column("bikes_needed", "INTEGER", "The bikes.", ">= 0"),
        Column("free_docks_needed", "INTEGER", "The free docks.", ">= 0"),
        Column(
            "docks_needed", "INTEGER", "The docks in all, if each day began with just its own bikes.", ">= 0"
        ),
    ],
    key=("station_id", "is_working_day"),
    is_published=True,
)

PLAN_STOPS = Table(
    "plan_stops",
    "The crew's sheet from the last readings, as of the latest update. `bikeseg plan` also sees later polls.",
    [
        STATION_ID,
        Column("read_at", "TIMESTAMPTZ", "The time of the latest of those readings."),
        Column("action", "VARCHAR", "`take` or `leave`."),
        Column("bikes", "INTEGER", "How many.", "> 0"),
        Column("bikes_now", "INTEGER", "The bikes that were read.", ">= 0"),
        Column("bikes_after", "INTEGER", "The bikes after the stop.", ">= 0"),
        Column("usable_docks", "INTEGER", "The docks that work; NULL without docks."),
        Column("trips_saved", "DOUBLE", "Negative where the bikes do more good elsewhere."),
    ],
    key=("station_id",),
    is_published=True,
)
