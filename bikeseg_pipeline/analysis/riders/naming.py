"""Names and sentences for segments, made by rule. They quote no figure that is withheld."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.riders.counts import RiderCounts, indicator
from bikeseg_pipeline.analysis.riders.features import shares
from bikeseg_pipeline.analysis.riders.profiles import Profiles
from bikeseg_pipeline.analysis.riders.zones import UNKNOWN

PARTS_OF_DAY = {
    "morning": [5, 6, 7, 8, 9, 10],
    "midday": [10, 11, 12, 13, 14, 15],
    "afternoon": [13, 14, 15, 16, 17, 18],
    "evening": [17, 18, 19, 20, 21, 22],
    "night": [20, 21, 22, 23, 0, 1, 2, 3, 4],
}
MORNING_RUSH = np.arange(4, 10)
EVENING_RUSH = np.arange(15, 21)
OCCASIONAL_TRIPS_A_WEEK = 4
FREQUENT_TRIPS_A_WEEK = 10
TOP = 3

Ranking = list[tuple[str, str]]
"""Labels, each with its share as " (40%)", or with "" if that is withheld."""


@dataclass(frozen=True)
class _Portrait:
    """What the rules look at. `day` holds the mean rider's shares of trips, by weekday and weekend hour."""

    riders: int
    trips: int
    trips_a_week: float
    day: np.ndarray
    shows_weekend_share: bool
    peaks: list[int]
    zones: Ranking
    tickets: Ranking

    @property
    def weekend_share(self) -> float:
        return float(self.day[1].sum())


def describe_segments(counts: RiderCounts, labels: np.ndarray, profiles: Profiles, days: int) -> pd.DataFrame:
    """A row for each segment, with a distinct name. `days` is how many days of the month have trips."""
    sizes, trips = np.bincount(labels), np.bincount(labels, counts.trips)
    sums = [
        indicator(labels[rows], len(sizes)).T @ shares(counts[rows].by_day_hour()) for rows in counts.chunks()
    ]
    mean_days = np.sum([each.toarray() for each in sums], axis=0) / sizes[:, None]
    telling_tickets = _most_telling_attribute(profiles.tickets)
    portraits = [
        _Portrait(
            riders=int(sizes[segment]),
            trips=int(trips[segment]),
            trips_a_week=7 * trips[segment] / sizes[segment] / days,
            day=mean_days[segment].reshape(2, 24),
            shows_weekend_share=profiles.shows_weekend_share[segment],
            peaks=_peaks(profiles.day_hours[segment].sum(axis=0)),
            zones=_top(profiles.zones[profiles.zones["zone"] != UNKNOWN], segment, "zone"),
            tickets=_top(telling_tickets, segment, "value"),
        )
        for segment in range(len(sizes))
    ]
    return pd.DataFrame(
        {
            "segment": range(len(sizes)),
            "name": _distinct_names(portraits),
            "description": [_sentence(portrait) for portrait in portraits],
            "riders": sizes,
            "rider_share": sizes / sizes.sum(),
            "trips": trips.astype(np.int64),
            "trips_per_rider": trips / sizes,
            "weekend_share": [p.weekend_share if p.shows_weekend_share else np.nan for p in portraits],
            "top_zones": [_listing(portrait.zones) for portrait in portraits],
            "ticket_mix": [_listing(portrait.tickets) for portrait in portraits],
        }
    )


def _kind(portrait: _Portrait) -> str:
    weekday, hours = portrait.day[0], portrait.day.sum(axis=0)
    is_occasional = portrait.trips_a_week < OCCASIONAL_TRIPS_A_WEEK
    if portrait.weekend_share >= 0.5 and hours[PARTS_OF_DAY["night"]].sum() < 0.5:
        return "weekend rider"

    morning, evening = weekday[MORNING_RUSH], weekday[EVENING_RUSH]
    has_both_rushes = min(morning.sum(), evening.sum()) >= 0.18 and morning.sum() + evening.sum() >= 0.55
    if has_both_rushes and portrait.weekend_share < 0.25:
        if morning.max() + evening.max() >= 0.3:
            leaves_at = np.average(MORNING_RUSH + 0.5, weights=morning)
            return (
                "early commuter" if leaves_at < 7.75 else "commuter" if leaves_at < 8.75 else "late commuter"
            )
        if not is_occasional:
            return "flexible commuter"

    when = max(PARTS_OF_DAY, key=lambda part: hours[PARTS_OF_DAY[part]].sum())
    if hours[PARTS_OF_DAY[when]].sum() < 0.5:
        when = "daytime" if hours[7:19].sum() >= 0.8 else "all-day"
    if is_occasional:
        return f"occasional {when} rider"
    return f"frequent {when} rider" if portrait.trips_a_week >= FREQUENT_TRIPS_A_WEEK else f"{when} rider"


def _distinct_names(portraits: list[_Portrait]) -> list[str]:
    """Namesakes get the first trait that tells them all apart, else all that help, else numbers."""
    traits: list[Callable[[_Portrait], str]] = [
        lambda p: p.tickets[0][0] if p.tickets else "",
        lambda p: f"{_rough(p.trips_a_week)} trips a week",
        lambda p: _origin(p.zones[0][0]) if p.zones else "",
        lambda p: f"peak at {p.peaks[0]:02}:00" if p.peaks else "",
    ]
    kinds = [_kind(portrait).capitalize() for portrait in portraits]
    names = []
    for portrait, kind in zip(portraits, kinds, strict=True):
        alike = [other for other, other_kind in zip(portraits, kinds, strict=True) if other_kind == kind]
        variety = {trait: len(set(map(trait, alike))) for trait in traits}
        helpful = [trait for trait in traits if variety[trait] > 1]
        decisive = [trait for trait in helpful if variety[trait] == len(alike)]
        names.append(", ".join(filter(None, [kind, *(trait(portrait) for trait in decisive[:1] or helpful)])))
    uses = Counter(names)
    return [
        f"{name} ({names[: i + 1].count(name)})" if uses[name] > 1 else name for i, name in enumerate(names)
    ]


def _rough(trips_a_week: float) -> str:
    few, many = OCCASIONAL_TRIPS_A_WEEK, FREQUENT_TRIPS_A_WEEK
    return (
        f"under {few}"
        if trips_a_week < few
        else f"{few} to {many}"
        if trips_a_week < many
        else f"over {many}"
    )


def _origin(zone: str) -> str:
    return f"from {zone}" if zone.startswith("near ") else f"from zone {zone}"


def _sentence(portrait: _Portrait) -> str:
    clauses = [f"{portrait.riders:,} riders make {portrait.trips_a_week:.1f} trips a week each"]
    if portrait.shows_weekend_share:
        clauses.append(f"{portrait.weekend_share:.0%} of them at weekends")
    if portrait.peaks:
        clauses.append("peaking at " + " and ".join(f"{hour:02}:00" for hour in sorted(portrait.peaks)))
    if portrait.zones:
        clauses.append(f"most often {_origin(portrait.zones[0][0])}{portrait.zones[0][1]}")
    if portrait.tickets:
        clauses.append(f"chiefly on {portrait.tickets[0][0]} tickets{portrait.tickets[0][1]}")
    return ", ".join(clauses) + "."


def _peaks(trips: np.ndarray) -> list[int]:
    """The busiest hour, and the busiest at least three hours from it if that is half as busy."""
    if not trips.any():
        return []
    first = int(trips.argmax())
    is_apart = abs((np.arange(24) - first + 12) % 24 - 12) >= 3
    is_summit = (trips >= np.roll(trips, 1)) & (trips >= np.roll(trips, -1))
    others = trips * (is_apart & is_summit)
    return [first, int(others.argmax())] if others.max() >= trips[first] / 2 else [first]


def _most_telling_attribute(tickets: pd.DataFrame) -> pd.DataFrame:
    """The cells of the ticket attribute whose mix differs most between segments."""
    if tickets.empty:
        return tickets
    mixes = tickets.pivot(index="segment", columns=["attribute", "value"], values="share").fillna(0)
    return tickets[tickets["attribute"] == mixes.var(ddof=0).groupby("attribute").sum().idxmax()]


def _top(cells: pd.DataFrame, segment: int, column: str) -> Ranking:
    top = cells[cells["segment"] == segment].nlargest(TOP, "share")
    return [
        (label, "" if is_withheld else f" ({share:.0%})")
        for label, share, is_withheld in top[[column, "share", "is_withheld"]].itertuples(index=False)
    ]


def _listing(top: Ranking) -> str | None:
    return "; ".join(label + share for label, share in top) or None
