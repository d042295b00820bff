import csv
import os
import random
import sys

import duckdb
import pyarrow as pa
import pytest

from bikeseg_pipeline.spreadsheets import print_csv, write_csv


def cells(rows, path, delimiter=","):
    write_csv(rows, path)
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("'=1+1'", "'=1+1"),
        ("'=1+1'::ENUM('=1+1')", "'=1+1"),
        ("'@A1'::BLOB", "'@A1"),
        ("'+A1'::VARIANT", "'+A1"),
        ("union_value(text := '-A1')", "'-A1"),
        ("'-9.5'", "-9.5"),
        ("-9.5::DOUBLE", "-9.5"),
        ("[-1]", "[-1]"),
        ("'Quay - North'", "Quay - North"),
        ("NULL::VARCHAR", ""),
    ],
)
def test_no_type_and_no_name_holds_a_formula(tmp_path, value, cell):
    rows = duckdb.sql(f'SELECT {value} AS "=A1", 1 AS b')
    assert cells(rows, tmp_path / "a.csv") == [["'=A1", "b"], [cell, "1"]]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_whatever_the_spreadsheet_splits_at(tmp_path, delimiter):
    pick = random.Random(0)
    texts = ["".join(pick.choices('=+-@ \t\r\n;,"a', k=pick.randint(1, 6))) + "A1" for _ in range(2000)]
    table = pa.table({"first": ["x"] * len(texts), "a;=A1": texts})
    found = cells(duckdb.from_arrow(table), tmp_path / "a.csv", delimiter)
    assert not [cell for row in found for cell in row if cell.lstrip(" ").startswith(tuple("=+-@"))]
    assert [
        row[1].replace("'", "") for row in cells(duckdb.from_arrow(table), tmp_path / "a.csv")[1:]
    ] == texts


@pytest.mark.parametrize(("name", "mark"), [("Praça", "\ufeff"), ("Bank", "")])
def test_a_file_with_accents_is_marked_for_excel_and_a_pipe_is_not(tmp_path, monkeypatch, name, mark):
    write_csv(duckdb.sql(f"SELECT '{name}' AS name"), sheet := tmp_path / "a.csv")
    assert sheet.read_bytes().decode() == f"{mark}name\n{name}\n"
    assert duckdb.read_csv(str(sheet), header=True).columns == ["name"]
    pipe, into_pipe = os.pipe()
    for target in (tmp_path / "b.csv", into_pipe):
        with open(target, "w") as output, monkeypatch.context() as patched:  # noqa: PTH123
            patched.setattr(sys, "stdout", output)
            print_csv(sheet)
    assert (tmp_path / "b.csv").read_bytes() == sheet.read_bytes()
    with os.fdopen(pipe, "rb") as piped:
        assert piped.read().decode() == f"name\n{name}\n"
