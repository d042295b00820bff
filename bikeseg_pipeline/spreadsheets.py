"""CSV that a spreadsheet can open with its accents, and without running any of it."""

import os
import re
import shutil
import stat
import sys
from codecs import BOM_UTF8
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
    _mark_as_utf8(path)


def print_csv(path: Path) -> None:
    """A byte order mark is kept where the output is a new file. It would trip a program in a pipe."""
    output = os.fstat(sys.stdout.fileno())
    is_new_file = stat.S_ISREG(output.st_mode) and not output.st_size
    with path.open("rb") as text:
        if is_new_file or text.read(len(BOM_UTF8)) != BOM_UTF8:
            text.seek(0)
        shutil.copyfileobj(text, sys.stdout.buffer)
    sys.stdout.flush()


def escaped(text: str) -> str:
    """One cell's text."""
    for start in FORMULA_STARTS:
        text = re.sub(start, r"\1'\2", text)
    return text


def _mark_as_utf8(path: Path) -> None:
    """Excel garbles accents unless a byte order mark leads the file. Plain ASCII needs none."""
    marked = path.with_suffix(".marked")
    with path.open("rb") as text:
        if all(chunk.isascii() for chunk in iter(lambda: text.read(1 << 20), b"")):
            return
        text.seek(0)
        with marked.open("wb") as copy:
            copy.write(BOM_UTF8)
            shutil.copyfileobj(text, copy)
    marked.replace(path)


def _escaped_sql(text: str) -> str:
    escaped = text
    for start in FORMULA_STARTS:
        escaped = rf"regexp_replace({escaped}, '{start}', '\1''\2', 'g')"
    return f"if(regexp_full_match({text}, '{NUMBER}'), {text}, {escaped})"
