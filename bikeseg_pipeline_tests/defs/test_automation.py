import os
import re
import signal
import socket
import subprocess
import time
from types import SimpleNamespace

import dagster as dg
import pytest
import requests
from filelock import FileLock

from bikeseg_pipeline.defs import automation, history, network
from bikeseg_pipeline.defs.network import build_definitions
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.settings.network import PRESETS
from bikeseg_pipeline_tests.files import status_file, trip_file
from bikeseg_pipeline_tests.processes import bikeseg, network_in, start, wait_for


@pytest.fixture
def watched(tmp_path):
    project = Project(tmp_path)
    project.add("gira")
    definitions = build_definitions(project, ["gira"])
    with dg.instance_for_test() as instance:

        def tick():
            result = definitions.resolve_sensor_def("gira_inbox")(dg.build_sensor_context(instance=instance))
            return getattr(result, "skip_message", "run")

        def record_run(status):
            return instance.add_run(dg.DagsterRun("gira_update", status=status))

        def update():
            definitions.resolve_job_def("gira_update").execute_in_process(instance=instance)

        city = network_in(tmp_path).add(**PRESETS["gira"])
        yield SimpleNamespace(city=city, tick=tick, record_run=record_run, instance=instance, update=update)


def test_the_sensor_waits_for_files_and_then_rests(watched, monkeypatch):
    city, tick = watched.city, watched.tick
    assert tick() == "Nothing is new."
    os.utime(city.write("old.csv", status_file("A,2024-01-10 10:00,1")), (0, 0))
    city.write("bad.csv", "404 Not Found")
    assert tick() == "Files are still arriving."
    assert city.run(up_to=["source_files"]).value("SELECT count(*) FROM source_files") == 2
    assert tick() == "run", "loaded, but not yet computed"
    watched.update()
    monkeypatch.setattr(automation, "SETTLE_SECONDS", 0.0)
    assert tick() == "Nothing is new.", "a refused file does not loop"
    for number in range(5000):
        city.write(f"polls/{number}.csv", "")
    assert tick() == "run"


def test_polls_start_the_first_update_at_once_and_then_wait_for_their_hour(watched, monkeypatch):
    city, tick, record_run = watched.city, watched.tick, watched.record_run
    monkeypatch.setattr(automation, "SETTLE_SECONDS", 0.0)
    record_run(dg.DagsterRunStatus.SUCCESS)
    city.write("feed/1.csv", status_file("A,2024-01-10 10:00,1"))
    assert tick() == "run"
    watched.update()
    city.write("feed/2.csv", status_file("A,2024-01-10 10:05,2"))
    assert tick() == "Only polls are new. They are loaded in 60 min."
    dropped = city.write("feedback.csv", status_file("B,2024-01-10 10:05,2"))
    assert tick() == "run"
    dropped.unlink()
    monkeypatch.setattr(history, "time", SimpleNamespace(time=lambda: time.time() + 3600))
    assert tick() == "run"


def test_the_sensor_tries_again_after_a_killed_run(watched, monkeypatch):
    city, tick, record_run, instance = watched.city, watched.tick, watched.record_run, watched.instance
    monkeypatch.setattr(automation, "SETTLE_SECONDS", 0.0)
    city.write("a.csv", status_file("A,2024-01-10 10:00,1"))
    run = record_run(dg.DagsterRunStatus.STARTED)
    sign_of_life = city.folder / "runs" / f"{run.run_id}.lock"
    with FileLock(sign_of_life):
        sign_of_life.with_suffix(".started").touch()
        assert tick() == "A run is at work."
    assert "The last run failed" in tick()
    assert instance.get_run_by_id(run.run_id).is_failure
    monkeypatch.setattr(automation, "FIRST_RETRY_SECONDS", 0)
    assert tick() == "run"


def test_many_networks_share_a_sensor_that_opens_no_database_at_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(automation, "SETTLE_SECONDS", 0.0)
    monkeypatch.setattr(network, "MOST_NETWORKS_IN_DETAIL", 2)
    project = Project(tmp_path)
    for name in "abc":
        project.add(name, timezone="Europe/Lisbon")
    definitions = build_definitions(project, project.names())
    dg.Definitions.validate_loadable(definitions)
    (sensor,) = definitions.sensors
    with dg.instance_for_test() as instance:
        assert sensor(dg.build_sensor_context(instance=instance)).skip_message == "Nothing is new."
        assert sensor(dg.build_sensor_context()).skip_message == "Nothing is new.", "it has no instance"
        for name in "ac":
            network_in(tmp_path, name).write("a.csv", status_file("A,2024-01-10 10:00,1"))
        tick = sensor.evaluate_tick(dg.build_sensor_context(instance=instance, definitions=definitions))
    assert [request.job_name for request in tick.run_requests] == ["a_update", "c_update"]


@pytest.mark.slow
def test_the_real_daemon_takes_up_a_dropped_file_and_links_to_its_report(tmp_path):
    bikeseg(tmp_path, "add", "gira")
    city = network_in(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = start(tmp_path, "up", "--port", port, start_new_session=True, **quiet)
    try:
        city.write("trips.csv", trip_file("2024-01-10 10:00,2024-01-10 10:30,A,B"))
        wait_for((city.folder / "published" / "report.html").exists)
        assert city.rows("SELECT station_id FROM enriched_series WHERE arrivals = 1") == [("B",)]
        asked = '{assetNodeOrError(assetKey: {path: ["gira", "published"]}) {... on AssetNode {description}}}'
        description = requests.post(f"http://127.0.0.1:{port}/graphql", json={"query": asked}).text
        link = re.search(r"\((http://127.0.0.1:\d+/gira/report.html)\)", description)[1]
        assert requests.get(link).content == (city.folder / "published" / "report.html").read_bytes()
    finally:
        server.send_signal(signal.SIGINT)
        server.wait(60)
    with pytest.raises(requests.ConnectionError):
        wait_for(lambda: not requests.get(link), seconds=20)
