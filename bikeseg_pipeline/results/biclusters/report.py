"""The content about biclusters: the mosaic of all of them, and the curves of the largest."""

from math import nan

import numpy as np

from bikeseg_pipeline.report import sketches
from bikeseg_pipeline.report.palette import BICLUSTER_TYPES, GREY, MOSAIC_TYPES
from bikeseg_pipeline.report.reading import station_numbers
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.report.showcase import PICTURES, UNITS, Showcase
from bikeseg_pipeline.report.wording import count
from bikeseg_pipeline.results.biclusters.tables import BICLUSTER_CELLS, BICLUSTERS
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

LARGEST, LARGEST_OF_EACH_TYPE, CURVES_DRAWN = 40, 5, 60
UNKNOWN = -1


def largest_biclusters(session: Session, largest: int, of_each_type: int) -> list[Row]:
    found = session.records(sql("largest_biclusters"), largest=largest, of_each_type=of_each_type)
    for bicluster in found:
        bicluster["colour"] = BICLUSTER_TYPES.get(bicluster["type"], GREY)
        bicluster["template"] = _in_percent(bicluster["template"])
    return found


def bicluster_section(session: Session, page: Row) -> Row | None:
    shown = largest_biclusters(session, LARGEST, LARGEST_OF_EACH_TYPE)
    if not shown:
        return None
    by_id = {bicluster["bicluster_id"]: bicluster for bicluster in shown}
    samples = session.rows(sql("sample_curves"), ids=list(by_id), most=CURVES_DRAWN)
    for bicluster_id, curves in samples:
        by_id[bicluster_id]["sample"] = [_in_percent(curve) for curve in curves]

    cells = session.frame(sql("mosaic", listed=station_numbers(page)))
    shape = (len(page["stations"]), len(page["days"]))
    mosaic = np.full(shape, UNKNOWN)
    mosaic[cells["place"], cells["day_number"]] = cells["bicluster_id"]

    sizes = dict(session.rows("SELECT type, sum(curves) FROM biclusters GROUP BY type"))
    names = sorted(sizes, key=lambda name: (-sizes[name], name))
    type_of = session.column("SELECT type FROM biclusters ORDER BY bicluster_id")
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
        "shown": shown,
        "mosaic": mosaic.tolist(),
        "sweep": session.records(
            "SELECT delta, biclusters, unassigned_share, summed_h FROM delta_sweep ORDER BY delta"
        ),
    }


def showcase(session: Session) -> Showcase | None:
    if not (largest := largest_biclusters(session, PICTURES, of_each_type=0)):
        return None
    signal = largest[0]["signal"]
    limits = sketches.value_range(signal, [bicluster["template"] for bicluster in largest])
    pictures = [
        (
            f"{b['type'].capitalize()}: {count(b['stations'], 'station')}, {count(b['days'], 'day')}",
            sketches.day([b["template"]], b["colour"], limits),
        )
        for b in largest
    ]
    return Showcase(
        [BICLUSTERS, BICLUSTER_CELLS],
        pictures,
        f"Templates of the largest biclusters: {UNITS[signal]}.",
        "SELECT bicluster_id, type, stations, days, round(h_score, 5) AS h_score FROM biclusters ORDER BY 1",
    )


def _content(session: Session, page: Row) -> Content:
    if not (found := bicluster_section(session, page)):
        return Content({"biclusters": None})
    headline = f"{count(found['count'], 'pattern')} of stations and days"
    return Content({"biclusters": found}, {"biclusters": "Days"}, headline)


def _in_percent(curve: list[float | None]) -> list[float]:
    return [nan if value is None else round(100 * value, 1) for value in curve]


SECTION = Section(_content)
