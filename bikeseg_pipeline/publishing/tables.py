"""The record of how the results were made, and of where they are published."""

from bikeseg_pipeline.preparation.cleaning.tables import FILE_ACCOUNTS
from bikeseg_pipeline.warehouse.table import Column, Table

ANALYSIS = Table(
    "analysis",
    "The period, settings and sources of these results, and why any part was skipped.",
    [
        Column(
            "section", "VARCHAR", "`network`, an analysis's section of the settings, `skipped` or `credit`."
        ),
        Column("name", "VARCHAR", "What is recorded."),
        Column("value", "VARCHAR", "Its value; NULL for a setting that is unset."),
    ],
    is_published=True,
)
SOURCES = Table(
    "sources",
    "For each source file, rows read = rows kept + rows left out. An archive counts as one.",
    [
        Column("file", "VARCHAR", "The file's name, without its folder."),
        *FILE_ACCOUNTS.columns[1:],
        Column("digest", "VARCHAR", "Of its content; NULL if several versions of it count."),
    ],
    is_published=True,
)
PUBLISHED = Table(
    "published",
    "The files in `published/`: the report, the results' database, CSV files and GeoJSON.",
    [Column("file", "VARCHAR", "The file's name.")],
)
