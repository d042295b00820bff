"""Good results are never replaced by bad ones: the run fails, says why, and keeps them."""

import shutil

import pytest

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline_tests.conftest import City
from bikeseg_pipeline_tests.towns import commuters


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("last results")
    (folder / "week.csv").write_text(commuters(), encoding="utf-8")
    return City(folder / "town", {"timezone": "Europe/Lisbon"}).run(folder / "week.csv")


@pytest.fixture
def town(original, tmp_path):
    return City(shutil.copytree(original.folder, tmp_path / "town"), original.settings)


def published(city):
    return {path.name: path.read_bytes() for path in (city.folder / "published").glob("*.*")}


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"segments": {"k": 500}}, "k is 500, but only 8 stations"),
        ({"segments": {"signal": "flow"}}, "with the new settings, the period has no trips"),
        ({"from_day": "2030-01-01"}, "no day of the period has data"),
    ],
)
def test_settings_that_cannot_work(original, town, settings, why):
    for run in (lambda: town.run(**settings), town.add(**settings).run, town.run):
        with pytest.raises(BikesegError, match=why):
            run()
    assert published(town) == published(original)
    assert town.rows("FROM station_segments") == original.rows("FROM station_segments")


def test_a_failed_check_undoes_its_step_and_publishes_nothing(original, town, monkeypatch):
    with town.warehouse.transaction() as session:
        session.execute("INSERT INTO station_profiles FROM station_profiles LIMIT 1")
    with pytest.raises(BikesegError, match=r"keys_and_ranges failed.*station_profiles: repeated key"):
        town.add(credit="Town Bikes").run()

    with town.warehouse.transaction() as session:
        session.execute("UPDATE raw_status SET bikes = -1 WHERE row_number = 9")
    with pytest.raises(BikesegError, match="status: bikes out of range"):
        town.add(hold_minutes=60).run()
    assert town.value("SELECT min(bikes) FROM status") == 0
    assert published(town) == published(original)


def test_a_missing_warehouse_is_made_again_only_from_all_its_files(original, town):
    town.warehouse.path.unlink()
    town.write("next.csv", commuters("2024-04-15", days=1))
    with pytest.raises(BikesegError, match=r"warehouse.duckdb is missing.*\(week.csv\)"):
        town.run()
    assert published(town) == published(original)
    with pytest.raises(BikesegError, match="is missing"):
        town.run(town.write("week.csv", commuters(days=2)))
    (town.folder / "inbox" / "week.csv").unlink()
    assert town.load(original.folder.parent / "week.csv").value("SELECT count(*) FROM analysis_days") == 8


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"not a database" * 999,
        lambda content: content[: len(content) // 2],
        lambda content: content[:20_000] + bytes(len(content) - 20_000),
    ],
)
def test_a_damaged_warehouse_is_named_with_the_way_back(original, town, damage):
    file = town.warehouse.path
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(BikesegError, match=rf"{file} is damaged.*move it away and load your files again"):
        town.add(hold_minutes=60).run()
    assert published(town) == published(original)
