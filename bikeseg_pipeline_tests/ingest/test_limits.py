"""Files that would take too much memory or time are streamed, or refused at once."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest import formats, json_text
from bikeseg_pipeline_tests.ingest.reading import read

AT = "2024-01-15 08:00:00"
RECORDS = [{"station_id": f"s{n}", "num_bikes_available": n % 9, "lat": 38.5} for n in range(4000)]
TIMED = [record | {"time": AT} for record in RECORDS]


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(json_text, "MAX_VALUE_CHARACTERS", 200_000)
    monkeypatch.setattr(json_text, "CHUNK_CHARACTERS", 10_000)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("document", [TIMED, {"data": {"stations": RECORDS}, "last_updated": 1705305600}])
def test_a_large_document_streams(tmp_path, request, document, indent):
    content = json.dumps(document, indent=indent)
    whole = read(tmp_path, content)
    request.getfixturevalue("small_limits")
    pd.testing.assert_frame_equal(read(tmp_path, content), whole)
    assert (len(whole), whole.fault.count()) == (4000, 0)
    with pytest.raises(FileRefused, match=r"^its JSON is cut off or damaged$"):
        read(tmp_path, content[:-40])


@pytest.mark.parametrize("document", [[TIMED], {"unknown": TIMED}, ["x" * 300_000]])
def test_a_large_value_that_is_no_list_of_records_is_refused(tmp_path, small_limits, document):
    with pytest.raises(FileRefused, match="over the limit"):
        read(tmp_path, json.dumps(document))


def test_lack_of_memory_refuses_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "read_documents", lambda *_: bytearray(1 << 60))
    with pytest.raises(FileRefused, match="more memory"):
        read(tmp_path, "[]")


def test_a_far_cell_is_refused_but_a_far_format_is_not(tmp_path):
    book = openpyxl.Workbook()
    for row in (("station_id", "time", "bikes"), (7, AT, 3)):
        book.active.append(row)
    book.active["CQ1048576"].number_format = "0.0"
    book.save(content := io.BytesIO())
    assert len(read(tmp_path, content.getvalue())) == 1
    book.active["CQ1048576"] = 1
    book.save(content := io.BytesIO())
    with pytest.raises(FileRefused, match="column CQ and row 1,048,576"):
        read(tmp_path, content.getvalue())


def trips(stations):
    return "start,end,from,to\n" + "".join(f"{AT},{AT},1,{station}\n" for station in stations)


@pytest.mark.parametrize(
    "stations", [range(8000), [f"note {n}" for n in np.random.default_rng(0).integers(0, 40_000, 50_000)]]
)
def test_a_column_of_trip_ids_or_free_text_is_refused_by_name(tmp_path, stations):
    with pytest.raises(FileRefused, match="column 'to' holds no stations"):
        read(tmp_path, trips(stations))


@pytest.mark.parametrize("count", [200, 1000, 8000, 60_000])
def test_any_sample_of_the_largest_network_loads(tmp_path, count):
    assert len(read(tmp_path, trips(np.random.default_rng(count).integers(0, 10_000, count)))) == count


def test_one_poll_of_the_largest_network_loads_but_ids_of_readings_do_not(tmp_path):
    lines = ["station_id,time,bikes\n", *(f"{number},{AT},3\n" for number in range(25_000))]
    assert len(read(tmp_path, "".join(lines[:10_001]))) == 10_000
    with pytest.raises(FileRefused, match="column 'station_id' holds no stations"):
        read(tmp_path, "".join(lines))
