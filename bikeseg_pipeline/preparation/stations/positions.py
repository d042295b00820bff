"""Where a station is, from positions of which some are wrong."""

import math

import numpy as np

from bikeseg_pipeline.geography import Position

EARTH_RADIUS_M = 6_371_000
SAME_PLACE_M = 150
"""Two positions of one station, given by two sources, are rarely further apart."""
FAR_M = 500
"""A station that is moved for roadworks rarely goes further."""
OUTSIDE_NETWORK_M = 1_000_000

RECENT = np.timedelta64(14, "D")
ENOUGH_ROWS = 30


def on_sphere(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Points in metres from the earth's centre, for searching a network of any extent."""
    lat, lon = np.radians(lat), np.radians(lon)
    return EARTH_RADIUS_M * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)


def distance_m(one: Position | None, other: Position | None) -> float:
    """NaN if a position is unknown, which is then neither near nor far."""
    return 1000 * one.km_to(other) if one and other else math.nan


def are_plausible(source_ids: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """False for fillers such as -1,-1, and for positions far outside the network, as with a lost sign."""
    is_given = np.isfinite(lat + lon) & ~((lat == lon) & (lat == np.round(lat)))
    if not is_given.any():
        return is_given
    points = on_sphere(lat, lon)
    # Each id has one vote, or a filler that many rows share would become the centre.
    _, voter, rows = np.unique(source_ids[is_given], return_inverse=True, return_counts=True)
    votes = 1 / rows[voter]
    centre = [_median(axis, votes) for axis in points[is_given].T]
    distances = np.linalg.norm(points - centre, axis=1)
    return is_given & (distances <= max(OUTSIDE_NETWORK_M, 10 * _median(distances[is_given], votes)))


def latest_position(observations: np.ndarray) -> Position | None:
    """Where most of the recent rows are. Trips may give the bike's position, and not the dock's."""
    placed = observations[~np.isnan(observations["lat"])]
    if len(placed) > 1:
        placed = placed[np.lexsort((placed["lon"], placed["lat"], placed["last_seen"]))[::-1]]
        is_needed = np.cumsum(placed["rows"]) - placed["rows"] < ENOUGH_ROWS
        placed = placed[is_needed | (placed["last_seen"] >= placed["last_seen"][0] - RECENT)]
        placed = placed[_metres_from_middle(placed) <= SAME_PLACE_M]
    if not len(placed):
        return None
    if len(readings := placed[placed["is_exact"]]):
        placed = readings[:1]
    lat, lon = (
        round(float(placed[axis] @ placed["rows"] / placed["rows"].sum()), 7) for axis in ("lat", "lon")
    )
    return Position(lat, lon)


def are_scattered(observations: np.ndarray) -> bool:
    """Whether most rows are far from their month's middle, as those of bikes left anywhere in town."""
    placed = observations[~np.isnan(observations["lat"])]
    if len(placed) < 10:
        return False
    months = (placed[placed["month"] == month] for month in np.unique(placed["month"]))
    near = sum(month["rows"][_metres_from_middle(month) <= FAR_M].sum() for month in months)
    return bool(near < placed["rows"].sum() / 3)


def by_site(observations: np.ndarray, radius_m: float) -> list[np.ndarray]:
    """The observations that have a position, in groups that lie within the radius of their busiest one."""
    sites, rest = [], observations[~np.isnan(observations["lat"])]
    rest = rest[np.lexsort((rest["lon"], rest["lat"], -rest["rows"]))]
    while len(rest):
        points = on_sphere(rest["lat"], rest["lon"])
        is_near = np.linalg.norm(points - points[0], axis=1) <= radius_m
        sites.append(rest[is_near])
        rest = rest[~is_near]
    return sites


def _metres_from_middle(placed: np.ndarray) -> np.ndarray:
    """The middle is the observation nearest to the median, which may itself be where no row is."""
    points = on_sphere(placed["lat"], placed["lon"])
    median = [_median(axis, placed["rows"]) for axis in points.T]
    middle = points[np.linalg.norm(points - median, axis=1).argmin()]
    return np.linalg.norm(points - middle, axis=1)


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    return values[order[np.searchsorted(reached, reached[-1] / 2)]]
