"""A step as assets and checks. Materializing an asset computes it, and a check reads what is stored."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import dagster as dg

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.defs import metadata
from bikeseg_pipeline.defs.lineage import parents, shown_tables
from bikeseg_pipeline.defs.names import asset_key, identifier, published_url, with_report_link
from bikeseg_pipeline.defs.reporting import Reporter
from bikeseg_pipeline.defs.resource import Request
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.publishing.files import REPORT
from bikeseg_pipeline.publishing.tables import PUBLISHED
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.step import Step
from bikeseg_pipeline.warehouse.table import Table


def as_assets(step: Step, name: str, network: Network, has_columns: bool) -> dg.AssetsDefinition:
    resource = identifier(name, "run")
    days = dg.DailyPartitionsDefinition(str(network.first_partition), timezone=network.timezone, end_offset=1)

    @dg.multi_asset(
        name=identifier(name, step.name),
        description=step.description,
        specs=[_spec(step, name, table, has_columns) for table in shown_tables(step)],
        required_resource_keys={resource},
        # Dagster cannot run a partitioned op that may be split without naming a partition.
        can_subset=not step.has_backfills,
        partitions_def=days if step.has_backfills else None,
        backfill_policy=dg.BackfillPolicy.single_run() if step.has_backfills else None,
    )
    def assets(context: dg.AssetExecutionContext) -> Iterator[Any]:
        request: Request = getattr(context.resources, resource)
        is_backfill = step.has_backfills and (context.has_partition_key or context.has_partition_key_range)
        own_days = [date.fromisoformat(key) for key in context.partition_keys] if is_backfill else []
        own = [t for t in step.makes if dg.AssetKey(asset_key(name, t)) in context.selected_asset_keys]
        reporter = Reporter(context, request.run)
        with reporter.working():
            if request.adopted:
                raise BikesegError(f"make_default works only in the job {identifier(name, 'update')}.")
            if request.overrides or request.name:
                pipeline.announce(request.run, request.overrides, request.name)
            span = (own_days[0], own_days[-1]) if own_days else None
            pipeline.compute(request.run, request.overrides, step, span)
        yield from reporter.events(own, own_days)

    return assets


def as_checks(step: Step, name: str, shown: Sequence[Check]) -> dg.AssetChecksDefinition:
    resource = identifier(name, "run")
    specs = {
        check: dg.AssetCheckSpec(
            check.name,
            asset=asset_key(name, check.table),
            description=check.description,
            blocking=check.is_error,
        )
        for check in shown
    }

    @dg.multi_asset_check(
        name=identifier(name, f"check_{step.name}"),
        specs=list(specs.values()),
        required_resource_keys={resource},
        can_subset=True,
    )
    def checks(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        run = pipeline.with_latest_overrides(getattr(context.resources, resource).run)
        chosen = [check for check, spec in specs.items() if spec.key in context.selected_asset_check_keys]
        with run.warehouse.reading() as session:
            verdicts = {check: check.evaluate(session, run.settings) for check in chosen}
        for check, verdict in verdicts.items():
            yield dg.AssetCheckResult(asset_key=specs[check].asset_key, **metadata.of_check(check, verdict))

    return checks


def _spec(step: Step, name: str, table: Table, has_columns: bool) -> dg.AssetSpec:
    facts: dict[str, Any] = {"dagster/table_name": table.name}
    if has_columns:
        columns = [dg.TableColumn(column.name, column.type, column.description) for column in table.columns]
        facts["dagster/column_schema"] = dg.TableSchema(columns)
    if (table is PUBLISHED or table.is_published) and (url := published_url(name)):
        facts["open report"] = dg.MetadataValue.url(url + REPORT)
    return dg.AssetSpec(
        asset_key(name, table),
        deps=[dg.AssetKey(asset_key(name, parent)) for parent in parents(table)],
        description=with_report_link(table.description, name) if table is PUBLISHED else table.description,
        group_name=identifier(name, step.subject),
        code_version=step.code_version,
        kinds={"duckdb"},
        metadata=facts,
    )
