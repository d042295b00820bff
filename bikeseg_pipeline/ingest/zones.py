"""Where a time zone is, which hints at a network's country and position."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple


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
