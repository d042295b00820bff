"""A run on a network from start to end, whoever asks for it: the command line, Dagster or a test."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any

from bikeseg_pipeline import catalog
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.ingest.files import files_at_hand
from bikeseg_pipeline.project import with_overrides
from bikeseg_pipeline.publishing import saved
from bikeseg_pipeline.publishing.files import FOLDER, published_sources
from bikeseg_pipeline.publishing.steps import publish_results
from bikeseg_pipeline.warehouse.locks import holding
from bikeseg_pipeline.warehouse.scheduler import Scheduler
from bikeseg_pipeline.warehouse.step import Run, Step
from bikeseg_pipeline.warehouse.table import Table

Span = tuple[date | None, date | None]


@contextmanager
def taking_turns(run: Run) -> Iterator[None]:
    """A network's runs take turns, so that its result tables always belong to one analysis."""
    (run.folder / "inbox").mkdir(parents=True, exist_ok=True)
    with holding(run.folder / "run.lock", run.name):
        if not run.warehouse.path.exists():
            _check_nothing_is_lost(run)
            run.warehouse.create()
        yield


def has_work(run: Run, overrides: Mapping[str, Any] | None = None) -> bool:
    """Whether `update` would do anything."""
    if not run.warehouse.path.exists() or overrides or latest_overrides(run):
        return True
    return Scheduler(run, catalog.all_steps()).has_work()


def is_unfinished(run: Run) -> bool:
    """Whether the latest analysis has stale steps, as after a kill or a run of only some assets."""
    scheduler = Scheduler(with_latest_overrides(run), catalog.all_steps(), looks_outside=False)
    return scheduler.has_work() or saved.is_awaited(run)


def update(
    run: Run, overrides: Mapping[str, Any], backfill: Span | None = None, up_to: Sequence[Table] = ()
) -> list[Step]:
    """Bring every table, or those needed for some, up to date under the network's settings and the overrides.

    The days of the backfill are computed again in any case. Returns the steps that computed.
    """
    with _analysing(run, overrides) as scheduler:
        for step in scheduler.steps:
            if backfill and step.has_backfills:
                scheduler.invalidate(step, *backfill)
        makers = [catalog.maker_of(table) for table in up_to]
        needed = [step for maker in makers for step in (*scheduler.ancestors(maker), maker)]
        computed = scheduler.update(needed or None)
        if not up_to:
            saved.save_if_awaited(scheduler.run)
        return computed


def compute(run: Run, overrides: Mapping[str, Any], step: Step, backfill: Span | None = None) -> list[Step]:
    """Compute one step whether or not it is stale, after those stale steps that it depends on.

    Those keep the latest analysis's settings, so that the tables are always one consistent set.
    """
    kept = {
        name: value
        for name, value in latest_overrides(run).items()
        if not any(f"{name}.".startswith(f"{own}.") for own in step.settings)
    }
    with _analysing(run, kept | dict(overrides)) as scheduler:
        earlier = replace(scheduler, looks_outside=False).update(scheduler.ancestors(step))
        scheduler.invalidate(step, *backfill or (None, None))
        computed = earlier + scheduler.update([step])
        if step is publish_results:
            saved.save_if_awaited(scheduler.run)
        return computed


def announce(run: Run, overrides: Mapping[str, Any], name: str | None) -> None:
    """Begin a new analysis. With a name or settings of its own, it is saved once it is published."""
    saved.await_saving(run, name or (None if replace(run, overrides=overrides).is_standing else ""))


def with_latest_overrides(run: Run) -> Run:
    return _with(run, latest_overrides(run))


def latest_overrides(run: Run) -> dict[str, Any]:
    with run.warehouse.reading() as session:
        return dict(json.loads(session.info("overrides") or "{}"))


@contextmanager
def _analysing(run: Run, overrides: Mapping[str, Any]) -> Iterator[Scheduler]:
    """The overrides are recorded first, so that another run can finish this one's analysis."""
    scheduler, before = Scheduler(_with(run, overrides), catalog.all_steps()), latest_overrides(run)
    if overrides != before:
        _record_overrides(run, overrides)
    try:
        yield scheduler
    except BikesegError:
        saved.await_saving(run, None)
        if overrides:  # They may be the cause, and must not make the next run fail too.
            _record_overrides(run, {} if overrides == before else before)
        raise


def _record_overrides(run: Run, overrides: Mapping[str, Any]) -> None:
    with run.warehouse.transaction() as session:
        session.set_info("overrides", json.dumps(overrides) if overrides else None)


def _with(run: Run, overrides: Mapping[str, Any]) -> Run:
    warehouse = replace(run.warehouse, network=with_overrides(run.settings, overrides))
    return replace(run, warehouse=warehouse, overrides=overrides)


def _check_nothing_is_lost(run: Run) -> None:
    """A new warehouse may replace the published results only if all the files behind them are at hand."""
    sources = published_sources(run.folder)
    files = list(files_at_hand(run.folder, run.paths)) if sources else []
    at_hand = {*(file.digest() for file in files), *(file.path.name for file in files)}
    # Format 1 published no digests, so there the names must do.
    missing = sorted(
        source["file"] for source in sources if source.get("digest", source["file"]) not in at_hand
    )
    if missing:
        more = f" and {len(missing) - 1:,} more" * (len(missing) > 1)
        raise BikesegError(
            f"{run.warehouse.path} is missing, and the published results are kept. Put it back, or "
            f"give the run the files that they were made from ({missing[0]}{more}). To start afresh, move "
            f"{run.folder / FOLDER} away."
        )
