"""How a table is declared. The DDL, the column docs, the key and range checks and the manual follow."""

from dataclasses import dataclass
from functools import cached_property

from bikeseg_pipeline.warehouse.query import Query


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str
    valid: str | None = None
    """What every value must satisfy, such as `BETWEEN 0 AND 1`. NULL always passes."""
    compression: str | None = None
    """DuckDB's method, where the values are known to suit one. Left to itself, it tries them all."""

    @property
    def ddl(self) -> str:
        method = self.compression or {"DOUBLE": "alp", "BOOLEAN": "rle"}.get(self.type)
        return f'"{self.name}" {self.type}' + (f" USING COMPRESSION {method}" if method else "")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    description: str
    columns: list[Column]
    key: tuple[str, ...] = ()
    repeated_keys: Query | None = None
    """Finds them among the `$checked` rows, where grouping by the key would be slow."""
    is_published: bool = False
    """Whether it goes into the published files."""
    is_large: bool = False
    """Whether it outgrows a spreadsheet, and so is published without a CSV file."""
    is_private: bool = False
    """Whether a row may describe only a few riders, though it holds no rider's id."""
    is_internal: bool = False
    """Whether it only serves the pipeline, and so has neither an asset nor a place in the manual."""
    is_daily: bool = False
    """Whether each `day` has a version of its own, so that readers can tell which days have changed."""
    is_sparse: bool = False
    """Whether whole columns are often NULL, as `bikes` is with only trips. See `sparse.py`."""
    newest_first: str | None = None
    """The column by which its preview is ordered, from the highest value down."""
    view: Query | None = None
    """The query of a view, which stands where a table would only repeat millions of stored rows."""
    versioned_by: tuple["Table", ...] = ()
    """For a view: the tables that change whenever its rows do."""

    def __post_init__(self) -> None:
        if self.is_published and self.is_about_riders:
            raise ValueError(f"{self.name} has rows about single riders, so it cannot be published")

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_about_riders(self) -> bool:
        """Rows about single riders are never previewed, shown by a check or published."""
        return self.is_private or "rider_id" in self.column_names

    @property
    def stored_in(self) -> tuple["Table", ...]:
        """The tables whose versions stand for this one's."""
        return self.versioned_by or (self,)

    @cached_property
    def ddl(self) -> str:
        if self.view:
            columns = ", ".join(f'"{c.name}"::{c.type} AS "{c.name}"' for c in self.columns)
            return f"CREATE VIEW {self.name} AS SELECT {columns} FROM ({self.view.compile().text}\n)"
        # Keys are checked, not enforced: an index would slow every write and keep the file from shrinking.
        return f"CREATE TABLE {self.name} ({', '.join(column.ddl for column in self.columns)})"


STATION_ID = Column("station_id", "VARCHAR", "The station, as in `stations`.")
DAY = Column("day", "DATE", "The local day.", compression="rle")
