"""How other steps get from the ids in the files to stations."""

from typing import Literal

from bikeseg_pipeline.preparation.stations.tables import STATION_ALIASES
from bikeseg_pipeline.warehouse.query import Query, query
from bikeseg_pipeline.warehouse.step import Input


def _alias_of(column: str, alias: str) -> str:
    """A row without a day, as of an undated list, has the id's latest meaning."""
    return (
        f"station_aliases AS {alias} ON {alias}.source_id = rows.{column}"
        f" AND coalesce(rows.day, 'infinity') >= coalesce({alias}.valid_from, '-infinity')"
        f" AND coalesce(rows.day, 'infinity') <= coalesce({alias}.valid_to, 'infinity')"
    )


ALIASES = Input(
    STATION_ALIASES,
    part=Query("SELECT source_id, station_id, valid_from, valid_to, only_in FROM station_aliases"),
)
"""For a step that takes stations' ids from `with_stations`."""

ALIASES_IN_USE = Input(
    STATION_ALIASES,
    by_day=Query(
        "SELECT day, rows.source_id, only_in, station_id, if(station_id IS NULL, reason, NULL) AS exclusion"
        f" FROM source_station_days AS rows JOIN {_alias_of('source_id', 'used')}"
    ),
)
"""For a step that goes by day, and calls `with_stations`."""


def with_stations(rows: Query, *id_columns: str, kind: Literal["status", "trips"] = "status") -> Query:
    """The rows with the ids of the stations that were meant on their `day`, or NULL where none was.

    `exclusion` then says why, and `drops_trips` whether that leaves a whole trip out. Lists have the ids
    of the `kind` status.
    """
    aliases = {column: f"{column}_alias" for column in id_columns}
    stations = (f"if({a}.source_id IS NULL, rows.{c}, {a}.station_id) AS {c}" for c, a in aliases.items())
    reasons = [f"WHEN {a}.drops_trips THEN {a}.reason" for a in aliases.values()]
    reasons += [
        f"WHEN {a}.source_id NOT NULL AND {a}.station_id IS NULL THEN {a}.reason" for a in aliases.values()
    ]
    joins = (
        f"LEFT JOIN {_alias_of(c, a)} AND coalesce({a}.only_in, '{kind}') = '{kind}'"
        for c, a in aliases.items()
    )
    return query(
        f"SELECT rows.* REPLACE ({', '.join(stations)}), CASE {' '.join(reasons)} END AS exclusion,"
        f" {' OR '.join(f'{a}.drops_trips IS TRUE' for a in aliases.values())} AS drops_trips"
        f" FROM $rows AS rows {' '.join(joins)}",
        rows=rows,
    )
