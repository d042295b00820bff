"""All of Dagster's definitions for one network."""

import dagster as dg

from bikeseg_pipeline import catalog
from bikeseg_pipeline.defs.assets import as_assets, as_checks
from bikeseg_pipeline.defs.automation import inbox_sensor, nightly_schedule
from bikeseg_pipeline.defs.feeds import feed_definitions
from bikeseg_pipeline.defs.jobs import update_job
from bikeseg_pipeline.defs.lineage import shown_tables
from bikeseg_pipeline.defs.names import identifier
from bikeseg_pipeline.defs.resource import run_resource
from bikeseg_pipeline.project import Project


def network_definitions(project: Project, name: str) -> dg.Definitions:
    network, resources = project.network(name), {identifier(name, "run"): run_resource(project, name)}
    update = update_job(project, name, resources)
    backfill = dg.define_asset_job(
        identifier(name, "backfill"),
        dg.AssetSelection.key_prefixes(name),
        description=f"Compute a range of {name}'s days again, and every table, in one run.",
    )
    graph = dg.Definitions(
        assets=[as_assets(step, name, network) for step in catalog.all_steps() if shown_tables(step)],
        asset_checks=[as_checks(step, name) for step in catalog.all_steps() if step.all_checks],
        resources=resources,
        jobs=[update, backfill],
        sensors=[inbox_sensor(project, name, update)],
        schedules=[nightly_schedule(name, network, update)],
    )
    return dg.Definitions.merge(graph, feed_definitions(project, name))


def build_definitions(project: Project, names: list[str]) -> dg.Definitions:
    # One process for all steps: starting one for each would cost more than most steps do.
    shared = dg.Definitions(executor=dg.in_process_executor)
    return dg.Definitions.merge(shared, *(network_definitions(project, name) for name in names))
