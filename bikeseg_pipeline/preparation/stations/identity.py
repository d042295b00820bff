"""A station as a group of tenures, and the id that it goes by."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum

from bikeseg_pipeline.preparation.stations.names import number_key
from bikeseg_pipeline.preparation.stations.tenures import Tenure

SETTLED = timedelta(days=14)
"""A station takes a new id once that has lasted this long, or as long as the old one did."""


class Exclusion(StrEnum):
    """Why something is no station. It is also the reason under which its rows are counted."""

    DEPOT = "depot or test station"
    DROPPED = "dropped in the settings"
    PLACEHOLDER = "placeholder for no station"
    SHARED = "one id at several places"

    @property
    def drops_trips(self) -> bool:
        """Otherwise the trip was a real one, and its other end counts."""
        return self in (Exclusion.DEPOT, Exclusion.DROPPED)


@dataclass(eq=False)
class Station:
    """Or something that turns out to be none, and then has an `exclusion`."""

    tenures: list[Tenure]
    """The one whose id it has comes first, then the others from the latest on."""
    exclusion: Exclusion | None = None
    evidence: str | None = None
    """What shows that it is no station."""
    station_id: str = ""
    given_name: str | None = None
    joined_by_user: set[Tenure] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.given_name or next(
            (tenure.name for tenure in self.tenures if tenure.name), self.station_id
        )


def own_first(tenures: Sequence[Tenure], latest_day: date) -> list[Tenure]:
    """Puts first the tenure whose id the station goes by. That choice should outlast new data."""

    def standing(tenure: Tenure) -> tuple[bool, bool, bool]:
        # A live feed is there first, and its trips come a month later.
        return not tenure.is_only_a_name, tenure.has_readings, tenure.has_trips and not tenure.has_readings

    best = max(map(standing, tenures))
    own, *later = sorted(
        (each for each in tenures if standing(each) == best), key=lambda each: each.first_day
    )
    for tenure in later:
        has_lasted = latest_day - tenure.first_day >= min(SETTLED, own.last_day - own.first_day)
        if tenure.last_day > own.last_day and has_lasted:
            own = tenure
    # A spreadsheet only ever shortens an id, so the longest spelling is the operator's.
    spellings = (each for each in tenures if number_key(each.source_id) == number_key(own.source_id))
    own = max([own, *spellings], key=lambda each: (each.has_readings, len(each.source_id)))
    return [own, *sorted((t for t in tenures if t is not own), key=lambda each: each.last_day, reverse=True)]


def give_ids(stations: Iterable[Station]) -> None:
    """Of stations that have had one id, the first keeps it. Each later one adds the day that it took over."""
    taken = set()
    for station in sorted(stations, key=_precedence):
        own = station.tenures[0]
        station.station_id = f"{own.source_id}@{own.first_day}" if own.source_id in taken else own.source_id
        taken.add(station.station_id)


def _precedence(station: Station) -> tuple[object, ...]:
    own = station.tenures[0]
    return bool(station.exclusion), own.only_in == "trips", own.periods
