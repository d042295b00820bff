"""The kinds of days in the report: a curve for each, and the list of unusual days."""

from itertools import cycle

from bikeseg_pipeline.figures.palette import DAY_COLOURS
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)


def _content(session: Session, page: Row) -> Content:
    kinds = session.records(sql("report_kinds"))
    for kind, colour in zip(kinds, cycle(DAY_COLOURS)):
        kind["colour"] = colour
    unusual = session.records(
        "SELECT strftime(day, '%a %-d %B %Y') AS date, day_type, reason"
        " FROM day_types WHERE is_unusual ORDER BY day"
    )
    return Content({"day_types": kinds}, {"unusual_days": unusual})


SECTION = Section(_content)
