"""Finds the ids that stand for one station.

Indexes of codes, numbers, names and positions propose links, so no id is compared with all others. Links
are taken from the strongest on, unless they have an equal rival or join ids that cannot be one station.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from bikeseg_pipeline.preparation.stations.names import are_similar, is_placeholder, normalised, number_key
from bikeseg_pipeline.preparation.stations.positions import FAR_M, SAME_PLACE_M, distance_m, on_sphere
from bikeseg_pipeline.preparation.stations.tenures import Tenure

SAME_SPOT_M = 30
"""Ids this close need not have the very same name."""
CLEARLY_NEARER_M = 10
NEIGHBOURS = 8
MAX_IDS = 30
"""No station has more ids, and a name that more ids share says nothing without a position."""
HANDOVER = np.timedelta64(1, "D")
"""Trips of an old id may run this long past the first of the new one."""


class Evidence(IntEnum):
    """From the strongest to the weakest."""

    SHORT_NAME = 0
    LEGACY_ID = 1
    SAME_NUMBER = 2
    SAME_NAME_AND_PLACE = 3
    SAME_NAME = 4
    SAME_PLACE = 5

    @property
    def reason(self) -> str:
        name = self.name.lower()
        return f"listed as {name}" if self <= Evidence.LEGACY_ID else name.replace("_", " ")


class Link(NamedTuple):
    evidence: Evidence
    is_unused: bool
    """One end is only listed."""
    distance_m: float
    """Infinite if it is not known."""
    ends: tuple[int, int]


class Joined(NamedTuple):
    stations: list[list[Tenure]]
    links: dict[Tenure, Evidence]
    """The strongest evidence that ties each tenure to another."""
    undecided: dict[Tenure, list[Tenure]]
    """Those that fit several stations equally well."""


def join(tenures: Sequence[Tenure]) -> Joined:
    """Ties are broken by the order of the tenures, which must not depend on that of the files."""
    links = sorted(_links(tenures))
    links_of = defaultdict(list)
    for link in links:
        for end, other in (link.ends, link.ends[::-1]):
            links_of[end].append((other, link))
    groups = [[index] for index in range(len(tenures))]
    differ = cache(lambda one, other: _differ(tenures[one], tenures[other]))

    def conflict(one: int, other: int) -> bool:
        first, second = groups[one], groups[other]
        pairs = product(first, second)
        return first is not second and (
            len(first + second) > MAX_IDS or any(differ(*sorted(p)) for p in pairs)
        )

    def rivals(end: int, partner: int, link: Link) -> list[int]:
        return [
            other
            for other, rival in links_of[end]
            if rival[:2] == link[:2]
            and rival.distance_m <= link.distance_m + CLEARLY_NEARER_M
            and conflict(other, partner)
            and not conflict(other, end)
        ]

    joined = Joined([], {}, {})
    for link in links:
        one, other = link.ends
        if groups[one] is groups[other] or conflict(one, other):
            continue
        doubts = {
            tenures[end]: [tenures[index] for index in sorted([partner, *found])]
            for end, partner in ((one, other), (other, one))
            if (found := rivals(end, partner, link))
        }
        joined.undecided.update(doubts)
        if not doubts:
            merged = sorted(groups[one] + groups[other])
            for index in merged:
                groups[index] = merged
            for end in link.ends:
                joined.links.setdefault(tenures[end], link.evidence)
    joined.stations.extend(
        [tenures[i] for i in group] for index, group in enumerate(groups) if group[0] == index
    )
    return joined


def _links(tenures: Sequence[Tenure]) -> Iterator[Link]:
    strongest: dict[tuple[int, int], Evidence] = {}
    for evidence, one, other in _proposals(tenures):
        ends = min(one, other), max(one, other)
        if one != other:
            strongest[ends] = min(evidence, strongest.get(ends, evidence))
    for ends, evidence in strongest.items():
        first, second = tenures[ends[0]], tenures[ends[1]]
        distance = distance_m(first.position, second.position)
        is_unused = not (len(first.days) and len(second.days))
        yield Link(evidence, is_unused, math.inf if math.isnan(distance) else distance, ends)


def _proposals(tenures: Sequence[Tenure]) -> Iterator[tuple[Evidence, int, int]]:
    by_number = _index([number_key(tenure.source_id)] for tenure in tenures)
    for evidence in (Evidence.SHORT_NAME, Evidence.LEGACY_ID):
        for code, listed in _index(_codes(tenure, evidence) for tenure in tenures).items():
            for one, other in product(listed, by_number.get(code, ())):
                if tenures[other].only_in != "status" and not _contradict(tenures[one], tenures[other]):
                    yield evidence, one, other
            # Lyft gives a station that it replaces a new UUID, and keeps the short name.
            for one, other in combinations(listed, 2):
                if _agree(tenures[one], tenures[other]):
                    yield evidence, one, other
    for spellings in by_number.values():
        for one, other in combinations(spellings, 2):
            if not _contradict(tenures[one], tenures[other]):
                yield Evidence.SAME_NUMBER, one, other
    for namesakes in _index(map(_known_as, tenures)).values():
        for one, other in combinations(namesakes, 2):
            distance = distance_m(tenures[one].position, tenures[other].position)
            if not distance > SAME_PLACE_M:
                yield Evidence.SAME_NAME if math.isnan(distance) else Evidence.SAME_NAME_AND_PLACE, one, other
    for one, other, is_same_spot in _neighbours(tenures):
        first, second = tenures[one], tenures[other]
        if first.name_keys & second.name_keys:
            yield Evidence.SAME_NAME_AND_PLACE, one, other
        elif is_same_spot and _may_share_a_spot(first, second):
            yield Evidence.SAME_PLACE, one, other


def _index(keys_of_each: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    index = defaultdict(list)
    for number, keys in enumerate(keys_of_each):
        for key in keys:
            index[key].append(number)
    return {key: numbers for key, numbers in index.items() if len(numbers) <= MAX_IDS}


def _codes(tenure: Tenure, evidence: Evidence) -> set[str]:
    return {number_key(code) for each in tenure.listings if (code := each.codes[evidence])}


def _known_as(tenure: Tenure) -> set[str]:
    """Files that have only names may put the id before each, as in "0001 10th & Cambie"."""
    keys = {key for key in tenure.name_keys if not is_placeholder(key)}
    return keys if tenure.is_only_a_name else keys | {f"{normalised(tenure.source_id)} {key}" for key in keys}


def _neighbours(tenures: Sequence[Tenure]) -> Iterator[tuple[int, int, bool]]:
    """Pairs at the same place, and whether they have one spot to themselves."""
    placed = [index for index, tenure in enumerate(tenures) if tenure.position]
    if not placed:
        return
    points = on_sphere(*np.array([tenures[index].position for index in placed]).T)
    distances, nearest = KDTree(points).query(points, NEIGHBOURS, distance_upper_bound=SAME_PLACE_M)
    # A spot that many ids share is a default, such as the town's centre.
    is_same_spot = (distances <= SAME_SPOT_M) & (distances[:, -1:] > SAME_SPOT_M)
    for row, column in np.argwhere(np.isfinite(distances)):
        if row != nearest[row, column]:
            yield placed[row], placed[nearest[row, column]], is_same_spot[row, column]


def _may_share_a_spot(one: Tenure, other: Tenure) -> bool:
    """Two ids with unlike names are left apart. In files that have only names, that is a renaming."""
    if one.is_only_a_name and other.is_only_a_name:
        return True
    return not (one.name_keys and other.name_keys) or _have_similar_names(one, other)


def _have_similar_names(one: Tenure, other: Tenure) -> bool:
    return any(are_similar(*keys) for keys in product(one.name_keys, other.name_keys))


def _agree(one: Tenure, other: Tenure) -> bool:
    distance = distance_m(one.position, other.position)
    return distance <= SAME_PLACE_M or (not distance > FAR_M and _have_similar_names(one, other))


def _contradict(one: Tenure, other: Tenure) -> bool:
    """Whether names or positions speak against ids that match."""
    if one.name_keys & other.name_keys or _agree(one, other):
        return False
    return distance_m(one.position, other.position) > FAR_M or bool(one.name and other.name)


def _differ(one: Tenure, other: Tenure) -> bool:
    """Whether two tenures cannot be one station, whatever links them."""
    if one.source_id == other.source_id and one.only_in == other.only_in:
        return True
    if any(first.is_listed_with(second) for first, second in product(one.listings, other.listings)):
        return True
    numbers = number_key(one.source_id), number_key(other.source_id)
    is_listed_as = numbers[0] in map(number_key, other.codes) or numbers[1] in map(number_key, one.codes)
    if is_listed_as or numbers[0] == numbers[1]:
        # Overlapping files may spell an id in two ways at once. But 1.1 and 1.10 may be neighbours.
        if one.name_keys & other.name_keys or _agree(one, other):
            return False
        is_padded = not is_listed_as and "." not in numbers[0]
        return not _take_turns(one, other, ["readings"] if is_padded else ["readings", "trips"])
    if distance_m(one.position, other.position) > FAR_M:
        return True
    if (one.is_only_a_name or other.is_only_a_name) and _known_as(one) & _known_as(other):
        return not _take_turns(one, other, ["readings"])
    return not _take_turns(one, other, ["readings", "trips"])


def _take_turns(one: Tenure, other: Tenure, kinds: list[str]) -> bool:
    """Whether files of each kind use one id or the other at any time, and seldom switch."""
    for kind in kinds:
        first, second = (tenure.days[tenure.days[kind] > 0] for tenure in (one, other))
        if not (len(first) and len(second)):
            continue
        _, in_first, in_second = np.intersect1d(first["day"], second["day"], True, return_indices=True)
        ends = np.minimum(first["last_seen"][in_first], second["last_seen"][in_second])
        overlaps = ends - np.maximum(first["first_seen"][in_first], second["first_seen"][in_second])
        overlaps = overlaps[overlaps >= np.timedelta64(0)]
        shorter_use = min((days["last_seen"] - days["first_seen"]).sum() for days in (first, second))
        if len(overlaps) and overlaps.sum() >= min(HANDOVER, shorter_use / 10):
            return False
        # Two quiet stations seldom overlap, but they alternate.
        is_second = np.argsort(np.r_[first["first_seen"], second["first_seen"]]) >= len(first)
        if np.count_nonzero(np.diff(is_second)) > 4 + len(is_second) / 30:
            return False
    return True
