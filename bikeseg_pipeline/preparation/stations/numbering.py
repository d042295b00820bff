"""Feeds and trips that number the stations differently, from one range of numbers.

In Mexico City, the feed's station 1 has the short name 710, and trips go by short names. So 710 in a trip is
not the feed's station 710.
"""

from dataclasses import replace

import numpy as np

from bikeseg_pipeline.preparation.stations.names import name_key, number_key
from bikeseg_pipeline.preparation.stations.tenures import Tenure


def part_trips_from_feed(ids: list[Tenure]) -> list[Tenure]:
    """Where trips go by the lists' other ids, an id that both use becomes two tenures."""
    listed = {number_key(whole.source_id): whole for whole in ids if whole.listings}
    coded = {number_key(code): whole for whole in ids for code in whole.codes}
    if all(coded[number] is listed[number] for number in coded.keys() & listed.keys()):
        return ids
    lead = np.zeros(2)
    for whole in (each for each in ids if each.has_trips):
        number = number_key(whole.source_id)
        by_code, by_id = coded.get(number), listed.get(number)
        # The spelling only breaks a tie, as a spreadsheet may have changed it.
        spelling = bool(by_code and whole.source_id in by_code.codes) - bool(whole.listings)
        lead += _fits(whole, by_code) - _fits(whole, by_id), spelling
    if lead.tolist() <= [0, 0]:
        return ids
    return [part for whole in ids for part in _parts(whole, coded.get(number_key(whole.source_id)))]


def _fits(trips: Tenure, listed: Tenure | None) -> int:
    """2 if a name in the trips is the listed one, 1 if only the number is, and else 0."""
    if listed is None:
        return 0
    names = {
        name_key(name, trips.source_id)
        for name in trips.observations["name"][~trips.observations["is_exact"]]
    }
    return 1 + any(name_key(each.name, listed.source_id) in names for each in listed.listings if each.name)


def _parts(whole: Tenure, bearer_of_code: Tenure | None) -> list[Tenure]:
    if not (whole.has_trips and whole.listings) or bearer_of_code is whole:
        return [whole]
    readings, trips = whole.days[whole.days["readings"] > 0], whole.days[whole.days["trips"] > 0]
    readings[["trips", "departures", "arrivals"]] = 0
    trips[["readings", "clashes", "bike_range"]] = 0, 0, np.nan
    observed, is_reading = whole.observations, whole.observations["is_exact"]
    return [
        replace(whole, only_in="status", days=readings, observations=observed[is_reading]),
        replace(whole, only_in="trips", days=trips, observations=observed[~is_reading], listings=[]),
    ]
