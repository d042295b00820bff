import csv
import json
import re
from datetime import date
from pathlib import Path

import duckdb
import pytest

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.publishing.files import published_tables
from bikeseg_pipeline_tests.towns import NAMES, commuters


@pytest.fixture
def town(city):
    city.write("week.csv", commuters())
    return city.run()


def contents(city):
    return {path.name: path.read_bytes() for path in (city.folder / "published").iterdir()}


def results(city):
    return duckdb.connect(city.folder / "published" / "results.duckdb", read_only=True)


def test_the_database_holds_the_results_with_their_docs(demo):
    with results(demo) as database:
        for table in published_tables():
            digest = f"SELECT count(*), sum(hash(r)) FROM {table.name} AS r"
            with demo.warehouse.reading() as session:
                assert database.sql(digest).fetchall() == session.execute(digest).fetchall(), table.name
        described = "SELECT comment FROM duckdb_columns() WHERE NOT internal"
        assert all(comment for (comment,) in database.sql(described).fetchall())
        tags = database.sql("SELECT tags FROM duckdb_databases() WHERE database_name = 'results'").fetchall()[
            0
        ]
        assert tags[0]["storage_version"].startswith("v1.4.0")


def test_the_index_links_to_every_file_with_rows(demo):
    found = contents(demo)
    linked = set(re.findall(r'<a href="(.*?)"', found.pop("index.html").decode()))
    assert linked == {
        name for name, text in found.items() if not name.endswith(".csv") or text.count(b"\n") > 1
    }


def test_no_file_holds_a_rider_id_or_a_folder(demo):
    texts = [content.decode() for name, content in contents(demo).items() if name != "results.duckdb"]
    with results(demo) as database:
        for (table,) in database.sql("SHOW TABLES").fetchall():
            texts += [
                row[0] for row in database.sql(f"SELECT string_agg(r::VARCHAR) FROM {table} r").fetchall()
            ]
    text = "\n".join(filter(None, texts))
    words = set(re.findall(r"[\w-]+", text))
    assert set(demo.query("SELECT station_id FROM stations").station_id) <= words
    assert not words & set(demo.query("SELECT DISTINCT rider_id FROM rider_features").rider_id)
    assert str(demo.folder) not in text


def test_settings_and_sources_are_published_without_secrets_or_folders(city, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "week.csv").write_text(commuters(), encoding="utf-8")
    city.add(
        credit="The Harbour Office <b>, and Open-Meteo",
        weather={"key": "hunter2"},
        feed={"url": "https://feed.invalid/hunter2"},
    )
    city.run(tmp_path / "private", to_day=date(2024, 4, 13), segments={"band_minutes": 40})

    for content in contents(city).values():
        assert b"hunter2" not in content
        assert str(tmp_path).encode() not in content
    assert (
        b'The Harbour Office &lt;b&gt;, and <a href="https://open-meteo.com/"'
        in contents(city)["report.html"]
    )
    with results(city) as database:
        facts = dict(database.sql("SELECT section || '.' || name, value FROM analysis").fetchall())
        assert (facts["network.last_day"], facts["segments.band_minutes"]) == ("2024-04-13", "40")
        assert database.sql("SELECT file, rows_read FROM sources").fetchall() == [("week.csv", 8 * 7 * 24)]
        assert database.sql("SELECT count(*) FROM station_series").fetchall()[0] == (8 * 6 * 72,)


def test_names_stay_text_in_csv_and_geojson(town):
    files = contents(town)
    sheet = list(csv.DictReader(files["station_overview.csv"].decode("utf-8-sig").splitlines()))
    assert [row["name"] for row in sheet] == [NAMES[0], "'=1+1", *NAMES[2:]]
    features = json.loads(files["stations.geojson"])["features"]
    assert [feature["properties"]["name"] for feature in features] == NAMES
    assert features[0]["geometry"] == {"type": "Point", "coordinates": [-9.15, 38.7]}
    # Ten hours on five days of seven.
    assert features[0]["properties"]["minutes_empty"] == round(600 * 5 / 7, 1)
    assert features[0]["properties"]["segment"] == "Residential"


def test_work_is_done_only_when_something_changed(town):
    assert town.run().computed == []
    (town.folder / "published" / "segments.csv").unlink()
    assert town.run().computed == ["publish_results"]
    town.run(segments={"k": 1})
    assert b"All stations" in contents(town)["segments.csv"]


@pytest.mark.parametrize("stage", ["writing", "renaming"])
def test_a_failure_leaves_the_previous_set_whole(town, monkeypatch, stage):
    before, beside = contents(town), set(town.folder.iterdir())
    town.write("next.csv", commuters("2024-04-15"))
    town.run(up_to=["analysis"])
    working = {name: getattr(Path, name) for name in ("write_text", "replace")}
    broken = "write_text" if stage == "writing" else "replace"

    def fails_on_the_report(path, *arguments, **options):
        if path.name == "report.html":
            raise OSError("No space left on device")
        return working[broken](path, *arguments, **options)

    with monkeypatch.context() as patched, pytest.raises(BikesegError, match="is as it was"):
        patched.setattr(Path, broken, fails_on_the_report)
        town.run()
    assert contents(town) == before
    assert set(town.folder.iterdir()) == beside
    assert pipeline.is_unfinished(town.as_run())

    town.run()
    assert b"2024-04-21" in contents(town)["analysis_days.csv"]
    assert not pipeline.is_unfinished(town.as_run())


def test_a_killed_run_s_draft_goes_and_the_owner_s_files_stay(town):
    (town.folder / ".published.draft").mkdir()
    (town.folder / ".published.draft" / "results.duckdb").write_text("half")
    (town.folder / "published" / "notes.txt").write_text("mine")
    town.run(segments={"k": 1})
    assert not (town.folder / ".published.draft").exists()
    assert contents(town)["notes.txt"] == b"mine"


def test_a_reader_blocks_nothing_and_keeps_its_view(town):
    days = "SELECT count(DISTINCT day) FROM station_series"
    with results(town) as notebook:
        before = notebook.sql(days).fetchall()[0][0]
        town.write("next.csv", commuters("2024-04-15"))
        town.run()
        assert notebook.sql(days).fetchall()[0] == (before,)
    with results(town) as notebook:
        assert notebook.sql(days).fetchall()[0] == (before + 7,)


def test_a_network_without_data_publishes_why(city):
    files = contents(city.run())
    assert json.loads(files["stations.geojson"])["features"] == []
    assert files["segments.csv"].startswith(b"segment_id,")
    assert b"no readings or trips have been loaded" in files["report.html"]
