"""All of Dagster's definitions for the networks of a data folder."""

import dagster as dg

from bikeseg_pipeline import catalog
from bikeseg_pipeline.defs.assets import as_assets, as_checks
from bikeseg_pipeline.defs.automation import inbox_sensor, nightly_schedule
from bikeseg_pipeline.defs.feeds import feed_definitions
from bikeseg_pipeline.defs.jobs import update_job
from bikeseg_pipeline.defs.lineage import shown_tables
from bikeseg_pipeline.defs.names import asset_key, identifier
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.publishing.tables import PUBLISHED

MOST_NETWORKS_IN_DETAIL = 8
"""Dagster's daemon fetches all definitions once a minute, and each tick of a sensor costs it 40 ms. So more
networks share a sensor, and go without their columns, their tables' generic checks and the backfill job."""


def build_definitions(project: Project, names: list[str]) -> dg.Definitions:
    updates, is_detailed = {n: update_job(project, n) for n in names}, len(names) <= MOST_NETWORKS_IN_DETAIL
    watched = (
        {identifier(n, "inbox"): {n: updates[n]} for n in names} if is_detailed else {"inboxes": updates}
    )
    shared = dg.Definitions(
        executor=dg.in_process_executor,  # A process for each step would cost more than most steps do.
        sensors=[inbox_sensor(project, sensor, jobs) for sensor, jobs in watched.items()],
    )
    return dg.Definitions.merge(
        shared,
        *(_network_definitions(project, name, updates[name], is_detailed) for name in names),
        *(feed_definitions(project, name) for name in names),
    )


def _network_definitions(
    project: Project, name: str, update: dg.JobDefinition, is_detailed: bool
) -> dg.Definitions:
    network, resource, steps = project.network(name), identifier(name, "run"), catalog.all_steps()
    checks = {step: step.all_checks if is_detailed else step.checks for step in steps}
    # Publishing first computes all that lies between the days and itself.
    daily = [table for step in steps if step.has_backfills for table in shown_tables(step)]
    backfill = dg.define_asset_job(
        identifier(name, "backfill"),
        dg.AssetSelection.assets(*(asset_key(name, table) for table in (*daily, PUBLISHED))),
        description=f"Compute a range of {name}'s days again, and all that rests on them, in one run.",
    )
    return dg.Definitions(
        assets=[as_assets(step, name, network, is_detailed) for step in steps if shown_tables(step)],
        asset_checks=[as_checks(step, name, shown) for step, shown in checks.items() if shown],
        resources={resource: update.resource_defs[resource]},
        jobs=[update, backfill] if is_detailed else [update],
        schedules=[nightly_schedule(name, network, update)],
    )
