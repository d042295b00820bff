"""Writes the pages that follow from the code's own declarations: `uv run python docs/generate.py`."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from bikeseg_pipeline import catalog
from bikeseg_pipeline.defs.lineage import shown_tables
from bikeseg_pipeline.project import network_model
from bikeseg_pipeline.settings.layouts import COLUMNS, Layout
from bikeseg_pipeline.warehouse.table import Table

NOTICE = "<!-- Written by docs/generate.py. Change the declarations, not this page. -->\n"
ENDS = ("ge", "le")

SETTINGS_INTRO = """# Settings

Settings stand in `bikeseg.toml` in the data folder, which `bikeseg add` starts:

```toml
[networks.oslo]
timezone = "Europe/Oslo"
country = "NO"

[networks.oslo.segments]
k = 6
```

`from_day`, `to_day`, `dask_scheduler` and the analyses' sections, such as `segments`, are also run
config, under `resources > NETWORK_run` in Dagster's launchpad. The next run takes up a change and computes
again whatever depends on it. `timezone` cannot change once files are loaded.

| Variable | Meaning |
|---|---|
| `BIKESEG_DATA` | The data folder; else `./data` |
| `BIKESEG_OFFLINE=1` | No outside call is made |
| `BIKESEG_DEBUG=1` | A failure prints its traceback |
"""

TABLES_INTRO = """# Tables

All tables are in `NETWORK/warehouse.duckdb`, for `bikeseg query`. Those marked *published* are also in
`published/results.duckdb`. Instants are stored in UTC; days, hours and weekdays are local.
"""


def cell(text: object) -> str:
    return " ".join(str(text).split()).replace("|", "\\|")


def bounds(field: FieldInfo) -> str:
    limits = {end: getattr(rule, end) for rule in field.metadata for end in ENDS if hasattr(rule, end)}
    return " From {ge} to {le}.".format(**limits) if len(limits) == 2 else ""


def settings_section(heading: str, model: type[BaseModel]) -> Iterator[str]:
    yield f"## [{heading}]\n\n{inspect.getdoc(model)}\n\n| Setting | Default | Meaning |\n|---|---|---|"
    sections = {}
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            sections[f"{heading}.{name}"] = type(field.default)
            continue
        value = None if field.is_required() else field.get_default(call_default_factory=True)
        default = "" if value in (None, "", [], {}) else f"`{json.dumps(value, default=str)}`"
        default = "required" if field.is_required() else "see the source" if len(default) > 90 else default
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        one_of = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        yield f"| `{name}` | {cell(default)} | {cell(field.description)}{one_of}{bounds(field)} |"
    yield ""
    for section in sections.items():
        yield from settings_section(*section)


def settings_page() -> Iterator[str]:
    yield SETTINGS_INTRO
    yield from settings_section("networks.NAME", network_model())
    yield from settings_section("networks.NAME.layouts.LAYOUT", Layout)
    yield "| Kind | Our columns |\n|---|---|"
    yield from (f"| {kind} | {', '.join(f'`{name}`' for name in names)} |" for kind, names in COLUMNS.items())


def table_section(table: Table) -> Iterator[str]:
    key = f" Key: {', '.join(f'`{name}`' for name in table.key)}." if table.key else ""
    marks = " *A view.*" * bool(table.view) + " *Published.*" * table.is_published
    yield f"### {table.name}\n\n{cell(table.description)}{key}{marks}\n"
    yield "| Column | Type | Meaning |\n|---|---|---|"
    yield from (
        f"| `{column.name}` | {column.type} | {cell(column.description)} |" for column in table.columns
    )
    yield ""


def tables_page() -> Iterator[str]:
    groups: dict[str, list[Table]] = {}
    for step in sorted(catalog.all_steps(), key=lambda step: catalog.subjects().index(step.package)):
        groups.setdefault(step.subject, []).extend(shown_tables(step))
    yield TABLES_INTRO
    for name, tables in groups.items():
        yield f"- {name.capitalize()}: {', '.join(f'[{t.name}](#{t.name})' for t in tables)}"
    for name, tables in groups.items():
        yield f"\n## {name.capitalize()}\n"
        for table in tables:
            yield from table_section(table)


def pages() -> dict[Path, str]:
    lines = {"settings.md": settings_page(), "tables.md": tables_page()}
    return {
        Path(__file__).with_name(name): "\n".join([NOTICE, *page]).rstrip() + "\n"
        for name, page in lines.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
