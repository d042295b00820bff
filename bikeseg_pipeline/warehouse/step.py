"""A step is a function from a run to tables, with a declaration of all that it depends on."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from bikeseg_pipeline.digests import digest_of, package_digest
from bikeseg_pipeline.settings.base import Options
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.checks import Check, checks_of
from bikeseg_pipeline.warehouse.database import Warehouse
from bikeseg_pipeline.warehouse.query import Query
from bikeseg_pipeline.warehouse.session import Rows, Session, Unit
from bikeseg_pipeline.warehouse.table import Table

Section = TypeVar("Section", bound=Options)


@dataclass(frozen=True)
class Run:
    warehouse: Warehouse
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """The settings in which this run differs from the network's own, by names such as `segments.k`."""
    paths: tuple[Path, ...] = ()
    """Files and folders to load besides the inbox."""
    settle_seconds: float = 0
    """Inbox files that changed more recently than this are left for a later run."""
    is_nightly: bool = False
    """Whether the night's schedule began it. It also does work that is too slow for every update."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def folder(self) -> Path:
        return self.warehouse.folder

    @property
    def cache_folder(self) -> Path:
        """For what is slow to make, and safe to delete."""
        return self.folder.parent / ".cache"

    @property
    def settings(self) -> Network:
        """The network's settings, with the overrides applied."""
        return self.warehouse.network

    @property
    def is_standing(self) -> bool:
        """Whether the analyses have the network's own period and settings."""
        return not self.overrides.keys() - {"dask_scheduler"}

    def options(self, section: type[Section]) -> Section:
        """An analysis's section of the settings."""
        return next(value for _, value in self.settings if isinstance(value, section))


@dataclass
class Result:
    tables: dict[Table, Rows] = field(default_factory=dict)
    """The new rows of tables, or of the step's partitions of them. They are written in order, in one
    transaction, so a query may read a table that stands before it."""
    whole_tables: dict[Table, Rows] = field(default_factory=dict)
    """For a partitioned step: tables to replace whole, before the others."""
    waiting: set[date] = field(default_factory=set)
    """Partitions that an outside service is to be asked for again."""
    faults: Mapping[date, str] = field(default_factory=dict)
    """What went wrong with some partitions, for the step's checks to find in `step_partitions`."""
    metadata: dict[Table, dict[str, Any]] = field(default_factory=dict)
    """Numbers and text for the tables' pages in Dagster."""
    credits: Mapping[str, str | None] = field(default_factory=dict)
    """Whom the report credits, by topic."""


@dataclass(frozen=True)
class Input:
    """A table that a step reads. Where only a part matters, changes to the rest leave the step fresh."""

    table: Table
    part: Query | None = None
    """The rows and columns that matter."""
    by_day: Query | None = None
    """For a partitioned step: the same, each row with the `day` that it matters to. It may read `$days`."""
    within: Table | None = None
    """For a daily table: only the days that this table lists matter."""
    days_reached: Sequence[int] = (0,)
    """For a daily table and a partitioned step: a day's rows matter to the days that are so many later."""


@dataclass(frozen=True, eq=False)
class Step:
    compute: Callable[..., Result]
    """Takes the run and, if partitioned, the first days of some stale partitions in rising order."""
    makes: Sequence[Table]
    reads: Sequence[Table | Input] = ()
    settings: Sequence[str] = ()
    """The settings that it depends on, such as `hold_minutes`, `segments` or `riders.zone_cell_km`."""
    also_depends_on: Callable[[Run], object] | None = None
    """Any other value of the run. Its `repr` must show all of it, and is only stored as a digest."""
    is_due: Callable[[Run, Session], object] | None = None
    """Whether something outside the warehouse, such as a new file, calls for the step."""
    partitioned_by: Unit | None = None
    partitions_at_once: Callable[[Session], int] | None = None
    """How many partitions fit in one transaction. Unset, all do."""
    skips_with_inputs: bool = True
    """Whether it is skipped, for the same reason, when a step that makes one of its inputs was."""
    checks: Sequence[Check] = ()
    follows: Mapping[Table, Sequence[Table]] = field(default_factory=dict)
    """For the lineage: what a table is made from, where that is not all of `reads`."""
    has_backfills: bool = False
    """Whether Dagster shows each day as a partition."""

    @property
    def name(self) -> str:
        return self.compute.__name__

    @property
    def description(self) -> str:
        return inspect.getdoc(self.compute) or ""

    @property
    def package(self) -> str:
        return self.compute.__module__.rpartition(".")[0]

    @property
    def subject(self) -> str:
        """The name of its folder."""
        return self.package.rpartition(".")[2]

    @cached_property
    def inputs(self) -> list[Input]:
        return [read if isinstance(read, Input) else Input(read) for read in self.reads]

    @cached_property
    def input_tables(self) -> list[Table]:
        return list(dict.fromkeys(t for each in self.inputs for t in (each.table, each.within) if t))

    @cached_property
    def all_checks(self) -> list[Check]:
        return [*checks_of(self.makes), *self.checks]

    @cached_property
    def code_version(self) -> str:
        """Changes with the files in its folder, with its tables' declarations, and with any numerics."""
        root, _, within = self.package.partition(".")
        numerics = package_digest(f"{root}.analysis") if within.startswith("results") else None
        return digest_of(package_digest(self.package), numerics, [table.ddl for table in self.makes])

    @cached_property
    def checked_settings(self) -> list[str]:
        """Those that only its checks read."""
        return sorted({name for check in self.checks for name in check.settings})

    def settings_of(self, run: Run) -> dict[str, Any]:
        """The values of its settings as JSON, which leaves out addresses and keys."""
        values = {name: reduce(getattr, name.split("."), run.settings) for name in self.settings}
        return to_jsonable_python(values)


def step(**declaration: Any) -> Callable[[Callable[..., Result]], Step]:
    """Declare a function as a `Step`."""
    return lambda compute: Step(compute, **declaration)
