"""Distances within a city, over which the earth may be taken as flat."""

from math import cos, hypot, radians
from typing import NamedTuple

KM_PER_DEGREE = 111.195


class Position(NamedTuple):
    lat: float
    lon: float

    def km_to(self, other: "Position") -> float:
        return KM_PER_DEGREE * hypot(self.lat - other.lat, (self.lon - other.lon) * cos(radians(self.lat)))
