"""Creates a warehouse's tables, and brings those of an older one up to their declarations.

A new table, view or column needs nothing but its declaration. Only stored rows that must be moved or
reinterpreted need a new format version, and a script `sql/upgrade_to_N.sql`.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import date

from bikeseg_pipeline.digests import digest_of
from bikeseg_pipeline.warehouse.bookkeeping import BOOKKEEPING
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.table import Table

FORMAT_VERSION = 2

sql = sql_files(__package__)


def is_current(info: Mapping[str, str], tables: Sequence[Table]) -> bool:
    return int(info["format_version"]) == FORMAT_VERSION and info.get("schema") == _declarations(tables)


def create(session: Session, tables: Sequence[Table]) -> None:
    stored = set(
        session.column("SELECT table_name FROM duckdb_tables() WHERE database_name = current_database()")
    )
    for table in sorted([*BOOKKEEPING, *tables], key=lambda table: bool(table.view)):
        if not table.view and table.name in stored:
            _conform(session, table)
        else:
            session.execute(table.ddl.replace("CREATE", "CREATE OR REPLACE", 1))
    session.set_info("format_version", str(FORMAT_VERSION))
    session.set_info("created_on", session.info("created_on") or str(date.today()))
    session.set_info("schema", _declarations(tables))


def upgrade(session: Session, tables: Sequence[Table]) -> None:
    for version in range(int(session.info("format_version") or 0) + 1, FORMAT_VERSION + 1):
        session.execute(sql(f"upgrade_to_{version}"))
    create(session, tables)


def _declarations(tables: Sequence[Table]) -> str:
    return digest_of(sorted(table.ddl for table in [*BOOKKEEPING, *tables]))


def _stored_columns(session: Session, table: Table) -> list[tuple[str, str]]:
    return session.rows(
        "SELECT column_name, data_type FROM duckdb_columns()"
        " WHERE database_name = current_database() AND table_name = $name ORDER BY column_index",
        name=table.name,
    )


def _conform(session: Session, table: Table) -> None:
    """Give a table its declared columns. It keeps its rows until its step has run again."""
    stored = _stored_columns(session, table)
    declared = [(column.name, str(session.connection.sqltype(column.type))) for column in table.columns]
    if declared[: len(stored)] == stored:
        for column in table.columns[len(stored) :]:
            session.execute(f'ALTER TABLE {table.name} ADD COLUMN "{column.name}" {column.type}')
        return
    kept = ", ".join(json.dumps(name) for name, _ in stored if name in table.column_names)
    session.execute(f"ALTER TABLE {table.name} RENAME TO outdated; {table.ddl}")
    session.execute(f"INSERT INTO {table.name} BY NAME SELECT {kept} FROM outdated; DROP TABLE outdated")
