"""Local days, and the limits that the steps which go by day share."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from bikeseg_pipeline.warehouse.query import Query
from bikeseg_pipeline.warehouse.session import Session

STATION_DAYS_PER_TRANSACTION = 30_000
LATEST_POSSIBLE_TIME = Query("SELECT now() + INTERVAL 15 MINUTE")
"""A reading or a trip after it is in the future. An operator's clock may be a little ahead of ours."""


def day_start(day: date, timezone: str) -> datetime:
    """In UTC, where arithmetic knows no clock changes."""
    return datetime.combine(day, time(), ZoneInfo(timezone)).astimezone(ZoneInfo("UTC"))


def days_at_once(session: Session) -> int:
    return max(1, STATION_DAYS_PER_TRANSACTION // (1 + session.value("SELECT count(*) FROM stations")))
