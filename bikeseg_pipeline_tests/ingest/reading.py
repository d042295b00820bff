"""Reads a file as the loader does, without a warehouse."""

from pathlib import Path

import pandas as pd

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.formats import read_sheets
from bikeseg_pipeline.ingest.layouts import Layouts
from bikeseg_pipeline.ingest.reader import Piece, open_sheet, type_pieces
from bikeseg_pipeline.ingest.unpack import Unpacker
from bikeseg_pipeline.ingest.values import text
from bikeseg_pipeline.settings.network import Network

CASES = Path(__file__).parents[1] / "cases"


def read(folder, content, name="file", **settings):
    """The typed rows of a file with this content, with their `fault`, `layout` and `kind`."""
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_path(path, Network.model_validate({"timezone": "Europe/Lisbon"} | settings), folder)


def read_path(path, network, folder):
    """`attrs` has the number of malformed rows, and the settings that were used."""
    frames, malformed = [], 0
    for member in Unpacker(path, folder / "scratch").members():
        if member.fault:
            raise FileRefused(member.fault)
        for sheet in read_sheets(member, Layouts("city", network.layouts), network):
            if isinstance(sheet, FileRefused):
                raise sheet
            plan, batches = open_sheet(sheet, network)
            rows = type_pieces([Piece(batch) for batch in batches], plan, network.timezone)
            names = {
                name: text(rows[name]).to_pandas() for name in rows.column_names if name.endswith("name")
            }
            rows = rows.to_pandas().assign(**names)
            frames.append(rows.assign(layout=sheet.match.name, kind=sheet.match.layout.kind))
            malformed += sheet.malformed_rows
    rows = pd.concat(frames).drop(columns=["load_id", "file_id", "row_number"]).reset_index(drop=True)
    rows.attrs = {"malformed": malformed, "settings_used": plan.settings_used}
    return rows


def utc(text):
    return pd.Timestamp(text, tz="UTC")
