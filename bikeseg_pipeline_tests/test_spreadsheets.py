import csv
import random

import duckdb
import pyarrow as pa
import pytest

from bikeseg_pipeline.spreadsheets import write_csv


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
