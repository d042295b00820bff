"""The content about rider segments. It reads only tables and counts that describe no single rider."""

from bikeseg_pipeline.figures import riders as figures
from bikeseg_pipeline.figures.palette import STAGE_COLOURS
from bikeseg_pipeline.report import sketches, wording
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.report.showcase import PICTURES, Showcase
from bikeseg_pipeline.results.riders.lifecycle_report import lifecycle_months, withheld_months
from bikeseg_pipeline.results.riders.tables import RIDER_SEGMENT_PROFILES, RIDER_SEGMENTS
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

MONTHS_SHOWN, BARS_SHOWN = 24, 4


def rider_months(session: Session, months: int = MONTHS_SHOWN) -> list[Row]:
    """The latest months, newest first, each with its segments."""
    found = {row["month"]: row for row in session.records(sql("report_months"), months=months)}
    for month, row in found.items():
        row |= {"name": wording.month(month), "segments": []}
    for segment in session.records(sql("report_segments"), months=list(found), bars=BARS_SHOWN):
        segment["week"] = [[0.0] * 24 for _ in range(7)]
        for weekday, hour, share in segment.pop("hours") or []:
            segment["week"][weekday - 1][hour] = round(100 * share, 2)
        found[segment.pop("month")]["segments"].append(segment)
    return list(found.values())


def showcase(session: Session) -> Showcase | None:
    if not (months := rider_months(session, months=1)):
        return None
    return Showcase(
        [RIDER_SEGMENT_PROFILES, RIDER_SEGMENTS],
        [(s["name"], sketches.week(s["week"])) for s in months[0]["segments"][:PICTURES]],
        f"When trips started in {months[0]['name']}; darker is more.",
        "SELECT name, riders, description FROM rider_segment_profiles"
        " QUALIFY month = max(month) OVER () ORDER BY riders DESC, segment_id",
    )


def _content(session: Session, page: Row) -> Content:
    months, lifecycle = rider_months(session), lifecycle_months(session, MONTHS_SHOWN)
    for segment in (segment for month in months for segment in month["segments"]):
        segment["chart"] = figures.week(segment.pop("week"))
    bars = [
        {name: month[name] for name in ("name", "stages", "is_first", "is_complete")} for month in lifecycle
    ]
    data = {"rider_months": months, "rider_stages": bars, "stage_colours": STAGE_COLOURS}
    headline = f"{wording.count(len(months[0]['segments']), 'kind')} of rider" if months else None
    return Content(
        data, {"lifecycle": lifecycle, "withheld_months": withheld_months(session, MONTHS_SHOWN)}, headline
    )


SECTION = Section(_content)
