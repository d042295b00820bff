"""Which files must be read again although they have not changed, because the reader or its settings have."""

import json
from collections.abc import Sequence
from dataclasses import replace

from bikeseg_pipeline.digests import digest_of
from bikeseg_pipeline.ingest.files import File, files_in, reader_digest
from bikeseg_pipeline.ingest.layouts import Layouts
from bikeseg_pipeline.ingest.tables import FILE_VERSIONS
from bikeseg_pipeline.settings.layouts import COLUMNS, Layout
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Run

READER_VERSION = digest_of(2, COLUMNS)
"""Raise the number when files that are already loaded would now give better rows."""

sql = sql_files(__package__)


def settings_digest(layout: Layout | None, settings_used: Sequence[str], network: Network) -> str:
    """Of all that the user can set about how a file is read."""
    described = layout and layout.model_dump_json(exclude={"credit"}, exclude_defaults=True)
    return digest_of(described, [getattr(network, name) for name in settings_used])


def mark_outdated(session: Session, run: Run) -> None:
    """Mark the loaded files that today's settings would read otherwise."""
    network, layouts = run.settings, Layouts(run.name, run.settings.layouts)
    for file_ids, header, name, used, recorded, was_outdated in session.rows(sql("ways_of_reading")):
        if header:
            match = layouts.recognise(tuple(json.loads(header)))
            digest = settings_digest(match.layout if match else None, used, network)
        else:  # Format 1 recorded only the layout's name.
            digest = settings_digest(network.layouts.get(name), (), network)
        recorded, is_new = recorded or digest, not recorded
        if is_new or was_outdated != (digest != recorded):
            session.update(
                FILE_VERSIONS,
                "settings_digest = $recorded, is_outdated = $is_outdated",
                "file_id IN (SELECT unnest($file_ids))",
                recorded=recorded,
                is_outdated=digest != recorded,
                file_ids=file_ids,
            )


def files_to_read_again(session: Session, run: Run) -> list[File]:
    """Outdated files, and refused ones that deserve another try, if they are still there as they were."""
    wanted = sql("files_to_read_again", reader_version=READER_VERSION, reader=reader_digest(run.settings))
    return [
        replace(file, is_forced=True)
        for name, signature, digest in session.rows(wanted)
        for file in files_in(run.folder / name, run.folder)
        if file.name == name and (file.signature == signature or file.digest() == digest)
    ]
