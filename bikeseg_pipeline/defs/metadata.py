"""What the tables, their days and their checks show in Dagster."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

import dagster as dg

from bikeseg_pipeline import catalog
from bikeseg_pipeline.publishing import files
from bikeseg_pipeline.publishing.tables import PUBLISHED
from bikeseg_pipeline.report import sketches
from bikeseg_pipeline.warehouse.checks import Check, Verdict, preview
from bikeseg_pipeline.warehouse.query import Query, days_table, query
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.staleness import State, skipped_subjects
from bikeseg_pipeline.warehouse.step import Run, Step
from bikeseg_pipeline.warehouse.table import Table

PREVIEW_ROWS, SUMMARY_ROWS, ROWS_OF_A_DAY = 8, 24, 3

Metadata = dict[str, Any]


def of_tables(session: Session, run: Run, step: Step, tables: Sequence[Table]) -> dict[Table, Metadata]:
    state, shown = State(session), _showcase(session, run, step) if tables else {}
    skipped = state.record(step).skipped or skipped_subjects(state, catalog.all_steps()).get(step.subject)
    found = {}
    for table in tables:
        count = session.value(f"SELECT count(*) FROM {table.name}")
        rows = Query(f"FROM {table.name}" + f" ORDER BY {table.newest_first} DESC" * bool(table.newest_first))
        found[table] = {
            **shown.get(table, {}),
            "dagster/row_count": count,
            **({"skipped": skipped} if skipped and not count else {}),
            "preview": _table(preview(session, rows, table, PREVIEW_ROWS), table.column_names),
            **state.record(step).metadata.get(table.name, {}),
        }
    return found


def of_days(session: Session, table: Table, days: Sequence[date]) -> dict[date, Metadata]:
    """Each day's count, and its first rows of one station. Stored for every day, it must be short."""
    on_days = days_table(days)
    counted = f"SELECT day, count(*) FROM {table.stored_in[0].name} WHERE day IN (FROM $days) GROUP BY day"
    counts, first_rows = dict(session.rows(counted, days=on_days)), defaultdict(list)
    if counts:
        owner, time = table.key
        rows = query(
            f"FROM {table.name} WHERE day IN (FROM $days)"
            f" AND {owner} = (SELECT min({owner}) FROM {table.stored_in[0].name} WHERE day = $first)"
            f" QUALIFY row_number() OVER (PARTITION BY day ORDER BY {time}) <= {ROWS_OF_A_DAY}"
            f" ORDER BY {time}",
            days=on_days,
            first=min(counts),
        )
        for row in preview(session, rows, table, ROWS_OF_A_DAY * len(days)):
            first_rows[row["day"]].append(row)
    return {
        day: {"dagster/row_count": counts[day], "preview": _table(first_rows[str(day)], table.column_names)}
        if day in counts
        else {"dagster/row_count": 0, "empty": "No reading or trip is loaded for this day."}
        for day in days
    }


def of_check(check: Check, verdict: Verdict) -> dict[str, Any]:
    """The arguments that a check's result and its evaluation share."""
    metadata: Metadata = {"failing_rows": verdict.failing_rows}
    if verdict.first_rows:
        metadata["first_failing_rows"] = _table(verdict.first_rows, list(verdict.first_rows[0]))
    return {
        "check_name": check.name,
        "passed": not verdict.failing_rows,
        "severity": dg.AssetCheckSeverity.ERROR if check.is_error else dg.AssetCheckSeverity.WARN,
        # The UI reads a description as Markdown, and a complaint may hold a station's or a file's name.
        "description": _as_text(verdict.complaint) if verdict.complaint else check.description,
        "metadata": metadata | ({"complaint": verdict.complaint} if verdict.complaint else {}),
    }


def _showcase(session: Session, run: Run, step: Step) -> dict[Table, Metadata]:
    folder = run.folder / files.FOLDER
    report = {"report": dg.MetadataValue.path(folder / files.REPORT)}
    if PUBLISHED in step.makes:
        return {PUBLISHED: report | {"database": dg.MetadataValue.path(folder / files.DATABASE)}}
    show = catalog.declared("report", "showcase").get(step.package)
    if not show or not (shown := show(session)):
        return {}
    image = b64encode(sketches.sheet(shown.pictures).encode()).decode()
    summary = preview(session, Query(shown.summary), shown.tables[0], SUMMARY_ROWS)
    picture = f"![{shown.caption}](data:image/svg+xml;base64,{image})\n\n{shown.caption}"
    metadata = {"picture": dg.MetadataValue.md(picture), "summary": _table(summary, list(summary[0]))}
    return dict.fromkeys(shown.tables, metadata | report | dict(shown.facts))


def _table(rows: Sequence[dict[str, Any]], names: Sequence[str]) -> dg.TableMetadataValue:
    schema = dg.TableSchema([dg.TableColumn(name) for name in names])
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], schema)


def _as_text(text: str) -> str:
    return "".join(f"\\{character}" if character in "\\[]<>*!" else character for character in text)
