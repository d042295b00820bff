"""The last steps of a network: the record of how its results were made, and the published files."""

import json

from bikeseg_pipeline import catalog
from bikeseg_pipeline.digests import VERSION, package_digest
from bikeseg_pipeline.ingest.tables import SOURCE_FILES
from bikeseg_pipeline.preparation.cleaning.tables import FILE_ACCOUNTS, REJECTED_ROWS
from bikeseg_pipeline.preparation.series.tables import ANALYSIS_DAYS, STATION_SERIES
from bikeseg_pipeline.publishing import files
from bikeseg_pipeline.publishing.tables import ANALYSIS, PUBLISHED, SOURCES
from bikeseg_pipeline.warehouse.query import Query, query, sql_files
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.staleness import State, skipped_subjects
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step

# Named one by one, as other settings hold keys and addresses.
PUBLIC_SETTINGS = (
    "timezone",
    "country",
    "subdivision",
    "hold_minutes",
    "title",
    "synthetic",
    "credit",
    "street_map",
)
RESULTS = [
    Input(table, within=ANALYSIS_DAYS if table is STATION_SERIES else None)
    for table in files.published_tables()
    if table not in (ANALYSIS, SOURCES)
]

sql = sql_files(__package__)


def _analysis(run: Run, session: Session) -> Query:
    values = {"name": run.name, **run.settings.model_dump(include={*PUBLIC_SETTINGS}), "bikeseg": VERSION}
    facts = {name: None if value is None else str(value) for name, value in values.items()}
    sections = list(catalog.analysis_sections())
    skipped = skipped_subjects(State(session), [s for s in catalog.all_steps() if s.subject in sections])
    return sql(
        "analysis", facts=json.dumps(facts), sections=json.dumps(sections), skipped=json.dumps(skipped)
    )


@step(
    makes=[ANALYSIS, SOURCES],
    reads=[*RESULTS, SOURCE_FILES, FILE_ACCOUNTS],
    follows={ANALYSIS: [ANALYSIS_DAYS, SOURCE_FILES], SOURCES: [FILE_ACCOUNTS]},
    settings=PUBLIC_SETTINGS,
    # Other settings may give the very same results.
    is_due=lambda run, session: session.digest(_analysis(run, session)) != session.digest("FROM analysis"),
    skips_with_inputs=False,
)
def describe_results(run: Run) -> Result:
    """The period, the settings and the sources behind the results."""
    with run.warehouse.reading() as session:
        return Result({ANALYSIS: _analysis(run, session), SOURCES: sql("sources")})


@step(
    makes=[PUBLISHED],
    reads=[*RESULTS, ANALYSIS, SOURCES, REJECTED_ROWS],
    also_depends_on=lambda run: [
        package_digest(f"bikeseg_pipeline.{part}") for part in ("figures", "report", "results")
    ],
    is_due=lambda run, session: (
        not all((run.folder / files.FOLDER / name).exists() for name in (*files.names(), files.INDEX))
    ),
    skips_with_inputs=False,
)
def publish_results(run: Run) -> Result:
    """report.html, results.duckdb, CSV files and GeoJSON. A failed run leaves the previous set whole."""
    from bikeseg_pipeline.publishing.index import write_index

    files.publish(run)
    write_index(run.folder / files.FOLDER, run.name)
    return Result({PUBLISHED: query("SELECT unnest($names) AS file", names=files.names())})
