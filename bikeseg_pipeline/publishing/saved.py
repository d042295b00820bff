"""Saved analyses: copies of the published files, which later runs leave alone."""

import json
import re
import shutil
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bikeseg_pipeline.digests import digest_of
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.progress import log
from bikeseg_pipeline.publishing import files
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.step import Run

# In `warehouse_info`: the name that the analysis under way is to be saved as, and that of the last one saved.
AWAITED, LATEST = "save_as", "saved_as"
# Two names must fit into one folder's name, which file systems limit to 255 bytes.
LONGEST_NAME_BYTES = 120
NAME = re.compile(r"\w([\w .,=+-]*\w)?")
NOT_IN_A_NAME = ("from_day", "to_day", "dask_scheduler")


def checked_name(name: str) -> str:
    """A name is one folder's, and safe on any system. Accents count alike however they were typed."""
    name = unicodedata.normalize("NFC", name)
    if not NAME.fullmatch(name) or len(name.encode()) > LONGEST_NAME_BYTES:
        raise BikesegError(
            f"{name[:LONGEST_NAME_BYTES]!r} cannot name an analysis: use at most {LONGEST_NAME_BYTES} "
            "letters and digits, with - _ . or spaces between them, as in spring-2024."
        )
    return name


def folder_of(network_folder: Path, name: str) -> Path:
    return network_folder / files.FOLDER / files.ANALYSES / checked_name(name)


def database_of(network_folder: Path, name: str) -> Path:
    if (database := folder_of(network_folder, name) / files.DATABASE).is_file():
        return database
    found = (network_folder / files.FOLDER / files.ANALYSES).glob(f"*/{files.DATABASE}")
    names = ", ".join(sorted(path.parent.name for path in found))
    advice = f"It has: {names}." if names else f"Save one: bikeseg run {network_folder.name} --name NAME"
    raise BikesegError(f"{network_folder.name} has no saved analysis {name!r}. {advice}")


def await_saving(run: Run, name: str | None) -> None:
    """Record the name to save under, so that another run can finish a killed one. Empty is a default name."""
    with run.warehouse.transaction() as session:
        session.set_info(AWAITED, name)


def is_awaited(run: Run) -> bool:
    with run.warehouse.reading() as session:
        return session.info(AWAITED) is not None


def save_if_awaited(run: Run) -> None:
    """Copy what is published now. An analysis that had the name is replaced."""
    with run.warehouse.reading() as session:
        if (name := session.info(AWAITED)) is None:
            return
        folder = folder_of(run.folder, name or default_name(session, run.overrides))
    from bikeseg_pipeline.publishing.index import write_index

    with files.replacing(folder, files.names(), run.folder) as draft:
        for file in files.names():
            shutil.copyfile(run.folder / files.FOLDER / file, draft / file)
    write_index(folder, f"{run.name}, {folder.name}")
    write_index(run.folder / files.FOLDER, run.name)
    with run.warehouse.transaction() as session:
        session.set_info(AWAITED, None)
        session.set_info(LATEST, folder.name)
    log.info("Saved the analysis in %s", folder)


def default_name(session: Session, overrides: Mapping[str, Any]) -> str:
    """Such as `2024-03-25_2024-04-14_segments.k=5`. Settings that a name cannot hold give a digest."""
    period = session.value("SELECT min(day) || '_' || max(day) FROM analysis_days") or "no-days"
    settings = [
        f"{setting}={value if isinstance(value, str) else json.dumps(value)}"
        for setting, value in sorted(overrides.items())
        if setting not in NOT_IN_A_NAME
    ]
    name = "_".join([period, *settings])
    if name.isascii() and NAME.fullmatch(name) and len(name) <= LONGEST_NAME_BYTES:
        return name
    return f"{period}_{digest_of(settings)[:8]}"
