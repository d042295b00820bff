"""Riders from files of fare taps to their tables."""

import logging

import pandas as pd
import pytest

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.ingest.removal import remove_file
from bikeseg_pipeline.results.riders.tables import SEGMENT_TABLES

ZONE = "Asia/Kathmandu"


class Branch:
    def __init__(self, city, caplog):
        self.city, self.caplog, self.query = city.add(timezone=ZONE), caplog, city.rows
        caplog.set_level(logging.INFO, "bikeseg")

    def add(self, rows):
        return self.city.write(f"{len(list(self.city.folder.glob('inbox/*')))}.csv", rows.to_csv(index=False))

    def update(self, **options):
        """Bring the riders up to date, and return what the steps said they did."""
        self.caplog.clear()
        self.city.add(riders=options).run(up_to=["rider_segment_flows"])
        return self.caplog.messages


@pytest.fixture
def branch(city, caplog):
    return Branch(city, caplog)


def trips(rows):
    return pd.DataFrame(rows, columns=["rider_id", "started_at", "start_station_id", "ticket_id"])


def month_of(month, early, late):
    """Riders numbered in `early` ride at seven on six days, and those in `late` at ten at night."""
    return trips(
        (f"r{rider}", f"2024-{month:02}-{day:02} {hour}:10", "1", None)
        for riders, hour in [(early, 7), (late, 22)]
        for rider in riders
        for day in range(1, 7)
    )


def test_features_and_unmatched_trips_by_hand(branch):
    branch.add(pd.DataFrame({"station_id": ["1", "2"], "zone": ["02139", None]}))
    branch.add(pd.DataFrame({"ticket_id": ["7"], "tariff": ["Monthly"]}))
    rows = [
        ("a", "2024-04-01 00:00", "1", "7"),
        ("a", "2024-04-02 08:59", "1", "7"),
        ("a", "2024-04-09 08:00", "2", "odd"),
        ("a", "2024-04-28 23:50", None, None),
        ("b", "2024-03-31 23:59", "1", None),
        (None, "2024-04-02 09:00", "1", "7"),
    ]
    branch.add(trips(rows))
    branch.update()
    assert branch.query("SELECT * EXCLUDE (month) FROM rider_features ORDER BY rider_id") == [
        (
            "a",
            3,
            1,
            8,
            0,
            23,
            pytest.approx(2 / 3),
            1,
            {0: 1, 32: 2, 167: 1},
            {"02139": 2, "unknown": 2},
            {"7": 2, "odd": 1},
        ),
        ("b", 0, 1, None, None, 23, None, 1, {167: 1}, {"02139": 1}, {}),
    ]
    totals = branch.query("SELECT * EXCLUDE (month, digest) FROM rider_months ORDER BY month")
    assert totals == [(1, 1, 0, 0), (4, 4, 2, 1)]
    assert "fewer than 20 riders" in skipped(branch)


def skipped(branch):
    return branch.city.skipped("follow_riders")


def test_without_rider_ids_the_branch_is_skipped(branch):
    branch.add(trips([(None, "2024-04-02 09:00", "1", None)]))
    branch.update()
    assert skipped(branch) == "no trip has a rider id"


def test_only_changed_months_are_computed_again(branch):
    branch.add(month_of(4, range(30), range(30, 55)))
    assert len(branch.update()) == 2
    assert branch.update() == []
    branch.add(month_of(5, range(30), range(30, 55)))
    assert branch.update() == ["Counting the riders of May 2024", "Segmenting the riders of May 2024"]
    assert branch.update(algorithm="kmeans") == [
        f"Segmenting the riders of {m} 2024" for m in ("April", "May")
    ]
    assert branch.query("SELECT count(*), count(mixture) FROM rider_segments") == [(110, 0)]


def test_ids_last_and_small_flows_are_withheld_whichever_month_comes_first(new_city, caplog):
    # Riders 0 to 11 turn from mornings to nights, and 40 to 42 the other way.
    april = month_of(4, range(40), range(40, 70))
    may = month_of(5, range(12, 43), [*range(12), *range(43, 70)])
    for name, months in {"forward": [april, may], "backward": [may, april]}.items():
        branch = Branch(new_city(name), caplog)
        for month in months:
            branch.add(month.sample(frac=1, random_state=len(name)))
            branch.update()
        flows = branch.query(
            "SELECT from_segment_id = to_segment_id, riders FROM rider_segment_flows ORDER BY riders"
        )
        assert flows == [(False, 12)]  # Either flow of those who stayed would give the three away.


def test_a_thin_month_is_skipped_alone_and_a_removed_one_leaves_nothing(branch):
    for month in (month_of(3, range(30), range(30, 55)), month_of(4, range(30), range(30, 55))):
        branch.add(month)
    branch.add(month_of(5, range(3), []))
    branch.update()
    assert skipped(branch) is None
    assert branch.query("SELECT month(month) FROM rider_analyses WHERE skipped IS NOT NULL") == [(5,)]
    assert branch.query("SELECT sum(riders) FROM rider_segment_flows") == [(55,)]

    remove_file(branch.city.warehouse, branch.city.folder / "inbox" / "0.csv")
    assert branch.update() == []
    for table in ["rider_features", "rider_months", *(table.name for table in SEGMENT_TABLES)]:
        assert branch.query(f"FROM {table} WHERE month(month) = 3") == []
    assert branch.query("FROM rider_segment_flows") == []


def test_a_stricter_limit_withdraws_the_results_while_a_useless_filter_fails(branch):
    branch.add(month_of(4, range(30), range(30, 55)))
    branch.update()
    with pytest.raises(BikesegError, match="last results are kept"):
        branch.update(min_trips=1000)
    branch.update(min_riders=100)
    assert "fewer than 200 riders" in skipped(branch)


def test_a_changed_product_list_changes_who_is_left_out(branch):
    april = month_of(4, range(30), range(30, 55))
    branch.add(april.assign(ticket_id=april["rider_id"].map({"r0": "9", "r1": "9"})))
    branch.update()
    branch.add(pd.DataFrame({"ticket_id": ["9"], "service_brand": ["Commuter Rail"]}))
    branch.update()
    assert branch.query("SELECT riders, riders_on_excluded_products FROM rider_analyses") == [(55, 2)]
    assert branch.query("SELECT count(*) FROM rider_segments") == [(53,)]


def test_riders_follow_the_files_as_they_come_and_go(city):
    def riders():
        return city.run(up_to=["rider_features"]).rows("SELECT rider_id FROM rider_features ORDER BY 1")

    city.write("a.csv", "card,trxtime,origin\nA,2024-04-02 08:00,1\n")
    assert riders() == [("A",)]
    later = city.write("b.csv", "card,trxtime,origin\nB,2024-05-02 08:00,1\n")
    assert riders() == [("A",), ("B",)]
    remove_file(city.warehouse, later)
    assert riders() == [("A",)]


def whole_month(month, regulars, light=(), last_day=31):
    """Regulars ride every third day, the odd ones at night. Light riders ride once."""
    days = [day for day in pd.date_range(f"2024-{month:02}", periods=last_day) if day.month == month]
    rows = [(r, day, 7 + 15 * (r % 2)) for r in regulars for day in days if (day.day + r) % 3 == 0]
    rows += [(r, days[r % len(days)], 12) for r in light]
    return trips((f"r{rider}", f"{day:%F} {hour}:10", "1", None) for rider, day, hour in rows)


def stages(branch):
    found = branch.city.run(up_to=["rider_lifecycle"]).rows(
        "SELECT month(month), stage, sum(riders), sum(riders) FILTER (rider_group = 'light')"
        " FROM rider_lifecycle GROUP BY ALL"
    )
    return {(month, stage): (riders, light) for month, stage, riders, light in found}


def test_the_lifecycle_by_hand_as_months_arrive_in_any_order(branch):
    branch.add(whole_month(1, range(60), light=range(100, 130)))
    branch.add(whole_month(3, range(80), light=range(100, 115), last_day=20))
    assert stages(branch) == {(1, "new"): (90, 30), (3, "new"): (20, None), (3, "returning"): (75, 15)}
    notes = dict(branch.query("SELECT month(month), note FROM rider_lifecycle"))
    assert "may have ridden before" in notes[1]
    assert "month before is missing" in notes[3] and "no one counts as lapsed" in notes[3]

    branch.add(whole_month(2, range(20, 80), light=range(140, 152)))
    expected = {
        (1, "new"): (90, 30),
        (2, "new"): (32, 12),
        (2, "retained"): (40, None),
        (2, "lapsed"): (50, 30),
        (3, "retained"): (60, None),
        (3, "returning"): (35, 15),
    }
    assert stages(branch) == expected
    branch.add(whole_month(3, range(80)).query("started_at >= '2024-03-21'"))
    assert stages(branch) == expected | {(3, "lapsed"): (12, 12)}
