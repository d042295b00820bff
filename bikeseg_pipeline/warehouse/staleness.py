"""The one rule for what is stale: a step or a partition is, when its fingerprint is not the recorded one.

A fingerprint is a digest of the step's code, its settings, and the parts of tables that it declares as its
inputs. It takes queries, so it is only worked out when one of those tables has a new version.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from bikeseg_pipeline.digests import digest_of
from bikeseg_pipeline.warehouse.query import Query, days_table, query
from bikeseg_pipeline.warehouse.session import Session, Unit
from bikeseg_pipeline.warehouse.step import Input, Run, Step
from bikeseg_pipeline.warehouse.table import Table

EMPTY = "0"
"""The version of a table without rows."""


@dataclass
class Record:
    """A row of `step_records`."""

    step: str
    versions: str | None = None
    fingerprint: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    is_standing: bool = True
    skipped: str | None = None
    is_waiting: bool = False
    metadata: dict[str, dict[str, Any]] = field(default_factory=dict)
    credits: dict[str, str | None] = field(default_factory=dict)
    ran_at: float = 0

    def store(self, session: Session) -> None:
        row = {name: json.dumps(v) if isinstance(v, dict) else v for name, v in vars(self).items()}
        session.execute("DELETE FROM step_records WHERE step = $step", step=self.step)
        session.execute(f"INSERT INTO step_records VALUES ({', '.join(f'${name}' for name in row)})", **row)


class State:
    """The tables' versions and the steps' records at one moment."""

    def __init__(self, session: Session) -> None:
        self._versions = dict(
            session.rows("SELECT table_name, version FROM table_versions WHERE day IS NULL")
        )
        rows = session.column("SELECT to_json(record) FROM step_records AS record")
        self.records = {record.step: record for record in (Record(**json.loads(row)) for row in rows)}

    def record(self, step: Step) -> Record:
        return self.records.get(step.name) or Record(step.name)

    def version(self, table: Table) -> str:
        return digest_of([self._versions.get(stored.name, EMPTY) for stored in table.stored_in])

    def versions(self, step: Step, run: Run) -> str:
        """While this is as recorded, so are the step's fingerprints."""
        checked = [getattr(run.settings, name) for name in step.checked_settings]
        return digest_of(_recipe(step, run), checked, *map(self.version, [*step.input_tables, *step.makes]))

    def may_be_stale(self, step: Step, run: Run) -> bool:
        return self.versions(step, run) != self.record(step).versions


def skipped_subjects(state: State, steps: Sequence[Step]) -> dict[str, str]:
    """For each folder with a step that was skipped, the first one's reason."""
    return {step.subject: reason for step in reversed(steps) if (reason := state.record(step).skipped)}


def fingerprint(session: Session, step: Step, run: Run) -> str:
    """Of a step without partitions. It covers the step's own tables, which another may have written."""
    state = State(session)
    inputs = [_whole(session, state, each) for each in step.inputs]
    return digest_of(_recipe(step, run), inputs, *map(state.version, step.makes))


def stale_partitions(session: Session, step: Step, run: Run, with_waiting: bool) -> dict[date, str]:
    """The stale partitions in rising order, each with its new fingerprint.

    A step has a partition for each day on which a daily input or output has rows, or once had.
    """
    state, unit = State(session), step.partitioned_by or "day"
    known = "SELECT day, if(is_waiting AND $retry, NULL, fingerprint) FROM step_partitions WHERE step = $step"
    recorded = dict(session.rows(known, step=step.name, retry=with_waiting))
    shared, own = [_recipe(step, run)], defaultdict(list, {day: [] for day in recorded})
    for table in (table for table in step.makes if table.is_daily):
        own.update({day: [] for day, _ in session.rows(_day_versions(table))})
    # An input that reads `$days` needs the partitions that the others give.
    for number, each in enumerate(sorted(step.inputs, key=_reads_days)):
        if each.by_day:
            rows = each.by_day.bind(days=days_table(own)) if _reads_days(each) else each.by_day
            versions = session.rows("SELECT day, sum(hash(r)) FROM $r AS r GROUP BY ALL ORDER BY ALL", r=rows)
        elif each.table.stored_in[0].is_daily and not each.part:
            versions = list(_reached(session.rows(_day_versions(each.table)), each))
        else:
            shared.append(_whole(session, state, each))
            continue
        for day, version in versions:
            own[_first_day(day, unit)].append((number, day, version))
    wanted = {day: digest_of(shared, own[day]) for day in sorted(own)}
    return {day: digest for day, digest in wanted.items() if recorded.get(day) != digest}


def _recipe(step: Step, run: Run) -> str:
    other = step.also_depends_on(run) if step.also_depends_on else None
    return digest_of(step.code_version, step.settings_of(run), other)


def _whole(session: Session, state: State, each: Input) -> str:
    if each.part:
        return session.digest(each.part)
    if each.within:
        listed = f"FROM $versions WHERE day IN (SELECT day FROM {each.within.name})"
        of_days = session.digest(listed, versions=_day_versions(each.table))
        return digest_of(of_days, [state.version(t) for t in each.table.stored_in if not t.is_daily])
    return state.version(each.table)


def _day_versions(table: Table) -> Query:
    return query(
        "SELECT day, version FROM table_versions WHERE table_name IN $names AND day NOT NULL ORDER BY ALL",
        names=[stored.name for stored in table.stored_in if stored.is_daily],
    )


def _reached(versions: list[tuple[date, str]], each: Input) -> Iterator[tuple[date, object]]:
    return ((day + timedelta(later), (later, v)) for day, v in versions for later in each.days_reached)


def _reads_days(each: Input) -> bool:
    return bool(each.by_day and "days" in each.by_day.parameters)


def _first_day(day: date, unit: Unit) -> date:
    return day if unit == "day" else day.replace(month=1 if unit == "year" else day.month, day=1)
