"""A data folder that the released version made opens whole, and goes on working."""

import io
import os
import resource
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import duckdb
import pytest
from dagster import DagsterInstance

from bikeseg_pipeline import catalog
from bikeseg_pipeline.demo import generate_city, write_city
from bikeseg_pipeline.warehouse import schema
from bikeseg_pipeline_tests.files import contents, trip_file
from bikeseg_pipeline_tests.processes import bikeseg, network_in

RELEASED = "0bb3702"
BOOKKEEPING = {"warehouse_info", "pending_days", "seen_files", "settled_days"}
BOOKKEEPING |= {"station_sightings", "sighting_totals", "trip_days"}
CITY = generate_city(stations=15, days=8)
LAYOUT = '\n[networks.gira.layouts.mine]\nkind = "trips"\ncolumns.started_at = "Los"\n'


def stray_trip(year):
    return f"{CITY.days[2].replace(year=year)} 08:00,{CITY.days[2].replace(year=year)} 08:20,{CITY.station_ids[0]},X"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Made by the released code itself, from files that it has since lost, but for one that was removed."""
    root = tmp_path_factory.mktemp("released")
    archive = ["git", "-C", Path(__file__).parents[2], "archive", RELEASED, "bikeseg_pipeline"]
    if (found := subprocess.run(archive, capture_output=True)).returncode:
        pytest.skip(f"the clone lacks commit {RELEASED}")
    with tarfile.open(fileobj=io.BytesIO(found.stdout)) as code:
        code.extractall(root / "code", filter="data")

    def old_bikeseg(*arguments):
        command = [sys.executable, "-c", "from bikeseg_pipeline.cli import main; main()", *arguments]
        environment = os.environ | {"PYTHONPATH": "", "BIKESEG_DATA": str(root / "data")}
        subprocess.run(command, cwd=root / "code", env=environment, check=True, capture_output=True)

    write_city(CITY, root / "files")
    shutil.copy(next((root / "files" / "trips").iterdir()), root / "files" / "copy.csv")
    (root / "files" / "late.csv").write_text(
        trip_file(stray_trip(2042), more="").replace("started_at", "Los")
    )
    (root / "data").mkdir()
    (root / "data" / "bikeseg.toml").write_text(
        f"[networks.gira]\nfrom_day = {CITY.days[0]}\nto_day = {CITY.days[-1]}\n{LAYOUT}"
    )
    network_in(root / "data").write("mistake.csv", trip_file(stray_trip(2024)))
    old_bikeseg("run", "gira", root / "files")
    old_bikeseg("remove", "gira", "mistake.csv")
    (root / "files").rename(root / "moved away")
    return root


@pytest.fixture
def folder(released, tmp_path):
    return shutil.copytree(released / "data", tmp_path / "data")


def stored(folder, columns=None):
    """Each table's columns, and a digest of its rows in the given ones."""
    with duckdb.connect(folder / "gira" / "warehouse.duckdb", read_only=True) as warehouse:
        tables = {name for (name,) in warehouse.sql("SHOW TABLES").fetchall()} - BOOKKEEPING
        columns = columns or {table: warehouse.table(table).columns for table in tables}
        picked = {table: ", ".join(f'"{name}"' for name in names) for table, names in columns.items()}
        digest = "SELECT count(*), sum(hash(r)) FROM (SELECT {} FROM {}) AS r"
        version = dict(warehouse.sql("FROM warehouse_info").fetchall())["format_version"]
        return (
            int(version),
            columns,
            {t: warehouse.sql(digest.format(c, t)).fetchall() for t, c in picked.items()},
        )


def test_a_query_finds_every_row_of_every_table(folder):
    version, columns, before = stored(folder)
    assert version == 1
    assert all(
        before[table][0][0] for table in ("status", "trips", "weather", "rider_segments", "segment_history")
    )
    assert bikeseg(folder, "query", "gira", "SELECT count(*) FROM trips", "--csv")[0].split()[1] == str(
        before["trips"][0][0]
    )
    assert stored(folder, columns) == (schema.FORMAT_VERSION, columns, before)


def test_a_run_goes_on_as_if_this_version_had_loaded_the_files(released, folder, tmp_path):
    city, history = (
        network_in(folder),
        "SELECT revision, station_id, to_segment_id FROM segment_history ORDER BY ALL",
    )
    with duckdb.connect(city.folder / "warehouse.duckdb", read_only=True) as old:
        moves, riders = (
            old.sql(rows).fetchall()
            for rows in (history, "SELECT rider_id, segment_id FROM rider_segments ORDER BY ALL")
        )
    instance_file = folder / "dagster" / "dagster.yaml"
    instance_file.write_text(instance_file.read_text().replace("  config:", "\n# Mine\n  config:"))
    bikeseg(folder, "run", "gira")
    assert city.value("SELECT sum(rows) FROM rejected_rows WHERE reason = 'in the future'") == 1
    assert city.rows(history)[: len(moves)] == moves
    assert city.rows("SELECT rider_id, segment_id FROM rider_segments ORDER BY ALL") == riders
    assert "bikeseg_pipeline" not in (folder / "dagster" / "dagster.yaml").read_text()
    with DagsterInstance.from_config(str(folder / "dagster")) as instance:
        assert [len(instance.all_logs(run.run_id)) > 20 for run in instance.get_runs()] == [True] * 3

    fresh = network_in(tmp_path / "fresh").add(
        country="PT", layouts={"mine": {"kind": "trips", "columns": {"started_at": "Los"}}}
    )
    tables = ("stations", "station_series", "weather", "analysis_days")
    assert contents(city, tables) == contents(fresh.load(released / "moved away"), tables)

    settings = folder / "bikeseg.toml"
    settings.write_text(settings.read_text() + 'timezone = "UTC"\n')
    city.write("next.csv", trip_file(stray_trip(2024).replace("08:", "09:")))
    output = bikeseg(folder, "run", "gira")[0]
    assert "1 loaded" in output
    assert "late.csv was read under earlier settings" in output


def test_files_that_still_exist_are_read_again_and_counted_once(released, folder):
    _, _, before = stored(folder)
    (released / "moved away").rename(released / "files")
    try:
        city = (
            network_in(folder)
            .add(layouts={"mine": {"kind": "trips", "columns": {"started_at": "Los"}}})
            .clean()
        )
    finally:
        (released / "files").rename(released / "moved away")
    assert city.value("SELECT count(*) FROM file_versions WHERE reader_version IS NULL") == 0
    assert [city.value(f"SELECT count(*) FROM {table}") for table in ("raw_status", "raw_trips")] == [
        before[table][0][0] for table in ("raw_status", "raw_trips")
    ]


KILL_AFTER = """
import os, sys
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.warehouse.session import Session
execute, left = Session.execute, int(sys.argv[1])
def counted(*arguments, **named):
    global left
    if (left := left - 1) < 0:
        os._exit(9)
    return execute(*arguments, **named)
Session.execute = counted
Project.current().warehouse("gira").upgrade()
"""


def test_a_kill_or_a_full_disk_leaves_the_old_format_whole(folder):
    version, columns, before = stored(folder)
    environment = os.environ | {"BIKESEG_DATA": str(folder)}
    for statements in (3, len(catalog.all_tables())):
        assert (
            subprocess.run([sys.executable, "-c", KILL_AFTER, str(statements)], env=environment).returncode
            == 9
        )
        assert stored(folder, columns) == (version, columns, before)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    errors = bikeseg(folder, "query", "gira", "FROM segments", fails=True, preexec_fn=small_disk)[1]
    assert "warehouse.duckdb could not be used" in errors
    assert stored(folder, columns) == (version, columns, before)
    bikeseg(folder, "query", "gira", "FROM segments")
    assert stored(folder, columns) == (schema.FORMAT_VERSION, columns, before)
