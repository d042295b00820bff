"""Files through the loader and the cleaning, as far as the series."""

import gzip
import os
import random

import pytest

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.ingest import delimited, loader, raw_writer, small_files
from bikeseg_pipeline.ingest.files import changed_files
from bikeseg_pipeline.ingest.removal import remove_file
from bikeseg_pipeline_tests.files import contents, random_readings, random_trips, status_file, trip_file
from bikeseg_pipeline_tests.ingest.test_formats import SAVED, zipped
from bikeseg_pipeline_tests.ingest.test_layouts import STATUS, TRIPS

DAY = "2024-01-15"


def changed(city, *paths):
    with city.warehouse.reading() as session:
        return changed_files(session, city.folder, paths)


def left_out(city):
    assert "rows_add_up" not in city.failed_checks()
    return dict(city.rows("SELECT reason, sum(rows) FROM rejected_rows GROUP BY ALL"))


def test_bad_files_are_named_and_the_others_load(city):
    good = status_file(f"A,{DAY} 08:00,1")
    city.write("poll.csv", "404 Not Found")
    city.write("cut.csv.gz", gzip.compress(good.encode())[:-10])
    city.write("times.csv", status_file("A,yesterday,1"))
    city.write("copying.csv.part", good[:10])
    city.write(
        "all.zip", zipped({"a.csv": good, "__MACOSX/._a.csv": "\0", "README.txt": "Hello", "b.csv": "x"})
    )
    city.load()
    assert city.rows("SELECT path, member, state FROM source_files ORDER BY ALL") == [
        ("inbox/all.zip", "README.txt", "passed over"),
        ("inbox/all.zip", "__MACOSX/._a.csv", "passed over"),
        ("inbox/all.zip", "a.csv", "loaded"),
        ("inbox/all.zip", "b.csv", "refused"),
        ("inbox/cut.csv.gz", "", "refused"),
        ("inbox/poll.csv", "", "refused"),
        ("inbox/times.csv", "", "refused"),
    ]
    assert city.value("SELECT count(*) FROM status") == 1
    assert city.failed_checks()["no_file_refused"].failing_rows == 4
    assert city.load().computed == []


def test_a_large_file_that_fails_late_leaves_nothing(city, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4096)
    monkeypatch.setattr(loader, "ROWS_OF_A_LARGE_FILE", 200)
    monkeypatch.setattr(raw_writer, "ROWS_TYPED_AT_ONCE", 100)
    city.write("a.csv", status_file(f"A,{DAY} 08:00,1"))
    city.write("b.csv", status_file(*random_readings(0, DAY, 9))[:-8])
    city.write("c.csv", status_file(f"C,{DAY} 08:00,1"))
    city.load()
    assert city.rows(
        "SELECT station_id FROM raw_status UNION SELECT station_id FROM stations ORDER BY 1"
    ) == [("A",), ("C",)]


def test_an_archive_of_small_files_whose_stations_never_recur_is_refused(city):
    days = {
        f"{day}.csv": status_file(*(f"{day}-{n},2024-01-{day:02} 08:00,1" for n in range(200)))
        for day in range(1, 21)
    }
    city.write("all.zip", zipped(days))
    city.write("one poll.csv", status_file(*(f"{n},{DAY} 08:{n % 60:02},1" for n in range(4000))))
    refused = "SELECT DISTINCT path, reason FROM source_files WHERE state = 'refused'"
    assert city.run(up_to=["source_files"]).rows(refused) == [
        ("inbox/all.zip", "its column 'station_id' holds no stations: 4,000 of its values occur only once")
    ]


def test_a_refused_file_is_tried_again_with_new_settings(city):
    city.write("a.csv", status_file("A,2/3/2024 08:00,1"))
    assert city.load().value("SELECT state FROM source_files") == "refused"
    assert city.add(day_first=True).load().rows("SELECT state FROM source_files") == [("loaded",)]


def test_each_faulty_trip_is_counted_under_its_reason(city):
    at = f"{DAY} 08:00:50"
    rows = [
        *(
            f"{at},{DAY} 08:10,20246,B,F,1984,",
            f"{at},{DAY} 08:11,20246.0,,F,1984,",
            f"{at},{DAY} 08:12,NUL,B,M,1984,",
        ),
        *(
            f"{at},{DAY} 08:05,B,B,F,1984,",
            f"{at},{DAY} 08:01:20,B,B,F,1984,",
            f"{at},{DAY} 07:00,B,20246,F,1984,",
        ),
        *(f"{at},{DAY} 08:10,,,F,1984,", f"{at},{DAY} 08:10,B,D,F,1984,Main Depot", "Total,,,,,1984,"),
        *(f"{at},{DAY} 08:10,B,U,F,1984,Union Depot", f"{at},{DAY} 08:10,B,B,F,1984,x,y"),
    ]
    city.write("trips.csv", trip_file(*rows, more=",gender,birth year,end_station_name"))
    assert left_out(city.load()) == dict.fromkeys(
        [
            *("false start", "ends before it starts", "no station at either end", "depot or test station"),
            *("no time that can be read", "does not fit the header's columns"),
        ],
        1,
    )
    flows = "SELECT station_id, sum(departures), sum(arrivals) FROM station_series GROUP BY ALL ORDER BY ALL"
    assert city.rows(flows) == [("20246", 2, 0), ("B", 2, 3), ("U", 0, 1)]
    assert "few_rows_rejected" in city.failed_checks()
    tables = [name for (name,) in city.rows("SHOW TABLES") if name not in ("known_files", "table_versions")]
    assert not city.value(
        " UNION ALL ".join(
            f"SELECT 1 FROM {t} AS r WHERE r::VARCHAR SIMILAR TO '.*: .?1984.*'" for t in tables
        )
        + " UNION ALL SELECT 0"
    )


def test_a_trip_counts_once_across_files_and_twice_within_one(city):
    twice = f"{DAY} 08:00:10,{DAY} 08:10:10,A,B,1E5"
    city.write("a.csv", trip_file(twice, twice, more=",ride_id"))
    city.write("copy of a.csv", trip_file(twice, twice, more=",ride_id"))
    city.write(
        "0 resaved.csv", trip_file(*["1/15/2024 8:00,1/15/2024 8:10,A,B,1.00E+05"] * 2, more=",ride_id")
    )
    city.write("a friend.csv", trip_file(f"{DAY} 08:00:40,{DAY} 08:10:20,A,B,7", more=",ride_id"))
    for ride in (8, 9):
        city.write(f"part {ride}.csv", trip_file(f"{DAY} 09:00,{DAY} 09:10,A,B,{ride}", more=",ride_id"))
    assert left_out(city.load()) == {"also in another file": 4}
    starts = city.rows("SELECT strftime(started_at, '%H:%M:%S') FROM trips ORDER BY 1")
    assert starts == [("08:00:10",), ("08:00:10",), ("08:00:40",), ("09:00:00",), ("09:00:00",)]


def month_of_trips(month, ids, names, lats):
    rows = [
        f"2024-{month}-{day:02} 08:00,2024-{month}-{day:02} 08:10,{station},,{name},{lat},-9.1"
        for day in range(1, 29)
        for station, name, lat in zip(ids, names, lats, strict=True)
    ]
    return trip_file(*rows, more=",start_station_name,start_lat,start_lng")


def test_new_ids_are_joined_where_name_and_place_agree(city):
    names = ["Quay", "Park", "Hill", "Twin", "Twin"]
    city.write(
        "1.csv", month_of_trips("01", ["1", "2", "5379.10", "8", "9"], names, [38.1, 38.2, 38.3, 38.4, 38.4])
    )
    city.load()
    city.write(
        "2.csv",
        month_of_trips("02", ["Q", "P", "5379.1", "8", "9"], names, [38.1002, 38.25, 38.3, 38.4, 38.4]),
    )
    departures = dict(city.load().rows("SELECT station_id, sum(departures) FROM station_series GROUP BY ALL"))
    assert departures == {"Q": 56, "2": 28, "P": 28, "5379.10": 56, "8": 56, "9": 56}
    assert "ids_carry_on" not in city.failed_checks()


def test_without_positions_a_name_that_passes_to_a_new_id_joins_them(city):
    city.write("1.csv", month_of_trips("01", "1289", ["Quay", "Park", "Twin", "Twin"], [""] * 4))
    city.write("2.csv", month_of_trips("02", "QP89", ["Quay", "Park", "Twin", "Twin"], [""] * 4))
    departures = dict(city.load().rows("SELECT station_id, sum(departures) FROM station_series GROUP BY ALL"))
    assert departures == dict.fromkeys("QP89", 56)


@pytest.mark.parametrize(
    ("zone", "lon", "fits"),
    [("America/New_York", -3.2, False), ("Europe/Madrid", -8.7, True), ("Pacific/Apia", -171.8, True)],
)
def test_a_time_zone_far_from_the_stations_fails_a_check(new_city, zone, lon, fits):
    city = new_city("city", timezone=zone)
    city.write("stations.csv", f"station_id,name,lat,lon\n1,Quay,40,{lon}\n")
    assert ("timezone_fits" not in city.load().failed_checks()) == fits


def test_new_ids_that_cannot_be_joined_fail_a_check(city):
    city.write("1.csv", month_of_trips("01", "123", "abc", [38.1, 38.2, 38.3]))
    city.write("2.csv", month_of_trips("02", "456", "def", [38.1, 38.2, 38.3]))
    assert "ids_carry_on" in city.load().failed_checks()


def test_gira_twins_and_names(city):
    rows = [
        f"1,103 - Jardim,4,10,active,{DAY} 08:00:00",
        f"388,103 - Jardim,0,10,repair,{DAY} 08:05:00",
        "210,103 - Jardim,0,0,repair,2022-04-07 11:56:26",
        f"1,103 - Jardim da Água,4,10,active,{DAY} 08:10:00",
        f"1,103,4,10,active,{DAY} 08:15:00",
        f"1,103,0,10,repair,{DAY} 08:30:00",
        f"9,999 - Never open,0,10,repair,{DAY} 08:00:00",
    ]
    city.write(
        "a.csv", "id_expl,desig_comercial,num_bicicletas,num_docas,estado,update_date\n" + "\n".join(rows)
    )
    assert city.load().rows("SELECT station_id, name FROM stations") == [("103", "Jardim da Água")]
    known = city.rows(
        "SELECT bikes, minutes_known, minutes_empty FROM station_series WHERE bikes NOT NULL ORDER BY slot_start"
    )
    assert known == [(4, 20, 0), (4, 10, 0)]
    assert city.value("SELECT count(DISTINCT day) FROM station_series") == 1
    city.write("list.csv", "station_id,name\n103,Official name\n")
    assert city.load().value("SELECT name FROM stations") == "Official name"


def test_a_list_that_comes_later_gives_the_capacity(city):
    city.write("a.csv", f"station_id,time,bikes,docks\nA,{DAY} 08:00,4,0\n")
    slot = "SELECT DISTINCT fill, minutes_full FROM enriched_series WHERE bikes NOT NULL"
    assert city.load().rows(slot) == [(1, 20)]
    city.write("list.csv", "station_id,capacity\nA,16\n")
    assert city.load().rows(slot) == [(0.25, 20)]


def hourly(first_day, days, bikes, stations="AB"):
    return [
        f"{s},2024-01-{first_day + d} {h:02}:00,{bikes}"
        for d in range(days)
        for h in range(24)
        for s in stations
    ]


def test_a_new_version_replaces_only_the_time_that_it_covers(city, new_city):
    city.write("other.csv", status_file(*hourly(10, 3, 9, "Z")))
    city.write("a.csv", status_file(*hourly(10, 3, 1, "ABC")))
    city.load()
    corrected = [row for row in hourly(11, 1, 2) if " 12:00" not in row]
    city.write("a.csv", status_file(*corrected))
    assert left_out(city.load()) == {"replaced by a newer version": 72}

    clean = new_city("clean")
    clean.write(
        "a.csv",
        status_file(*hourly(10, 3, 9, "Z"), *hourly(10, 1, 1, "ABC"), *corrected, *hourly(12, 1, 1, "ABC")),
    )
    assert contents(city) == contents(clean.load())

    city.write("a.csv", "404 Not Found")
    assert contents(city.load()) == contents(clean)


def test_a_reissued_file_also_drops_its_first_and_last_trips(city):
    trips = random_trips(0, DAY, 5)
    city.write("a.csv", trip_file(*trips))
    city.load()
    city.write("a.csv", trip_file(*trips[1:-1:2]))
    assert city.load().value("SELECT count(*) FROM trips") == len(trips[1:-1:2])


def test_a_poll_that_is_overwritten_builds_a_history(city):
    for minute in (10, 20, 30):
        city.write(
            "latest.csv",
            status_file(f"A,{DAY} 08:{minute}:00,1", f"B,{DAY} 08:{minute}:05,1", "C,2023-01-01 10:00,1"),
        )
        city.load()
    assert city.value("SELECT count(*) FROM status") == 7


def test_touching_a_file_loads_nothing(city):
    path = city.write("a.csv", status_file(f"A,{DAY} 08:00,1"))
    city.load()
    os.utime(path, (0, 0))
    assert city.load().value("SELECT count(*) FROM source_files") == 1
    path.write_text(status_file(f"A,{DAY} 08:00,2"))
    os.utime(path, (0, 0))
    assert city.load().rows("SELECT bikes FROM status") == [(2,)]


def test_removing_a_file_gives_what_was_there_without_it(city):
    trips = random_trips(0, DAY, 4)
    city.write("b.csv", trip_file(*trips))
    before = contents(city.load())
    mistake = city.write("a.csv", trip_file(*trips[:50], *random_trips(1, "2023-12-30", 25, stations=5)))
    assert contents(city.load()) != before
    warehouse = city.warehouse
    assert remove_file(warehouse, mistake.relative_to(mistake.parent)) == ("inbox/a.csv", 250)
    assert contents(city.load()) == before
    assert left_out(city) == {}
    with pytest.raises(BikesegError, match="not one loaded file"):
        remove_file(warehouse, mistake)
    assert contents(city.load(mistake)) != before


ODD_ONES = {
    "none": lambda text: text,
    "only the header": lambda text: text.split("\n")[0] + "\n",
    "an empty line": lambda text: text.replace("\n", "\n\n"),
    "a ragged row": lambda text: text + "x,y,z,1,2,3\n",
    "latin-1": lambda text: text.replace("é", "è").encode("latin-1"),
    "an open date": lambda text: text.replace("2024-01-15", "01/02/2024"),
}


@pytest.mark.parametrize("odd", ODD_ONES)
def test_small_files_read_together_give_what_they_give_alone(new_city, monkeypatch, odd):
    found = []
    for fewest in (2, 1000):
        monkeypatch.setattr(small_files, "FEWEST", fewest)
        city = new_city(f"city{fewest}")
        for n in range(6):
            text = status_file(*(f"é{row},{DAY} 08:0{n},{n}" for row in range(n + 1)))
            city.write(f"{n}.csv", ODD_ONES[odd](text) if n == 2 else text)
        found.append(
            contents(city.run(up_to=["source_files"]), ["raw_status", "source_files", "rejected_rows"])
        )
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("header", "rows", "query", "expected"),
    [
        (
            "station,time,fill",
            ["{n},{day} 08:00,0.5", "{n},{day} 08:00,50"],
            "fill FROM raw_status",
            [0.5, 0.5],
        ),
        (
            "from,to,start,end,duration",
            ["{n},9,{day} 08:01,{day} 08:12,660", "{n},9,{day} 08:00,{day} 08:00,400"],
            "epoch(ended_at - started_at) FROM raw_trips",
            [660, 400],
        ),
    ],
)
def test_small_files_read_together_keep_their_own_units(city, monkeypatch, header, rows, query, expected):
    monkeypatch.setattr(small_files, "FEWEST", 2)
    monkeypatch.delattr(loader.Batch, "_read_alone")
    for n, row in enumerate(rows):
        city.write(f"{n}.csv", f"{header}\n{row.format(n=n, day=DAY)}\n")
    found = city.run(up_to=["source_files"]).rows(f"SELECT {query} ORDER BY file_id")
    assert [value for (value,) in found] == expected


def test_linked_folders_are_read_once_and_our_own_results_never(city, tmp_path):
    city.write("a.csv", status_file(f"A,{DAY} 08:00,1"))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "b.csv").write_text(status_file(f"B,{DAY} 08:00,1"))
    (elsewhere / "loop").symlink_to(elsewhere)
    (city.folder / "inbox" / "link").symlink_to(elsewhere)
    assert [file.name for file in changed(city)] == [
        "inbox/a.csv",
        "inbox/link/b.csv",
    ]
    city.run(up_to=["source_files"])
    assert [file.path for file in changed(city, tmp_path)] == [elsewhere / "b.csv"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("BIKESEG_TEST_SEEDS", "1"))))
def test_no_damaged_file_stops_the_others(city, seed):
    chance = random.Random(seed)
    samples = [
        s.encode() if isinstance(s, str) else s for s in (*SAVED.values(), *STATUS.values(), *TRIPS.values())
    ]
    for number in range(250):
        content = bytearray(chance.choice(samples))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(content))
            content[at : at + chance.choice([0, 1, 1, 9])] = chance.choice(
                [b'"', b",", b"\n", b"9", chance.randbytes(1)]
            )
        city.write(str(number), bytes(content))
    city.write("good.csv", status_file(f"Good,{DAY} 08:00,1"))
    city.clean()
    assert city.value("SELECT count(*) FROM status WHERE station_id = 'Good'") == 1
    assert city.value("SELECT count(*) FROM file_accounts") == 251
    assert not {"rows_add_up", "keys_and_ranges"} & city.failed_checks().keys()
