"""The sensor and the schedule that keep a network current without anyone's help."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from math import ceil
from typing import Any

import dagster as dg
from filelock import Timeout

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.defs.history import age_seconds, failed_asset_runs, runs_of, unfinished_runs
from bikeseg_pipeline.defs.names import ROUTINE, identifier
from bikeseg_pipeline.defs.reported import Reported, state_of
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.ingest.files import File, changed_files, files_at_hand
from bikeseg_pipeline.preparation.feeds.polling import POLLS_FOLDER
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.step import Run

SETTLE_SECONDS = 8.0
LONGEST_WAIT_FOR_QUIET_SECONDS = 300
FIRST_RETRY_SECONDS = 15
RETRY_DOUBLINGS = 8
SECONDS_BETWEEN_A_BACKFILLS_RUNS = 75  # Dagster's daemon looks at its backfills every 30 s.


def inbox_sensor(project: Project, name: str, job: dg.JobDefinition) -> dg.SensorDefinition:
    @dg.sensor(
        name=identifier(name, "inbox"),
        job=job,
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description=f"Starts a run when files arrive in {name}/inbox, or when a run has left work undone.",
    )
    def inbox(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        # No run key and no cursor: the warehouse alone knows what is left to do, also after a failed run.
        try:
            run = Run(replace(project.warehouse(name), lock_wait_seconds=5))
            if unfinished_runs(context.instance, run.folder):
                return dg.SkipReason("A run is at work.")
            updates = context.instance.get_run_records(dg.RunsFilter(job_name=job.name), RETRY_DOUBLINGS + 1)
            if reason := _reason_to_wait(context.instance, run, updates):
                return dg.SkipReason(reason)
            return _next_update(context.instance, run, updates)
        except Timeout:
            return dg.SkipReason("The warehouse is in use.")
        except BikesegError as error:
            return dg.SkipReason(str(error))

    return inbox


def nightly_schedule(name: str, network: Network, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=identifier(name, "nightly"),
        job=job,
        cron_schedule="30 4 * * *",  # After any clock change, so that it comes exactly once each night.
        execution_timezone=network.timezone,
        run_config=_unattended(name),
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Returns to the network's own settings, and takes up late weather.",
    )


def console_from(level: str) -> dict[str, Any]:
    """Run config that spares the terminal. The UI shows every event all the same."""
    return {"loggers": {"console": {"config": {"log_level": level}}}}


def _unattended(name: str, **config: Any) -> dict[str, Any]:
    settings = {"settle_seconds": SETTLE_SECONDS, **config}
    return console_from("INFO") | {"resources": {identifier(name, "run"): {"config": settings}}}


def _reason_to_wait(instance: dg.DagsterInstance, run: Run, updates: Sequence[dg.RunRecord]) -> str | None:
    for latest in runs_of(instance, run.name, dg.RunsFilter(), limit=20)[:1]:
        is_of_backfill = "dagster/backfill" in latest.dagster_run.tags and latest.dagster_run.is_success
        if is_of_backfill and age_seconds(latest) < SECONDS_BETWEEN_A_BACKFILLS_RUNS:
            return "A backfill may have more runs to start."
    failures = len(list(takewhile(lambda record: record.dagster_run.is_failure, updates)))
    if failures and (left := FIRST_RETRY_SECONDS * 2 ** (failures - 1) - age_seconds(updates[0])) > 0:
        return f"The last run failed. The next try is in {left:.0f} s."
    return None


def _next_update(
    instance: dg.DagsterInstance, run: Run, updates: Sequence[dg.RunRecord]
) -> dg.RunRequest | dg.SkipReason:
    files, known, state = list[File](), list[str](), None
    if run.warehouse.path.exists():
        with run.warehouse.reading() as session:
            files, state = changed_files(session, run.folder), state_of(session)
            known = session.column(
                "SELECT path FROM known_files ORDER BY path ^@ $f DESC LIMIT 1", f=POLLS_FOLDER
            )
    else:
        files = list(files_at_hand(run.folder))
    dropped = [file for file in files if not file.name.startswith(POLLS_FOLDER)]
    # A poll that has waited for long must not hurry a file that is still being copied.
    if _is_still_arriving(dropped or files):
        return dg.SkipReason("Files are still arriving.")
    if dropped:
        return dg.RunRequest(run_config=_unattended(run.name))
    reported = Reported.load(instance.root_directory, run.name)
    if known and (
        state != reported.state
        or pipeline.is_unfinished(run)
        or failed_asset_runs(instance, run.name, reported.at)
    ):
        return dg.RunRequest(run_config=_unattended(run.name, resume=True))
    if not files:
        return dg.SkipReason("Nothing is new.")
    # Counted from the last run's end, so that a network whose analyses take long still rests.
    has_polls = any(path.startswith(POLLS_FOLDER) for path in known)
    if (
        has_polls
        and updates
        and (left := run.settings.feed.update_minutes - age_seconds(updates[0]) / 60) > 0
    ):
        return dg.SkipReason(f"Only polls are new. They are loaded in {ceil(left)} min.")
    return dg.RunRequest(run_config=_unattended(run.name), tags=ROUTINE)


def _is_still_arriving(files: list[File]) -> bool:
    is_quiet = all(file.has_settled(SETTLE_SECONDS) for file in files)
    return not is_quiet and not any(file.has_settled(LONGEST_WAIT_FOR_QUIET_SECONDS) for file in files)
