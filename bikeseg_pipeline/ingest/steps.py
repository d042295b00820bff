"""Files become raw rows."""

from bikeseg_pipeline.ingest import tables
from bikeseg_pipeline.ingest.files import READER_SETTINGS, changed_files
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.step import Result, Run, step

sql = sql_files(__package__)


@step(
    makes=[
        tables.SOURCE_FILES,
        *tables.RAW_TABLES.values(),
        tables.TRIP_ROWS,
        tables.STATION_OBSERVATIONS,
        tables.READ_FAULTS,
        tables.FILE_VERSIONS,
    ],
    settings=READER_SETTINGS,
    is_due=lambda run, session: changed_files(session, run.folder, run.paths),
    follows=dict.fromkeys(tables.RAW_TABLES.values(), (tables.SOURCE_FILES,)),
    checks=[
        Check(
            "no_file_refused",
            tables.SOURCE_FILES,
            "Every file could be read.",
            "{file}: {reason}.",
            "SELECT concat_ws(' > ', path, nullif(member, '')) AS file, reason"
            " FROM source_files WHERE state = 'refused' ORDER BY file_id DESC",
        ),
        Check(
            "read_as_now_set",
            tables.SOURCE_FILES,
            "Every file whose layout has changed could be read again.",
            "{path} was read under earlier settings, and is gone, overwritten or now refused, so its rows "
            "are as they were. Load it again, or take it out with `bikeseg remove`.",
            sql("check_outdated_files"),
        ),
    ],
)
def read_files(run: Run) -> Result:
    """Load the files that are new or have changed, from the inbox and from the run's `paths`."""
    from bikeseg_pipeline.ingest.loader import load_new_files

    entries = load_new_files(run)
    counts = {
        "files_loaded": sum(entry.state == "loaded" for entry in entries),
        "files_refused": sum(entry.state == "refused" for entry in entries),
        "rows_read": sum(entry.rows_read for entry in entries),
    }
    return Result(metadata={tables.SOURCE_FILES: counts})
