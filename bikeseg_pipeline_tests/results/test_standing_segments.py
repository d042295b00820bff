"""The standing model in the warehouse: what moves it, what leaves it alone, and what takes it back."""

import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.cli import segments as commands
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.ingest.removal import remove_file
from bikeseg_pipeline.project import Project

SETTINGS = {"also_try": [], "k": 4}
UP_TO = ["segment_history"]
LABELS = (
    "SELECT station_id, segment_id, name FROM station_segments JOIN segments USING (segment_id) ORDER BY ALL"
)
RESULTS = ["FROM segmentation", "FROM segments", "FROM station_segments", "FROM segment_history"]


def readings(first, days, seed=0, swapped=()):
    """24 stations that shade from homes to offices, so that a fresh fit draws other borders than an update."""
    times = pd.date_range(pd.Timestamp("2024-01-08") + pd.Timedelta(days=first), periods=24 * days, freq="h")
    amplitude = np.linspace(-0.4, 0.4, 24)
    amplitude[list(swapped)] *= -1
    commute = np.interp(times.hour, [7, 9, 17, 19], [-1, 1, 1, -1]) * (times.day_of_week < 5)
    noise = np.random.default_rng([seed, first]).normal(0, 0.08, (days, 24)).repeat(24, axis=0)
    bikes = (40 * (0.5 + np.outer(commute, amplitude) + noise)).round().clip(0, 40).astype(int)
    table = (
        pd.DataFrame(bikes, times.rename("time"))
        .add_prefix("s")
        .melt(None, None, "station_id", "bikes", ignore_index=False)
    )
    return table.assign(capacity=40).to_csv()


def results(city):
    return [sorted(city.rows(table), key=str) for table in RESULTS]


def reason(city):
    return city.value("SELECT reason FROM segmentation")


@pytest.fixture
def town(shared_city, tmp_path):
    """A copy of a town with a first fit on two weeks."""

    def build(city):
        path = city.folder.with_name("standing.csv")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(readings(0, 14))
        city.run(path, up_to=UP_TO)

    built = shared_city("standing", {"timezone": "Europe/Lisbon", "segments": SETTINGS}, build)
    return replace(built, folder=shutil.copytree(built.folder, tmp_path / "town"))


def test_an_update_is_repeatable_and_is_undone_with_its_file(town):
    first = town.rows(LABELS)
    assert town.rows("SELECT reason, count(*) FROM segment_history GROUP BY ALL") == [("first fit", 24)]
    path = town.write("later.csv", readings(14, 21, swapped=[0]))
    updated = results(town.run(up_to=UP_TO))
    assert ("update", "s0") in town.rows("SELECT reason, station_id FROM segment_history")
    assert town.value("SELECT role FROM station_segments WHERE station_id = 's0'") != "residential"

    with town.warehouse.transaction() as session:
        session.execute("DELETE FROM step_records WHERE step IN ('find_segments', 'record_segments')")
    assert results(town.run(up_to=UP_TO)) == updated
    assert "find_segments" in town.computed

    remove_file(town.warehouse, path)
    path.unlink()
    assert (town.run(up_to=UP_TO).rows(LABELS), reason(town)) == (first, "corrected data")


def test_after_a_correction_the_wrong_data_leaves_no_trace(town):
    right = replace(town, folder=shutil.copytree(town.folder, town.folder.with_name("right")))
    right.write("later.csv", readings(14, 14))
    town.write("later.csv", readings(14, 14, seed=1, swapped=range(8, 16)))
    wrong = town.run(up_to=UP_TO).rows(LABELS)
    town.write("later.csv", readings(14, 14))
    assert town.run(up_to=UP_TO).rows(LABELS) == right.run(up_to=UP_TO).rows(LABELS) != wrong
    assert (reason(town), reason(right)) == ("corrected data", "update")


def test_a_run_with_its_own_settings_leaves_the_standing_segments_alone(town):
    first, models = results(town), town.rows("FROM segment_models")
    town.run(up_to=UP_TO, segments={"k": 2}, to_day=date(2024, 1, 14))
    assert town.rows("SELECT segments, days, reason FROM segmentation") == [(2, 7, "own settings")]
    assert (results(town)[-1], town.rows("FROM segment_models")) == (first[-1], models)
    assert results(town.run(up_to=UP_TO)) == first


def test_settings_and_requests_redraw_and_a_name_does_not(town):
    first = town.rows(LABELS)
    town.add(segments=SETTINGS | {"names": {1: "=Uphill <homes>"}}).run(up_to=UP_TO)
    assert town.value("SELECT name FROM segments WHERE segment_id = 1") == "=Uphill <homes>"
    assert town.value("SELECT max(revision) FROM segment_models") == 1
    town.add(segments={"k": 2}).run(up_to=UP_TO)
    assert town.rows("SELECT DISTINCT reason FROM segment_history WHERE revision = 2") == [("new settings",)]
    assert town.add(segments=SETTINGS).run(up_to=UP_TO).rows(LABELS) == first
    assert reason(town.add(segments=SETTINGS | {"redraws": 1}).run(up_to=UP_TO)) == "request"


def test_the_history_of_the_first_release_is_carried_on(town):
    """That release stored no model."""
    with town.warehouse.transaction() as session:
        session.execute("DELETE FROM segment_models; DELETE FROM segment_model_inputs")
        session.execute("UPDATE segment_history SET to_segment_id = 40 - to_segment_id, reason = NULL")
    recorded = town.rows("SELECT station_id, to_segment_id FROM segment_history ORDER BY ALL")
    town.write("next.csv", readings(14, 1))
    assert [row[:2] for row in town.run(up_to=UP_TO).rows(LABELS)] == recorded
    assert reason(town) == "update"


def test_an_excluded_day_stays_out_of_the_typical_days(town):
    wild = pd.DataFrame(
        {"time": pd.date_range("2024-01-22", periods=24, freq="h"), "bikes": 0, "capacity": 40}
    )
    town.write(
        "strike.csv",
        wild.merge(pd.Series(range(24), name="station_id").map("s{}".format), "cross").to_csv(index=False),
    )
    level = "SELECT avg(value) FROM station_profiles WHERE day_kind = 'working day'"
    before = town.value(level)
    town.add(days={"exclude": [date(2024, 1, 9)]}, holidays={"extra": [date(2024, 1, 9)]}).run(up_to=UP_TO)
    assert town.rows("SELECT day, is_working_day FROM analysis_days WHERE is_holiday") == [
        (date(2024, 1, 9), False)
    ]
    unusual = town.rows("SELECT day::VARCHAR, reason FROM day_types WHERE is_unusual ORDER BY day")
    assert [day for day, _ in unusual] == ["2024-01-09", "2024-01-22"]
    assert unusual[0][1] == "excluded in the settings"
    assert town.value(level) == pytest.approx(before, abs=0.01)
    assert town.value("SELECT count(DISTINCT day) FROM segment_days") == 15


def test_the_commands_write_their_settings(town, monkeypatch):
    monkeypatch.setattr(commands, "run_network", lambda *_: None)
    project = Project(town.folder.parent)
    project.add("town", timezone="Europe/Lisbon")
    for segment, name in ((1, "Hills"), (2, 'The "docks"'), (1, "")):
        commands.rename_segment(project, "town", segment, name)
    commands.redraw_segments(project, "town")
    with pytest.raises(BikesegError, match=r"no segment 9\. It has 1 "):
        commands.rename_segment(project, "town", 9, "Hills")
    with pytest.raises(BikesegError, match="cannot have the same name"):
        commands.rename_segment(project, "town", 3, 'the "docks"')
    settings = project.network("town").segments
    assert (settings.names, settings.redraws) == ({2: 'The "docks"'}, 1)


def test_jersey_city_keeps_its_segments_when_its_station_ids_change(new_city, real_data):
    city = new_city("city", timezone="America/New_York", country="US")
    sizes = "SELECT segment_id, stations FROM segments"
    january, february = (
        dict(city.run(path, up_to=UP_TO).rows(sizes))
        for path in sorted((real_data / "trips/jersey-city-2021").iterdir())[:2]
    )
    assert (reason(city), february.keys()) == ("update", january.keys())


def test_black_friday_is_unusual_in_jersey_city(new_city, real_data):
    city = new_city("city", timezone="America/New_York", country="US")
    city.run(real_data / "trips/jersey-city-2018/JC-201811-citibike-tripdata.csv.zip", up_to=["day_types"])
    day_type, is_unusual, trips = city.rows(
        "SELECT day_type, is_unusual, activity FROM day_types WHERE day = '2018-11-23'"
    )[0]
    assert (is_unusual, trips) == (True, pytest.approx(300, abs=15))
    assert day_type.lower().endswith("day off")
