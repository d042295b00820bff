"""Cases whose result depends on more than the reader: on a saved layout, other files or the accounts."""

import pytest

from bikeseg_pipeline.ingest.inspection import inspect_file
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline_tests.ingest.reading import CASES

COUNTS = """
    SELECT count(*), count(lat), (SELECT count(*) FROM status), (SELECT count(*) FROM trips),
        (SELECT coalesce(sum(rows), 0) FROM rejected_rows), (SELECT count(*) FROM analysis_days)
    FROM stations
"""
# The zone, and then the numbers of stations, positions, readings, trips, rows left out and analysed days.
RIGHT_RESULTS = {
    "list_ids": ("America/New_York", 5, 5, 0, 15, 0, 2),
    "lost_quote": ("Asia/Seoul", 5, 0, 0, 28, 2, 3),
    "unknown_status": ("Europe/Madrid", 5, 5, 30, 0, 0, 1),
    "one_column_per_station": ("Europe/Ljubljana", 5, 0, 150, 0, 0, 1),
    "time_in_file_name": ("America/New_York", 5, 5, 10, 0, 0, 1),
}


@pytest.mark.parametrize("case", RIGHT_RESULTS)
def test_a_case_gives_its_right_result(new_city, case):
    zone, *counts = RIGHT_RESULTS[case]
    (finding,) = inspect_file(min((CASES / case).iterdir()), "city", Network(timezone=zone), {})
    layouts = {"mine": finding.layout.model_dump(exclude_defaults=True)} if finding.layout else {}
    assert new_city("city", timezone=zone, layouts=layouts).load(CASES / case).rows(COUNTS) == [tuple(counts)]
