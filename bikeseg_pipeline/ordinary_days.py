"""The one rule for which days some rows really cover, and which only have a few stray rows."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from datetime import date
from itertools import accumulate
from statistics import median_low

LEAST_SHARE = 0.1
# Unlike trips, readings do not vary with the weather, so a day needs more of its usual number.
LEAST_SHARE_OF_READINGS = 0.25
LONGEST_GAP_DAYS = 7
REACH_IN_TYPICAL_DAYS = 2
SAMPLES = 41


def ordinary_days(
    rows: Mapping[date, int], least_share: float = LEAST_SHARE, among: Mapping[date, int] | None = None
) -> list[date]:
    """The days that have at least this share of the rows of a typical day near them.

    All rows are lined up in time. Near is within two typical days' worth of rows, and typical is the day of
    the median row. So stray rows never outvote a real day, however many dates they have, while a long quiet
    season is measured against itself. The typical day may be taken `among` other rows that include these.
    """
    among = among or rows
    days = sorted(day for day in among if among[day])
    sizes = [among[day] for day in days]
    ends = list(accumulate(sizes))

    def typical(first_row: float, last_row: float) -> int:
        first_row, last_row = max(first_row, 0), min(last_row, ends[-1])
        sampled = (first_row + (last_row - first_row) * (n + 0.5) / SAMPLES for n in range(SAMPLES))
        return median_low(sizes[bisect_right(ends, row)] for row in sampled)

    reach = REACH_IN_TYPICAL_DAYS * typical(0, ends[-1]) if days else 0
    return [
        day
        for day, size, end in zip(days, sizes, ends, strict=True)
        if (rows.get(day) or 0) >= least_share * typical(end - size - reach, end + reach)
    ]


def stretches(days: Iterable[date]) -> list[list[date]]:
    """The days in order, split wherever more than a week is missing."""
    found: list[list[date]] = []
    for day in sorted(days):
        if not found or (day - found[-1][-1]).days > LONGEST_GAP_DAYS + 1:
            found.append([])
        found[-1].append(day)
    return found
