"""Runs the stale steps in order. The command line, Dagster and the tests all come through here.

A step's rows, their checks and its record are one transaction, so any run finishes what another began.
"""

import json
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, replace
from datetime import date

from bikeseg_pipeline.errors import BikesegError, NotEnoughData
from bikeseg_pipeline.progress import log
from bikeseg_pipeline.settings.base import is_offline
from bikeseg_pipeline.warehouse.checks import Check, Verdict
from bikeseg_pipeline.warehouse.query import days_table
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.staleness import Record, State, fingerprint, stale_partitions
from bikeseg_pipeline.warehouse.step import Result, Run, Step


@dataclass(frozen=True)
class Scheduler:
    run: Run
    steps: Sequence[Step]
    """In an order in which they can run."""
    looks_outside: bool = True
    """Whether new files and waiting services count too, or only what has changed in the warehouse."""

    def has_work(self) -> bool:
        with self.run.warehouse.reading() as session:
            return self._next(session, self.steps) is not None

    def update(self, only: Iterable[Step] | None = None) -> list[Step]:
        """Bring the steps up to date, and return those that had to compute."""
        chosen = set(self.steps if only is None else only)
        left, computed = [step for step in self.steps if step in chosen], []
        # The warehouse stays open from one step's write until the next has read its inputs.
        with closing(self.run.warehouse):
            while left:
                with self.run.warehouse.reading(leave_open=True) as session:
                    if not (step := self._next(session, left)):
                        break
                left = left[left.index(step) + 1 :]
                if self._update_partitions(step) if step.partitioned_by else self._update_whole(step):
                    computed.append(step)
        return computed

    def invalidate(self, step: Step, first: date | None = None, last: date | None = None) -> None:
        """Have a step, or its partitions in a range, computed again although nothing has changed."""
        with self.run.warehouse.transaction() as session:
            replace(State(session).record(step), versions=None, fingerprint=None).store(session)
            session.execute(
                "UPDATE step_partitions SET fingerprint = NULL"
                " WHERE step = $step AND day BETWEEN coalesce($first, day) AND coalesce($last, day)",
                step=step.name,
                first=first,
                last=last,
            )

    def ancestors(self, step: Step) -> list[Step]:
        needed, found = set(step.input_tables), list[Step]()
        for earlier in reversed(self.steps[: self.steps.index(step)]):
            if {*earlier.makes} & {stored for table in needed for stored in (table, *table.stored_in)}:
                found.insert(0, earlier)
                needed.update(earlier.input_tables)
        return found

    @property
    def _asks_services_again(self) -> bool:
        return self.looks_outside and not is_offline()

    def _next(self, session: Session, steps: Sequence[Step]) -> Step | None:
        state = State(session)
        for step in steps:
            is_waiting = self._asks_services_again and state.record(step).is_waiting
            if state.may_be_stale(step, self.run) or is_waiting or self._is_due(session, step):
                return step
        return None

    def _is_due(self, session: Session, step: Step) -> bool:
        return bool(self.looks_outside and step.is_due and step.is_due(self.run, session))

    def _update_whole(self, step: Step) -> bool:
        with self.run.warehouse.reading(leave_open=True) as session:
            state = State(session)
            record = state.record(step)
            is_fresh = fingerprint(session, step, self.run) == record.fingerprint
            is_fresh = is_fresh and not self._is_due(session, step)
        skipped = self._skipped_input(state, step)
        if is_fresh and skipped in (None, record.skipped):
            with self.run.warehouse.transaction(leave_open=True) as session:
                self._conclude(session, step, record)
            return False
        try:
            if skipped:
                raise NotEnoughData(skipped)
            log.debug(step.name.replace("_", " ").capitalize())
            result = step.compute(self.run)
        except NotEnoughData as reason:
            if self._would_lose_results_to_settings(step, record):
                raise BikesegError(f"The last results are kept: with the new settings, {reason}.") from None
            skipped, result = str(reason), Result(dict.fromkeys(t for t in step.makes if not t.view))
        with self.run.warehouse.transaction(leave_open=True) as session:
            for table, rows in result.tables.items():
                session.replace(table, rows)
            self._check(session, step, [check for check in step.all_checks if check.is_error])
            record = self._record(step, result)
            record.skipped, record.fingerprint = skipped, fingerprint(session, step, self.run)
            self._conclude(session, step, record)
        return True

    def _update_partitions(self, step: Step) -> bool:
        with self.run.warehouse.reading(leave_open=True) as session:
            record = State(session).record(step)
            stale = stale_partitions(session, step, self.run, self._asks_services_again)
            at_once = step.partitions_at_once(session) if step.partitions_at_once else len(stale)
        left = list(stale)
        if left:
            log.debug(step.name.replace("_", " ").capitalize())
        while True:
            days, left = left[:at_once], left[at_once:]
            if len(stale) > at_once > 1:
                log.info("%s: %s to %s, with %d more to go", step.name, days[0], days[-1], len(left))
            result = step.compute(self.run, days) if days else None
            with self.run.warehouse.transaction(leave_open=not left) as session:
                if result:
                    self._store_partitions(session, step, {day: stale[day] for day in days}, result)
                if result or not record.ran_at:
                    record = self._record(step, result or Result())
                    self._check(session, step, [check for check in step.all_checks if check.is_error], days)
                if not left:
                    waiting = "SELECT count_if(is_waiting) > 0 FROM step_partitions WHERE step = $step"
                    record.is_waiting = bool(session.value(waiting, step=step.name))
                    self._conclude(session, step, record)
                    return bool(stale)
                record.store(session)

    def _store_partitions(self, session: Session, step: Step, days: dict[date, str], result: Result) -> None:
        for table, rows in result.whole_tables.items():
            session.replace(table, rows)
        for table, rows in result.tables.items():
            session.replace_partitions(table, rows, step.partitioned_by or "day", list(days))
        done = "DELETE FROM step_partitions WHERE step = $step AND day IN (FROM $days)"
        session.execute(done, step=step.name, days=days_table(days))
        session.execute(
            "INSERT INTO step_partitions"
            " SELECT $step, unnest($days), unnest($fingerprints), unnest($is_waiting), unnest($reasons)",
            step=step.name,
            days=list(days),
            fingerprints=list(days.values()),
            is_waiting=[day in result.waiting for day in days],
            reasons=[result.faults.get(day) for day in days],
        )

    def _skipped_input(self, state: State, step: Step) -> str | None:
        makers = (other for other in self.steps if set(other.makes) & set(step.input_tables))
        reasons = (state.record(maker).skipped for maker in makers if step.skips_with_inputs)
        return next(filter(None, reasons), None)

    def _would_lose_results_to_settings(self, step: Step, record: Record) -> bool:
        """Going back from a run's own settings to the network's is no change of settings."""
        has_results = bool(record.ran_at) and not record.skipped
        is_going_back = self.run.is_standing and not record.is_standing
        return has_results and not is_going_back and _differ(record.settings, step.settings_of(self.run))

    def _record(self, step: Step, result: Result) -> Record:
        return Record(
            step.name,
            settings=step.settings_of(self.run),
            is_standing=self.run.is_standing,
            metadata={table.name: values for table, values in result.metadata.items()},
            credits=dict(result.credits),
            ran_at=time.time(),
        )

    def _conclude(self, session: Session, step: Step, record: Record) -> None:
        self._check(session, step, [check for check in step.all_checks if not check.is_error])
        replace(record, versions=State(session).versions(step, self.run)).store(session)

    def _check(
        self, session: Session, step: Step, checks: Sequence[Check], days: Sequence[date] | None = None
    ) -> None:
        for check in checks:
            *values, first_rows = astuple(check.enforce(session, self.run.settings, days))
            session.connection.execute(
                "DELETE FROM check_results WHERE table_name = ? AND name = ?", values[:2]
            ).execute(
                "INSERT INTO check_results VALUES (?, ?, ?, ?, ?, ?)",
                [step.name, *values, json.dumps(first_rows)],
            )


def stored_verdicts(session: Session, steps: Sequence[Step]) -> dict[Check, Verdict]:
    """How the steps' checks last came out."""
    rows = session.rows("SELECT * EXCLUDE (step) FROM check_results")
    stored = {row[:2]: replace(Verdict(*row), first_rows=json.loads(row[-1])) for row in rows}
    keyed = {check: (check.table.name, check.name) for step in steps for check in step.all_checks}
    return {check: stored[key] for check, key in keyed.items() if key in stored}


def _differ(before: object, now: object) -> bool:
    """Whether a setting has changed. One that an upgrade adds or drops has not."""
    if isinstance(before, dict) and isinstance(now, dict):
        return any(_differ(before[name], now[name]) for name in before.keys() & now.keys())
    return before != now
