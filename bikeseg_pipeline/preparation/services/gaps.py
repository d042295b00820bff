"""The days that a service has not given: how a step reports them, and how its check finds them."""

from collections.abc import Mapping
from datetime import date

from bikeseg_pipeline.geography import Position
from bikeseg_pipeline.preparation.services.client import OFFLINE
from bikeseg_pipeline.progress import log
from bikeseg_pipeline.warehouse.query import Query, query
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Result

NO_POSITION = "no station has a position; load a station list with lat and lon"


def network_place(session: Session) -> Position | None:
    return next((Position(*row) for row in session.rows("FROM network_place")), None)


def with_gaps(result: Result, source: str, reasons: Mapping[date, str]) -> Result:
    """Have the days asked for again, unless only a position can help them."""
    for reason in set(reasons.values()) - {OFFLINE, NO_POSITION}:
        log.warning("%s left gaps: %s", source, reason)
    result.faults = {day: f"{source}: {reason}" for day, reason in reasons.items()}
    result.waiting = {*result.waiting, *(day for day, reason in reasons.items() if reason != NO_POSITION)}
    return result


def gaps_of(step_name: str) -> Query:
    return query(
        "SELECT reason, count(*) AS gaps, min(day) AS first, max(day) AS last FROM step_partitions"
        " WHERE step = $step AND reason NOT NULL GROUP BY reason ORDER BY gaps DESC",
        step=step_name,
    )
