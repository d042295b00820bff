"""Files are read again when what they were read by changes."""

from datetime import datetime

import pytest

MINE = {
    "kind": "trips",
    "day_first": True,
    "columns": {"started_at": "Los", "ended_at": "Da", "start_station_id": "Eins", "end_station_id": "Zwei"},
}
SWAPPED = MINE | {"columns": MINE["columns"] | {"start_station_id": "Zwei", "end_station_id": "Eins"}}
FILE = "Los,Da,Eins,Zwei\n02/03/2024 08:00,02/03/2024 08:20,A,B\n"
TRIP = "SELECT started_at::TIMESTAMP, start_station_id FROM trips"


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (SWAPPED, (datetime(2024, 3, 2, 8), "B")),
        (MINE | {"timezone": "Europe/Berlin"}, (datetime(2024, 3, 2, 7), "A")),
        (MINE | {"day_first": False}, (datetime(2024, 2, 3, 8), "A")),
    ],
)
def test_a_changed_layout_reaches_files_that_are_loaded(city, tmp_path, layout, expected):
    (elsewhere := tmp_path / "trips.csv").write_text(FILE)
    city.write("other.csv", "station_id,time,bikes\nA,2024-03-02 08:00,1\n")
    assert city.add(layouts={"mine": MINE}).clean(elsewhere).rows(TRIP) == [(datetime(2024, 3, 2, 8), "A")]
    other = city.rows("FROM source_files WHERE kind = 'status'")
    assert city.add(layouts={"mine": layout}).clean().rows(TRIP) == [expected]
    assert city.rows("FROM source_files WHERE kind = 'status'") == other
    assert city.rows("SELECT sum(rows_read), sum(rows_left_out) FROM file_accounts") == [(2, 0)]
    assert "read_as_now_set" not in city.failed_checks()


def test_the_network_s_day_first_reaches_only_files_that_left_it_open(city):
    city.write("open.csv", "station_id,time,bikes\nA,02/03/2024 08:00,1\n")
    settled = city.write("settled.csv", "station_id,time,bikes\nB,13/03/2024 08:00,1\n")
    city.add(day_first=True).clean()
    settled.unlink()
    months = city.add(day_first=False).clean().rows("SELECT station_id, month(day) FROM status ORDER BY 1")
    assert months == [("A", 2), ("B", 3)]
    assert "read_as_now_set" not in city.failed_checks()


def test_a_file_that_is_gone_or_now_refused_keeps_its_rows_and_is_named(city):
    gone, _ = city.write("gone.csv", FILE), city.write("here.csv", FILE.replace("08:", "09:"))
    before = city.add(layouts={"mine": MINE}).clean().rows(f"{TRIP} ORDER BY 1")
    gone.unlink()
    assert city.add(layouts={}).clean().rows(f"{TRIP} ORDER BY 1") == before
    named = city.failed_checks()["read_as_now_set"].first_rows
    assert [row["path"] for row in named] == ["inbox/gone.csv", "inbox/here.csv"]
    assert city.add(layouts={"mine": MINE}).clean().rows(f"{TRIP} ORDER BY 1") == before
    assert not {"read_as_now_set", "no_file_refused"} & city.failed_checks().keys()
