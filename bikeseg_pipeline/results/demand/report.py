"""The report's content about lost trips, docks to move, and likely faults."""

from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

SHOWN = 8
# Each list is a table's rows in which a figure is worth a line, from its highest value down.
LISTS = {
    "losses": ("station_losses", "lost_trips"),
    "short": ("dock_advice", "trips_saved"),
    "idle": ("dock_advice", "usable_docks - advised_docks"),
    "faults": ("station_docks", "dead_docks + stuck_bikes"),
    "stock": ("(FROM station_stock QUALIFY is_working_day = max(is_working_day) OVER ())", "bikes_needed"),
}


def _content(session: Session, page: Row) -> Content:
    network = session.records("FROM network_demand")
    if not network:
        return Content({"demand": None})
    numbers = {station["station_id"]: number for number, station in enumerate(page["stations"])}
    demand = network[0] | session.records(sql("report_facts"))[0]
    for name, (table, figure) in LISTS.items():
        rows = session.records(
            f"FROM {table} WHERE {figure} > 0 ORDER BY {figure} DESC, station_id LIMIT {SHOWN}"
        )
        demand[name] = [row | {"number": numbers[row["station_id"]]} for row in rows]
    return Content({"demand": demand}, {"demand": "Stock" if demand["lost_trips"] is None else "Lost trips"})


SECTION = Section(_content)
