"""Columns that have never held a value are not stored.

Writing a NULL costs DuckDB nearly as much as writing a number, and half the columns of the largest tables
are often NULL throughout. Such a column is declared as generated, so queries see no difference.
"""

from collections.abc import Collection

import duckdb

from bikeseg_pipeline.warehouse.table import Table

UPDATED_LATER = ("replaced_by",)


def make_room(connection: duckdb.DuckDBPyConnection, table: Table, filled: Collection[str]) -> None:
    """Before values are written to the `filled` columns. A table with rows is copied at most once."""
    listed = (
        "SELECT column_name FROM duckdb_columns()"
        " WHERE database_name = current_database() AND table_name = ? AND is_generated"
    )
    generated = {name for (name,) in connection.execute(listed, [table.name]).fetchall()}
    unfilled = set(table.column_names).difference(filled, UPDATED_LATER)
    if generated == unfilled:
        return
    if not connection.execute(f"SELECT 1 FROM {table.name} LIMIT 1").fetchall():
        columns = (
            f'"{c.name}" {c.type} GENERATED ALWAYS AS (NULL)' if c.name in unfilled else c.ddl
            for c in table.columns
        )
        connection.execute(f"CREATE OR REPLACE TABLE {table.name} ({', '.join(columns)})")
    elif not generated <= unfilled:
        connection.execute(
            f"ALTER TABLE {table.name} RENAME TO outdated; {table.ddl};"
            f"INSERT INTO {table.name} FROM outdated; DROP TABLE outdated"
        )
