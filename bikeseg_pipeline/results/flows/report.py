"""The largest flows on a map, and the segments' matrix. It reads only the published tables of flows."""

from collections import defaultdict

from bikeseg_pipeline.figures.palette import WEEK_SCALE
from bikeseg_pipeline.report import wording
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

FLOWS_SHOWN = 80


def _content(session: Session, page: Row) -> Content:
    totals = session.records(sql("report_totals"))[0]
    places = {station["station_id"]: place for place, station in enumerate(page["stations"])}
    views: dict[str, Row] = defaultdict(lambda: {"stations": [], "segments": []})
    for view, start, end, *figures in session.rows(sql("report_stations", flows=FLOWS_SHOWN)):
        views[view]["stations"].append([places[start], places[end], *figures])
    for view, *cell in session.rows(sql("report_segments")):
        views[view]["segments"].append(cell)
    names = {segment["segment_id"]: segment["name"] for segment in page["segments"]}
    for own in views.values():
        own["about_segments"] = _about_segments(own["segments"], names)
    return Content({"flows": dict(views), "flow_scale": WEEK_SCALE}, {"flow_totals": totals})


def _about_segments(cells: list[list], names: dict[int, str]) -> str:
    """The largest flow from one segment to another, with its share of its row."""
    between = [cell for cell in cells if cell[0] != cell[1] and None not in cell[:2]]
    if not between:
        return ""
    start, end, trips, _ = max(between, key=lambda cell: cell[2])
    share = trips / sum(cell[2] for cell in cells if cell[0] == start)
    return (
        f"The largest flow between two segments goes from “{names[start]}” to “{names[end]}”: "
        f"{wording.count(trips, 'trip')}, or {wording.percent(share)} of its row."
    )


SECTION = Section(_content)
