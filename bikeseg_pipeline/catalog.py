"""Finds the tables, steps, settings and report sections by the folders that they stand in.

A subject is `ingest/`, `publishing/`, or any folder in `preparation/` or `results/`. Each may have:

__init__.py      `RANK`, by which it is ordered in the summary, the report and the manual
tables.py        its `Table`s
steps.py         its `Step`s
settings.py      `OPTIONS`, its section of the settings, which has the folder's name
sql/summary.sql  its lines in the summary of a run
report.py        `SECTION`, its part of the report, with the templates and scripts in page/;
                 and `showcase`, which gives what its pages in Dagster show
"""

from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.resources import files
from importlib.util import find_spec
from itertools import chain
from pkgutil import iter_modules
from typing import Any, TypeVar

from bikeseg_pipeline.settings.base import Options
from bikeseg_pipeline.warehouse.step import Step
from bikeseg_pipeline.warehouse.table import Table

Found = TypeVar("Found")


@cache
def subjects() -> list[str]:
    """Their packages, in order of rank."""
    within = [
        f"{layer}.{folder.name}"
        for layer in ("preparation", "results")
        for folder in iter_modules([str(files(__package__) / layer)])
        if folder.ispkg
    ]
    found = [f"{__package__}.{name}" for name in ("ingest", *within, "publishing")]
    return sorted(found, key=lambda package: getattr(import_module(package), "RANK", 99))


def declared(module: str, name: str) -> dict[str, Any]:
    """What the subjects' modules of one name declare under another, by the subject's package."""
    return {subject: values[name] for subject, values in _modules(module) if name in values}


@cache
def analysis_sections() -> dict[str, type[Options]]:
    return {package.rpartition(".")[2]: model for package, model in declared("settings", "OPTIONS").items()}


@cache
def all_tables() -> list[Table]:
    return _instances("tables", Table)


@cache
def all_steps() -> list[Step]:
    """In an order in which they can run."""
    steps = _instances("steps", Step)
    needs = {step: [*step.input_tables, *chain(*step.follows.values())] for step in steps}
    order = TopologicalSorter({s: [maker_of(t) for t in needs[s] if t not in s.makes] for s in steps})
    return list(order.static_order())


@cache
def maker_of(table: Table) -> Step:
    return next(step for step in _instances("steps", Step) if table in step.makes)


@cache
def _modules(name: str) -> list[tuple[str, dict[str, Any]]]:
    having = (subject for subject in subjects() if find_spec(f"{subject}.{name}"))
    return [(subject, vars(import_module(f"{subject}.{name}"))) for subject in having]


@cache
def _instances(module: str, kind: type[Found]) -> list[Found]:
    found = (value for _, values in _modules(module) for value in values.values() if isinstance(value, kind))
    return list(dict.fromkeys(found))
