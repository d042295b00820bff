"""One month's riders: from the warehouse to the numerics, and back as rows."""

from collections.abc import Mapping, Sequence
from datetime import date

import pandas as pd
import pyarrow as pa

from bikeseg_pipeline.analysis.riders.estimator import RiderSegmenter
from bikeseg_pipeline.analysis.riders.frames import as_maps, counts_from_features, feature_table
from bikeseg_pipeline.analysis.riders.month import filter_riders
from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.analysis.riders.zones import UNKNOWN, station_zones
from bikeseg_pipeline.digests import digest_of
from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline.progress import log
from bikeseg_pipeline.results.riders import tables
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Rows, Session
from bikeseg_pipeline.warehouse.step import Run
from bikeseg_pipeline.warehouse.table import Table

sql = sql_files(__package__)


def count_month(run: Run, month: date) -> dict[Table, Rows]:
    rows: dict[Table, Rows] = {}
    with run.warehouse.reading() as session:
        stations = session.frame("SELECT station_id, name, lat, lon, zone FROM stations ORDER BY station_id")
        for totals in session.records(sql("month_totals", month=month)):
            log.info(f"Counting the riders of {month:%B %Y}")
            used = stations[stations["station_id"].isin(totals.pop("station_ids"))]
            zones = station_zones(used, run.options(RiderOptions).zone_cell_km).set_axis(used["station_id"])
            totals["digest"] = digest_of(totals, zones.to_dict())
            rows = {
                tables.RIDER_FEATURES: _features(session, month, zones),
                tables.RIDER_MONTHS: pd.DataFrame([totals]),
            }
    return _dated(month, [tables.RIDER_FEATURES, tables.RIDER_MONTHS], rows)


def segment_one_month(run: Run, month: date) -> dict[Table, Rows]:
    return _dated(month, tables.SEGMENT_TABLES, _segments(run, month))


def _features(session: Session, month: date, zones: pd.Series) -> pa.Table:
    names = pd.Index(sorted({*zones, UNKNOWN}))
    numbered = {
        "zones": pa.table(
            {"station_id": pa.array(zones.index, pa.string()), "zone": names.get_indexer(zones)}
        ),
        "tickets": session.arrow(sql("month_tickets", month=month)).sort_by("ticket"),
        "riders": session.arrow(sql("month_riders", month=month)).sort_by("rider"),
    }
    trips = sql("numbered_trips", **numbered, month=month, unknown_zone=names.get_loc(UNKNOWN))
    ticket_ids = numbered["tickets"]["ticket_id"].to_pylist()
    return feature_table(session.arrow(trips), numbered["riders"]["rider_id"], list(names), ticket_ids)


def _segments(run: Run, month: date) -> dict[Table, Rows]:
    options = run.options(RiderOptions)
    settings = options.model_dump_json()
    with run.warehouse.reading() as session:
        if not (counted := session.rows("SELECT days, digest FROM rider_months WHERE month = $m", m=month)):
            return {}
        log.info(f"Segmenting the riders of {month:%B %Y}")
        known = session.frame(sql("known_signatures", month=month, settings=settings))
        features = session.arrow(sql("month_counts", month=month))
        products = session.frame("FROM products")
    ((days, digest),) = counted
    # The ids are copied, as any one of DuckDB's columns keeps all the others in memory.
    rider_ids, counts = (
        pa.concat_arrays(features["rider_id"].chunks),
        counts_from_features(features, products),
    )
    del features

    is_excluded, has_few_trips = filter_riders(counts, options)
    analysis = pd.DataFrame(
        {
            "riders": [len(counts)],
            "riders_on_excluded_products": is_excluded.sum(),
            "riders_with_few_trips": has_few_trips.sum(),
            "settings": settings,
            "digest": digest_of(digest, settings),
        }
    )
    try:
        found = RiderSegmenter(**options.model_dump()).fit_counts(counts, days, known).month_
    except NotEnoughData as reason:
        return {tables.RIDER_ANALYSES: analysis.assign(skipped=str(reason))}
    riders = {"rider_id": rider_ids.take(found.rows), "segment_id": found.segment_ids}
    if options.algorithm == "lda":
        riders["mixture"] = as_maps(found.mixtures)
    return {
        tables.RIDER_SEGMENTS: pa.table(riders),
        tables.RIDER_SEGMENT_PROFILES: found.segments,
        tables.RIDER_SEGMENT_HOURS: found.hours,
        tables.RIDER_SEGMENT_ZONES: found.zones,
        tables.RIDER_SEGMENT_TICKETS: found.tickets,
        tables.RIDER_CLUSTER_CANDIDATES: found.candidates,
        tables.RIDER_SEGMENT_SIGNATURES: found.signatures,
        tables.RIDER_ANALYSES: analysis,
    }


def _dated(month: date, replaced: Sequence[Table], rows: Mapping[Table, Rows]) -> dict[Table, Rows]:
    given = {table: pa.table(rows.get(table, {})) for table in replaced}
    return {table: new.append_column("month", pa.repeat(month, len(new))) for table, new in given.items()}
