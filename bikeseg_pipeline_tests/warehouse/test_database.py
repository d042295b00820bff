import subprocess
import sys
from datetime import date

import pytest

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.warehouse import database, schema
from bikeseg_pipeline.warehouse.locks import is_held
from bikeseg_pipeline_tests.files import random_readings, status_file


def test_a_newer_format_is_refused(city):
    with city.warehouse.transaction() as session:
        session.set_info("format_version", str(schema.FORMAT_VERSION + 1))
    with pytest.raises(BikesegError, match=r"newer than this bikeseg.*Upgrade"):
        city.load()


def test_a_failed_transaction_stores_nothing(city):
    with pytest.raises(ZeroDivisionError), city.warehouse.transaction() as session:
        session.set_info("note", "half done")
        raise ZeroDivisionError
    assert city.value("SELECT count(*) FROM warehouse_info WHERE name = 'note'") == 0


def test_a_notebook_on_the_warehouse_gets_a_bounded_wait_and_is_named(city, monkeypatch):
    monkeypatch.setattr(database, "OUTSIDER_WAIT_SECONDS", 0.3)
    city.value("SELECT 1")
    hold = "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", hold, str(city.folder / "warehouse.duckdb")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as notebook:
        notebook.stdout.readline()
        with pytest.raises(BikesegError, match=rf"PID {notebook.pid}.*Close it.*results.duckdb"):
            city.load()


def test_ten_backfills_do_not_double_the_file(city):
    city.write("a.csv", status_file(*random_readings(0, "2024-01-01", 20, stations=100)))
    file = city.load().folder / "warehouse.duckdb"
    size = file.stat().st_size
    for _ in range(10):
        city.run(up_to=["station_series"], backfill=(date(2024, 1, 1), date(2024, 1, 31)))
    assert file.stat().st_size < 2 * size


def test_the_zone_of_loaded_files_cannot_change(city):
    city.load().add(timezone="Europe/Paris").write("a.csv", status_file("A,2024-01-10 10:00,1"))
    with pytest.raises(BikesegError, match="loaded in Europe/Paris, not Europe/Lisbon"):
        city.load().add(timezone="Europe/Lisbon").load()


def test_a_warehouse_that_is_left_open_is_freed_by_the_next_use_or_by_an_error(city):
    warehouse = city.load().warehouse
    with warehouse.transaction(leave_open=True) as session:
        session.set_info("mark", "kept")
    assert is_held(warehouse.lock_file)
    with pytest.raises(ZeroDivisionError), warehouse.transaction(leave_open=True) as session:
        session.set_info("mark", "undone")
        raise ZeroDivisionError
    assert not is_held(warehouse.lock_file)
    with warehouse.reading(leave_open=True):
        pass
    with warehouse.reading() as session:
        assert session.info("mark") == "kept"
    assert not is_held(warehouse.lock_file)


def test_a_query_that_outgrows_the_memory_names_the_setting(city):
    warehouse = city.add(memory_gb=0.25).load().warehouse
    with pytest.raises(BikesegError, match=r"memory_gb = 0\.25"), warehouse.reading() as session:
        session.value("SELECT len(list(range)) FROM range(100_000_000)")
