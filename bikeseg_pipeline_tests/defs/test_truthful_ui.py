"""What Dagster shows agrees with the warehouse."""

import json
import os
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import dagster as dg
import pytest

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.defs import automation, history
from bikeseg_pipeline.defs.instance import instance_home
from bikeseg_pipeline.defs.network import build_definitions
from bikeseg_pipeline.ingest.removal import remove_file
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.settings.network import PRESETS
from bikeseg_pipeline_tests.files import status_file
from bikeseg_pipeline_tests.processes import network_in
from bikeseg_pipeline_tests.towns import commuters


class Dagster:
    """A data folder as the UI reaches it."""

    def __init__(self, folder, instance):
        self.city, self.instance = network_in(folder).add(**PRESETS["gira"]), instance
        self.definitions = build_definitions(Project(folder), ["gira"])

    def update(self, **config):
        job = self.definitions.resolve_job_def("gira_update")
        return job.execute_in_process(self._config(config), instance=self.instance, raise_on_error=False)

    def materialize(self, *names, days=None, checks=None, **config):
        job = self.definitions.resolve_implicit_global_asset_job_def()
        job = job.get_subset(asset_selection=set(), asset_check_selection=checks) if checks else job
        return self._execute(job, days, config, asset_selection=[key(name) for name in names] or None)

    def backfill(self, *days):
        return self._execute(self.definitions.resolve_job_def("gira_backfill"), days, {})

    def _execute(self, job, days, config, **selection):
        ends = zip(("start", "end"), days, strict=True) if days else ()
        tags = {f"dagster/asset_partition_range_{end}": day for end, day in ends}
        return job.execute_in_process(
            self._config(config), instance=self.instance, tags=tags, raise_on_error=False, **selection
        )

    def tick(self):
        sensor = self.definitions.resolve_sensor_def("gira_inbox")
        return sensor(dg.build_sensor_context(instance=self.instance))

    def shown(self, name, day=None):
        wanted = dg.AssetRecordsFilter(key(name), asset_partitions=day and [day])
        (latest,) = self.instance.fetch_materializations(wanted, limit=1).records
        return {label: entry.value for label, entry in latest.asset_materialization.metadata.items()}

    def _config(self, config):
        return automation.console_from("CRITICAL") | {"resources": {"gira_run": {"config": config}}}


def key(name):
    return dg.AssetKey(["gira", name])


def opened(folder):
    with dg.DagsterInstance.from_config(str(instance_home(Project(folder)))) as instance:
        yield Dagster(folder, instance)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    Project(folder := tmp_path_factory.mktemp("ui")).add("gira")
    for ui in opened(folder):
        (folder / "week.csv").write_text(commuters(), encoding="utf-8")
        (folder / "more.csv").write_text(
            status_file(*(f"s0,2024-04-15 {hour}:00,1" for hour in range(10, 20)))
        )
        assert ui.update(paths=[str(folder / name) for name in ("week.csv", "more.csv")]).success
    return folder


@pytest.fixture
def ui(original, tmp_path):
    yield from opened(shutil.copytree(original, tmp_path / "data"))


def test_an_asset_computes_and_what_is_published_is_one_set(ui):
    assert ui.shown("source_files")["preview"].records[0].data["file_id"] == "2"
    with ui.city.warehouse.transaction() as session:
        session.execute("UPDATE segments SET name = 'spoiled'")
    assert ui.materialize("segments").success
    assert ui.city.value("SELECT count_if(name = 'spoiled') FROM segments") == 0

    assert ui.materialize("segments", segments={"k": 3}).success
    assert ui.tick().run_config["resources"]["gira_run"]["config"]["resume"]
    assert ui.materialize("published").success
    published = {
        name: {
            line.split(",")[0]
            for line in (ui.city.folder / "published" / f"{name}.csv").read_text().splitlines()[1:]
        }
        for name in ("segments", "segment_rebalancing")
    }
    assert len(published["segments"]) == ui.shown("segments")["dagster/row_count"] == 3
    assert published["segment_rebalancing"] == published["segments"]
    assert ui.update().success
    assert ui.shown("segments")["dagster/row_count"] == 2
    assert ui.tick().skip_message == "Nothing is new."


def test_assets_are_in_sync_exactly_when_the_warehouse_is(ui):
    def unsynced():
        data = ui.city.folder.parent
        environment = os.environ | {"BIKESEG_DATA": str(data), "DAGSTER_HOME": str(data / "dagster")}
        command = [
            Path(sys.executable).with_name("dagster-graphql"),
            "-m",
            "bikeseg_pipeline.definitions",
            "-t",
        ]
        asked = subprocess.run(
            [*command, "{assetNodes {assetKey {path} staleStatus}}"], env=environment, capture_output=True
        )
        nodes = json.loads(next(line for line in asked.stdout.splitlines() if line.startswith(b"{")))["data"][
            "assetNodes"
        ]
        return {node["assetKey"]["path"][1] for node in nodes if node["staleStatus"] != "FRESH"}

    assert ui.materialize("segments", segments={"k": 3}).success
    found = unsynced()
    assert {"segment_rebalancing", "published"} <= found
    assert not found & {"station_profiles", "biclusters", "analysis_days", "stations", "raw_trips"}
    assert ui.update(resume=True).success
    assert not unsynced()


def test_each_day_shows_its_own_rows_or_that_it_is_empty(ui):
    with ui.city.warehouse.transaction() as session:
        session.execute("UPDATE station_series SET minutes_known = NULL")
    assert ui.backfill("2024-04-14", "2024-04-17").success
    assert not pipeline.is_unfinished(ui.city.as_run())
    mended = ui.city.rows("SELECT DISTINCT day FROM station_series WHERE minutes_known > 0 ORDER BY 1")
    assert mended == [(date(2024, 4, 14),), (date(2024, 4, 15),)]
    for day in ("2024-04-08", "2024-04-14"):
        shown = ui.shown("enriched_series", day)
        assert (shown["dagster/row_count"], shown["preview"].records[0].data["day"]) == (8 * 72, day)
    assert ui.shown("station_series", "2024-04-17").keys() == {"dagster/row_count", "empty"}

    remove_file(ui.city.warehouse, Path("more.csv"))
    assert ui.update().success
    assert ui.shown("station_series", "2024-04-15")["dagster/row_count"] == 0


def test_a_check_reads_what_is_stored_and_says_what_failed(ui):
    with ui.city.warehouse.transaction() as session:
        session.execute("UPDATE station_segments SET confidence = 2")
    result = ui.materialize(checks={dg.AssetCheckKey(key("station_segments"), "keys_and_ranges")})
    (evaluation,) = result.get_asset_check_evaluations()
    assert not result.success
    assert "confidence out of range" in evaluation.description
    assert ui.city.value("SELECT min(confidence) FROM station_segments") == 2


def test_an_interrupted_backfill_is_finished_and_no_day_stays_red(ui, monkeypatch):
    def interrupted(*_):
        raise OSError("interrupted")

    days = ["2024-04-14", "2024-04-15", "2024-04-16"]
    partitions = ui.definitions.resolve_assets_def(key("station_series")).partitions_def
    with monkeypatch.context() as patched:
        patched.setattr(pipeline, "compute", interrupted)
        assert not ui.materialize("station_series", "enriched_series", days=(days[0], days[-1])).success

    def statuses():
        return {
            status.name
            for status in ui.instance.get_status_by_partition(
                key("station_series"), days, partitions
            ).values()
        }

    assert statuses() == {"FAILED"}
    assert ui.update(**ui.tick().run_config["resources"]["gira_run"]["config"]).success
    assert statuses() == {"MATERIALIZED"}
    assert ui.tick().skip_message == "Nothing is new."


def test_work_that_dagster_did_not_see_is_reported_by_the_next_run(ui):
    ui.city.write("next.csv", status_file("s0,2024-04-20 10:00,1"))
    ui.city.run()
    assert isinstance(ui.tick(), dg.RunRequest)
    assert ui.update().success
    assert ui.shown("station_series", "2024-04-20")["dagster/row_count"] == 8 * 72


def test_the_sensor_starts_no_run_between_those_of_a_backfill(ui, monkeypatch):
    ui.materialize("segments", segments={"k": 3})
    tags, status = {"dagster/backfill": "abc"}, dg.DagsterRunStatus.SUCCESS
    ui.instance.add_run(dg.DagsterRun("gira_backfill", status=status, tags=tags))
    assert "backfill" in ui.tick().skip_message
    monkeypatch.setattr(automation, "SECONDS_BETWEEN_A_BACKFILLS_RUNS", 0)
    assert isinstance(ui.tick(), dg.RunRequest)


def test_history_is_bounded_and_loses_no_asset_or_day(ui, monkeypatch):
    monkeypatch.setattr(history, "RUNS_KEPT", 1)
    monkeypatch.setattr(history, "UPDATES_BETWEEN_FRESH_STARTS", 5)
    (first,) = ui.instance.get_runs()
    by_hand = [ui.materialize(name).run_id for name in ("segments", "stations")]
    for _ in range(4):
        ui.update()
        assert ui.shown("segments")["dagster/row_count"] == 2
        assert ui.shown("station_series", "2024-04-08")["dagster/row_count"] == 8 * 72
    assert len(ui.instance.get_runs()) == 3
    assert [ui.instance.has_run(run_id) for run_id in by_hand] == [False, True]
    assert not list((ui.city.folder.parent / "dagster").rglob(f"{first.run_id}*"))
    check = dg.AssetCheckKey(key("segments"), "keys_and_ranges")
    assert len(ui.instance.event_log_storage.get_asset_check_execution_history(check, limit=9)) == 1
