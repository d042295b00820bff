"""Applies the user's corrections to the stations that were found."""

from collections import defaultdict

from bikeseg_pipeline.preparation.stations.identity import Exclusion, Station
from bikeseg_pipeline.settings.stations import StationOptions


def apply_overrides(found: list[Station], options: StationOptions) -> tuple[list[Station], set[str]]:
    """The corrected stations, and the ids in the settings that match none."""
    by_id = {station.station_id: station for station in found}
    by_source_id = defaultdict(list)
    for station in found:
        for tenure in station.tenures:
            by_source_id[tenure.source_id].append(station)
    absorbed_by: dict[Station, Station] = {}
    unknown = {*options.split, *options.separate} - by_source_id.keys()

    def current(station: Station) -> Station:
        return current(absorbed_by[station]) if station in absorbed_by else station

    def meant_by(*ids: str) -> list[Station]:
        unknown.update(each for each in ids if each not in by_id and each not in by_source_id)
        matches = ([by_id[each]] if each in by_id else by_source_id.get(each, []) for each in ids)
        return list(dict.fromkeys(current(station) for match in matches for station in match))

    for ids in options.join:
        if not (stations := meant_by(*ids)):
            continue
        kept, *others = stations
        for other in others:
            absorbed_by[other] = kept
            kept.tenures += other.tenures
            kept.joined_by_user.update(other.tenures)
        kept.exclusion = kept.evidence = None
        kept.station_id, by_id[ids[0]] = ids[0], kept
    for ids, exclusion in (
        (options.keep, None),
        (options.placeholders, Exclusion.PLACEHOLDER),
        (options.drop, Exclusion.DROPPED),
    ):
        for station in meant_by(*ids):
            station.exclusion, station.evidence = exclusion, exclusion and "the settings"
    for station_id, name in options.names.items():
        for station in meant_by(station_id):
            station.given_name = name
    return [station for station in found if station not in absorbed_by], unknown
