"""The asset graph that follows from the steps. Internal tables have no asset, and are looked through."""

from functools import cache

from bikeseg_pipeline import catalog
from bikeseg_pipeline.warehouse.step import Step
from bikeseg_pipeline.warehouse.table import Table


def shown_tables(step: Step) -> list[Table]:
    return [table for table in step.makes if not table.is_internal]


@cache
def parents(table: Table) -> list[Table]:
    step = catalog.maker_of(table)
    found = (shown for read in step.follows.get(table, step.input_tables) for shown in _shown_for(read))
    return list(dict.fromkeys(found))


def _shown_for(table: Table) -> list[Table]:
    """An internal table stands for what it follows, or else for the first asset that is made with it."""
    if not table.is_internal:
        return [table]
    maker = catalog.maker_of(table)
    return shown_tables(maker)[:1] if shown_tables(maker) and table not in maker.follows else parents(table)
