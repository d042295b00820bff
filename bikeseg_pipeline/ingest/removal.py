"""Takes files out of the warehouse: at the user's word, or because they have been read again."""

from collections.abc import Sequence
from pathlib import Path

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.ingest import tables
from bikeseg_pipeline.ingest.corrections import AMONG, restore_rows_replaced_by
from bikeseg_pipeline.ingest.files import ledger_name
from bikeseg_pipeline.ingest.other_cities import try_held_back_files_again
from bikeseg_pipeline.warehouse.database import Warehouse
from bikeseg_pipeline.warehouse.session import Session


def remove_file(warehouse: Warehouse, path: Path) -> tuple[str, int]:
    """Take out every version of a file, given by its path or by a name that only it has.

    Returns its name in the ledger and the rows that were read from it.
    """
    with warehouse.transaction() as session:
        known = session.column("SELECT DISTINCT path FROM source_files")
        exact = ledger_name(path.resolve(), warehouse.folder)
        names = [exact] if exact in known else [n for n in known if f"/{n}".endswith(f"/{path.as_posix()}")]
        if len(names) != 1:
            several = f"It may be any of {', '.join(sorted(names)[:5])}."
            raise BikesegError(f"{path} is not one loaded file. {several if names else 'See source_files.'}")
        (name,) = names
        totals = "SELECT list(file_id), sum(rows_read) FROM source_files WHERE path = $name"
        ((file_ids, rows),) = session.rows(totals, name=name)
        forget_files(session, file_ids)
        # Its digest stays, so that the inbox does not load it again as it is, wherever the folder is copied.
        session.update(tables.KNOWN_FILES, "is_removed = true, refused_under = NULL", "path = $p", p=name)
        try_held_back_files_again(session)
    return name, rows


def forget_files(session: Session, file_ids: Sequence[int]) -> None:
    """Delete files' rows and their entries in the ledger."""
    if not file_ids:
        return
    load_ids = session.column(f"SELECT DISTINCT load_id FROM source_files WHERE {AMONG}", file_ids=file_ids)
    raw = (table.stored_in[0] for table in tables.RAW_TABLES.values())
    for table in (*raw, tables.READ_FAULTS, tables.FILE_VERSIONS, tables.SOURCE_FILES):
        session.delete(table, AMONG, file_ids=file_ids)
    session.delete(tables.STATION_OBSERVATIONS, "load_id NOT IN (SELECT load_id FROM source_files)")
    restore_rows_replaced_by(session, load_ids)
