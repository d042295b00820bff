"""The job that brings a network up to date.

It is one op rather than a selection of assets, since only a step's result shows whether the next is stale.
"""

from collections.abc import Iterator
from datetime import date
from typing import Any

import dagster as dg

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.defs.history import bound_history, partition_span
from bikeseg_pipeline.defs.names import NETWORK_TAG, identifier, with_report_link
from bikeseg_pipeline.defs.reporting import Reporter
from bikeseg_pipeline.defs.resource import Request, default_config, run_resource
from bikeseg_pipeline.project import Project, nested


def update_job(project: Project, name: str) -> dg.JobDefinition:
    resource = identifier(name, "run")

    @dg.op(
        name=identifier(name, "run_stale_steps"), required_resource_keys={resource}, out=dg.Out(dg.Nothing)
    )
    def run_stale_steps(context: dg.OpExecutionContext) -> Iterator[Any]:
        request: Request = getattr(context.resources, resource)
        reporter = Reporter(context, request.run)
        try:
            with reporter.working():
                if not request.is_resuming:
                    pipeline.announce(request.run, request.overrides, request.name)
                pipeline.update(
                    request.run, request.overrides, partition_span(context.run) or _period(request)
                )
                if request.adopted:
                    project.amend(name, nested(request.adopted))
                    context.log.info(f"Wrote {', '.join(request.adopted)} into {project.settings_file}.")
        except dg.Failure:
            yield from reporter.events()  # The steps before the one that failed.
            raise
        bound_history(context.instance, name, reporter.reported)
        yield from reporter.events()
        yield dg.Output(None)

    @dg.job(
        name=identifier(name, "update"),
        description=with_report_link(f"Load {name}'s new files and bring every table up to date.", name),
        resource_defs={resource: run_resource(project, name)},
        config={"resources": {resource: {"config": default_config(project.network(name))}}},
        tags={NETWORK_TAG: name},
        executor_def=dg.in_process_executor,
    )
    def update() -> None:
        run_stale_steps()

    return update


def _period(request: Request) -> pipeline.Span | None:
    """The days of a run's own period are computed again."""
    first, last = (request.overrides.get(end) for end in ("from_day", "to_day"))
    if request.is_resuming or not (first or last):
        return None
    return first and date.fromisoformat(first), last and date.fromisoformat(last)
