"""`bikeseg inspect`, and the refusals that lead to it."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from bikeseg_pipeline.cli.commands import app
from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.project import Project
from bikeseg_pipeline_tests.ingest.reading import CASES, read, read_path, utc


class City:
    def __init__(self, folder):
        self.folder, self.project = folder, Project(folder)
        self.project.add("city", timezone="Europe/Berlin")

    def file(self, content, name="file"):
        (path := self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def inspect(self, path, *options):
        """The output and the error, if any."""
        result = CliRunner().invoke(app, ["inspect", "city", str(path), *options])
        return result.output + (f"Error: {result.exception}" if result.exception else "")

    def rows(self, path):
        return read_path(path, self.project.network("city"), self.folder)

    def saved(self, path, *options):
        with pytest.raises(FileRefused, match="bikeseg inspect"):
            self.rows(path)
        assert "Saved as" in self.inspect(path, "--save", *options)
        rows = self.rows(path)
        assert not rows.fault.count()
        return rows


@pytest.fixture
def city(tmp_path, monkeypatch):
    monkeypatch.setenv("BIKESEG_DATA", str(tmp_path))
    return City(tmp_path)


@pytest.mark.parametrize("path", sorted(CASES.glob("unknown_trips_*/*")), ids=lambda path: path.name)
def test_unknown_trips(city, path):
    city.project.add("city", timezone="Asia/Seoul" if "trips_2" in str(path) else None)
    trips = city.saved(path)
    assert (trips.ended_at - trips.started_at).between("8min", "18min").sum() == 30
    # The second trip begins where the first ended.
    assert trips.end_station_id[0] == trips.start_station_id[1]
    assert trips.end_station_id.nunique() == trips.end_name.nunique() == 5


def test_a_placeholder_is_not_counted_as_a_station(city):
    output = city.inspect(CASES / "unknown_trips_3/wroclaw.csv")
    assert "with 5 station ids" in output
    assert "No station   Poza stacją" in output


def test_unknown_status(city):
    rows = city.saved(CASES / "unknown_status/valenbici.csv")
    assert (len(rows), rows.bikes.sum(), rows.docks.sum(), {*rows.capacity}) == (30, 135, 465, {20})
    assert rows[["station_id", "lat", "lon"]].iloc[1].tolist() == ["2", 39.41, -0.31]


@pytest.mark.parametrize("path", sorted(CASES.glob("unknown_lists/*")), ids=lambda path: path.name)
def test_unknown_lists(city, path):
    rows = city.saved(path)
    assert (rows.kind[0], rows.name[0], rows.station_id.nunique(), rows.lat.count()) == (
        "stations",
        "Alder St",
        5,
        5,
    )


def test_a_lists_names_do_not_stand_in_for_ids_under_an_unknown_header(city):
    content = (CASES / "list_ids/healthyride_stations.csv").read_text().replace("StationNum", "Nummer")
    assert city.saved(city.file(content)).station_id[0] == "1000"


def test_a_saved_list_does_not_take_readings_for_a_list(city):
    city.saved(path := CASES / "unknown_lists/austin_stations.csv")
    assert city.rows(city.file(pd.read_csv(path).assign(bikes=3).to_csv(index=False))).kind[0] == "status"


def test_one_column_per_station(city):
    rows = city.saved(CASES / "one_column_per_station/bicikelj.csv")
    assert (len(rows), rows.station_id.nunique()) == (150, 5)
    assert rows.query("station_id == 'BIRCH AVE'").bikes[:3].tolist() == [3, 4, 5]


def test_stations_beside_weather_are_not_read_as_weather_alone(city):
    table = pd.read_csv(CASES / "one_column_per_station/bicikelj.csv").assign(temp=21.5, rain=0)
    weather = table[["timestamp", "temp"]].assign(dwpt=11.2, coco=3, snow=0, tsun=40, year=2022)
    assert set(city.rows(city.file(weather.to_csv(index=False))).temperature_c) == {21.5}
    rows = city.saved(city.file(table.to_csv(index=False)))
    assert (len(rows), rows.station_id.nunique()) == (150, 5)


def test_one_column_per_station_by_ids(city):
    table = pd.read_csv(CASES / "one_column_per_station/bicikelj.csv")
    rows = city.saved(city.file(table.set_axis(["Zeit", *range(101, 106)], axis=1).to_csv(index=False)))
    assert list(rows.station_id[:2]) == ["101", "102"]


def test_time_in_the_files_name(city):
    first, second = sorted(CASES.glob("time_in_file_name/*"))
    rows = pd.concat([city.saved(first), city.rows(second)])
    assert list(rows.time) == [utc("2015-06-30 22:00")] * 5 + [utc("2015-06-30 22:30")] * 5


def test_a_date_in_three_columns(city):
    rows = city.saved(CASES / "weather_in_three_columns/fmi.csv")
    assert list(rows.time) == list(pd.date_range(utc("2019-06-01"), periods=36, freq="h"))
    assert rows.temperature_c[0] == 10.5


def test_readings_with_their_time_in_four_columns(city):
    rows = [(2024, 5, 13, hour, f"S{n}", (hour * 5 + n) % 9) for hour in range(12) for n in range(4)]
    table = pd.DataFrame(rows, columns=["Jahr", "Monat", "Tag", "Stunde", "row_number", "Räder"])
    found = city.saved(city.file(table.to_csv(index=False)))
    assert found[["station_id", "time", "bikes"]].iloc[5].tolist() == ["S1", utc("2024-05-12 23:00"), 6]


@pytest.mark.parametrize("seed", range(4))
def test_trips_in_any_order_of_columns(city, seed):
    """Only the bikes, which stay where they were left, tell the start from the end."""
    chance = np.random.default_rng(seed)
    path = chance.integers(100, 130, (20, 21))
    start = pd.Timestamp("2024-05-13") + pd.to_timedelta(np.tile(np.arange(20), 20) * 7200 + 61, "s")
    table = pd.DataFrame(
        {
            "a": start,
            "b": start + pd.to_timedelta(chance.integers(200, 2000, 400), "s"),
            "c": path[:, :-1].ravel(),
            "e": path[:, 1:].ravel(),
            "f": np.repeat(np.arange(5000, 5020), 20),
            "g": chance.uniform(0, 9, 400).round(2),
        }
    )
    trips = city.saved(city.file(table[chance.permutation(table.columns)].to_csv(index=False)))
    assert list(trips.start_station_id.astype(int)) == list(table.c)
    assert list(trips.ended_at.dt.tz_convert("Europe/Berlin").dt.tz_localize(None)) == list(table.b)


DOCKS_FIRST = "Ort,Zeit,Frei,Belegt\n" + "".join(
    f"S{station},2024-05-13 0{hour}:00,{15 + station - bikes},{bikes}\n"
    for hour in range(8)
    for station in range(4)
    for bikes in [(hour * 3 + station) % 7]
)


def test_what_values_cannot_tell_is_asked_and_not_saved(city):
    path, settings = city.file(DOCKS_FIRST), city.project.settings_file.read_text()
    output = city.inspect(path, "--save")
    assert "whether bikes is 'Frei' or 'Belegt'" in output
    assert "Error" in output
    assert "lacks a header" in city.inspect(path, "--save", "--column", "bikes=Fahrräder")
    assert city.project.settings_file.read_text() == settings
    assert city.saved(path, "--column", "bikes=Belegt")[["bikes", "docks"]].iloc[1].tolist() == [1, 15]


def test_a_guess_is_shown_but_loads_only_once_saved(city):
    output = city.inspect(path := CASES / "unknown_trips_1/b.csv")
    for shown in ("trips", "DATE_UNTIL", "Europe/Berlin", "2016-05-13 06:03", "30 would be loaded", "--save"):
        assert shown in output
    city.saved(path)


def test_a_saved_layout_can_be_corrected(city):
    city.project.settings_file.write_text("# Mine.\n" + city.project.settings_file.read_text())
    city.saved(path := CASES / "unknown_trips_1/b.csv")
    city.inspect(path, "--column", "rider_id=CUSTOMER_HAL_ID", "--save")
    assert (city.rows(path).rider_id[0], len(city.project.network("city").layouts)) == ("C0", 1)
    assert city.project.settings_file.read_text().startswith("# Mine.")


@pytest.mark.parametrize(
    "settings",
    [
        '[networks.city]\ntimezone = "UTC"\nlayouts.old.kind = "products"\n[networks.other]\ntimezone = "UTC"',
        'networks.city.timezone = "UTC"\nnetworks.other.timezone = "UTC"',
    ],
)
def test_saving_keeps_settings_that_are_written_with_dots(city, settings):
    city.project.settings_file.write_text(settings)
    city.saved(CASES / "unknown_status/valenbici.csv")
    assert city.project.settings_file.read_text().startswith(settings)


def test_settings_that_cannot_take_a_layout_are_left_alone(city):
    city.project.settings_file.write_text(settings := 'networks.city = { timezone = "UTC" }')
    assert "not in braces" in city.inspect(CASES / "unknown_status/valenbici.csv", "--save")
    assert city.project.settings_file.read_text() == settings


def test_a_known_file_shows_what_would_be_left_out(city):
    city.project.add("city", timezone="America/Mexico_City")
    output = city.inspect(CASES / "spoiled_first_cell/2022-10_start_mangled.csv", "--save")
    assert "1: no time that can be read" in output
    assert not city.project.network("city").layouts


def test_files_with_one_header_have_one_reason(tmp_path):
    def reason(content):
        with pytest.raises(FileRefused) as refusal:
            read(tmp_path, content)
        return str(refusal.value)

    assert (
        reason(DOCKS_FIRST) == reason(DOCKS_FIRST[:69] + "\n") != reason(DOCKS_FIRST.replace("Ort", "Platz"))
    )


def named_sheets(*rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Muster"
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


RIDES = [
    {"ab": f"2024-05-13 0{n}:00", "an": f"2024-05-13 0{n}:10", "x": f"S{n % 3}", "y": f"S{n % 4}"}
    for n in range(8)
]
BELOW = "".join(f"K-AAA{n}11;Eva;Beispiel;{';'.join(ride.values())}\n" for n, ride in enumerate(RIDES))
PERSONAL = {
    "a row longer than its header": "Kunde;Vorname;Nachname\nK-DDD444;Max;Muster;\n",
    "no header": "K-DDD444;Max;Muster\nK-EEE555;Eva;Beispiel\nK-FFF666;Udo;Probe\nK-GGG777;Ida;Fall\n",
    "taps without a header": "K-DDD444;Muster;15 Jan 2024 8h00;Markt\n" * 5,
    "a first row without times": f"K-DDD444;Max;Muster;unknown;unknown;S1;S2\n{BELOW}",
    "a first row of words only": f"Ohne;Max;Muster;;;Markt;Dom\n{BELOW}",
    "like a server's error": "404 Max Muster\n",
    "keyed by rider": json.dumps({"K-DDD444": {"name": "Max"}, "Muster": {"name": "Eva"}}),
    "values keyed by rider": json.dumps({"K-DDD444": "Max", "Muster": "2024-05-13 08:00"}),
    "trips keyed by rider": json.dumps({"K-DDD444": RIDES, "Muster": RIDES}),
    "lines keyed by rider": "".join(json.dumps({f"Muster{n}": ride}) + "\n" for n, ride in enumerate(RIDES)),
    "a sheet for each rider": named_sheets(("K-DDD444", "Max")),
}


@pytest.mark.parametrize("way", PERSONAL)
def test_nothing_about_a_person_is_quoted(city, way):
    path = city.file(PERSONAL[way])
    with pytest.raises(FileRefused) as refusal:
        city.rows(path)
    said = str(refusal.value) + city.inspect(path, "--save") + city.project.settings_file.read_text()
    assert not [word for word in ("DDD444", "Max", "Muster") if word in said]
