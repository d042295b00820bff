"""Times as people write them.

Times are whole microseconds since 1970 in NumPy arrays, and `NO_TIME` where there is none.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.values import by_distinct, numbers, text

SECOND = 1_000_000
MINUTE = 60 * SECOND
DAY = 1440 * MINUTE
NO_TIME = np.iinfo(np.int64).min
# Outside these years, a time is a placeholder or a slip.
EARLIEST, LATEST = (np.datetime64(year, "us").astype(np.int64) for year in ("1990", "2100"))

DAY_OR_MONTH = r"^\W*(?P<first>\d{1,2})[/-](?P<second>\d{1,2})[/-]\d{2}"
CLOCK = r"(?P<clock>\d\d?(?:[:h. ]\d\d?){0,2}(?:[.,]\d*)?) ?(?P<half>[ap]\.? ?m\.?)?"
ZONE = r" ?(?P<utc>z|utc|gmt)? ?(?P<offset>[-+]\d\d?(?::?\d\d)?)?(?: utc|z)?"
SPELLED = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<date>(?:\d{1,4}|\pL+)[-/., ]+(?:\d{1,2}|\pL+)(?:st|nd|rd|th)?[-/., ]+\d{1,4})\.?"
    rf"(?:[t ,_]+{CLOCK}{ZONE})?$"
)
# A zone's abbreviation that is not here has several meanings, so its time is taken to be the network's.
ZONE_ABBREVIATIONS = {
    "+00": "wet", "+01": "west|cet|mez", "+02": "cest|mesz|eet", "+03": "eest", "+09": "jst|kst",
    "-04": "edt", "-05": "est", "-06": "mdt", "-07": "pdt",
}  # fmt: skip
# Patterns, and what they are rewritten to so that `SPELLED` reads them.
RESPELLINGS = (
    (r"^((?:19|20)\d\d)([01]\d)([0-3]\d)[t _]?([0-2]\d):?(\d\d)(?::?(\d\d))?(z?)$", r"\1-\2-\3 \4:\5:\6\7"),
    (r"^((?:19|20)\d\d)([01]\d)([0-3]\d) (\d\d?)$", r"\1-\2-\3 \4"),
    (r"([-/.]\d+) ([0-2]\d)([0-5]\d)( utc)?$", r"\1 \2:\3\4"),
    (r"^(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일] ?", r"\1-\2-\3 "),
    (r"(\d)[時时시点] ?(\d\d?)[分분] ?(\d*)[秒초]?", r"\1:\2:\3"),
    (r"(?:上午|午前|오전) ?(.*\d):?$", r"\1 am"),
    (r"(?:下午|午後|오후) ?(.*\d):?$", r"\1 pm"),
    (r":(z?)$| $", r"\1"),
    *((rf" (?:{names})$", offset) for offset, names in ZONE_ABBREVIATIONS.items()),
    (r" [a-z]{2,3}t$", ""),
)
DATE_AND_HOUR = r"^(20[0-2]\d)(0[1-9]|1[0-2])([0-2]\d|3[01])([01]\d|2[0-4])$"
DAY_OR_MONTH_IN_NAME = "|".join(rf"[0-3]\d[{mark}][0-3]\d[{mark}]20\d\d" for mark in "-_.")
TIME_IN_NAME = re.compile(
    rf"(?<!\d)(?:(20\d\d[-_./]?[01]\d[-_./]?[0-3]\d|{DAY_OR_MONTH_IN_NAME})[-_T /]*"
    r"([0-2]\d)(?:[-_.:h/]?([0-5]\d)(?:[-_.:m]?([0-5]\d))?)?"
    r"|(1\d{9})(?:\d{3})?)(?:\.\d{3,})?(?![-_.]?\d)(Z|[-_ ]?UTC|[-+]\d\d:?\d\d)?"
)
# Of dates whose parts are set off by spaces. `%y` comes first, since `%Y` takes 21 for a year too.
DAY_FIRST, MONTH_FIRST = ["%d %m %y", "%d %m %Y"], ["%m %d %y", "%m %d %Y"]
UNAMBIGUOUS = ["%d %b %y", "%d %b %Y", "%b %d %y", "%b %d %Y", "%Y %b %d"]
MONTH_NAMES = (
    "jan ene", "feb fev fév", "mar mär", "apr abr avr", "may mai", "jun juin", "jul juil", "aug ago aoû",
    "sep set", "oct out okt", "nov", "dec dez dic déc",
)  # fmt: skip
ENGLISH_MONTHS = {name: names[:3] for names in MONTH_NAMES for name in names.split()}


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
        usual = _parse_usual(column, day_first)
        time, is_absolute = usual.time, usual.is_absolute
        if len(rest := np.flatnonzero(time < EARLIEST)):
            encoded = column.take(rest).fill_null("").dictionary_encode()
            spelled, indices = _parse_spelled(encoded.dictionary, day_first), encoded.indices.to_numpy()
            time[rest], is_absolute[rest] = spelled.time[indices], spelled.is_absolute[indices]
    return Written(np.where((time >= EARLIEST) & (time < LATEST), time, NO_TIME), is_absolute)


def _parse_usual(column: pa.Array, day_first: bool | None) -> Written:
    """Fast paths for the commonest spellings after ISO. They leave any other cell to `_parse_spelled`."""
    with suppress(pa.ArrowInvalid):
        column[:1].cast(pa.int64())
        seconds = column.cast(pa.int64()).fill_null(0).to_numpy()
        return Written(
            np.where((seconds >= 1e9) & (seconds < 2e9), seconds * SECOND, NO_TIME),
            np.ones(len(column), bool),
        )
    is_absolute = np.zeros(len(column), bool)
    if day_first is None:
        return Written(np.full(len(column), NO_TIME), is_absolute)
    date = "%d/%m/%Y" if day_first else "%m/%d/%Y"
    query = f"SELECT epoch_us(try_strptime(cell, ['{date} %H:%M', '{date} %H:%M:%S'])) FROM cells"
    time = _selected(query, {"cell": column}).fill_null(NO_TIME)
    return Written(time.to_numpy(zero_copy_only=False, writable=True), is_absolute)


def _parse_spelled(values: pa.Array, day_first: bool | None) -> Written:
    values = pc.utf8_lower(pc.utf8_normalize(text(values), "NFKC"))
    found = pc.extract_regex(values, SPELLED)
    if found.null_count:
        values = pc.replace_with_mask(values, found.is_null(), _respelled(values.filter(found.is_null())))
        found = pc.extract_regex(values, SPELLED)

    def part(name: str, parse: Callable[[pa.Array], pa.Array]) -> np.ndarray:
        return by_distinct(pc.struct_field(found, name), parse).to_numpy(zero_copy_only=False)

    def holds(name: str, letter: str) -> np.ndarray:
        return pc.match_substring(pc.struct_field(found, name).fill_null(""), letter).to_numpy(False)

    clock, offset = part("clock", _clock_seconds), part("offset", _offset_seconds)
    clock = np.where(
        holds("half", "m") & (clock < 13 * 3600), clock % 43200 + 43200 * holds("half", "p"), clock
    )
    whole = part("date", partial(_date_seconds, day_first=day_first)) - np.nan_to_num(offset)
    micros = whole * SECOND + np.round(clock * SECOND)

    # A bare number is a spreadsheet's days, or seconds, milliseconds or finer since 1970.
    number = numbers(pc.if_else(found.is_null(), values, None))
    is_serial, is_epoch = number < 1e5, (number >= 1e8) & (number < 1e19)
    with np.errstate(invalid="ignore", divide="ignore"):
        epoch = number * 1000.0 ** -np.floor((np.log10(number) - 14) / 3)
    micros = np.select([is_serial, is_epoch], [np.round((number - 25569) * 86400) * SECOND, epoch], micros)
    time = np.where(np.abs(micros) < 2.0**62, np.round(micros), NO_TIME).astype(np.int64)
    return Written(time, is_epoch | holds("utc", "t") | holds("utc", "z") | ~np.isnan(offset))


def _respelled(values: pa.Array) -> pa.Array:
    # 2023061305 could be seconds since 1970, but a column of those would not look like hours throughout.
    if pc.mean(pc.match_substring_regex(values, DATE_AND_HOUR), min_count=0).as_py() > 0.9:
        return pc.replace_substring_regex(values, DATE_AND_HOUR, r"\1-\2-\3 \4")
    if pc.all(pc.match_substring_regex(values, r"^1[0-8][\d.]*$")).as_py():  # Seconds since 1970, or finer.
        return values
    for pattern, replacement in RESPELLINGS:
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _date_seconds(dates: pa.Array, day_first: bool | None) -> pa.Array:
    """With dots, the day is first. Where the order is not settled, a date may still have only one meaning."""
    query = """
        WITH tried AS (
            SELECT *, try_strptime(parts, $day_first) AS dmy, try_strptime(parts, $month_first) AS mdy
            FROM cells
        )
        SELECT epoch(CASE
            WHEN regexp_matches(parts, '[a-z]') THEN try_strptime(parts, $unambiguous)
            WHEN regexp_matches(parts, '^\\d{4}') THEN try_strptime(parts, '%Y %m %d')
            WHEN $is_day_first OR contains(date, '.') THEN dmy
            WHEN NOT $is_day_first THEN mdy
            WHEN dmy IS NULL OR mdy IS NULL OR dmy = mdy THEN coalesce(dmy, mdy)
        END) FROM tried
    """
    parts = pa.array([_date_parts(date) for date in dates.to_pylist()], pa.string())
    formats = {"day_first": DAY_FIRST, "month_first": MONTH_FIRST, "unambiguous": UNAMBIGUOUS}
    return _selected(query, {"date": dates, "parts": parts}, is_day_first=day_first, **formats)


def _date_parts(date: str) -> str:
    """`3rd février, 2021` is `3 feb 2021`."""
    parts = re.findall(r"\d+|(?<!\w)[^\W\d]+", date)
    return " ".join(ENGLISH_MONTHS.get(part[:4]) or ENGLISH_MONTHS.get(part[:3], part) for part in parts)


def _clock_seconds(clocks: pa.Array) -> pa.Array:
    query = """
        SELECT CASE WHEN clock = '' THEN 0 WHEN clock = '24' THEN 86400 ELSE epoch(coalesce(
            try_cast(replace(clock, ',', '.') AS TIME),
            try_strptime(clock, ['%Hh%M', '%H.%M', '%H.%M.%S', '%H.%M.%S.%f', '%H', '%H %M'])::TIME
        )) END FROM cells
    """
    return _selected(query, {"clock": clocks})


def _offset_seconds(offsets: pa.Array) -> pa.Array:
    found = (re.fullmatch(r"(.)(\d\d??):?(\d\d)?", offset) for offset in offsets.to_pylist())
    seconds = [f and int(f"{f[1]}60") * (int(f[2]) * 60 + int(f[3] or 0)) for f in found]
    return pa.array(seconds, pa.float64())


def _selected(query: str, cells: dict[str, pa.Array], **parameters: object) -> pa.Array:
    with _database().cursor() as cursor:
        cursor.register("cells", pa.table(cells))
        return cursor.sql(query, params=parameters).to_arrow_table().column(0).combine_chunks()


@cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1})


def are_clocks(cells: pa.Array) -> pa.Array:
    """Which cells are a time of day without a date."""
    clock = r"(\d\d?[:h.]\d\d([:.]\d\d([.,]\d*)?)?\pZ*([ap]\.?\pZ?m\.?)?|\d{4} utc)"
    pattern = rf"(?i)^[^\pL\d]*{clock}{ZONE}\W*$"
    return pc.match_substring_regex(cells, pattern).fill_null(False)


def time_in_name(name: str) -> str | None:
    """The last date with a time of day in a file's name, in a spelling that `parse_times` reads."""
    for date, hour, minute, second, epoch, zone in TIME_IN_NAME.findall(name)[-1:]:
        date = f"{date[:4]}-{date[4:6]}-{date[6:]}" if date.isdigit() else date.replace("_", "-")
        return epoch or f"{date} {hour}:{minute or '00'}:{second or '00'}{'Z' if 'UTC' in zone else zone}"
    return None


def without_clock(dates: pa.Array) -> pa.Array:
    """Drops the midnight that databases add to a date."""
    return pc.replace_substring_regex(text(dates), r"[T ]+\d\d?:\d\d.*", "")


def settle_day_order(columns: Iterable[pa.Array], otherwise: bool | None) -> tuple[bool, bool]:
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
        raise FileRefused(
            f"the date {open_date} may have the day or the month first. "
            "Set day_first = true or false for the network in bikeseg.toml"
        )
    return bool(otherwise), bool(open_date)
