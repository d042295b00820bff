"""The stations and segments that every view refers to, with their typical days and their shortages."""

from bikeseg_pipeline.report import wording
from bikeseg_pipeline.report.reading import DAY_KINDS, DEMAND_HOURS, HOURS, SLOTS, add_curves, station_curves
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.results.overview.rankings import SIDES, hotspots, rankings
from bikeseg_pipeline.results.segments.report import segment_templates
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

# A station's panel shows its flow only where it has no outages to show.
BY_HOUR = {
    "empty": "round(minutes_empty)",
    "full": "round(minutes_full)",
    "flow": "if(count(minutes_empty) OVER (PARTITION BY {key}) = 0, net_flow, NULL)",
}


def _content(session: Session, page: Row) -> Content:
    stations = _read_stations(session)
    data: Row = {
        "signal": session.value("SELECT signal FROM segmentation"),
        "stations": stations,
        "segments": _read_segments(session),
        "hotspots": hotspots(stations),
        "has_map": any(station["lat"] is not None for station in stations),
    }
    data |= station_curves(session, data, "station_profiles", SLOTS, {"profile": "round(100 * value, 1)"})
    ranked = rankings(stations)
    for owner in (*stations, *data["segments"]):
        for day in filter(None, [owner, *owner["needs"]]):
            _write_out_outages(day)
    return Content(data, {"rankings": ranked, "openings": session.records(sql("report_openings"))})


def _read_stations(session: Session) -> list[Row]:
    """Other content refers to a station by its place in this list."""
    stations = session.records(sql("listed_stations"))
    lost = {"lost_empty": "lost_pickups", "lost_full": "lost_returns"}
    add_curves(session, stations, "station_id", "station_demand", DEMAND_HOURS, lost)
    _add_needs(session, stations, "station")
    return stations


def _read_segments(session: Session) -> list[Row]:
    segments = segment_templates(session)
    _add_needs(session, segments, "segment")
    return segments


def _add_needs(session: Session, owners: list[Row], kind: str) -> None:
    key = f"{kind}_id"
    add_curves(
        session, owners, key, f"{kind}_hours", HOURS, {n: v.format(key=key) for n, v in BY_HOUR.items()}
    )
    figures = "minutes_empty, minutes_full, morning_peak_bikes, evening_peak_bikes"
    found = session.records(f"SELECT {key}, day_kind, {figures} FROM {kind}_rebalancing")
    needs = {(row.pop(key), row.pop("day_kind")): row for row in found}
    for owner in owners:
        owner["needs"] = [needs.get((owner[key], day_kind)) for day_kind in DAY_KINDS]


def _write_out_outages(day: Row) -> None:
    for side in SIDES:
        minutes = day.pop(f"minutes_{side}", None)
        day[f"{side}_time"] = None if minutes is None else wording.duration(minutes)


SECTION = Section(_content)
