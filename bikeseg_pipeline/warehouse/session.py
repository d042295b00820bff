"""An open warehouse: queries, and writes that record the version of what they write."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import duckdb

from bikeseg_pipeline.warehouse.query import Query, days_table, on_days, query
from bikeseg_pipeline.warehouse.sparse import make_room
from bikeseg_pipeline.warehouse.table import Table

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import pyarrow as pa

# DuckDB compresses whole row groups in parallel as they come. Any other it compresses twice.
ROW_GROUP = 122_880

Rows: TypeAlias = "str | Query | pd.DataFrame | pa.Table | None"
"""A query or a frame, whose columns go by name; those that it lacks are NULL. None is no rows."""
Unit = Literal["day", "month", "year"]


class Session:
    """One open transaction. Keyword arguments go to the query's `$names`."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def execute(self, text: str | Query, /, **arguments: Any) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(*self._prepared(query(text, **arguments)))

    def relation(self, text: str | Query, /, **arguments: Any) -> duckdb.DuckDBPyRelation:
        statement, values = self._prepared(query(text, **arguments))
        return self.connection.sql(statement, params=values)

    def frame(self, text: str | Query, /, **arguments: Any) -> "pd.DataFrame":
        return self.execute(text, **arguments).df()

    def arrow(self, text: str | Query, /, **arguments: Any) -> "pa.Table":
        return self.relation(text, **arguments).to_arrow_table()

    def batches(self, text: str | Query, /, **arguments: Any) -> "Iterator[dict[str, np.ndarray]]":
        """A long result, some rows at a time. NULL is NaN."""
        for batch in self.relation(text, **arguments).to_arrow_reader(ROW_GROUP):
            yield {name: batch[name].to_numpy(zero_copy_only=False) for name in batch.column_names}

    def rows(self, text: str | Query, /, **arguments: Any) -> list[Any]:
        return self.execute(text, **arguments).fetchall()

    def records(self, text: str | Query, /, **arguments: Any) -> list[dict[str, Any]]:
        found = self.execute(text, **arguments)
        names = [column[0] for column in found.description]
        return [dict(zip(names, row, strict=True)) for row in found.fetchall()]

    def column(self, text: str | Query, /, **arguments: Any) -> list[Any]:
        return [row[0] for row in self.rows(text, **arguments)]

    def value(self, text: str | Query, /, **arguments: Any) -> Any:
        """The first value of the first row, or None without rows."""
        return next(iter(self.column(text, **arguments)), None)

    def digest(self, text: str | Query, /, **arguments: Any) -> str:
        """A short text that changes when the query's rows do, whatever their order."""
        return str(self.value("SELECT coalesce(sum(hash(r)), 0) FROM $r AS r", r=query(text, **arguments)))

    def replace(self, table: Table, rows: Rows) -> None:
        self.overwrite(table, rows)
        self._set_version(table, self.digest(f"FROM {table.name}"))

    def overwrite(self, table: Table, rows: Rows) -> None:
        """Without a new version, so that nothing becomes stale. For rows that stand in until the next run."""
        self.execute(f"DELETE FROM {table.name}")
        self._append(table, rows)

    def replace_partitions(self, table: Table, rows: Rows, unit: Unit, first_days: Sequence[date]) -> None:
        column = "month" if "month" in table.column_names else "day"
        key = column if column == unit else f"date_trunc('{unit}', {column})::DATE"
        among = on_days(first_days, key)
        self.execute(f"DELETE FROM {table.name} WHERE $among", among=among)
        self._append(table, rows)
        digests = f"SELECT {key}, sum(hash(r)) FROM {table.name} AS r WHERE $among GROUP BY ALL"
        self._set_day_versions(table, first_days, query(digests, among=among))
        of_partitions = "SELECT day, version FROM table_versions WHERE table_name = $name AND day IS NOT NULL"
        self._set_version(table, self.digest(of_partitions, name=table.name))

    def insert(self, table: Table, rows: "pa.Table") -> None:
        if len(rows):
            self._append(table, rows)
            self._touch(table, rows["day"].unique().to_pylist() if table.is_daily else [])

    def delete(self, table: Table, where: str, /, **arguments: Any) -> None:
        self._change(table, f"DELETE FROM {table.name}", where, arguments)

    def update(self, table: Table, assignments: str, where: str, /, **arguments: Any) -> None:
        self._change(table, f"UPDATE {table.name} SET {assignments}", where, arguments)

    def info(self, name: str) -> str | None:
        return dict(self.rows("FROM warehouse_info")).get(name)

    def set_info(self, name: str, value: str | None) -> None:
        if self.info(name) != value:
            self.execute("DELETE FROM warehouse_info WHERE name = $name", name=name)
            if value is not None:
                self.execute("INSERT INTO warehouse_info VALUES ($name, $value)", name=name, value=value)

    @contextmanager
    def on_one_thread(self) -> Iterator[None]:
        """For a caller with threads of its own. Rows may then be inserted in batches of any size."""
        with self.connection.cursor() as settings:
            threads = Session(settings).value("SELECT current_setting('threads')")
            settings.execute("SET threads = 1")
            try:
                yield
            finally:
                settings.execute(f"SET threads = {threads}")

    @contextmanager
    def for_another_thread(self) -> Iterator["Session"]:
        """It does not see what this session has not committed."""
        database, zone = self.rows("SELECT current_database(), current_setting('TimeZone')")[0]
        with self.connection.cursor() as connection:
            connection.execute(f"USE {database}; SET TimeZone = {duckdb.ConstantExpression(zone)}")
            yield Session(connection)

    def _prepared(self, bound: Query) -> tuple[str, dict[str, Any]]:
        statement = bound.compile()
        for name, frame in statement.frames.items():
            self.connection.register(name, frame)
        return statement.text, statement.values

    def _append(self, table: Table, rows: Rows) -> None:
        if isinstance(rows, str | Query):
            rows = query(rows)
        elif rows is None or not len(rows):
            return
        elif hasattr(rows, "to_reader"):
            rows = self._in_row_groups(table, rows)
        self.execute(f"INSERT INTO {table.name} BY NAME FROM $rows", rows=rows)

    def _in_row_groups(self, table: Table, rows: "pa.Table") -> "pa.Table":
        if table.is_sparse:
            rows = rows.select([name for name in rows.column_names if rows[name].null_count < len(rows)])
            make_room(self.connection, table, rows.column_names)
        return rows.to_reader(ROW_GROUP).read_all()

    def _change(self, table: Table, action: str, where: str, arguments: dict[str, Any]) -> None:
        days = []
        if table.is_daily:
            affected = Query(f"SELECT DISTINCT day FROM {table.name} WHERE {where}")
            days = self.column(affected, **{name: arguments[name] for name in affected.parameters})
        if self.value(f"{action} WHERE {where}", **arguments):
            self._touch(table, days)

    def _touch(self, table: Table, days: Sequence[date]) -> None:
        """After a write to a part of a table, whose digest would cost a scan of all the rest."""
        version = str(time.time_ns())
        self._set_version(table, version)
        if days:
            versions = query("SELECT day, $version FROM $days", version=version, days=days_table(days))
            self._set_day_versions(table, days, versions)

    def _set_version(self, table: Table, version: str) -> None:
        self.execute("DELETE FROM table_versions WHERE table_name = $name AND day IS NULL", name=table.name)
        self.execute("INSERT INTO table_versions VALUES ($name, NULL, $v)", name=table.name, v=version)

    def _set_day_versions(self, table: Table, days: Sequence[date], versions: Query) -> None:
        replaced = "DELETE FROM table_versions WHERE table_name = $name AND $on_days"
        self.execute(replaced, name=table.name, on_days=on_days(days))
        self.execute("INSERT INTO table_versions SELECT $name, * FROM $v", name=table.name, v=versions)
