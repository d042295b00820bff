import os
import time

import pytest
from filelock import FileLock

from bikeseg_pipeline.cli import querying
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.publishing.files import published_tables
from bikeseg_pipeline.warehouse.locks import is_held
from bikeseg_pipeline_tests.processes import bikeseg, network_in, start, wait_for


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    city = network_in(tmp_path_factory.mktemp("query"))
    city.write("a.csv", "station_id,name,lon,lat\n001,=1+1,-9.5,38\n")
    return city.clean()


def test_rows_come_as_a_table_or_as_csv(town):
    data = town.folder.parent
    assert bikeseg(data, "query", "gira", "SELECT station_id, name, lon FROM stations", "--csv")[0] == (
        "station_id,name,lon\n001,'=1+1,-9.5\n"
    )
    assert "=1+1" in bikeseg(data, "query", "gira", "FROM stations")[0]
    assert len(bikeseg(data, "query", "gira", "FROM nothing", fails=True)[1].splitlines()) == 1


@pytest.mark.parametrize(
    "statement",
    [
        "SHOW TABLES",
        "SUMMARIZE stations",
        "EXPLAIN FROM stations",
        "EXPLAIN ANALYZE FROM stations",
        "PRAGMA table_info('stations')",
        "PIVOT stations ON name USING count(*)",
        "SELECT name FROM warehouse.stations",
        "SET TimeZone = 'UTC'; SET VARIABLE n = 1; CREATE TEMP TABLE mine AS FROM stations; FROM mine",
    ],
)
def test_whatever_only_reads_is_allowed(town, capfd, statement):
    querying.print_query(town.warehouse, statement, as_csv=False)
    assert capfd.readouterr().out


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM stations; SELECT 1",
        "DROP TABLE stations; SELECT 1",
        "USE memory; DETACH warehouse; ATTACH '{path}' AS warehouse; DELETE FROM warehouse.stations; SELECT 1",
        "ATTACH '{path}' AS again; DELETE FROM again.stations; SELECT 1",
        "COPY stations TO '{path}' (USE_TMP_FILE false); SELECT 1",
        "EXPLAIN ANALYZE COPY stations TO '{path}'",
        "EXPLAIN/**/ANALYZE/**/COPY stations TO '{path}' (USE_TMP_FILE false)",
        "EXPLAIN (ANALYZE) COPY stations TO '{path}' (USE_TMP_FILE false)",
        "PREPARE write AS COPY stations TO '{path}'; EXECUTE write; SELECT 1",
        "SET enable_external_access = true; FROM read_text('{folder}/inbox/a.csv')",
        "FROM read_text('{folder}/inbox/a.csv')",
        "PRAGMA profiling_output = '{path}'; PRAGMA enable_profiling = 'json'; SELECT 1",
        "INSERT INTO stations FROM stations RETURNING *",
        "FROM enable_logging(storage = 'file', storage_path = '{path}.wal'); SELECT 1",
        "FROM enable_profiling(format = 'json', save_location = '{path}'); SELECT 1",
    ],
)
def test_a_query_changes_no_file_and_reads_no_other(town, statement):
    def files():
        return {path: path.read_bytes() for path in town.folder.rglob("*.*") if path.suffix != ".lock"}

    before, warehouse = files(), town.warehouse
    with pytest.raises(BikesegError):
        querying.print_query(
            warehouse, statement.format(path=warehouse.path, folder=town.folder), as_csv=False
        )
    assert files() == before


def test_a_slow_query_gives_way_to_a_run(town):
    slow = "SELECT sum(hash(a.range, b.range)) FROM range(10_000_000) AS a, range(10_000_000) AS b"
    patience = (
        "from bikeseg_pipeline.cli import main, querying; querying.SECONDS_THAT_A_RUN_WAITS = 1; main()"
    )
    lock_file = town.warehouse.lock_file
    with start(town.folder.parent, "query", "gira", slow, program=patience) as query:
        wait_for(lambda: time.sleep(0.3) or is_held(lock_file), seconds=60)
        assert town.value("SELECT count(*) FROM stations") == 1
        assert "The query was stopped" in query.communicate(timeout=60)[1]


def test_a_folder_that_cannot_be_written_can_be_queried(town, monkeypatch, capfd):
    warehouse = town.warehouse
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # File modes do not bind root.
    with FileLock(warehouse.lock_file):  # It would wait here for good if it tried to take the lock.
        querying.print_query(warehouse, "SELECT station_id FROM stations", as_csv=True)
    assert capfd.readouterr().out == "station_id\n001\n"


def test_every_published_table_is_found(demo, capfd):
    counts = " UNION ALL ".join(f"SELECT '{t.name}', count(*) FROM {t.name}" for t in published_tables())
    querying.print_query(demo.warehouse, counts, as_csv=True)
    assert "station_overview,60\n" in capfd.readouterr().out
