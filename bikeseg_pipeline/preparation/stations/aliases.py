"""Which ids in the files stand for the same station, and which for none."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from bikeseg_pipeline.geography import Position
from bikeseg_pipeline.ingest.headers import loosely

SAME_PLACE_M = 150
OVERLAP_ALLOWED = pd.Timedelta(days=1)


def find_aliases(ids: pd.DataFrame, ignored: str) -> pd.DataFrame:
    """From each id's name, place and time of use: the ids that are not a station of their own."""
    is_ignored = re.compile(ignored or "(?!)").search
    aliases: list[tuple[Any, str | None, str]] = []
    stations = []
    for row in ids.fillna({"name": ""}).itertuples():
        if is_ignored(row.source_id) or is_ignored(row.name):
            aliases.append((row, None, "depot or test station"))
        elif row.name and pd.notna(row.last_seen):
            stations.append(row)
    namesakes: dict[str, list[Any]] = {}
    for row in sorted(stations, key=lambda row: (row.last_seen, row.source_id), reverse=True):
        namesakes.setdefault(loosely(f"{row.name}."), []).append(row)
    for rows in namesakes.values():
        aliases += _joined(rows)
    return pd.DataFrame(
        [(row.source_id, station, reason, row.first_seen, row.last_seen) for row, station, reason in aliases],
        columns=["source_id", "station_id", "reason", "first_day", "last_day"],
    )


def _joined(namesakes: list[Any]) -> Iterator[tuple[Any, str, str]]:
    """Join ids of one name, given latest first. Two that were in use at the same time are two stations."""
    stations: list[list[Any]] = []
    for row in namesakes:
        same = (s for s in stations if any(_is_respelled(row, other) for other in s) or _precedes(row, s))
        if station := next(same, None):
            station.append(row)
        else:
            stations.append([row])
    for station in stations:
        # A spreadsheet only ever shortens an id, so the longest spelling is the operator's.
        spellings = [row for row in station if row is station[0] or _is_respelled(row, station[0])]
        own = max(spellings, key=lambda row: len(row.source_id))
        for row in station:
            if row is not own:
                reason = "same name and number" if _is_respelled(row, own) else "same name, earlier id"
                yield row, own.source_id, reason


def _is_respelled(one: Any, other: Any) -> bool:
    """Whether two ids are one number, as 5379.10 and 5379.1, or 001059 and 1059."""
    is_number = all(re.fullmatch(r"\d{1,15}(\.\d+)?", row.source_id) for row in (one, other))
    return is_number and float(one.source_id) == float(other.source_id)


def _precedes(row: Any, station: list[Any]) -> bool:
    later = station[-1]
    is_apart = 1000 * Position(row.lat, row.lon).km_to(Position(later.lat, later.lon)) > SAME_PLACE_M
    # Trips of the old id may run a little past the change, but not for a real share of either's life.
    shorter_life = min(row.last_seen - row.first_seen, later.last_seen - later.first_seen)
    return not is_apart and row.last_seen - later.first_seen < min(OVERLAP_ALLOWED, shorter_life / 10)
