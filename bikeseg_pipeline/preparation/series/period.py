"""Which days are analysed."""

from collections.abc import Iterable
from datetime import date

from bikeseg_pipeline.ordinary_days import stretches

DEFAULT_DAYS = 56
WEEK = 7


def choose_days(covered: Iterable[date], first: date | None, last: date | None) -> list[date]:
    """Those from `first` to `last`. Without a first day, the last 56 of the latest unbroken stretch.

    A stretch displaces a longer one before it once it has a week, or over half as many days.
    """
    days = sorted(day for day in covered if (first or day) <= day <= (last or day))
    if first or not days:
        return days
    found = stretches(days)
    longest = max(map(len, found))
    return next(s for s in reversed(found) if len(s) >= WEEK or 2 * len(s) > longest)[-DEFAULT_DAYS:]
