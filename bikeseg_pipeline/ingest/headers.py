"""Header rows: how their names are compared, and how they are told from rows of data."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count, groupby

Header = tuple[str, ...]

# The reader adds these columns to a file's own, which therefore must be spelled differently.
ROW_KEYS = ("load_id", "file_id", "row_number")
UNIT_IN_BRACKETS = re.compile(r"\s*[(\[\uff08]([^()\[\]]*)[)\]\uff09]\s*$")
WEATHER_UNIT_SUFFIX = re.compile(r"(?i)[_ ]((?:°|deg)?[cf]|k?m/[sh]|kmh|mph|kn|mm(?:/h)?|mbar|hpa|w/m[2²])$")
TIME = re.compile(r"\d:\d\d|\d[-/.]\d\d?[-/.]\d\d|^1\d{9}")
NUMBER = re.compile(r"^\W*\d[\d\W]*$")


@lru_cache(maxsize=100_000)
def loosely(header: str) -> str:
    """A header without case, accents, spacing, punctuation or a unit in brackets."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", UNIT_IN_BRACKETS.sub("", header)).casefold())


def unit_in(header: str) -> str:
    """As in `wind (km/h)` or `wind_km/h`, in lower case."""
    found = UNIT_IN_BRACKETS.search(header) or WEATHER_UNIT_SUFFIX.search(header)
    return found[1].replace(" ", "").strip(".").lower() if found else ""


def unique_names(header: Header) -> Header:
    """A second `Time` is `Time #2`, and a third column without a header is `column 3`."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, start=1):
        name = cell.replace("_", " ") if cell in ROW_KEYS else cell or f"column {number}"
        numbered = (f"{name} #{occurrence}" for occurrence in count(2))
        names[next(other for other in chain([name], numbered) if other not in names)] = None
    return tuple(names)


def likely_header(rows: Sequence[Header]) -> Header | None:
    """The row of words above the longest run of data, in a table that no layout knows."""
    rows = [row for row in rows if _filled(row) > 1]
    # Where the rows have times, a header may hold numbers: the ids of stations.
    has_times = [any(map(TIME.search, row)) for row in rows]
    is_data = has_times if 2 * sum(has_times) > len(rows) else [any(map(NUMBER.match, row)) for row in rows]
    runs = [
        (data, [row for _, row in run])
        for data, run in groupby(zip(is_data, rows, strict=True), key=lambda pair: pair[0])
    ]
    candidates = [
        (len(runs[index + 1][1]) if index + 1 < len(runs) else 0, max(words, key=_filled))
        for index, (data, words) in enumerate(runs)
        if not data
    ]
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _filled(row: Header) -> int:
    return sum(map(bool, row))
