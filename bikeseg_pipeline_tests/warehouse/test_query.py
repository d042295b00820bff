import duckdb
import pyarrow as pa
import pytest

from bikeseg_pipeline.warehouse.query import query
from bikeseg_pipeline.warehouse.session import Session


def test_values_frames_and_queries_are_all_arguments():
    inner = query("SELECT n + $by AS n FROM $rows -- not $this", rows=pa.table({"n": [1, 2]}), by=10)
    outer = "SELECT sum(n) * $by, '$by' || $text FROM $inner"
    assert Session(duckdb.connect()).rows(outer, inner=inner, by=2, text="'; --") == [(46, "$by'; --")]


def test_an_unknown_or_missing_argument_is_refused():
    with pytest.raises(TypeError, match=r"\$dyas is no parameter"):
        query("FROM $days", dyas=1)
    with pytest.raises(TypeError, match=r"\$days has no argument"):
        query("FROM $rows", rows=query("FROM $days")).compile()
