"""Finds files that are of another city than the network's, which would otherwise take over its analyses."""

from typing import Any

from bikeseg_pipeline.geography import KM_PER_DEGREE
from bikeseg_pipeline.ingest.tables import KNOWN_FILES
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

FARTHEST_KM = 100
FEWEST_STATIONS = 10
LEAST_SHARE_IN_COMMON = 1 / 3
HELD_BACK = "it is held back as another city's"
WAYS_OUT = "remove the other city's files, or set hold_back_other_cities = false"

sql = sql_files(__package__)


def other_cities(session: Session, first_file_id: int, read_again: list[int]) -> dict[int, str]:
    """The reason to hold back each of the new loads that is of another city.

    Positions decide where both it and the network have them, and otherwise the ids and names in common.
    """
    stations = sql("stations_by_load", first_file_id=first_file_id, read_again=read_again)
    loads = session.records(sql("loads_against_network", stations=stations, km_per_degree=KM_PER_DEGREE))
    return {load["load_id"]: f"{HELD_BACK}: {reason}" for load in loads if (reason := _reason(load))}


def _reason(load: dict[str, Any]) -> str | None:
    if load["km"] is not None:
        reason = f"its stations lie about {round(load['km'], -1):,.0f} km from the network's"
        return f"{reason}. If it is the right one, {WAYS_OUT}" if load["km"] > FARTHEST_KM else None
    fewer = min(load["stations"], load["known_stations"])
    if (
        fewer < FEWEST_STATIONS
        or load["in_common"] >= LEAST_SHARE_IN_COMMON * fewer
        or load["may_be_a_district"]
    ):
        return None
    return (
        f"the network knows {load['in_common']:,} of its {load['stations']:,} stations by id or name. "
        f"If it is the right one, load a list of its stations, {WAYS_OUT}"
    )


def try_held_back_files_again(session: Session) -> None:
    """For when the network has gained a station list, or lost a file."""
    held_back = "path IN (SELECT path FROM source_files WHERE reason ^@ $reason) AND refused_under NOT NULL"
    session.update(KNOWN_FILES, "refused_under = 'other stations'", held_back, reason=HELD_BACK)
