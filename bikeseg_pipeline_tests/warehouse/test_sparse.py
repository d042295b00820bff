"""A table whose empty columns are not stored reads like any other, whatever is written to it."""

import random

import duckdb
import pyarrow as pa
import pytest

from bikeseg_pipeline.warehouse import schema
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.table import Column, Table

NAMES = ("number", "a", "b", "c", "replaced_by")
TABLE = Table("numbers", "", [Column(name, "INTEGER", "") for name in NAMES], is_sparse=True)


@pytest.mark.parametrize("seed", range(5))
def test_any_writes_leave_the_rows_of_a_plain_list(seed):
    chance, session, expected = random.Random(seed), Session(duckdb.connect()), []
    schema.create(session, [TABLE])
    for number in range(12):
        row = (number, *(chance.choice([None, None, None, number]) for _ in "abc"), None)
        session.insert(TABLE, pa.table([pa.array([value], pa.int32()) for value in row], NAMES))
        expected.append(row)
        if number == 0:
            generated = "SELECT count_if(is_generated) FROM duckdb_columns() WHERE table_name = 'numbers'"
            assert session.value(generated) == row[:-1].count(None)
        if chance.random() < 0.3:
            session.update(TABLE, "replaced_by = 7", "true")
            expected = [(*row[:-1], 7) for row in expected]
        assert session.rows("FROM numbers ORDER BY number") == expected
        if chance.random() < 0.3:
            session.delete(TABLE, "true")
            expected = []
