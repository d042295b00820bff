"""How other steps get from the ids in the files to stations."""

from bikeseg_pipeline.preparation.stations.tables import STATION_ALIASES
from bikeseg_pipeline.warehouse.query import Query, query
from bikeseg_pipeline.warehouse.step import Input

ALIASES_IN_USE = Input(
    STATION_ALIASES,
    by_day=Query(
        "SELECT day, source_id, station_id FROM source_station_days JOIN station_aliases USING (source_id)"
    ),
)
"""For a step that goes by day, and calls `with_stations`."""


def with_stations(rows: Query, *id_columns: str) -> Query:
    """The rows with the stations' own ids, and `is_at_depot` where one stands for no station."""
    aliases = {column: f"{column}_alias" for column in id_columns}
    stations = (
        f"coalesce({alias}.station_id, rows.{column}) AS {column}" for column, alias in aliases.items()
    )
    depots = (f"({alias}.source_id NOT NULL AND {alias}.station_id IS NULL)" for alias in aliases.values())
    joins = (f"LEFT JOIN station_aliases AS {a} ON {a}.source_id = rows.{c}" for c, a in aliases.items())
    return query(
        f"SELECT rows.* REPLACE ({', '.join(stations)}), {' OR '.join(depots)} AS is_at_depot"
        f" FROM $rows AS rows {' '.join(joins)}",
        rows=rows,
    )
