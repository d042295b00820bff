"""The Dagster instance in the data folder, which the UI and the command line share."""

import re
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock

from bikeseg_pipeline.defs.automation import console_from
from bikeseg_pipeline.defs.history import fail_starting_runs, unfinished_runs
from bikeseg_pipeline.defs.jobs import update_job
from bikeseg_pipeline.defs.names import identifier
from bikeseg_pipeline.project import Project

INSTANCE_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 4  # Networks in one time zone all start at night, and each may take gigabytes.
schedules:
  use_threads: true  # Or one network's poll would wait for another's forecast.
  num_workers: 4
retention:
  sensor:
    purge_after_days:
      skipped: 2
      success: 30
      failure: 30
  schedule:
    purge_after_days:
      skipped: 2
      success: 30
      failure: 30
"""
SECTIONS_SINCE_FORMAT_1 = {
    "run_monitoring:": """
  enabled: true
  poll_interval_seconds: 10
  start_timeout_seconds: 90
  cancel_timeout_seconds: 90
""",
    "freshness:": """
  enabled: false  # No asset has a freshness policy, yet this daemon would look at each twice a minute.
""",
}
# Format 1 named an event log of bikeseg's own, whose files are those of Dagster's default.
OWN_EVENT_LOG = "bikeseg_pipeline.defs.event_log"
EVENT_LOG_SECTION = re.compile(r"^event_log_storage:.*\n(?:(?:[ \t#].*)?\n)*", re.MULTILINE)


def instance_home(project: Project) -> Path:
    """Made on first use. After that, `dagster.yaml` is its owner's."""
    home = project.dagster_home
    home.mkdir(parents=True, exist_ok=True)
    settings = home / "dagster.yaml"
    with FileLock(home / "setup.lock"):
        if not settings.exists():
            # Under the lock, as two processes that make the same database at once can break it.
            with dg.DagsterInstance.local_temp(str(home)) as instance:
                instance.get_run_records(limit=1)
                instance.get_asset_keys(limit=1)
                instance.all_instigator_state()
            _write(settings, INSTANCE_SETTINGS + _sections_missing_from(""))
        text = settings.read_text(encoding="utf-8").rstrip() + "\n"
        if (section := EVENT_LOG_SECTION.search(text)) and OWN_EVENT_LOG in section[0]:
            _write(settings, text.replace(section[0], _sections_missing_from(text)))
    return home


def prepare_for_daemon(project: Project) -> Path:
    home = instance_home(project)
    with dg.DagsterInstance.from_config(str(home)) as instance:
        fail_starting_runs(instance)
    return home


def update_network(project: Project, name: str, config: dict[str, Any]) -> dg.ExecuteInProcessResult:
    """Run a network's update in this process, recorded like any other run."""
    resource = identifier(name, "run")
    job = update_job(project, name)
    with dg.DagsterInstance.from_config(str(instance_home(project))) as instance:
        unfinished_runs(instance, project.folder / name)
        run_config = {"resources": {resource: {"config": config}}} | console_from("CRITICAL")
        return job.execute_in_process(run_config, instance=instance)


def _sections_missing_from(text: str) -> str:
    return "".join(key + body for key, body in SECTIONS_SINCE_FORMAT_1.items() if key not in text)


def _write(file: Path, text: str) -> None:
    file.with_suffix(".draft").write_text(text, encoding="utf-8")
    file.with_suffix(".draft").replace(file)
