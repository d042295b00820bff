"""The content about biclusters: their patterns, the curves of the largest, and the mosaic of all."""

import numpy as np

from bikeseg_pipeline.figures import biclusters as figures
from bikeseg_pipeline.figures.palette import BICLUSTER_TYPES, GREY, MOSAIC_TYPES
from bikeseg_pipeline.report import sketches
from bikeseg_pipeline.report.packing import pack
from bikeseg_pipeline.report.reading import station_numbers
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.report.showcase import Showcase
from bikeseg_pipeline.report.wording import count
from bikeseg_pipeline.results.biclusters.tables import BICLUSTER_CELLS, BICLUSTER_PATTERNS, BICLUSTERS
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

LARGEST, LARGEST_OF_EACH, CURVES_DRAWN = 40, 3, 60
UNITS = {"fill": "the share of docks with a bike", "flow": "net arrivals an hour, in bikes"}
UNKNOWN = -1


def _drawable(rows: list[Row], type_column: str) -> list[Row]:
    for row in rows:
        row["colour"] = BICLUSTER_TYPES.get(row[type_column], GREY)
        row["template"] = _as_drawn(row["template"], row["signal"])
    return rows


def _patterns(session: Session) -> list[Row]:
    patterns = _drawable(session.records("FROM bicluster_patterns ORDER BY pattern_id"), "pattern_type")
    for pattern in patterns:
        # Each has its own axis for flow, as a terminus would flatten all the others.
        limits = sketches.value_range(pattern["signal"], [pattern["template"]])
        unit = " %" if pattern["signal"] == "fill" else ""
        pattern["sketch"] = sketches.day([pattern["template"]], pattern["colour"], limits, unit)
    return patterns


def bicluster_section(session: Session, page: Row) -> Row | None:
    shown = _drawable(
        session.records(sql("largest_biclusters", largest=LARGEST, of_each=LARGEST_OF_EACH)), "type"
    )
    if not shown:
        return None
    by_id = {bicluster["bicluster_id"]: bicluster for bicluster in shown}
    samples = session.rows(sql("sample_curves"), ids=list(by_id), most=CURVES_DRAWN)
    for bicluster_id, curves in samples:
        by_id[bicluster_id]["sample"] = _as_drawn(curves, shown[0]["signal"])

    cells = session.frame(sql("mosaic", listed=station_numbers(page)))
    shape = (len(page["stations"]), len(page["days"]))
    mosaic = np.full(shape, UNKNOWN)
    mosaic[cells["place"], cells["day_number"]] = cells["bicluster_id"]

    sizes = dict(session.rows("SELECT type, sum(curves) FROM biclusters GROUP BY type"))
    names = sorted(sizes, key=lambda name: (-sizes[name], name))
    type_of = session.column("SELECT type FROM biclusters ORDER BY bicluster_id")
    sweep = session.records("FROM delta_sweep ORDER BY delta")
    return {
        "count": len(type_of),
        "share": sum(sizes.values()) / len(cells),
        "signal": shown[0]["signal"],
        "delta": shown[0]["delta"],
        "types": [
            {"name": name, "colour": MOSAIC_TYPES.get(name, GREY), "share": sizes[name] / len(cells)}
            for name in names
        ],
        "type_of": [names.index(name) for name in type_of],
        "patterns": _patterns(session),
        "unit": UNITS[shown[0]["signal"]],
        "shown": shown,
        "mosaic": pack(mosaic),
        "sweep": {name: figures.sweep(sweep, shown[0]["delta"], name) for name in figures.OUTCOMES},
    }


def showcase(session: Session) -> Showcase | None:
    if not (patterns := _patterns(session)):
        return None
    return Showcase(
        [BICLUSTERS, BICLUSTER_PATTERNS, BICLUSTER_CELLS],
        [(pattern["name"], pattern["sketch"]) for pattern in patterns],
        f"The patterns of the biclusters: {UNITS[patterns[0]['signal']]}.",
        "SELECT bicluster_id, type, pattern_id, stations, days, round(h_score, 5) AS h_score"
        " FROM biclusters ORDER BY 1",
    )


def _content(session: Session, page: Row) -> Content:
    if not (found := bicluster_section(session, page)):
        return Content({"biclusters": None})
    headline = f"{count(len(found['patterns']), 'pattern')} of stations and days"
    return Content({"biclusters": found}, headline=headline)


def _as_drawn(curves: list, signal: str) -> list:
    """One curve or several: fill in per cent, flow in bikes, and NaN where unknown."""
    factor, digits = (100, 1) if signal == "fill" else (1, 2)
    return (factor * np.array(curves, float)).round(digits).tolist()


SECTION = Section(_content)
