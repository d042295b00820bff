"""Tells apart the stations that have had one id."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from bikeseg_pipeline.geography import Position
from bikeseg_pipeline.preparation.stations import names, positions
from bikeseg_pipeline.preparation.stations.positions import FAR_M, SAME_PLACE_M, distance_m
from bikeseg_pipeline.preparation.stations.tenures import (
    BEGINNING,
    END,
    Listing,
    Period,
    Tenure,
    days_seen,
    within,
)

VERY_FAR_M = 1000
"""Where no change of name supports it, a move must be this far to make another station."""
MIN_UNNAMED_ROWS = 5
"""With fewer rows and no other name, another position is a slip and not another station."""
CLEAR_MAJORITY = 0.75
"""A station with this share of a day's rows has the id on that day."""
MAX_CLAIMS = 50
"""Only so many of an id's names and places are compared, those with most rows."""
MIN_CLASHES = 3
"""Readings of one time that differ less often than this in a day are corrections."""
SHARED = -1


@dataclass(eq=False)
class Claim:
    """A name and a place that files give an id."""

    key: str
    position: Position | None
    observations: np.ndarray
    listing: Listing | None = None
    elsewhere: tuple[np.datetime64, np.datetime64] | None = None
    """The first and the last day on which the name belonged to another id instead."""

    @cached_property
    def days(self) -> np.ndarray:
        return np.unique(days_seen(self.observations)[0])

    @cached_property
    def rows(self) -> int:
        return int(self.observations["rows"].sum())


Holder = list[Claim]
"""The claims that describe one station."""


class Splitter:
    """Needs all ids, because a name that passes between ids shows a renumbering."""

    def __init__(self, ids: Sequence[Tenure]) -> None:
        self._bearers: dict[str, list[Tenure]] = defaultdict(list)
        for whole in ids:
            for key in whole.name_keys:
                self._bearers[key].append(whole)

    def split(self, whole: Tenure) -> tuple[list[Tenure], str | None]:
        """An id's tenures, and a warning if it has stood for several places at once."""
        holders = self._holders(whole)
        is_listed_twice = _are_listed_together(holders)
        clashes = whole.days["clashes"] >= (1 if is_listed_twice else MIN_CLASHES)
        if len(holders) < 2 and not clashes.any():
            return [whole], None
        days = whole.days["day"]
        votes = np.array([_votes(holder, days) for holder in holders])
        owners = _owners(votes, holders, days)
        # One station's readings never disagree with each other, so even days between these are suspect.
        owners[np.maximum.accumulate(clashes) & np.maximum.accumulate(clashes[::-1])[::-1]] = SHARED
        contested_days = np.count_nonzero((votes > 0).sum(axis=0) > 1)
        is_mixed = SHARED in owners or contested_days > np.count_nonzero(np.diff(owners)) + 1
        places = (
            ", ".join(sorted(map(_label, holders))) if len(holders) > 1 else "its readings of one time differ"
        )
        doubt = f"stands for several places at once: {places}" if is_mixed or is_listed_twice else None
        tenures = []
        for owner in dict.fromkeys(owners.tolist()):
            part = _part(whole, _periods_of(owner, owners, days))
            rivals = [claim for number, holder in enumerate(holders) if number != owner for claim in holder]
            tenures.append(replace(_without(part, rivals), shared_by=places if owner == SHARED else None))
        return tenures or [whole], doubt

    def _holders(self, whole: Tenure) -> list[Holder]:
        holders: list[Holder] = []
        claims = _claims(whole) if len(whole.observations) + len(whole.listings) > 1 else []
        if len({claim.key for claim in claims if claim.key}) > 1:
            for claim in claims:
                claim.elsewhere = self._elsewhere(claim, whole)
        # A claim that says little comes last, and goes to the holder of its time.
        for claim in sorted(
            claims, key=lambda claim: (not claim.position, not claim.elsewhere, not claim.key)
        ):
            verdicts = [(holder, {_are_one(claim, other) for other in holder}) for holder in holders]
            fitting = [h for h, said in verdicts if True in said] or [
                h for h, said in verdicts if False not in said
            ]
            if fitting:
                _nearest_in_time(claim, fitting).append(claim)
            else:
                holders.append([claim])
        return holders or [[Claim("", None, whole.observations)]]

    def _elsewhere(self, claim: Claim, whole: Tenure) -> tuple[np.datetime64, np.datetime64] | None:
        found = []
        for other in self._bearers.get(claim.key, [])[:MAX_CLAIMS]:
            is_named_so = [_key(name, other) == claim.key for name in other.observations["name"]]
            days = days_seen(other.observations[np.array(is_named_so, bool)])[0]
            # Two days in common may be those of handovers. More make it a namesake.
            if other is not whole and len(days) and np.isin(claim.days, days).sum() < min(3, len(claim.days)):
                found += [days.min(), days.max()]
        return (min(found), max(found)) if found else None


def _are_one(one: Claim, other: Claim) -> bool | None:
    """None where nothing speaks for it or against it."""
    distance = distance_m(one.position, other.position)
    if not (one.key and other.key):
        return None if np.isnan(distance) else distance <= VERY_FAR_M
    if one.key == other.key:
        return True  # Even far away: its position was corrected.
    is_apart = not distance <= SAME_PLACE_M
    if is_apart and one.elsewhere and other.elsewhere:
        return False
    if names.are_similar(one.key, other.key) and not distance > VERY_FAR_M:
        return True
    if distance > FAR_M or names.suggests_staff(one.key) != names.suggests_staff(other.key):
        return False
    if is_apart and (_gave_way(one, other) or _gave_way(other, one)):
        return False
    return True if distance <= FAR_M else None


def _gave_way(old: Claim, new: Claim) -> bool:
    """Whether the old name went on under another id, or the new one came from another."""
    if not (len(old.days) and len(new.days) and old.days[-1] <= new.days[0]):
        return False
    went_on = old.elsewhere and old.elsewhere[1] > old.days[-1]
    return bool(went_on or (new.elsewhere and new.elsewhere[0] < new.days[0]))


def _nearest_in_time(claim: Claim, holders: list[Holder]) -> Holder:
    def gap(holder: Holder) -> float:
        days = np.concatenate([other.days for other in holder])
        gaps = np.abs(claim.days[:, None] - days).astype(int)
        return gaps.min(axis=1).mean() if gaps.size else np.inf

    return min(holders, key=gap) if len(holders) > 1 else holders[0]


def _claims(whole: Tenure) -> list[Claim]:
    observed, claims = whole.observations, []
    for name in sorted(set(observed["name"])):
        rows = observed[observed["name"] == name]
        parts = [rows] if name else _settled_sites(rows)
        claims += [Claim(_key(name, whole), positions.latest_position(part), part) for part in parts]
    claims += [Claim(_key(each.name, whole), each.position, observed[:0], each) for each in whole.listings]
    return sorted(claims, key=lambda claim: -claim.rows)[:MAX_CLAIMS]


def _settled_sites(unnamed: np.ndarray) -> list[np.ndarray]:
    """The sites at which an id stayed. Strays are few, or come between the days of the true site."""
    sites = positions.by_site(unnamed, VERY_FAR_M)
    if len(sites) < 2:
        return sites
    sites = [site for site in sites if site["rows"].sum() >= MIN_UNNAMED_ROWS]
    spans = [(days.min(), days.max()) for days, _ in map(days_seen, sites)]
    all_days, all_rows = days_seen(unnamed)
    return [
        site
        for site, (first, last) in zip(sites, spans, strict=True)
        if first < last
        and site["rows"].sum() > all_rows[(all_days >= first) & (all_days <= last)].sum() / 2
        and not any(start < first and last < end for start, end in spans)
    ]


def _key(name: str | None, whole: Tenure) -> str:
    key = names.name_key(name or "", whole.source_id)
    return "" if names.is_placeholder(key) else key


def _votes(holder: Holder, days: np.ndarray) -> np.ndarray:
    """The holder's rows on each of the days."""
    seen, rows = days_seen(np.concatenate([claim.observations for claim in holder]))
    is_used = np.isin(seen, days)
    return np.bincount(np.searchsorted(days, seen[is_used]), rows[is_used], len(days))


def _owners(votes: np.ndarray, holders: list[Holder], days: np.ndarray) -> np.ndarray:
    """Which holder has the id on each day of its use, or `SHARED`."""
    total = votes.sum(axis=0)
    owners = np.where(votes.max(axis=0) >= CLEAR_MAJORITY * total, votes.argmax(axis=0), SHARED)
    # The day of a handover has rows of both, and goes to the new holder.
    for day in np.flatnonzero(owners[1:-1] == SHARED) + 1:
        if SHARED != owners[day - 1] != owners[day + 1] != SHARED:
            owners[day] = owners[day + 1]
    known = dict(zip(days[total > 0].tolist(), owners[total > 0].tolist(), strict=True))
    # Where the rows name no place, as in GBFS, the dated lists tell.
    listed = sorted(
        (day, claim.listing.rank, owner)
        for owner, holder in enumerate(holders)
        for claim in holder
        if claim.listing
        for day in claim.listing.period or ()
    )
    known = {day: owner for day, _, owner in listed} | known
    return _filled(days, known) if known else np.full(len(days), _latest_listed(holders))


def _filled(days: np.ndarray, known: dict[date, int]) -> np.ndarray:
    """Between a known day of one holder and one of the next, the id changes hands in its longest pause."""
    marks = np.array(sorted(known), "datetime64[D]")
    owners = np.full(len(days), known[marks[0].item()])
    for before, after in pairwise(marks):
        if known[before.item()] != known[after.item()]:
            between = np.r_[before, days[(days > before) & (days < after)], after]
            handover = between[::-1][np.diff(between)[::-1].argmax()]
            owners[days >= handover] = known[after.item()]
    return owners


def _latest_listed(holders: list[Holder]) -> int:
    return int(np.argmax([max(c.listing.rank if c.listing else -1 for c in holder) for holder in holders]))


def _periods_of(owner: int, owners: np.ndarray, days: np.ndarray) -> tuple[Period, ...]:
    changes = np.flatnonzero(np.diff(owners)) + 1
    periods = zip(_periods([BEGINNING, *days[changes].tolist()]), owners[np.r_[0, changes]], strict=True)
    return tuple(period for period, holder in periods if holder == owner)


def _without(tenure: Tenure, claims: list[Claim]) -> Tenure:
    rows = [row for claim in claims for row in claim.observations["row"].tolist()]
    listings = {claim.listing for claim in claims}
    return replace(
        tenure,
        observations=tenure.observations[~np.isin(tenure.observations["row"], rows)],
        listings=[listing for listing in tenure.listings if listing not in listings],
    )


def split_on(whole: Tenure, first_days: Sequence[date]) -> list[Tenure]:
    """The tenures that the user has set, once they are in use. Lists without a date describe the last."""
    parts = [_part(whole, (period,)) for period in _periods([BEGINNING, *sorted(set(first_days))])]
    for part in parts:
        ((first, last),) = part.periods
        part.listings = [each for each in whole.listings if first <= (each.period or (END, END))[1] <= last]
    return [part for part in parts if len(part.days)] or [whole]


def _periods(starts: list[date]) -> list[Period]:
    return list(zip(starts, [*(start - timedelta(1) for start in starts[1:]), END], strict=True))


def _part(whole: Tenure, periods: tuple[Period, ...]) -> Tenure:
    observed = whole.observations
    is_inside = [within(days_seen(observed[row : row + 1])[0], periods).any() for row in range(len(observed))]
    days = whole.days[within(whole.days["day"], periods)]
    return replace(whole, observations=observed[np.array(is_inside, bool)], days=days, periods=periods)


def _are_listed_together(holders: list[Holder]) -> bool:
    listings = [[claim.listing for claim in holder if claim.listing] for holder in holders]
    return any(a.is_listed_with(b) for one, other in combinations(listings, 2) for a in one for b in other)


def _label(holder: Holder) -> str:
    claim = holder[0]
    name = claim.listing.name if claim.listing else claim.observations["name"][0]
    return name or "{:.4f},{:.4f}".format(*claim.position or (np.nan, np.nan))
