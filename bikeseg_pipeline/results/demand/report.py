"""The report's content about lost trips, targets, docks to move, and likely faults."""

from bikeseg_pipeline.report import wording
from bikeseg_pipeline.report.reading import DEMAND_HOURS, station_curves
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

SHOWN, MOVES_SHOWN = 8, 3
# Each list is a table's rows in which a figure is worth a line, from its highest value down.
LISTS = {
    "losses": ("station_losses", "lost_trips"),
    "short": ("dock_advice", "trips_saved"),
    "idle": ("dock_advice", "usable_docks - advised_docks"),
    "dead": ("station_docks", "dead_docks"),
    "stuck": ("station_docks", "stuck_bikes"),
    "stock": ("(FROM station_stock QUALIFY is_working_day = max(is_working_day) OVER ())", "bikes_needed"),
}


def _content(session: Session, page: Row) -> Content:
    network = session.records("FROM network_demand")
    if not network:
        return Content({"plan": []}, {"demand": None})
    demand = network[0] | session.records(sql("report_facts"))[0]
    for name, (table, figure) in LISTS.items():
        demand[name] = session.records(
            f"FROM {table} WHERE {figure} > 0 ORDER BY {figure} DESC, station_id LIMIT {SHOWN}"
        )
    demand["moves"] = session.records(sql("report_moves", most=MOVES_SHOWN))
    targets = {"target": "target_bikes", "target_low": "low_bikes", "target_high": "high_bikes"}
    curves = station_curves(session, page, "station_targets", DEMAND_HOURS, targets)
    return Content(
        {"plan": session.records(sql("report_plan"))} | curves, {"demand": demand}, _headline(demand)
    )


def _headline(demand: Row) -> str:
    if (lost_trips := demand["lost_trips"]) is None:
        return f"Riders make about {wording.about(demand['trips_a_day'], 'trip')} a day"
    if lost_trips < 1.05:
        return "Hardly a trip is lost at an empty or a full station"
    return f"About {wording.about(lost_trips)} trips a day are lost at empty or full stations"


SECTION = Section(_content)
