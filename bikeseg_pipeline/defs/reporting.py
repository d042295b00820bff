"""Tells Dagster of every table, day and check that stands otherwise in the warehouse than it was last told.

That does not depend on which run did the work, so whatever a killed run left untold, the next one tells.
"""

import logging
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import date, datetime
from itertools import groupby
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import dagster as dg

from bikeseg_pipeline import catalog, pipeline
from bikeseg_pipeline.defs import metadata
from bikeseg_pipeline.defs.history import forget_what_failed_runs_spoiled
from bikeseg_pipeline.defs.lineage import parents, shown_tables
from bikeseg_pipeline.defs.names import asset_key
from bikeseg_pipeline.defs.reported import Reported, Told, state_of
from bikeseg_pipeline.digests import digest_of
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.progress import listening
from bikeseg_pipeline.warehouse.checks import CheckFailed
from bikeseg_pipeline.warehouse.scheduler import stored_verdicts
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.staleness import EMPTY, State
from bikeseg_pipeline.warehouse.step import Run, Step
from bikeseg_pipeline.warehouse.table import Table

Context = dg.OpExecutionContext | dg.AssetExecutionContext


class Reporter:
    def __init__(self, context: Context, run: Run) -> None:
        self._context, self._run, self._home = context, run, context.instance.root_directory
        self.reported = Reported.load(self._home, run.name)
        self._told_in_passing: set[Table] = set()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Passes on the log, and makes a failure that the user can mend read as one."""
        try:
            with listening(self._context.log.log, logging.INFO):
                yield
        except BikesegError as error:
            if isinstance(error, CheckFailed):
                key = dg.AssetKey(asset_key(self._run.name, error.check.table))
                evaluation = dg.AssetCheckEvaluation(key, **metadata.of_check(error.check, error.verdict))
                self._context.instance.report_runless_asset_event(evaluation)
                self.reported.checks.pop(f"{error.check.table.name}/{error.check.name}", None)
                self.save()
            raise dg.Failure(str(error), allow_retries=False) from error

    def events(self, own: Collection[Table] = (), own_days: Sequence[date] = ()) -> Iterator[Any]:
        """The op's `own` assets get a result, on its own days, whether or not they have changed."""
        began, latest = time.time(), pipeline.with_latest_overrides(self._run)
        if not own:
            forget_what_failed_runs_spoiled(self._context.instance, self._run.name, self.reported)
        with self._run.warehouse.reading() as session:
            state, state_digest = State(session), state_of(session)
        steps = [step for step in catalog.all_steps() if not state.may_be_stale(step, latest)]
        with _event_log_kept_open(self._context):
            # The days' events must be stored before those of later steps can point to them.
            for _, group in groupby(steps, key=lambda step: step.has_backfills):
                events: list[Any] = []
                with self._run.warehouse.reading() as session:
                    for step in group:
                        if step.has_backfills:
                            news = self._days(session, step, own, own_days)
                        else:
                            news = self._tables(session, state, step, own)
                        events += news + self._checks(session, step, own, news)
                yield from events
        for table in own:
            # Dagster took the versions of its parents before the op began, so it is told again later.
            if self._told_in_passing.intersection(parents(table)):
                self.reported.assets.pop(table.name, None)
        if not own:
            self.reported.state, self.reported.at = state_digest, began
        self.save()

    def save(self) -> None:
        self.reported.save(self._home, self._run.name)

    def _tables(self, session: Session, state: State, step: Step, own: Collection[Table]) -> list[Any]:
        def is_news(table: Table) -> bool:
            versions = map(state.version, [table, *parents(table)])
            signature = digest_of(*versions, step.code_version, state.record(step).skipped)
            return self._tell(self.reported.assets, table.name, signature, is_forced=table in own)

        events: list[Any] = []
        news = [table for table in shown_tables(step) if is_news(table)]
        for table, shown in metadata.of_tables(session, self._run, step, news).items():
            key, version = asset_key(self._run.name, table), state.version(table)
            if table in own:
                events.append(
                    dg.MaterializeResult(asset_key=key, metadata=shown, data_version=dg.DataVersion(version))
                )
            else:
                self._told_in_passing.add(table)
                events.append(
                    dg.AssetMaterialization(key, metadata=shown, tags=self._versions(state, step, table))
                )
        return events

    def _versions(self, state: State, step: Step, table: Table) -> dict[str, str]:
        """The tags by which Dagster tells whether an asset is in sync with its code and its parents."""
        tags = {"dagster/data_version": state.version(table), "dagster/code_version": step.code_version}
        for parent in parents(table):
            key = dg.AssetKey(asset_key(self._run.name, parent))
            # Dagster compares a partitioned parent by its events, and any other by its version.
            is_partitioned = catalog.maker_of(parent).has_backfills
            events = self._context.instance.fetch_materializations(key, 1).records if is_partitioned else []
            name = key.to_user_string()
            tags[f"dagster/input_data_version/{name}"] = state.version(parent)
            tags[f"dagster/input_event_pointer/{name}"] = str(events[0].storage_id) if events else "NULL"
        return tags

    def _days(
        self, session: Session, step: Step, own: Collection[Table], own_days: Sequence[date]
    ) -> list[Any]:
        tables, settings = shown_tables(step), self._run.settings
        stored = "SELECT day, version FROM table_versions WHERE table_name = $name AND day NOT NULL"
        versions = dict(session.rows(stored, name=tables[0].name))
        today = datetime.now(ZoneInfo(settings.timezone)).date()
        own_days = own_days if tables[0] in own else ()
        days = [
            day
            for day in sorted({*versions, *map(date.fromisoformat, self.reported.days), *own_days})
            if settings.first_partition <= day <= today
            and self._tell(self.reported.days, str(day), versions.get(day, EMPTY), is_forced=day in own_days)
        ]
        events: list[Any] = []
        for table in tables if days else ():
            key = asset_key(self._run.name, table)
            for day, shown in metadata.of_days(session, table, days).items():
                if day in own_days:
                    self._context.add_asset_metadata(shown, key, str(day))  # type: ignore[union-attr]
                else:
                    tags = {"dagster/data_version": versions.get(day, EMPTY)}
                    events.append(dg.AssetMaterialization(key, metadata=shown, partition=str(day), tags=tags))
        return events + [
            dg.MaterializeResult(asset_key=asset_key(self._run.name, t)) for t in tables if t in own
        ]

    def _checks(self, session: Session, step: Step, own: Collection[Table], events: list[Any]) -> list[Any]:
        """A check is told again with its table, or Dagster would take it for one of an earlier version."""
        renewed, evaluations = {event.asset_key for event in events}, []
        for check, verdict in stored_verdicts(session, [step]).items():
            key, name = (
                dg.AssetKey(asset_key(self._run.name, check.table)),
                f"{check.table.name}/{check.name}",
            )
            is_news = key in renewed or self.reported.checks.get(name) != digest_of(verdict)
            self.reported.checks[name] = digest_of(verdict)
            if is_news and check.table not in own:  # Those of the op's own assets are ops of the same run.
                evaluations.append(dg.AssetCheckEvaluation(key, **metadata.of_check(check, verdict)))
        return evaluations

    def _tell(self, told: dict[str, Told], name: str, signature: str, is_forced: bool) -> bool:
        """Whether something is to be reported, in which case it is noted as told."""
        if is_forced or name not in told or told[name].signature != signature:
            told[name] = Told(signature=signature, run_id=self._context.run.run_id)
            return True
        return False


@contextmanager
def _event_log_kept_open(context: Context) -> Iterator[None]:
    """Dagster opens its SQLite files for each event, and SQLite syncs a file when its last user leaves.

    Being one more user halves the time of an event. With another kind of storage, there are no such files.
    """
    folder = Path(context.instance.root_directory, "history", "runs")
    with ExitStack() as stack:
        for file in (folder / "index.db", folder / f"{context.run.run_id}.db"):
            if file.exists():
                stack.enter_context(closing(sqlite3.connect(file))).execute("PRAGMA schema_version").close()
        yield
