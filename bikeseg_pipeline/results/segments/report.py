"""The segments in the report: their typical days, the groupings that were tried, and the tree of stations."""

from bikeseg_pipeline.figures import segments as figures
from bikeseg_pipeline.figures.palette import add_colours
from bikeseg_pipeline.figures.style import Chart
from bikeseg_pipeline.report import sketches, wording
from bikeseg_pipeline.report.reading import SLOTS, add_curves
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.report.showcase import PICTURES, UNITS, Showcase
from bikeseg_pipeline.results.segments.tables import SEGMENTS, STATION_SEGMENTS
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)


def segment_templates(session: Session) -> list[Row]:
    """The segments with their colours and typical days: the largest first, and the outliers last."""
    segments = session.records(sql("report_segments"))
    add_colours(segments)
    curves = {"profile": "100 * value", "low": "100 * low", "high": "100 * high"}
    add_curves(session, segments, "segment_id", "segment_templates", SLOTS, curves)
    return sorted(segments, key=lambda segment: (segment["segment_id"] == 0, -segment["stations"]))


def showcase(session: Session) -> Showcase | None:
    if not (segments := segment_templates(session)[:PICTURES]):
        return None
    signal, verdict = session.rows("SELECT signal, verdict FROM segmentation")[0]
    limits = sketches.value_range(signal, [curve for segment in segments for curve in segment["profile"]])
    return Showcase(
        [SEGMENTS, STATION_SEGMENTS],
        [(s["name"], sketches.day(s["profile"], s["colour"], limits)) for s in segments],
        f"Working days (solid) and days off (dashed): {UNITS[signal]}.",
        "SELECT segment_id, stations, sentence FROM segments ORDER BY stations DESC, segment_id",
        {"verdict": verdict},
    )


def _choice_charts(session: Session, page: Row, candidates: list[Row]) -> dict[str, Chart]:
    """By the id of the element that each is drawn in."""
    stations = {station["station_id"]: station for station in page["stations"]}
    segments = {segment["segment_id"]: segment for segment in page["segments"]}
    nodes = session.rows("SELECT station_id, left_node, right_node, height FROM dendrogram ORDER BY node")
    leaves = [stations[station_id] for station_id, *_ in nodes if station_id is not None]
    return {
        "carry-over": figures.scores(candidates, "carry_over"),
        "silhouette": figures.scores(candidates, "silhouette"),
        "dendrogram": figures.dendrogram(
            [(leaf["name"], segments[leaf["segment_id"]]) for leaf in leaves],
            [node[1:] for node in nodes[len(leaves) :]],
        ),
    }


def _content(session: Session, page: Row) -> Content:
    segmentation = next(iter(session.records("FROM segmentation")), None)
    candidates = session.records("FROM cluster_candidates ORDER BY method, setting")
    charts = _choice_charts(session, page, candidates) if segmentation else {}
    return Content(
        {"segmentation": segmentation, "choice_charts": charts},
        {"candidates": candidates, "segment_changes": session.records(sql("report_changes"))},
        headline=f"{wording.count(segmentation['segments'], 'kind')} of station" if segmentation else None,
    )


SECTION = Section(_content)
