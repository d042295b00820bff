"""The index of a folder of published files: what each file holds, and the saved analyses and comparisons."""

import os
from itertools import islice
from pathlib import Path

from bikeseg_pipeline import catalog
from bikeseg_pipeline.figures import palette
from bikeseg_pipeline.publishing import files
from bikeseg_pipeline.publishing.report import SHELL, page_templates


def write_index(folder: Path, title: str) -> None:
    tables: dict[str, list[tuple[str, str, str]]] = {}
    # The answers, and then the data behind them.
    for table in sorted(
        files.published_tables(), key=lambda t: ".results." not in catalog.maker_of(t).package
    ):
        sheet = folder / f"{table.name}.csv"
        state = "large" if table.is_large else "filled" if _has_rows(sheet) else "empty"
        tables.setdefault(catalog.maker_of(table).subject, []).append((table.name, table.description, state))
    page = (
        page_templates({})
        .get_template(files.INDEX)
        .render(
            title=title,
            tables=tables,
            analyses=_with_reports(folder / files.ANALYSES),
            comparisons=_with_reports(folder / files.COMPARISONS),
            colours=palette.COLOURS,
            style=(SHELL / "page.css").read_text(encoding="utf-8"),
        )
    )
    # A run and a comparison may both be writing it.
    draft = folder / f".{files.INDEX}.{os.getpid()}"
    draft.write_text(page, encoding="utf-8")
    draft.replace(folder / files.INDEX)


def _has_rows(sheet: Path) -> bool:
    if not sheet.is_file():
        return False
    with sheet.open("rb") as lines:
        return any(islice(lines, 1, 2))


def _with_reports(folder: Path) -> list[str]:
    return sorted(report.parent.name for report in folder.glob(f"[!.]*/{files.REPORT}"))
