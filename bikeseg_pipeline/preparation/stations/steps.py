"""The ids in the files become stations."""

from datetime import date

from bikeseg_pipeline.geography import Position
from bikeseg_pipeline.ingest.tables import RAW_STATIONS, RAW_STATUS, RAW_TRIPS
from bikeseg_pipeline.preparation.local_time import LATEST_POSSIBLE_TIME
from bikeseg_pipeline.preparation.stations.tables import (
    NETWORK_PLACE,
    SOURCE_STATION_DAYS,
    STATION_ALIASES,
    STATIONS,
)
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import days_table, query, sql_files
from bikeseg_pipeline.warehouse.step import Result, Run, step

MOVE_KM = 10

sql = sql_files(__package__)


@step(makes=[SOURCE_STATION_DAYS], reads=[RAW_STATUS, RAW_TRIPS], partitioned_by="day")
def observe_stations(run: Run, days: list[date]) -> Result:
    """Sum up what each day's rows say of each id. Their files' observations change only along with them."""
    rows = sql("source_station_days", days=days_table(days), latest=LATEST_POSSIBLE_TIME)
    return Result({SOURCE_STATION_DAYS: rows})


@step(
    makes=[STATIONS, STATION_ALIASES],
    reads=[SOURCE_STATION_DAYS, RAW_STATIONS],
    settings=["ignored_stations"],
    checks=[
        Check(
            "ids_carry_on",
            STATIONS,
            "No month ends with most stations' ids going out of use while new ones begin.",
            "{stations_gone} of {stations_before} stations end as {stations_new} begin, in the month of "
            "{new_ids_in_month}. If they are the same, load a station list that gives both ids one name.",
            sql("check_changed_ids"),
        ),
        Check(
            "timezone_fits",
            STATIONS,
            "The time zone's clock is within four hours of the sun's at the stations.",
            "The stations lie at longitude {longitude}, far from the time zone {timezone}.",
            sql("check_timezone"),
        ),
    ],
)
def identify_stations(run: Run) -> Result:
    """Give each station one id, name and place. Changed ids are joined where name and position agree."""
    from bikeseg_pipeline.preparation.stations.aliases import find_aliases

    with run.warehouse.reading() as session:
        ids = session.frame(sql("station_ids"))
    aliases = find_aliases(ids, run.settings.ignored_stations)
    return Result({STATION_ALIASES: aliases, STATIONS: sql("stations", ids=sql("station_ids"))})


@step(makes=[NETWORK_PLACE], reads=[STATIONS])
def locate_network(run: Run) -> Result:
    """The middle of the stations, kept until it is far off, so that a new station changes no past day."""
    with run.warehouse.reading() as session:
        before, now = (
            [Position(*row) for row in session.rows(rows)] for rows in ("FROM network_place", sql("middle"))
        )
    if not now:
        return Result({NETWORK_PLACE: None})
    lat, lon = before[0] if before and before[0].km_to(now[0]) < MOVE_KM else now[0]
    return Result({NETWORK_PLACE: query("SELECT $lat AS lat, $lon AS lon", lat=lat, lon=lon)})
