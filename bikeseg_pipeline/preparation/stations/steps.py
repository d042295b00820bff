"""The ids in the files become stations."""

from datetime import date

from bikeseg_pipeline.geography import Position
from bikeseg_pipeline.ingest.tables import RAW_STATIONS, RAW_STATUS, RAW_TRIPS
from bikeseg_pipeline.preparation.local_time import LATEST_POSSIBLE_TIME
from bikeseg_pipeline.preparation.stations.labels import station_labels
from bikeseg_pipeline.preparation.stations.tables import (
    DAILY_OBSERVATIONS,
    LIST_ORDER,
    NETWORK_PLACE,
    SOURCE_STATION_DAYS,
    STATION_ALIASES,
    STATION_DOUBTS,
    STATIONS,
)
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import on_days, query, sql_files
from bikeseg_pipeline.warehouse.step import Result, Run, step

MOVE_KM = 10

sql = sql_files(__package__)


@step(makes=[SOURCE_STATION_DAYS, DAILY_OBSERVATIONS], reads=[RAW_STATUS, RAW_TRIPS], partitioned_by="day")
def observe_stations(run: Run, days: list[date]) -> Result:
    """Sum up what each day's rows say of each id. Their files' observations change only along with them."""
    counting = "WHERE $on_days AND replaced_by IS NULL AND {} <= $latest"
    bounds = {"on_days": on_days(days), "latest": LATEST_POSSIBLE_TIME}
    readings = query(f"FROM raw_status {counting.format('time')}", **bounds)
    trips = query(f"FROM trip_rows {counting.format('coalesce(ended_at, started_at)')}", **bounds)
    with run.warehouse.reading() as session:
        usage = session.arrow(sql("usage_by_load", readings=readings, trips=trips))
    return Result(
        {
            SOURCE_STATION_DAYS: sql("source_station_days", usage=usage, readings=readings),
            DAILY_OBSERVATIONS: sql("daily_observations", usage=usage),
        }
    )


@step(
    makes=[STATIONS, STATION_ALIASES, STATION_DOUBTS, LIST_ORDER],
    reads=[SOURCE_STATION_DAYS, DAILY_OBSERVATIONS, RAW_STATIONS],
    settings=["ignored_stations", "stations"],
    checks=[
        Check(
            "ids_are_clear",
            STATION_DOUBTS,
            "Each id stands for one place at a time and fits one station. The settings name no unknown id.",
            "The id {source_id} {doubt}. See the settings under `stations`.",
            "FROM station_doubts",
        ),
        Check(
            "ids_carry_on",
            STATIONS,
            "No month ends with most stations' ids going out of use while new ones begin.",
            "{stations_gone} of {stations_before} stations end as {stations_new} begin, in the month of "
            "{new_ids_in_month}. If they are the same, load a station list that gives both ids one name, "
            "or set stations.join.",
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
    """Work out which station each id stands for, and give each station one id, name and place."""
    import pyarrow as pa

    from bikeseg_pipeline.preparation.stations.resolver import resolve

    with run.warehouse.reading() as session:
        order = session.arrow(sql("list_order"))
        inputs = sql("observations"), sql("days"), sql("listings", order=order)
        observations, days, listings = map(session.frame, inputs)
    found = resolve(observations, days, listings, run.settings.stations, run.settings.ignored_stations)
    labels = station_labels({station["station_id"]: station["name"] for station in found.stations})
    stations = [station | {"label": labels[station["station_id"]]} for station in found.stations]
    rows = {STATIONS: stations, STATION_ALIASES: found.aliases, STATION_DOUBTS: found.doubts}
    return Result({LIST_ORDER: order} | {table: pa.Table.from_pylist(each) for table, each in rows.items()})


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
