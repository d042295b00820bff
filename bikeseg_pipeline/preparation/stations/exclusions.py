"""Which ids are no public station: depots, test stations, and placeholders for "anywhere"."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import median
from typing import NamedTuple

import numpy as np

from bikeseg_pipeline.preparation.stations import names
from bikeseg_pipeline.preparation.stations.positions import are_scattered
from bikeseg_pipeline.preparation.stations.tenures import Tenure

QUIET_SHARE = 0.05
"""A depot has less than this share of the median station's departures."""
STILL_SHARE = 0.2
"""A depot's count of bikes has less than this share of the median station's daily range."""
STEADY_TRIPS = 10
"""So many departures, if they are at least half the arrivals, make a station however quiet."""
MIN_DAYS = 7
"""Trips are spread over at least so many days, or one busy test would look like a station."""
MAX_PLACEHOLDERS = 3
"""More ids that are all called "Unknown" are stations whose names are missing."""


class Use(NamedTuple):
    departures: int
    arrivals: int
    """Both without round trips, of which tests mostly consist."""
    days: int
    bike_range: float
    """From the fewest bikes of a day to the most, on average. NaN without readings."""

    @classmethod
    def of(cls, tenures: Sequence[Tenure]) -> "Use":
        days = np.concatenate([tenure.days for tenure in tenures])
        ranges = days["bike_range"][~np.isnan(days["bike_range"])]
        return cls(
            days["departures"].sum(),
            days["arrivals"].sum(),
            max(MIN_DAYS, len(np.unique(days["day"][days["trips"] > 0]))),
            ranges.mean() if len(ranges) else np.nan,
        )

    @property
    def daily_departures(self) -> float:
        return self.departures / self.days


class DepotJudge:
    """A name only makes a suspect. Its use, beside that of the network's median station, decides."""

    def __init__(self, stations: Sequence[Sequence[Tenure]], pattern: str | None) -> None:
        self._stations, self._pattern = stations, pattern

    @cached_property
    def _uses(self) -> list[Use]:
        return [Use.of(station) for station in self._stations]

    @cached_property
    def _usual_departures(self) -> float:
        return median([use.daily_departures for use in self._uses if use.departures] or [0])

    @cached_property
    def _usual_range(self) -> float:
        return median([use.bike_range for use in self._uses if use.bike_range >= 0] or [0])

    def why(self, station: Sequence[Tenure]) -> str | None:
        """What shows that this is a depot or test station, if it is one. Its own tenure comes first."""
        if self._pattern is not None:
            texts = (text for tenure in station for text in (tenure.source_id, tenure.name) if text)
            is_ignored = self._pattern and any(re.search(self._pattern, text) for text in texts)
            return "it matches ignored_stations" if is_ignored else None
        name = next((tenure.name for tenure in station if tenure.name), "")
        keys = [names.normalised(name), *(names.normalised(tenure.source_id) for tenure in station)]
        if not any(map(names.suggests_depot, keys)):
            return None
        if names.says_only_test(keys[0] or keys[1]):
            return "its name says nothing else"
        use, signs = Use.of(station), {}
        if any(tenure.has_trips for tenure in station):
            trips = f"its trips to and from other stations ({use.departures:,} and {use.arrivals:,})"
            signs[trips] = self._has_riders(use)
        if self._usual_range and use.bike_range >= 0:
            bikes = f"the daily range of its bikes ({use.bike_range:.1f})"
            signs[bikes] = use.bike_range >= STILL_SHARE * self._usual_range
        if not signs:
            return "its name, with no use to show otherwise" if any(map(names.suggests_staff, keys)) else None
        return None if any(signs.values()) else ", and ".join(["its name", *signs])

    def _has_riders(self, use: Use) -> bool:
        """Bikes are ridden to a depot but leave it by van, so more arrivals call for more departures."""
        if use.departures >= max(STEADY_TRIPS, use.arrivals / 2):
            return True
        imbalance = max(1, use.arrivals / max(1, use.departures))
        return use.daily_departures > QUIET_SHARE * imbalance * self._usual_departures


def placeholders(tenures: Sequence[Tenure]) -> dict[Tenure, str]:
    """The ids that stand for any place outside a station, each with what shows it."""
    bearers = Counter(key for tenure in tenures for key in tenure.name_keys)
    found = {}
    for tenure in tenures:
        keys = tenure.name_keys
        if tenure.has_readings:
            continue
        if keys and all(names.is_placeholder(key) and bearers[key] <= MAX_PLACEHOLDERS for key in keys):
            found[tenure] = "its name"
        elif are_scattered(tenure.observations):
            found[tenure] = "its trips' positions are all over town"
        elif tenure.source_id == "-1" and not (keys or tenure.listings):
            found[tenure] = "its id"
    return found
