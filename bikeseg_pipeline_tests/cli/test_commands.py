import pytest
from dagster import DagsterInstance

from bikeseg_pipeline_tests.files import contents, status_file
from bikeseg_pipeline_tests.processes import bikeseg, network_in


@pytest.mark.slow
def test_the_demo_runs_the_whole_graph_and_again_changes_no_row(tmp_path, monkeypatch):
    output, errors = bikeseg(tmp_path, "demo")
    assert all(
        word in output for word in ("synthetic", "Residential", "Biclusters", "commuter", "report.html")
    )
    assert "404 Not Found" in errors
    city = network_in(tmp_path, "demo")
    before = contents(city, tables=None)
    assert "nothing new" in bikeseg(tmp_path, "run", "demo")[0]
    assert contents(city, tables=None) == before

    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "dagster"))
    with DagsterInstance.from_config(str(tmp_path / "dagster")) as instance:
        runs = instance.get_runs()
        assert [run.is_success for run in runs] == [True], "a run with nothing to do leaves no record"
        logged = "".join(str(event) for run in runs for event in instance.all_logs(run.run_id))
    assert "dagster/row_count" in logged
    assert not any(
        f"'{rider}'" in logged for (rider,) in city.rows("SELECT DISTINCT rider_id FROM trips LIMIT 300")
    )


def test_add_run_and_remove(tmp_path):
    (tmp_path / "bikeseg.toml").write_text("# Mine\n")
    bikeseg(tmp_path, "add", "my-town", "--timezone", "Europe/Lisbon", "--country", "pt")
    assert (tmp_path / "bikeseg.toml").read_text().startswith("# Mine\n")
    good, bad = tmp_path / "good.csv", tmp_path / "bad.csv"
    good.write_text(status_file("A,2024-01-15 08:00,1"))
    bad.write_text("404 Not Found")
    output, errors = bikeseg(tmp_path, "run", "my-town", good, bad, "--from", "2024-01-01")
    assert "1 loaded, with 1 row; 1 refused" in output
    assert "skipped: no trip has a rider id" in output
    assert "freshness" not in output, "it is an archive"
    assert "weather" not in output, "it is offline"
    assert f"Refused {bad}: it is a server's error message" in errors
    assert "Removed" in bikeseg(tmp_path, "remove", "my-town", "good.csv")[0]
    assert network_in(tmp_path, "my-town").value("SELECT count(*) FROM station_series") == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nowhere"], "bikeseg add nowhere --timezone"),
        (["run", "gira", "missing.csv"], "missing.csv does not exist"),
        (["run", "gira", "--from", "2024-02-01", "--to", "2024-01-01"], "is after the last"),
        (["add", "oslo", "--timezone", "Oslo"], "is not a time zone"),
        (["add", "oslo"], "--timezone"),
        (["add", "oslo", "--timezone", "UTC", "--country", "NOR"], "not a code of two letters"),
        (["run", "gira", "--from", "06/01/2024"], "as 2024-06-01, 2024-06 or 2024"),
        (["run", "gira", "--to", "2024-02-30"], "is no day"),
        (["run", "../zips"], "comes before any path"),
        (["add", "../up", "--timezone", "UTC"], "cannot name a network"),
        (["query", "gira", "SELECT 1"], "has no data"),
        (["run", "gira", "--name", "../up"], "cannot name an analysis"),
        (["run", "gira", "--set", "k=5"], "Did you mean segments.k?"),
        (["compare", "gira", "a", "b"], "has no saved analysis 'a'"),
        (["up"], "no network"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, arguments, message):
    (line,) = bikeseg(tmp_path, *arguments, fails=True)[1].splitlines()
    assert message in line


@pytest.mark.slow
def test_a_period_is_chosen_by_month_and_a_mistake_keeps_the_results(tmp_path):
    city = network_in(tmp_path)
    days = ("01-30", "01-31", "02-01", "02-29", "03-01")
    city.write("a.csv", status_file(*(f"A,2024-{day} {hour}:00,1" for day in days for hour in (10, 12))))
    output = bikeseg(tmp_path, "run", "gira", "--from", "2024-02", "--to", "2024-02")[0]
    assert "2 days, 2024-02-01 to 2024-02-29; --from and --to choose others" in output
    assert "no data from 2024-02-02 to 2024-02-28" in output
    assert "freshness" not in output
    errors = bikeseg(tmp_path, "run", "gira", "--from", "2023", "--to", "2023", fails=True)[1]
    assert "the series runs from 2024-01-30 to 2024-03-01" in errors
    assert city.value("SELECT count(*) FROM analysis_days") == 2

    settings = (tmp_path / "bikeseg.toml").read_text()
    assert (
        "were loaded in Europe/Lisbon" in bikeseg(tmp_path, "add", "gira", "--timezone", "UTC", fails=True)[1]
    )
    assert (tmp_path / "bikeseg.toml").read_text() == settings


def test_settings_that_cannot_be_amended_safely_are_left_alone(tmp_path):
    text = 'networks.a.timezone = "UTC"\nnetworks.a.segments.k = 3\n'
    (tmp_path / "bikeseg.toml").write_text(text)
    assert "as a section" in bikeseg(tmp_path, "add", "a", "--feed", "http://127.0.0.1/", fails=True)[1]
    assert (tmp_path / "bikeseg.toml").read_text() == text


def test_a_wrong_setting_is_named(tmp_path):
    (tmp_path / "bikeseg.toml").write_text("[networks.gira.segments]\nkk = 3\n")
    assert "segments.kk: no such setting" in bikeseg(tmp_path, "run", "gira", fails=True)[1]
