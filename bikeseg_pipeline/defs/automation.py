"""The sensor and the schedule that keep a network current without anyone's help."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from math import ceil
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import Timeout

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.defs.history import age_seconds, failed_asset_runs, runs_of, unfinished_runs
from bikeseg_pipeline.defs.names import ROUTINE, identifier
from bikeseg_pipeline.defs.reported import Reported, state_of
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.ingest.files import POLLS_FOLDER, File, changed_files, files_at_hand
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.database import FILE_NAME
from bikeseg_pipeline.warehouse.step import Run

SETTLE_SECONDS = 8.0
LONGEST_WAIT_FOR_QUIET_SECONDS = 300
FIRST_RETRY_SECONDS = 15
RETRY_DOUBLINGS = 8
SECONDS_BETWEEN_A_BACKFILLS_RUNS = 75  # Dagster's daemon looks at its backfills every 30 s.


@dataclass(frozen=True)
class Skip:
    reason: str
    holds_seconds: float = 0
    """For so long the network needs no closer look, unless one of its files changes."""


class InboxWatch:
    """Whether a network needs a run.

    It has no run key and no cursor: the warehouse alone knows what is left to do, also after a failed run.
    """

    def __init__(self, project: Project, name: str, job: dg.JobDefinition) -> None:
        self._project, self._name, self._job = project, name, job
        self._skip, self._skipped_at, self._files_then = Skip(""), 0.0, 0

    def look(self, context: dg.SensorEvaluationContext) -> dg.RunRequest | Skip:
        # Opening Dagster's databases and the warehouse takes a hundred times as long as this.
        files, age = self._state_of_files(), time.monotonic() - self._skipped_at
        if files == self._files_then and age < self._skip.holds_seconds:
            return self._skip
        found = self._look_closely(context.instance)
        self._skip = found if isinstance(found, Skip) else Skip("")
        self._skipped_at, self._files_then = time.monotonic(), files
        return found

    def _state_of_files(self) -> int:
        folder = self._project.folder / self._name
        # Every run leaves marks in runs/, also one that fails before it writes to the warehouse.
        own = (self._project.settings_file, folder / FILE_NAME, folder / "runs")
        return hash((*map(_changed_at, own), *files_at_hand(folder)))

    def _look_closely(self, instance: dg.DagsterInstance) -> dg.RunRequest | Skip:
        try:
            run = Run(replace(self._project.warehouse(self._name), lock_wait_seconds=1))
            if unfinished_runs(instance, run.folder):
                return Skip("A run is at work.")
            updates = instance.get_run_records(dg.RunsFilter(job_name=self._job.name), RETRY_DOUBLINGS + 1)
            if reason := _reason_to_wait(instance, run, updates):
                return Skip(reason)
            return _next_update(instance, run, updates)
        except Timeout:
            return Skip("The warehouse is in use.")
        except (BikesegError, OSError) as error:  # Other networks may share the sensor.
            return Skip(str(error))


def inbox_sensor(
    project: Project, sensor_name: str, jobs: Mapping[str, dg.JobDefinition]
) -> dg.SensorDefinition:
    """`jobs` are the updates of the networks that it watches."""
    watches = {name: InboxWatch(project, name, job) for name, job in jobs.items()}
    folder = f"{next(iter(jobs))}/inbox" if len(jobs) == 1 else "a network's inbox"

    @dg.sensor(
        name=sensor_name,
        jobs=list(jobs.values()),
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description=f"Starts a run when files arrive in {folder}, or when a run has left work undone.",
    )
    def inbox(context: dg.SensorEvaluationContext) -> Any:
        requests, skipped = list[dg.RunRequest](), dict[str, list[str]]()
        for name, watch in watches.items():
            if isinstance(found := watch.look(context), Skip):
                skipped.setdefault(found.reason, []).append(name)
            else:
                requests.append(found)
        if requests:
            return requests if len(requests) > 1 else requests[0]
        reasons = [f"{', '.join(names)}: " * (len(skipped) > 1) + why for why, names in skipped.items()]
        return dg.SkipReason(" ".join(reasons))

    return inbox


def nightly_schedule(name: str, network: Network, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=identifier(name, "nightly"),
        job=job,
        cron_schedule="30 4 * * *",  # After any clock change, so that it comes exactly once each night.
        execution_timezone=network.timezone,
        run_config=_unattended(name, nightly=True),
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Returns to the network's own settings, takes up late weather, and refits the forecast.",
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
) -> dg.RunRequest | Skip:
    job = identifier(run.name, "update")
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
    if _is_still_arriving(dropped):
        return Skip("Files are still arriving.")
    if dropped:
        return dg.RunRequest(job_name=job, run_config=_unattended(run.name))
    reported = Reported.load(instance.root_directory, run.name)
    if known and (
        state != reported.state
        or pipeline.is_unfinished(run)
        or failed_asset_runs(instance, run.name, reported.at)
    ):
        return dg.RunRequest(job_name=job, run_config=_unattended(run.name, resume=True))
    if not files:
        return Skip("Nothing is new.", holds_seconds=600)
    # Counted from the last run's end, so that a network whose analyses take long still rests.
    has_polls = any(path.startswith(POLLS_FOLDER) for path in known)
    if (
        has_polls
        and updates
        and (left := run.settings.feed.update_minutes - age_seconds(updates[0]) / 60) > 0
    ):
        return Skip(f"Only polls are new. They are loaded in {ceil(left)} min.", holds_seconds=60)
    return dg.RunRequest(job_name=job, run_config=_unattended(run.name), tags=ROUTINE)


def _changed_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _is_still_arriving(files: list[File]) -> bool:
    is_quiet = all(file.has_settled(SETTLE_SECONDS) for file in files)
    return not is_quiet and not any(file.has_settled(LONGEST_WAIT_FOR_QUIET_SECONDS) for file in files)
