"""The schedule and the job that poll a live feed and renew the forecast. The inbox's sensor does the rest."""

import dagster as dg

from bikeseg_pipeline.defs.automation import console_from
from bikeseg_pipeline.defs.history import delete_run, old_runs
from bikeseg_pipeline.defs.names import NETWORK_TAG, ROUTINE, identifier
from bikeseg_pipeline.ingest.files import POLLS_FOLDER
from bikeseg_pipeline.preparation.feeds.polling import Poll
from bikeseg_pipeline.preparation.services.client import OFFLINE, ServiceError
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.settings.base import is_offline
from bikeseg_pipeline.warehouse.step import Run


def feed_definitions(project: Project, name: str) -> dg.Definitions:
    network, folder = project.network(name), project.folder / name
    if not network.feed.is_set:
        return dg.Definitions()

    def poll_now() -> str:
        # The poll takes no lock and leaves the warehouse alone, so that a long run costs no reading.
        poll = Poll(folder, project.network(name)).run()
        if not poll.written:
            return " ".join(["The feed is as it was.", *poll.warnings])
        from bikeseg_pipeline.live import renew_forecast

        saved = f"Saved in {' and '.join(path.name for path in poll.written)}."
        return " ".join([saved, *poll.warnings, renew_forecast(Run(project.warehouse(name)))])

    @dg.op(name=identifier(name, "poll_feed"))
    def poll_feed(context: dg.OpExecutionContext) -> None:
        try:
            context.log.info(poll_now())
        except ServiceError as error:
            raise dg.Failure(f"{name}'s feed gave no readings: {error}.") from None

    @dg.job(
        name=identifier(name, "poll"),
        description=f"Save the live feed's present state into {name}/{POLLS_FOLDER}, and renew the forecast.",
        tags={"dagster/priority": "1", NETWORK_TAG: name},
    )
    def poll() -> None:
        poll_feed()

    @dg.schedule(
        name=identifier(name, "feed"),
        job=poll,
        cron_schedule=f"*/{network.feed.every_minutes} * * * *",
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Polls the feed and renews the forecast, in its tick. Only a failed poll starts a run.",
    )
    def feed(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if is_offline():
            return dg.SkipReason(OFFLINE)
        # A run for each poll would cost a process and a database of events, 288 times a day.
        # Even `context.log` would leave a file for each tick, which Dagster never deletes.
        try:
            return dg.SkipReason(poll_now())
        except ServiceError:
            for run_id in old_runs(context.instance, name, "poll"):
                delete_run(context.instance, run_id)
            return dg.RunRequest(run_config=console_from("CRITICAL"), tags=ROUTINE)

    return dg.Definitions(jobs=[poll], schedules=[feed])
