"""Times as people write them, and the local clock with its repeated and skipped hours.

Times are whole microseconds since 1970 in NumPy arrays, and `NO_TIME` where there is none.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.values import numbers, text

SECOND = 1_000_000
MINUTE = 60 * SECOND
DAY = 1440 * MINUTE
NO_TIME = np.iinfo(np.int64).min
# Outside these years, a time is a placeholder or a slip.
EARLIEST, LATEST = (np.datetime64(year, "us").astype(np.int64) for year in ("1990", "2100"))

DAY_OR_MONTH = r"^\W*(?P<first>\d{1,2})[/-](?P<second>\d{1,2})[/-]\d{2}"
CLOCK = (
    r"(?P<hour>\d{1,2})[:h.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))? ?"
    r"(?P<half>[ap]\.? ?m\.?)?"
)
SPELLED = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<a>\d{1,4}|\pL+)(?P<mark>[-/. ])[ ,]*(?P<b>\d{1,2}|\pL+)(?:st|nd|rd|th)?[-/., ]+(?P<c>\d{1,4})"
    rf"(?:[t ,_]+{CLOCK} ?(?P<zone>z|utc|gmt)? ?"
    r"(?:(?P<ahead>[-+]\d\d?):?(?P<ahead_minutes>\d\d)?)?(?: utc|z)?)?$"
)
MONTH_NAMES = (
    "jan ene", "feb fev fév", "mar mär", "apr abr avr", "may mai", "jun", "jul", "aug ago aoû",
    "sep set", "oct out okt", "nov", "dec dez dic déc",
)  # fmt: skip
MONTHS = {name: month for month, names in enumerate(MONTH_NAMES, start=1) for name in names.split()}


@dataclass(frozen=True)
class Written:
    """Times as a file gives them."""

    time: np.ndarray
    is_absolute: np.ndarray
    """Whether a time had an offset, and so is in UTC rather than on the local clock."""


def parse_times(column: pa.Array, day_first: bool | None) -> Written:
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            column[:1].cast(kind)  # A cast goes through the whole column before it fails.
            time = column.cast(kind).cast(pa.int64()).fill_null(NO_TIME).to_numpy()
            is_absolute = np.full(len(time), kind.tz is not None)
            break
        except pa.ArrowInvalid:
            continue
    else:
        encoded = column.fill_null("").dictionary_encode()
        spelled, places = _parse_spelled(encoded.dictionary, day_first), encoded.indices.to_numpy()
        time, is_absolute = spelled.time[places], spelled.is_absolute[places]
    return Written(np.where((time >= EARLIEST) & (time < LATEST), time, NO_TIME), is_absolute)


def _parse_spelled(values: pa.Array, day_first: bool | None) -> Written:
    values = pc.utf8_lower(pc.utf8_normalize(text(values), "NFKC"))
    values = pc.replace_substring_regex(
        values, r"^((?:19|20)\d\d)(\d\d)(\d\d)[t _]?(\d\d)(\d\d)(\d\d)(z?)$", r"\1-\2-\3 \4:\5:\6\7"
    )
    found = pc.extract_regex(values, SPELLED)

    def part(name: str) -> pa.Array:
        return pc.struct_field(found, name).fill_null("")

    def holds(name: str, pattern: str) -> np.ndarray:
        return pc.match_substring_regex(part(name), pattern).to_numpy(zero_copy_only=False)

    def named_month(name: str) -> np.ndarray:
        place = pc.index_in(pc.utf8_slice_codeunits(part(name), 0, 3), pa.array(MONTHS))
        return pa.array(MONTHS.values(), pa.float64()).take(place).to_numpy(zero_copy_only=False)

    a, b, c = (numbers(part(name)) for name in "abc")
    a_month, b_month = named_month("a"), named_month("b")
    is_year_first = a > 31
    is_day_first = ~np.isnan(b_month) | holds("mark", r"\.") | (day_first is True)
    is_month_first = ~np.isnan(a_month) | (~is_day_first & (day_first is False))
    if day_first is None:  # Each value may still settle itself.
        is_day_first, is_month_first = (
            is_day_first | (a > 12) | (a == b),
            is_month_first | (~is_day_first & (b > 12)),
        )
    a, b = np.fmax(a, a_month), np.fmax(b, b_month)
    orders = [is_year_first, is_month_first, is_day_first]
    year, month, day = (np.select(orders, parts, np.nan) for parts in ([a, c, c], [b, a, b], [c, b, a]))
    year = np.where(year < 100, year + 2000, year)

    hour, minute, second, ahead, ahead_minutes = (
        np.nan_to_num(numbers(part(name))) for name in ("hour", "minute", "second", "ahead", "ahead_minutes")
    )
    hour = np.where(holds("half", "m") & (hour <= 12), hour % 12 + 12 * holds("half", "p"), hour)
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).view("M8[M]")
    first, following = (start.astype("M8[D]").view(np.int64) for start in (months, months + 1))
    is_real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    is_real &= (hour * 60 + minute <= 1440) & (minute < 60) & (second < 61)
    offset_minutes = ahead * 60 + np.where(holds("ahead", "-"), -ahead_minutes, ahead_minutes)
    seconds = (first + day - 1) * 86400 + (hour * 60 + minute - offset_minutes) * 60
    micros = np.where(is_real, seconds * SECOND + np.round(second * SECOND), np.nan)

    # A bare number is a spreadsheet's days, or seconds, milliseconds or finer since 1970.
    number = numbers(pc.if_else(found.is_null(), values, None))
    is_serial, is_epoch = number < 1e5, (number >= 1e5) & (number < 1e19)
    with np.errstate(invalid="ignore", divide="ignore"):
        epoch = number * 1000.0 ** -np.floor((np.log10(number) - 14) / 3)
    micros = np.select([is_serial, is_epoch], [np.round((number - 25569) * 86400) * SECOND, epoch], micros)
    time = np.where(np.abs(micros) < 2.0**62, np.round(micros), NO_TIME).astype(np.int64)
    return Written(time, is_epoch | holds("zone", ".") | holds("ahead", "."))


def is_clock_only(value: str) -> bool:
    return bool(re.fullmatch(CLOCK, value.strip().lower())) and ":" in value


def without_clock(dates: pa.Array) -> pa.Array:
    """Databases export a date with a midnight."""
    return pc.replace_substring_regex(text(dates), r"[T ]+\d\d?:\d\d.*", "")


def settle_day_order(
    columns: Iterable[pa.ChunkedArray], otherwise: bool | None, setting: str
) -> tuple[bool, bool]:
    """Whether a file puts the day before the month, by all its dates, and whether they left that open."""
    day_first = month_first = open_date = None
    for column in columns:
        dates = pc.unique(pc.utf8_slice_codeunits(pc.utf8_ltrim(column, ' "'), 0, 10)).drop_null()
        for date in dates.to_pylist():
            if found := re.match(DAY_OR_MONTH, date):
                first, second, shown = int(found["first"]), int(found["second"]), date.split()[0]
                if first > 12 >= second:
                    day_first = shown
                elif second > 12 >= first:
                    month_first = shown
                elif first != second:
                    open_date = shown
    if day_first and month_first:
        raise FileRefused(
            f"it has dates with the day first ({day_first}) and the month first ({month_first})"
        )
    if day_first or month_first:
        return bool(day_first), False
    if open_date and otherwise is None:
        raise FileRefused(f"the date {open_date} may have the day or the month first. Set {setting}")
    return bool(otherwise), bool(open_date)


def utc_candidates(written: Written, zone: str) -> tuple[np.ndarray, np.ndarray]:
    """Each time in UTC, by the offset before a clock change and by the one after it.

    The two differ only in the hour that is repeated or skipped.
    """
    if written.is_absolute.all() or zone == "UTC":
        return written.time, written.time
    clock = ZoneInfo(zone)
    offsets = _per_quarter_hour(
        written.time, lambda wall: [clock.utcoffset(wall.replace(fold=fold)) for fold in (0, 1)]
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
    places, distinct = pd.factorize(quarters)
    return [column[places] * is_time for column in table(distinct)]
