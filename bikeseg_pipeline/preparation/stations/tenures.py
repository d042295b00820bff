"""The resolver's unit: one id of the files, for as long as it means one thing."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from bikeseg_pipeline.geography import Position
from bikeseg_pipeline.preparation.stations.names import name_key, normalised
from bikeseg_pipeline.preparation.stations.positions import are_plausible, latest_position

BEGINNING, END = date(1900, 1, 1), date(9999, 12, 31)

Period = tuple[date, date]
"""The first day and the last."""


@dataclass(frozen=True)
class Listing:
    """What station lists say of an id, for as long as they say the same."""

    name: str | None
    position: Position | None
    capacity: float | None
    zone: str | None
    codes: tuple[str | None, str | None]
    """GBFS's `short_name` and `legacy_id`."""
    period: Period | None
    """From the first list that says so to the last. None for a list without a date."""
    lists: frozenset[int]
    """The first and the last of those lists."""
    rank: int
    """Higher for a later list."""

    def is_listed_with(self, other: "Listing") -> bool:
        if (
            self.period
            and other.period
            and max(self.period[0], other.period[0]) < min(self.period[1], other.period[1])
        ):
            return True
        return not self.lists.isdisjoint(other.lists)


@dataclass(eq=False)
class Tenure:
    """Most ids have a single tenure. An id that passed to another station has one for each."""

    source_id: str
    observations: np.ndarray
    """Rows of `observations.sql`."""
    days: np.ndarray
    """Rows of `days.sql`, in order."""
    listings: list[Listing]
    """From the oldest to the latest."""
    periods: tuple[Period, ...] = ((BEGINNING, END),)
    """The days on which the id has this meaning."""
    only_in: Literal["status", "trips"] | None = None
    """Set where the id means one thing in trips, and another in readings and lists."""
    shared_by: str | None = None
    """What shows that on these days the id stood for several places at once."""

    @cached_property
    def observed_names(self) -> list[str]:
        """From the oldest to the latest. A name that only repeats the id is none."""
        seen = zip(self.observations["last_seen"].tolist(), self.observations["name"], strict=True)
        latest = {name: time for time, name in sorted(seen) if name not in ("", self.source_id)}
        return sorted(latest, key=lambda name: (latest[name], len(name), name))

    @cached_property
    def name(self) -> str | None:
        listed = next((each.name for each in reversed(self.listings) if each.name), None)
        return listed or next(reversed(self.observed_names), None)

    @cached_property
    def name_keys(self) -> frozenset[str]:
        """Of every name that it has had. Files that have only names give the name as the id."""
        names = [*self.observed_names, *(each.name for each in self.listings if each.name)]
        keys = {name_key(name, self.source_id) for name in names}
        return frozenset({normalised(self.source_id)} if self.is_only_a_name else keys) - {""}

    @cached_property
    def is_only_a_name(self) -> bool:
        """Whether the id is a name: it has words, or the files give it as the name too."""
        is_text = (
            " " in self.source_id or self.source_id.isalpha() or self.source_id in self.observations["name"]
        )
        return self.name is None and is_text and any(map(str.isalpha, self.source_id))

    @cached_property
    def codes(self) -> set[str]:
        """The other ids that lists give it."""
        return {code for each in self.listings for code in each.codes if code}

    @cached_property
    def position(self) -> Position | None:
        listed = next((each.position for each in reversed(self.listings) if each.position), None)
        return listed or latest_position(self.observations)

    @cached_property
    def capacity(self) -> float | None:
        listed = next((each.capacity for each in reversed(self.listings) if each.capacity), None)
        sized = self.observations[self.observations["capacity"] > 0]
        return listed or max(sized[["last_seen", "capacity"]].tolist(), default=(None, None))[1]

    @cached_property
    def first_day(self) -> date:
        """`END` if it is only listed."""
        return self.days["day"][0].item() if len(self.days) else END

    @cached_property
    def last_day(self) -> date:
        """`BEGINNING` if it is only listed."""
        return self.days["day"][-1].item() if len(self.days) else BEGINNING

    @cached_property
    def has_readings(self) -> bool:
        return bool(self.days["readings"].any())

    @cached_property
    def has_trips(self) -> bool:
        return bool(self.days["trips"].any())


def whole_ids(observations: pd.DataFrame, days: pd.DataFrame, listings: pd.DataFrame) -> list[Tenure]:
    """Each id with all that is known of it, in the order of the ids."""
    observations, listings = _without_false_positions(observations, listings)
    observations = observations.assign(row=np.arange(len(observations)))
    observed, used = _by_id(observations, "month"), _by_id(days, "day")
    listed = defaultdict(list)
    for row in listings.astype(object).where(listings.notna(), None).itertuples():
        listed[row.source_id].append(_listing(row))
    return [Tenure(each, observed[each], used[each], listed[each]) for each in sorted({*used, *listed})]


def _without_false_positions(*frames: pd.DataFrame) -> list[pd.DataFrame]:
    rows = pd.concat([frame[["source_id", "lat", "lon"]] for frame in frames])
    is_true = are_plausible(
        pd.factorize(rows["source_id"])[0], rows["lat"].to_numpy(), rows["lon"].to_numpy()
    )
    parts = np.split(is_true, np.cumsum([len(frame) for frame in frames[:-1]]))
    return [
        frame.assign(lat=frame["lat"].where(part), lon=frame["lon"].where(part))
        for frame, part in zip(frames, parts, strict=True)
    ]


def _by_id(frame: pd.DataFrame, date_column: str) -> defaultdict[str, np.ndarray]:
    """The rows of a frame that is ordered by id, as structured arrays: those are quick to slice."""
    records = frame.drop(columns="source_id").to_records(index=False, column_dtypes={date_column: "M8[D]"})
    rows = records.view(records.dtype.descr, np.ndarray)
    firsts = frame["source_id"].drop_duplicates()
    return defaultdict(lambda: rows[:0], zip(firsts, np.split(rows, firsts.index[1:]), strict=False))


def _listing(row: Any) -> Listing:
    return Listing(
        row.name,
        None if row.lat is None else Position(row.lat, row.lon),
        row.capacity,
        row.zone,
        (row.short_name, row.legacy_id),
        row.first_day and (row.first_day.date(), row.last_day.date()),
        frozenset((row.first_list, row.last_list)),
        row.rank,
    )


def days_seen(observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each day of each observation, and the observation's rows on an average one of its days."""
    is_seen = (observations["day_bits"][:, None] >> np.arange(31)) & 1
    observation, offset = np.nonzero(is_seen)
    daily_rows = observations["rows"] / is_seen.sum(axis=1)
    return observations["month"][observation] + offset, daily_rows[observation]


def within(days: np.ndarray, periods: Iterable[Period]) -> np.ndarray:
    first, last = np.array(list(periods), "datetime64[D]").T
    return ((days[:, None] >= first) & (days[:, None] <= last)).any(axis=1)
