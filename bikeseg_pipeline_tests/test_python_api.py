"""From files to frames, and the estimators on those frames against the pipeline's tables."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline import read_network, read_series
from bikeseg_pipeline.analysis import DemandEstimator, RiderSegmenter, StationBiclustering, StationSegmenter
from bikeseg_pipeline.analysis.series_frame import signal_of
from bikeseg_pipeline.errors import BikesegError, DataWarning
from bikeseg_pipeline.preparation.series.signal import read_signal
from bikeseg_pipeline.preparation.weather import hourly
from bikeseg_pipeline_tests.files import status_file

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def frames(demo):
    with pytest.warns(DataWarning):
        return read_network(demo.folder / "inbox", **demo.settings)


@pytest.fixture(scope="module")
def segmenter(frames):
    return StationSegmenter().fit(frames.series.sample(frac=1, random_state=0))


def assert_same_rows(found, city, table):
    stored = city.query(f"FROM {table} ORDER BY ALL")
    columns = [name for name in stored.columns if name in found.columns]
    found, stored = (frame[columns].sort_values(columns[:3], ignore_index=True) for frame in (found, stored))
    pd.testing.assert_frame_equal(found, stored, check_dtype=False, atol=2e-4)


def test_the_frames_are_the_pipelines_tables(frames, demo):
    assert_same_rows(frames.series, demo, "enriched_series")
    assert_same_rows(frames.stations, demo, "stations")
    assert [(len(frames.trips), len(frames.readings), frames.left_out.rows.sum())] == demo.rows(
        "SELECT (SELECT count(*) FROM trips), (SELECT count(*) FROM status), sum(rows) FROM rejected_rows"
    )


def test_segments_and_biclusters_are_the_pipelines(frames, segmenter, demo):
    assert segmenter.labels_.to_dict() == dict(
        demo.rows("SELECT station_id, segment_id FROM station_segments")
    )
    assert_same_rows(segmenter.segments_.reset_index(), demo, "segments")
    assert_same_rows(segmenter.templates_, demo, "segment_templates")
    assert_same_rows(StationBiclustering().fit(frames.series).cells_, demo, "bicluster_cells")


def test_flow_gives_the_pipelines_signal(frames, demo):
    with demo.warehouse.reading() as session:
        stored = read_signal(session, "flow")
    found = signal_of(frames.series, "flow")
    np.testing.assert_allclose(found.signal.values, stored.signal.values, rtol=1e-6)


def test_demand_is_the_pipelines(frames, segmenter, demo):
    model = DemandEstimator().fit(frames.readings, frames.trips, frames.stations, segmenter.labels_)
    assert_same_rows(model.demand_, demo, "station_demand")
    assert_same_rows(model.targets_, demo, "station_targets")
    assert_same_rows(model.van_visits_, demo, "van_visits")
    bars = model.plot_losses(frames.stations, top=3).data
    assert bars[0].x[0] + bars[1].x[0] == pytest.approx(
        demo.value("SELECT max(lost_trips) FROM station_losses"), abs=0.02
    )


def test_rider_segments_are_the_pipelines(frames, demo):
    month = demo.value("SELECT min(month) FROM rider_segments")
    trips = frames.trips[frames.trips.day.dt.month == month.month]
    model = RiderSegmenter().fit(trips, frames.stations, frames.products)
    stored = demo.rows(f"SELECT rider_id, segment_id FROM rider_segments WHERE month = '{month}'")
    assert model.labels_.to_dict() == dict(stored)
    assert model.predict(trips).equals(model.labels_)


def test_reading_tells_what_it_left_out_asks_no_service_and_leaves_nothing(tmp_path, monkeypatch):
    rows = [f"A,2024-01-0{day} {hour:02}:00,4" for day in (1, 2) for hour in range(24)]
    (tmp_path / "good.csv").write_text(status_file(*rows, "A,2024-01-01 12:30,-3"))
    (tmp_path / "bad.csv").write_text("one,two,three\n1,2,3\n4,5,6\n")
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    monkeypatch.setattr(hourly, "ask_each", None)
    monkeypatch.chdir(tmp_path)
    with pytest.warns(DataWarning) as caught:
        series = read_series(["good.csv", "bad.csv"], "Europe/Oslo", columns=["fill"], from_day="2024-01-02")
    assert list(series.columns) == ["station_id", "slot_start", "fill"]
    assert (series.slot_start[0], series.fill[0]) == (pd.Timestamp("2024-01-02", tz="Europe/Oslo"), 0.4)
    assert re.search(r"Refused \S*bad.csv.*Left out 1 of 49 rows", " ".join(str(w.message) for w in caught))
    with pytest.raises(BikesegError, match=r"No file could be read. Refused \S*bad.csv"):
        read_series("bad.csv", "Europe/Oslo")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["bad.csv", "good.csv", "temp"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"columns": ["full"]}, "no 'full'"), ({"contry": "NO"}, "contry"), ({"segments": {}}, "estimator")],
)
def test_a_wrong_argument_is_named_before_any_file_is_read(arguments, message):
    with pytest.raises(BikesegError, match=message):
        read_series("nowhere", "Europe/Oslo", **arguments)


def test_the_manuals_page_runs_on_real_files_without_dagster(real_data, tmp_path):
    folders = {
        "gira": ["gira/polls-2023-10-23_2023-11-05.tar.gz"],
        "mibici": ["riders/datos_abiertos_2016_03.csv.gz", "riders/nomenclatura_2021_10.csv"],
    }
    for folder, files in folders.items():
        (tmp_path / folder).mkdir()
        for file in files:
            (tmp_path / folder / Path(file).name).symlink_to(real_data / file)
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    program = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    program += "\nimport sys; assert 'dagster' not in sys.modules"
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert all(name in done.stdout for name in ("Residential", "Workplace", "rider", "lost_trips"))
    assert {path.name for path in tmp_path.iterdir()} == {*folders, *re.findall(r'"(\w+\.html)"', program)}
