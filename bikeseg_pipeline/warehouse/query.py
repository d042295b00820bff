"""Queries. All that a query needs besides the stored tables is a `$named` argument.

An argument is a value, a frame or another query. The last two stand where a table would, as in `FROM $days`.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from importlib.resources import files
from typing import Any

ARGUMENT = re.compile(r"--.*|'[^']*'|\$(?P<name>[a-z_]\w*)")  # Comments and strings are matched to skip them.


@dataclass
class Statement:
    """A query as DuckDB takes it."""

    text: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    frames: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Query:
    text: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def parameters(self) -> set[str]:
        """The names that have no argument yet."""
        return {found["name"] for found in ARGUMENT.finditer(self.text) if found["name"]} - {*self.arguments}

    def bind(self, **arguments: Any) -> "Query":
        if unknown := arguments and arguments.keys() - self.parameters:
            raise TypeError(f"${min(unknown)} is no parameter of the query: {self.text.strip()[:80]}")
        return Query(self.text, {**self.arguments, **arguments})

    def compile(self) -> Statement:
        statement = Statement()
        statement.text = self._expand(statement)
        return statement

    def _expand(self, statement: Statement) -> str:
        if missing := self.parameters:
            raise TypeError(f"${min(missing)} has no argument in the query: {self.text.strip()[:80]}")
        expanded = {name: _as_sql(value, statement) for name, value in self.arguments.items()}
        return ARGUMENT.sub(lambda found: expanded.get(found["name"], found[0]), self.text)


def _as_sql(argument: Any, statement: Statement) -> str:
    if isinstance(argument, Query):
        return f"({argument._expand(statement)}\n)"
    if hasattr(argument, "columns"):  # A frame of pandas or Arrow, neither of which an idle run imports.
        statement.frames[name := f"frame_{len(statement.frames)}"] = argument
        return name
    statement.values[name := f"value_{len(statement.values)}"] = argument
    return f"${name}"


def query(text: "str | Query", /, **arguments: Any) -> Query:
    return (text if isinstance(text, Query) else Query(text)).bind(**arguments)


def sql_files(package: str | None) -> Callable[..., Query]:
    """Gives the query in a file of the package's folder `sql/`, by its name and with any arguments."""

    def sql(name: str, /, **arguments: Any) -> Query:
        file = files(str(package)) / "sql" / f"{name}.sql"
        return query(file.read_text(encoding="utf-8"), **arguments)

    return sql


def on_days(days: Iterable[date], column: str = "day") -> Query:
    """The condition that a row is of one of the days. For an unbroken run of days it costs no join."""
    ordered = sorted(set(days))
    if not ordered:
        return Query("false")
    within = f"{column} BETWEEN '{ordered[0]}' AND '{ordered[-1]}'"
    if (ordered[-1] - ordered[0]).days < len(ordered):
        return Query(within)
    return query(f"{within} AND {column} IN (FROM $days)", days=days_table(ordered))


def days_table(days: Iterable[date]) -> Query:
    """A table with the one column `day`. Unlike a list, it lets DuckDB skip the stored rows of other days."""
    listed = " ".join(map(date.isoformat, days))
    return Query(f"SELECT unnest(regexp_extract_all('{listed}', '\\S+'))::DATE AS day")
