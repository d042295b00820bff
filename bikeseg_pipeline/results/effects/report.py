"""The network day by day against what was expected, and the effects of weather and holidays."""

from bikeseg_pipeline.report import wording
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.results.effects.sentences import findings, worded
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

DAYS_SHOWN = 4 * 366


def _content(session: Session, page: Row) -> Content:
    history = session.records(sql("report_history"))[0]
    if not history["days"]:
        return Content({"daily": None, "effects": [], "segment_findings": {}}, {"history": None})
    history["period"] = wording.period([history["first_day"], history["last_day"]])
    effects = [worded(row) for row in session.records(sql("report_effects"))]
    network, measure = [row for row in effects if row["segment_id"] is None], history["measure"]
    of_segments = {
        segment["segment_id"]: [row for row in effects if row["segment_id"] == segment["segment_id"]]
        for segment in page["segments"]
    }
    data = {
        "daily": session.arrow(sql("report_days", days=DAYS_SHOWN)).to_pydict() | {"measure": measure},
        "effects": network,
        "segment_findings": {id_: " ".join(findings(own, measure)) for id_, own in of_segments.items()},
    }
    by_segment = {(row["effect"], row["segment_id"]): row for row in effects}
    return Content(
        data, {"history": history, "findings": findings(network, measure), "by_segment": by_segment}
    )


SECTION = Section(_content)
