"""Random towns whose ids change in every known way, against the planted truth."""

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.ingest.removal import remove_file
from bikeseg_pipeline_tests.files import contents
from bikeseg_pipeline_tests.preparation.stations.town import Stop, csv, day, trip, used

DAYS, STATIONS = 60, 30
RESULTS = ("stations", "station_aliases", "station_doubts", "station_trip_counts")


def history(number, random):
    """What the files call a station on each day, or None while it is closed."""
    own = Stop(str(number), f"{'ABCDEF'[number % 6] * 5} {'UVWXYZ'[number // 6] * 7}", 1500 * number)
    change = int(random.integers(20, 40))
    match number % 6:
        case 0:
            return [own] * change + [own._replace(id=f"JC{number}")] * (DAYS - change)
        case 1:
            return [own._replace(id=f"T{number}") if change <= d < change + 7 else own for d in range(DAYS)]
        case 2:
            return [own._replace(id=f"{number:05}")] * change + [own] * (DAYS - change)
        case 3:
            return [own] * change + [own._replace(id=own.name, name=None)] * (DAYS - change)
        case 4:
            return [own] * 20 + [None] * (DAYS - 20)
        case _:
            return [None] * change + [own._replace(id=str(number - 1))] * (DAYS - change)


def random_trips(seed):
    """A trip's id tells the true stations at its ends. Positions are the bikes', and some are wrong."""
    random = np.random.default_rng(seed)
    stops = [history(number, random) for number in range(STATIONS)]
    weights = random.lognormal(0, 0.7, STATIONS)

    def written(stop):
        position = np.array(stop.cells[2:]) + random.normal(0, 1e-4, 2)
        wrong = [(-1, -1), (0, 0), position + 0.05, position * [1, -1]]
        return stop.id, stop.name, *(wrong[random.integers(4)] if random.random() < 0.04 else position)

    rows = []
    for count, second in enumerate(np.sort(random.integers(0, DAYS * 86400, 4000) | 1).tolist()):
        today = [each[second // 86400] for each in stops]
        chances = weights * [stop is not None for stop in today]
        start, end = random.choice(STATIONS, 2, replace=False, p=chances / chances.sum())
        time = pd.Timestamp(day(0)) + pd.Timedelta(seconds=second)
        rows.append(
            trip(time, written(today[start]), written(today[end])) | {"ride_id": f"{start} {end} {count}"}
        )
    return pd.DataFrame(rows)


@pytest.mark.parametrize("seed", range(2))
def test_the_true_stations_are_found_whatever_the_order_and_split_of_the_files(new_city, seed):
    trips = random_trips(seed)
    whole, pieces = new_city("whole", timezone="UTC"), new_city("pieces", timezone="UTC")
    whole.write("all.csv", trips.to_csv(index=False))
    found = whole.clean().rows(
        "SELECT DISTINCT split_part(trip_id, ' ', 1)::INTEGER, station_id, lat FROM trips"
        " LEFT JOIN stations ON station_id = start_station_id ORDER BY ALL"
    )
    numbers, station_ids, lats = zip(*found, strict=True)
    assert numbers == tuple(range(STATIONS))
    assert len(set(station_ids)) == whole.value("SELECT count(*) FROM stations") == STATIONS
    assert lats == pytest.approx([Stop("", "", 1500 * number).cells[2] for number in numbers], abs=1e-4)

    shuffled = trips.sample(frac=1, random_state=seed)
    late = shuffled["started_at"] > pd.Timestamp(day(33))
    for number, rows in enumerate((shuffled[late][::2], shuffled[~late], shuffled[late][1::2])):
        pieces.write(f"{number}.csv", rows.to_csv(index=False))
        pieces.clean()
    assert contents(pieces, RESULTS) == contents(whole, RESULTS)


def test_an_id_only_changes_when_the_operator_has_changed_it_for_good(city):
    trips = random_trips(2)
    ids = {}
    for number, rows in trips.groupby((trips["started_at"] - pd.Timestamp(day(0))).dt.days // 15):
        city.write(f"{number}.csv", rows.to_csv(index=False))
        for name, station_id in city.clean().rows("SELECT name, station_id FROM stations"):
            ids.setdefault(name, {})[station_id] = None
    changes = sorted(list(each) for each in ids.values() if len(each) > 1)
    assert changes == sorted([str(number), f"JC{number}"] for number in range(0, STATIONS, 6))


def test_lists_without_dates_rank_by_their_newest_station_and_not_by_their_order(city):
    city.write("status.csv", "station_id,time,bikes\n1,2024-03-01 08:00,5\n2,2024-03-02 08:00,5\n")
    city.write("april.csv", "station_id,name,capacity\n1,New name,20\n2,Park,10\n")
    city.clean().write("march.csv", "station_id,name,capacity\n1,Old name,10\n")
    first = "SELECT name, fill FROM stations JOIN status USING (station_id) WHERE station_id = '1'"
    assert city.clean().rows(first) == [("New name", 0.25)]


def test_a_corrected_or_removed_file_leaves_no_name_or_verdict_behind(city):
    def describe():
        return city.clean().rows(
            "SELECT station_id, name, round(lat, 3) FROM stations WHERE station_id <> 'hub'"
        )

    city.write("early.csv", csv(used(Stop("1", "Quay", 0), range(3))))
    city.write("late.csv", csv(used(Stop("1", "Hill", 9000), range(3, 6))))
    assert describe() == [("1", "Quay", 38.7), ("1@2024-03-04", "Hill", 38.781)]
    city.write("late.csv", csv(used(Stop("1", "New Quay", 111), range(3, 6), out=20)))
    assert describe() == [("1", "New Quay", 38.701)]
    remove_file(city.warehouse, city.folder / "inbox/late.csv")
    assert describe() == [("1", "Quay", 38.7)]


def test_thousands_of_namesakes_stay_apart_and_each_finds_its_new_id(city):
    """Compared in pairs, these would not finish."""
    numbers = np.arange(4000)
    stops = pd.DataFrame({"name": "Rack", "lat": 38 + numbers // 60 / 300, "lon": -9 + numbers % 60 / 300})
    polls = (
        stops.assign(station_id=numbers + 10_000 * n, time=f"{day(n)} {time}", bikes=3)
        for n in (0, 1)
        for time in ("08:00", "08:10")
    )
    city.write("status.csv", pd.concat(polls).to_csv(index=False))
    moves = "SELECT station_id::INTEGER - source_id::INTEGER, count(*) FROM station_aliases GROUP BY ALL"
    assert city.clean().rows(moves) == [(10_000, 4000)]
