"""Time zones: their offsets, with the repeated and the skipped hour, and where on Earth they are."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa

from bikeseg_pipeline.ingest.times import DAY, EARLIEST, MINUTE, NO_TIME, Written


class City(NamedTuple):
    country: str
    lat: int
    lon: int


@cache
def main_city(timezone: str) -> City | None:
    """The city that the zone is named for, in whole degrees. UTC has none."""
    table = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8")
    found = re.search(rf"(?m)^(\w\w)\t([-+]\d\d)\d+([-+]\d\d\d)\d+\t{re.escape(timezone)}\s", table)
    return City(found[1], int(found[2]), int(found[3])) if found else None


def standard_time(zone: tzinfo) -> tzinfo:
    """The zone without its summer time, which is how weather services keep local time."""
    offsets = (datetime(2024, month, 1, tzinfo=zone).utcoffset() or timedelta() for month in (1, 7))
    return timezone(min(offsets))


def utc_candidates(written: Written, zone: tzinfo) -> tuple[np.ndarray, np.ndarray]:
    """Each time in UTC, by the offset before a clock change and by the one after it.

    The two differ only in the hour that is repeated or skipped.
    """
    if written.is_absolute.all() or zone is UTC:
        return written.time, written.time
    offsets = _per_quarter_hour(
        written.time, lambda wall: [zone.utcoffset(wall.replace(fold=fold)) for fold in (0, 1)]
    )
    before, after = (written.time - np.where(written.is_absolute, 0, offset) for offset in offsets)
    return before, after


def local_days(time: np.ndarray, zone: str) -> pa.Array:
    clock = ZoneInfo(zone)
    (offset,) = _per_quarter_hour(time, lambda utc: [clock.fromutc(utc.replace(tzinfo=clock)).utcoffset()])
    return pa.array(((time + offset) // DAY).astype(np.int32), pa.date32(), mask=time == NO_TIME)


def instants(time: np.ndarray) -> pa.Array:
    return pa.array(time, pa.timestamp("us", "UTC"), mask=time == NO_TIME)


def _per_quarter_hour(
    time: np.ndarray, offsets: Callable[[datetime], list[timedelta | None]]
) -> list[np.ndarray]:
    """Clocks change on a quarter hour, so the zone is asked once for each, and not for each row."""

    def table(quarters: np.ndarray) -> np.ndarray:
        moments = (quarters * 15).view("M8[m]").tolist()
        return np.array([offsets(moment) for moment in moments], "m8[us]").view(np.int64).T

    is_time = time != NO_TIME
    quarters = np.where(is_time, time, max(time.max(initial=0), EARLIEST)) // (15 * MINUTE)
    # Most batches lie between two clock changes, which one look at each day shows.
    first, last = quarters.min(), quarters.max()
    if last - first < 96 * 200 and np.ptp(daily := table(np.arange(first - 96, last + 192, 96))) == 0:
        return [offset * is_time for offset in daily[:, 0]]
    indices, distinct = pd.factorize(quarters)
    return [column[indices] * is_time for column in table(distinct)]
