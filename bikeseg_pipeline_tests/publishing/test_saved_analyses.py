"""Saving analyses from the command line and the launchpad, and comparing two."""

import io
import re
import shutil
import tomllib
from urllib.parse import unquote

import dagster as dg
import duckdb
import pandas as pd
import pytest

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.cli.assignments import parse_assignments
from bikeseg_pipeline.cli.comparing import print_comparison
from bikeseg_pipeline.cli.querying import print_query
from bikeseg_pipeline.cli.running import run_network
from bikeseg_pipeline.defs.instance import update_network
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.project import Project, checked_network, with_overrides
from bikeseg_pipeline.publishing import saved
from bikeseg_pipeline.publishing.comparison.reading import compare
from bikeseg_pipeline.warehouse.step import Run
from bikeseg_pipeline_tests.towns import HOSTILE, commuters

FIRST = {"from_day": "2024-04-08", "to_day": "2024-04-14"}
SECOND = {"from_day": "2024-04-15", "to_day": "2024-04-21"}


@pytest.fixture(scope="module")
def two_weeks(tmp_path_factory):
    """In the second week s0 and s1 are always full, s6 has gone, and s7 is called s8."""
    project = Project(tmp_path_factory.mktemp("saved"))
    project.add("town", timezone="Europe/Lisbon")
    later = pd.read_csv(io.StringIO(commuters("2024-04-15"))).query("station_id != 's6'")
    later.loc[later.station_id.isin(["s0", "s1"]), "bikes"] = 20
    later.loc[later.station_id == "s7", ["station_id", "name", "lat"]] = "s8", "Harbour", 38.8
    (project.folder / "town/inbox/first.csv").write_text(commuters("2024-04-08"))
    later.to_csv(project.folder / "town/inbox/second.csv", index=False)
    run_network(project, "town", settings=FIRST | {"segments.k": 2})
    run_network(project, "town", settings=SECOND, save_as="São João")
    return project


@pytest.fixture
def project(two_weeks, tmp_path):
    return Project(shutil.copytree(two_weeks.folder, tmp_path / "data"))


def saved_days(project):
    days = {}
    for database in project.folder.glob("town/published/analyses/*/results.duckdb"):
        assert database.with_name("report.html").exists()
        with duckdb.connect(database, read_only=True) as results:
            days[database.parent.name] = results.sql("SELECT count(*) FROM analysis_days").fetchall()[0][0]
    return days


UNNAMED = "2024-04-08_2024-04-14_segments.k=2"
BOTH = {UNNAMED: 7, "São João": 7}


def test_later_runs_leave_saved_analyses_alone_and_a_name_saves_the_standing_one(project, capsys):
    run_network(project, "town")
    assert saved_days(project) == BOTH
    assert "Saved" not in capsys.readouterr().out
    run_network(project, "town", save_as="all")
    assert saved_days(project) == BOTH | {"all": 14}
    assert str(project.folder / "town/published/analyses/all/report.html") in capsys.readouterr().out


def test_a_query_reaches_saved_analyses_by_their_names(two_weeks, capfd):
    first_days = f'FROM "{UNNAMED}".analysis_days AS a, "são joão".analysis_days AS b SELECT min(a.day) x, min(b.day) y'
    print_query(two_weeks.warehouse("town"), first_days, as_csv=True)
    assert capfd.readouterr().out == "x,y\n2024-04-08,2024-04-15\n"


def test_a_killed_run_is_saved_by_the_run_that_finishes_it(project):
    run = Run(project.warehouse("town"))
    pipeline.announce(run, SECOND, "killed")
    assert pipeline.is_unfinished(run)
    update_network(project, "town", {"resume": True})
    assert saved_days(project) == BOTH | {"killed": 7}
    assert not pipeline.is_unfinished(run)


def test_the_launchpad_makes_settings_the_networks_own_only_if_they_work(project):
    def own():
        return tomllib.loads(project.settings_file.read_text())["networks"]["town"]

    with pytest.raises(dg.Failure):
        update_network(project, "town", {"make_default": True, "name": "bad", "segments": {"k": 500}})
    assert own() == {"timezone": "Europe/Lisbon"}
    project.add("town", to_day="2024-04-14", biclusters={"delta": 0.01})
    update_network(project, "town", {"make_default": True, "to_day": None, "biclusters": {"search": "paper"}})
    assert own() == {"timezone": "Europe/Lisbon", "biclusters": {"delta": 0.01, "search": "paper"}}
    assert not pipeline.has_work(Run(project.warehouse("town")))
    assert saved_days(project) == BOTH


def test_a_comparison_has_the_figures_worked_out_by_hand(two_weeks):
    found = compare(two_weeks.folder / "town", UNNAMED, "São João")
    measures = found.measures.set_index("measure")
    assert measures.loc["stations_in_service", ["before", "after"]].tolist() == pytest.approx(
        [8, 7], abs=0.02
    )
    # The 80 bikes are all docked, but for s1's 20 from 18:00 to 23:00 on five days.
    assert measures.before["docked_bikes"] == pytest.approx(80 - 20 * 25 / 168)
    # s0, s2 and s3 are empty for 50 hours, s1 for 75, and the four others for 118.
    assert measures.before["minutes_empty"] == pytest.approx(60 * (3 * 50 + 75 + 4 * 118) / 8 / 7)
    statuses = found.stations.groupby("status").station_id.agg(list).to_dict()
    assert statuses == {
        "changed": ["s1", "s0"],
        "new": ["s8"],
        "gone": ["s6", "s7"],
        "unchanged": ["s2", "s3", "s4", "s5"],
    }
    assert found.stations.description.iloc[1] == "from 0 % to 100 % full on working days, 08:00 to 11:00"


def test_a_comparison_is_printed_and_published_with_names_as_text(project, capsys):
    print_comparison(project, "town", UNNAMED, "Sa\N{COMBINING TILDE}o Jo\u00e3o")
    output = capsys.readouterr().out
    assert output.startswith("Fleet")
    assert "2 of 6 changed by more than they vary within a period; 1 new; 2 gone" in output
    (folder,) = project.folder.glob("town/published/comparisons/*")
    links = re.findall(r'<a href="([^"]*/[^"]*)"', (project.folder / "town/published/index.html").read_text())
    assert [(project.folder / "town/published" / unquote(link)).is_file() for link in links] == [True] * 5
    assert HOSTILE[0] not in (folder / "report.html").read_text()
    assert "'=1+1" in set(pd.read_csv(folder / "station_changes.csv").name)
    with pytest.raises(BikesegError, match=f"It has: {UNNAMED}, São João"):
        print_comparison(project, "town", "spring", UNNAMED)


@pytest.mark.parametrize(
    "name", ["", ".", "..", "../up", "a/b", "a\\b", "/tmp", "-x", "a.", "a\n", "c:x", "é" * 61]
)
def test_a_name_cannot_leave_its_folder(name, tmp_path):
    with pytest.raises(BikesegError, match="cannot name an analysis"):
        saved.folder_of(tmp_path, name)


def test_any_settings_give_a_default_name_of_their_own(two_weeks):
    with two_weeks.warehouse("town").reading() as session:
        values = (3, None, ["a"], ["b"], "../../x", "x" * 500, "y" * 500)
        names = {saved.checked_name(saved.default_name(session, {"riders.x": value})) for value in values}
        assert saved.default_name(session, {"dask_scheduler": "tcp://secret"}) == "2024-04-15_2024-04-21"
    assert len(names) == len(values)


def test_assignments_become_settings():
    network = checked_network({"timezone": "UTC", "segments": {"k": 4}}, "")
    given = ["segments.k=", "biclusters.delta = 0.02", "biclusters.day_effect=none", "to_day='2024-05-01'"]
    changed = with_overrides(network, parse_assignments(given, network))
    assert (changed.segments.k, changed.biclusters.delta, changed.biclusters.day_effect) == (
        None,
        0.02,
        "none",
    )
    assert str(changed.to_day) == "2024-05-01"
    for wrong in ("segments.k", "segments=4", "to_day.x=1", "timezone=UTC", "segments.k=[1"):
        with pytest.raises(BikesegError):
            parse_assignments([wrong], network)


def test_an_analysis_does_not_differ_from_itself(two_weeks):
    found = compare(two_weeks.folder / "town", UNNAMED, UNNAMED)
    assert set(found.stations.status) == {"unchanged"}
    assert not found.measures.is_clear.any()


def test_trips_are_compared_where_there_are_no_readings(new_city):
    city = new_city("trips")
    days = pd.date_range("2024-04-08", periods=14)
    rides = [
        f"{day + pd.Timedelta(hours=8, minutes=n)},{day + pd.Timedelta(hours=8, minutes=n + 10)},{start},{end}"
        for day in days
        for start, end, count in (("a", "b", 20), ("c", "d", 20), (*("ef" if day.day < 15 else "fe"), 10))
        for n in range(count)
    ]
    city.write("trips.csv", "\n".join(["started_at,ended_at,start_station_id,end_station_id", *rides]))
    for name, period in (("first", FIRST), ("second", SECOND)):
        run = city.as_run()
        with pipeline.taking_turns(run):
            pipeline.announce(run, period, name)
            pipeline.update(run, period)
    found = compare(city.folder, "first", "second")
    assert found.measures.set_index("measure").after.to_dict() == {"stations_with_trips": 6, "trips": 50}
    assert sorted(found.stations.query("status == 'changed'").station_id) == ["e", "f"]
