"""From what the files say of each id to the stations, and to what each id stands for.

1. `numbering` and `reuse` split an id that has meant several things into tenures.
2. `joins` gathers the tenures of one station, and `identity` chooses its id.
3. `exclusions` sets aside placeholders, depots and test stations.
4. `overrides` gives the user the last word.

The result depends on the data alone, and not on the order in which it came.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bikeseg_pipeline.preparation.stations import reuse
from bikeseg_pipeline.preparation.stations.exclusions import DepotJudge, placeholders
from bikeseg_pipeline.preparation.stations.identity import Exclusion, Station, give_ids, own_first
from bikeseg_pipeline.preparation.stations.joins import Evidence, join
from bikeseg_pipeline.preparation.stations.numbering import part_trips_from_feed
from bikeseg_pipeline.preparation.stations.overrides import apply_overrides
from bikeseg_pipeline.preparation.stations.tenures import BEGINNING, END, Tenure, whole_ids, within
from bikeseg_pipeline.settings.stations import StationOptions

Doubt = tuple[str, str]
"""An id, and what the user should know of it."""


class Resolved(NamedTuple):
    stations: list[dict[str, Any]]
    aliases: list[dict[str, Any]]
    doubts: list[dict[str, Any]]


def resolve(
    observations: pd.DataFrame,
    days: pd.DataFrame,
    listings: pd.DataFrame,
    options: StationOptions,
    ignored_stations: str | None,
) -> Resolved:
    """The frames are those of `observations.sql`, `days.sql` and `listings.sql`."""
    tenures, doubts = _split(part_trips_from_feed(whole_ids(observations, days, listings)), options)
    no_stations = {tenure: (Exclusion.PLACEHOLDER, why) for tenure, why in placeholders(tenures).items()}
    no_stations |= {tenure: (Exclusion.SHARED, tenure.shared_by) for tenure in tenures if tenure.shared_by}
    places = [tenure for tenure in tenures if tenure not in no_stations]
    joined = join([tenure for tenure in places if tenure.source_id not in options.separate])
    groups = joined.stations + [[tenure] for tenure in places if tenure.source_id in options.separate]

    latest_day = max((tenure.last_day for tenure in tenures), default=BEGINNING)
    stations = [Station(own_first(group, latest_day)) for group in groups]
    stations += [Station([tenure], *verdict) for tenure, verdict in no_stations.items()]
    judge = DepotJudge(groups, ignored_stations)
    for station in stations:
        if why := judge.why(station.tenures):
            station.exclusion, station.evidence = Exclusion.DEPOT, why
    give_ids(stations)
    stations, unknown = apply_overrides(stations, options)
    stations.sort(key=lambda station: station.station_id)

    doubts += _undecided(joined.undecided, stations)
    open_ids = {t.source_id for s in stations if s.exclusion in (None, Exclusion.SHARED) for t in s.tenures}
    doubts = [(source_id, doubt) for source_id, doubt in doubts if source_id in open_ids]
    doubts += [(source_id, "is named in the settings, but is in no file") for source_id in unknown]
    return Resolved(
        [_station_row(station) for station in stations if not station.exclusion],
        [row for station in stations for row in _alias_rows(station, joined.links)],
        [{"source_id": source_id, "doubt": doubt} for source_id, doubt in sorted(set(doubts))],
    )


def _split(ids: list[Tenure], options: StationOptions) -> tuple[list[Tenure], list[Doubt]]:
    splitter = reuse.Splitter(ids)
    tenures, doubts = [], []
    for whole in ids:
        if whole.source_id in options.split:
            tenures += reuse.split_on(whole, options.split[whole.source_id])
        elif whole.source_id in options.separate:
            tenures.append(whole)
        else:
            parts, doubt = splitter.split(whole)
            tenures += parts
            if doubt:
                doubts.append((whole.source_id, doubt))
    return tenures, doubts


def _undecided(undecided: dict[Tenure, list[Tenure]], stations: list[Station]) -> Iterator[Doubt]:
    station_of = {tenure: station for station in stations for tenure in station.tenures}
    for tenure, candidates in undecided.items():
        station, others = station_of[tenure], [station_of[candidate] for candidate in candidates]
        if station not in others:
            ids = " or ".join(other.station_id for other in others)
            yield tenure.source_id, f"may be station {ids}, and is joined with none"


def _station_row(station: Station) -> dict[str, Any]:
    tenures = station.tenures
    position = next((tenure.position for tenure in tenures if tenure.position), None)
    listings = (listing for tenure in tenures for listing in reversed(tenure.listings))
    return {
        "station_id": station.station_id,
        "name": station.name,
        "lat": position and position.lat,
        "lon": position and position.lon,
        "capacity": next((tenure.capacity for tenure in tenures if tenure.capacity), None),
        "zone": next((listing.zone for listing in listings if listing.zone), None),
        **_span(np.concatenate([tenure.days["day"] for tenure in tenures])),
    }


def _alias_rows(station: Station, links: dict[Tenure, Evidence]) -> Iterator[dict[str, Any]]:
    """An id that means its own station has none."""
    for tenure in station.tenures:
        if tenure.source_id == station.station_id and not station.exclusion:
            continue
        for period in tenure.periods:
            days = tenure.days[within(tenure.days["day"], [period])]
            yield {
                "source_id": tenure.source_id,
                "station_id": None if station.exclusion else station.station_id,
                "name": tenure.name,
                "reason": str(station.exclusion or _why_joined(tenure, station, links)),
                "evidence": station.evidence,
                "drops_trips": bool(station.exclusion and station.exclusion.drops_trips),
                "valid_from": None if period[0] == BEGINNING else period[0],
                "valid_to": None if period[1] == END else period[1],
                "only_in": tenure.only_in,
                **_span(days["day"]),
            }


def _why_joined(tenure: Tenure, station: Station, links: dict[Tenure, Evidence]) -> str:
    is_own = tenure is station.tenures[0]
    if is_own and (tenure.only_in or tenure.periods != ((BEGINNING, END),)):
        return "id reused"
    return "set in stations.join" if is_own or tenure in station.joined_by_user else links[tenure].reason


def _span(days: np.ndarray) -> dict[str, Any]:
    first, last = (days.min().item(), days.max().item()) if len(days) else (None, None)
    return {"first_day": first, "last_day": last}
