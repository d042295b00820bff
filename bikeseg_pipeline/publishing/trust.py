"""The content about how far to trust the results: coverage, what was left out, settings."""

from collections import defaultdict

from bikeseg_pipeline.report.section import Row
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

FILES_LISTED = 50


def analysis_facts(session: Session) -> Row:
    """The `analysis` table by section and name. A name has a list of credits, as it may have several."""
    facts: Row = defaultdict(dict)
    for section, name, value in session.rows("FROM analysis ORDER BY ALL"):
        facts[section][name] = [*facts[section].get(name, []), value] if section == "credit" else value
    return facts


def trust_section(session: Session) -> Row:
    totals = "sum(COLUMNS('^(rows|files)_')), count(*) AS paths"
    return {
        "totals": session.records(f"SELECT {totals} FROM sources")[0],
        "files": session.records(
            f"FROM sources ORDER BY files_refused DESC, rows_read DESC, file LIMIT {FILES_LISTED}"
        ),
        "rejections": session.records(
            "SELECT reason, sum(rows) AS rows FROM rejected_rows GROUP BY reason ORDER BY 2 DESC, 1"
        ),
        "no_stations": session.records(
            "SELECT DISTINCT source_id, name, reason, evidence FROM station_aliases WHERE station_id IS NULL"
            " ORDER BY reason, source_id, name"
        ),
        "coverage": session.records(sql("coverage")),
    }
