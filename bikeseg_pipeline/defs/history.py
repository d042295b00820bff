"""A network's runs in Dagster: which are dead, what the failed ones left red, and how many are kept."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import dagster as dg
from filelock import FileLock

from bikeseg_pipeline import catalog
from bikeseg_pipeline.defs.names import NETWORK_TAG, ROUTINE, asset_key, identifier
from bikeseg_pipeline.defs.reported import Reported, Told
from bikeseg_pipeline.warehouse.locks import is_held

Status = dg.DagsterRunStatus
AT_WORK = [Status.NOT_STARTED, Status.STARTED, Status.CANCELING]
WAITING_TO_START = [Status.QUEUED, Status.STARTING]
SECONDS_WITHOUT_A_SIGN = 30
IMPLICIT_ASSET_JOB = "__ASSET_JOB"  # That of the runs which *Materialize* starts.
RUNS_KEPT = 24
DAYS_WORTH_A_RUN = 30
UPDATES_BETWEEN_FRESH_STARTS = 500


@contextmanager
def sign_of_life(folder: Path, run_id: str) -> Iterator[None]:
    """A mark that is only ever there while its lock is held, unless the process was killed."""
    mark = folder / "runs" / f"{run_id}.started"
    with FileLock(mark.with_suffix(".lock")):
        mark.touch()
        try:
            yield
        finally:
            mark.with_suffix(".ended").touch()  # Dagster records the end a moment later.
            mark.unlink()


def runs_of(
    instance: dg.DagsterInstance, name: str, filters: dg.RunsFilter, limit: int | None = None
) -> list[dg.RunRecord]:
    """Those of the network's jobs, and of any selection of its assets or checks."""

    def is_own(run: dg.DagsterRun) -> bool:
        keys = [*(run.asset_selection or ()), *(check.asset_key for check in run.asset_check_selection or ())]
        is_job = run.job_name in (identifier(name, "update"), identifier(name, "backfill"))
        return is_job or any(key.path[0] == name for key in keys)

    return [record for record in instance.get_run_records(filters, limit) if is_own(record.dagster_run)]


def unfinished_runs(instance: dg.DagsterInstance, folder: Path) -> list[dg.DagsterRun]:
    """The network's runs that are starting or at work. Those whose process has gone are marked as failed.

    Dagster's run monitoring does that for a run that never starts, but cannot see the processes of others.
    """
    alive = []
    for record in runs_of(instance, folder.name, dg.RunsFilter(statuses=[*AT_WORK, *WAITING_TO_START])):
        if record.dagster_run.status in AT_WORK and _is_dead(record, folder / "runs"):
            instance.report_run_failed(record.dagster_run, "The run's process was killed.")
        else:
            alive.append(record.dagster_run)
    for mark in (folder / "runs").glob("*.*"):
        if (run := instance.get_run_by_id(mark.stem)) is None or run.is_finished:
            mark.unlink(missing_ok=True)
    return alive


def fail_starting_runs(instance: dg.DagsterInstance) -> None:
    """For when the daemon starts: what an earlier one was launching will never start."""
    for record in instance.get_run_records(dg.RunsFilter(statuses=[Status.STARTING])):
        instance.report_run_failed(record.dagster_run, "Dagster was stopped while the run was starting.")


def partition_span(run: dg.DagsterRun) -> tuple[date, date] | None:
    one = run.tags.get("dagster/partition")
    first, last = (run.tags.get(f"dagster/asset_partition_range_{end}", one) for end in ("start", "end"))
    return (date.fromisoformat(first), date.fromisoformat(last)) if first and last else None


def failed_asset_runs(instance: dg.DagsterInstance, name: str, since: float) -> list[dg.DagsterRun]:
    """Dagster shows all that such a run had planned as failed, until it is materialized again."""
    failed = dg.RunsFilter(
        statuses=[Status.FAILURE, Status.CANCELED], updated_after=datetime.fromtimestamp(since, UTC)
    )
    runs = (record.dagster_run for record in runs_of(instance, name, failed))
    return [run for run in runs if run.job_name != identifier(name, "update")]


def forget_what_failed_runs_spoiled(instance: dg.DagsterInstance, name: str, reported: Reported) -> None:
    for run in failed_asset_runs(instance, name, reported.at):
        planned = {key.path[-1] for key in run.asset_selection or ()} or set(reported.assets)
        reported.assets = {table: told for table, told in reported.assets.items() if table not in planned}
        reported.checks = {}
        if span := partition_span(run):
            for n in range((span[1] - span[0]).days + 1):
                reported.days[str(span[0] + timedelta(n))] = Told(signature="failed", run_id=run.run_id)


def bound_history(instance: dg.DagsterInstance, name: str, reported: Reported) -> None:
    """Delete the network's oldest runs. What they were the last to tell Dagster is then told again.

    Check results outlive their runs, and go only with their asset's whole record, so that is begun afresh
    now and then.
    """
    reported.updates += 1
    if reported.updates >= UPDATES_BETWEEN_FRESH_STARTS:
        reported.assets, reported.days, reported.checks, reported.updates = {}, {}, {}, 0
    days_told = Counter(told.run_id for told in reported.days.values())
    old = [*old_runs(instance, name, "update"), *_old_asset_runs(instance, name)]
    expired = [run_id for run_id in old if days_told[run_id] < DAYS_WORTH_A_RUN]
    for told in (*reported.assets.values(), *reported.days.values()):
        told.signature = "deleted" if told.run_id in expired else told.signature
    reported.state = ""
    reported.save(instance.root_directory, name)  # First, in case the process is killed.
    if not reported.updates:
        instance.wipe_assets([dg.AssetKey(asset_key(name, table)) for table in catalog.all_tables()])
    for run_id in expired:
        delete_run(instance, run_id)


def old_runs(instance: dg.DagsterInstance, name: str, job: str) -> list[str]:
    """All but a job's latest runs. Routine runs are counted apart, so that they push no others out."""
    records = instance.get_run_records(
        dg.RunsFilter(job_name=identifier(name, job), tags={NETWORK_TAG: name})
    )
    runs = [record.dagster_run for record in records if record.dagster_run.is_finished]
    routine = [run.run_id for run in runs if ROUTINE.items() <= run.tags.items()]
    others = [run.run_id for run in runs if run.run_id not in routine]
    return routine[RUNS_KEPT:] + others[RUNS_KEPT:]


def _old_asset_runs(instance: dg.DagsterInstance, name: str) -> Iterator[str]:
    """All but the latest backfills and runs of chosen assets. One that spans networks is kept."""
    for job in (identifier(name, "backfill"), IMPLICIT_ASSET_JOB):
        runs = [record.dagster_run for record in runs_of(instance, name, dg.RunsFilter(job_name=job))]
        for run in runs[RUNS_KEPT:]:
            if run.is_finished and all(key.path[0] == name for key in run.asset_selection or ()):
                yield run.run_id


def delete_run(instance: dg.DagsterInstance, run_id: str) -> None:
    instance.delete_run(run_id)
    # That leaves the run's emptied database and its captured output behind.
    home = Path(instance.root_directory)
    for file in home.glob(f"history/runs/{run_id}.db*"):
        file.unlink()
    shutil.rmtree(home / "storage" / run_id, ignore_errors=True)


def age_seconds(record: dg.RunRecord) -> float:
    return time.time() - record.update_timestamp.timestamp()


def _is_dead(record: dg.RunRecord, marks: Path) -> bool:
    mark = marks / f"{record.dagster_run.run_id}.started"
    if mark.exists():
        return not is_held(mark.with_suffix(".lock")) and mark.exists()
    ended = mark.with_suffix(".ended")
    silence = time.time() - ended.stat().st_mtime if ended.exists() else age_seconds(record)
    return silence > SECONDS_WITHOUT_A_SIGN
