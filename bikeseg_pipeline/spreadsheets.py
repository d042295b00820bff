"""CSV that a spreadsheet can open without running any of it."""

import re
from pathlib import Path

import duckdb

# Python's re and DuckDB's RE2 read these alike. An apostrophe goes between the two groups of each.
FORMULA_STARTS = (
    r"(^)(\s*[=+@-]|[\t\r])",
    r'([;\t\r\n])([ "]*[=+@-])',  # A spreadsheet that splits at semicolons or tabs starts a cell there too.
)
NUMBER = r"[+-]?[0-9.]+([eE][+-]?[0-9]+)?"
NEVER_TEXT = re.compile(r"boolean|u?(tiny|small|big|huge)int|u?integer|decimal|float|double|date|time.*")


def write_csv(rows: duckdb.DuckDBPyRelation, path: Path) -> None:
    """Whatever a spreadsheet would take for a formula, in a name or a value, gets an apostrophe before it."""
    columns = []
    for number, (name, kind) in enumerate(zip(rows.columns, rows.types, strict=True), start=1):
        value = f"#{number}" if NEVER_TEXT.fullmatch(kind.id) else _escaped_sql(f"#{number}::VARCHAR")
        columns.append(duckdb.SQLExpression(value).alias(escaped(name)))
    rows.select(*columns).write_csv(str(path), header=True)


def escaped(text: str) -> str:
    """One cell's text."""
    for start in FORMULA_STARTS:
        text = re.sub(start, r"\1'\2", text)
    return text


def _escaped_sql(text: str) -> str:
    escaped = text
    for start in FORMULA_STARTS:
        escaped = rf"regexp_replace({escaped}, '{start}', '\1''\2', 'g')"
    return f"if(regexp_full_match({text}, '{NUMBER}'), {text}, {escaped})"
