import csv
import io
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.cli.planning import print_plan
from bikeseg_pipeline.demo import generate_city, write_city
from bikeseg_pipeline.demo.simulation import simulate
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.results.demand.sheet import make_sheet

NAME = '=1+1 <script>alert("é")</script>'


def stops_of(sheet):
    return pd.DataFrame(sheet.stops).set_index("station_id")


@pytest.fixture(scope="module")
def two_stations(shared_city):
    """Up to now, every day and each minute: one bike an hour goes from `a` to `b`, and a van takes them back."""

    def build(city):
        times = pd.date_range(end=pd.Timestamp.now("UTC").floor("min"), periods=3 * 1440, freq="min")
        moved = np.arange(len(times)) % 1440 // 60
        rows = [
            pd.DataFrame({"station_id": id, "name": name, "time": times, "bikes": bikes, "capacity": 20})
            for id, name, bikes in (("a", NAME, (18 - moved).clip(0)), ("b", "B", (2 + moved).clip(max=20)))
        ]
        city.write("status.csv", pd.concat(rows).to_csv(index=False))
        city.run()

    return shared_city("two_stations", {"timezone": "UTC"}, build)


def test_the_demos_losses_vans_and_faults_are_found(demo):
    city = generate_city()
    days = list(simulate(city))
    lost = np.mean([day.outcome.is_lost_pickup.sum() + day.outcome.is_lost_return.sum() for day in days])
    found = demo.query("FROM network_demand").iloc[0]
    assert found.source == "trips and status"
    assert found.lost_trips == pytest.approx(lost, rel=0.2)
    moved = sum(np.abs(day.outcome.van_bikes).sum() for day in days)
    assert demo.value("SELECT sum(abs(bikes)) FROM van_visits") == pytest.approx(moved, rel=0.1)
    docks = demo.query("FROM station_docks").set_index("station_id").loc[city.station_ids]
    assert (docks.usable_docks == city.capacity - city.dead_docks)[docks.was_full].mean() > 0.9


def test_the_tables_agree_with_each_other(demo):
    by_hour = demo.value(
        "SELECT sum(lost_pickups + lost_returns) / (SELECT count(*) FROM analysis_days)"
        " FROM station_demand JOIN analysis_days USING (is_working_day)"
    )
    assert demo.value("SELECT lost_trips FROM network_demand") == pytest.approx(by_hour, abs=0.1)
    assert demo.value("SELECT sum(lost_trips) FROM station_losses") == pytest.approx(by_hour, abs=0.5)
    assert demo.value("SELECT sum(advised_docks - usable_docks) FROM dock_advice") == 0
    saved = demo.value("SELECT max(trips_saved) FROM dock_moves")
    assert demo.value("SELECT sum(trips_saved) FROM dock_advice") == pytest.approx(saved, abs=0.05)
    assert (
        demo.value(
            "SELECT min(usable_docks - high_bikes) FROM station_targets JOIN station_docks USING (station_id)"
        )
        >= 0
    )


def test_a_plan_balances_within_its_budget_from_the_readings_of_its_time(demo):
    at = datetime(2024, 5, 7, 5, 5, tzinfo=UTC)
    sheet = make_sheet(demo.as_run(), at, 40)
    stops = stops_of(sheet)
    by_action = stops.groupby("action").bikes.sum()
    assert 20 < by_action["take"] == by_action["leave"] <= 40
    assert stops.bikes.min() >= 3
    assert stops.eval("0 <= bikes_after <= usable_docks").all()
    read = dict(
        demo.rows(f"SELECT station_id, arg_max(bikes, time) FROM status WHERE time <= '{at}' GROUP BY 1")
    )
    assert stops.bikes_now.to_dict() == {station: read[station] for station in stops.index}
    assert "stale" in sheet.warnings[0] and sheet.warnings[0] in sheet.as_html()


@pytest.mark.parametrize(
    ("at", "complaint"),
    [
        ("2024-06-01 08:00", "latest reading, of 2024-05-14 23:.*the forecast ends at 2024-05-16 00:00"),
        ("2020-01-01", "No reading holds"),
        ("noon", "no time"),
    ],
)
def test_a_time_without_readings_is_refused(demo, at, complaint):
    with pytest.raises(BikesegError, match=complaint):
        print_plan(demo.as_run(), at, None, as_csv=False)


def test_a_live_network_gets_a_sheet_in_which_names_stay_text(two_stations, capfd):
    print_plan(two_stations.as_run(), None, None, as_csv=True)
    printed = capfd.readouterr()
    take, leave = csv.DictReader(io.StringIO(printed.out.removeprefix("\ufeff")))
    assert (take["station_id"], take["bikes_now"], leave["station_id"], leave["name"]) == (
        "b",
        "20",
        "a",
        f"'{NAME}",
    )
    assert take["bikes"] == leave["bikes"] and int(take["bikes"]) >= 10
    assert datetime.now(UTC) - datetime.fromisoformat(take["read_at"]) < timedelta(hours=1)
    assert not printed.err
    assert (two_stations.folder / "plan.csv").read_text(encoding="utf-8") == printed.out
    assert "<script" not in (two_stations.folder / "plan.html").read_text(encoding="utf-8")
    assert set(two_stations.rows("SELECT station_id, bikes FROM van_visits")) == {("a", 18), ("b", -18)}


def test_trips_alone_give_a_stock_and_targets_but_no_losses_and_no_plan(city):
    write_city(generate_city(stations=8, days=9), city.folder / "inbox", poll_minutes=None)
    city.run(up_to=["station_demand"])
    assert city.rows("SELECT source, lost_trips FROM network_demand") == [("trips", None)]
    assert city.value("SELECT pickups FROM network_demand") == pytest.approx(
        city.value("SELECT count(*) / 9 FROM trips"), rel=0.03
    )
    counts = [
        city.value(f"SELECT count(*) FROM {table}")
        for table in ("station_stock", "station_targets", "dock_advice")
    ]
    assert counts == [8 * 2, 8 * 48, 0]
    with pytest.raises(BikesegError, match="no readings"):
        make_sheet(city.as_run(), None, None)

    city.write(
        "now.csv",
        "station_id,time,bikes\n"
        + "".join(f"{101 + n},2024-04-26 06:00,{0 if n == 0 else 12}\n" for n in range(8)),
    )
    sheet = make_sheet(city.run(up_to=["station_demand"]).as_run(), None, None)
    assert stops_of(sheet).action["101"] == "leave"


def test_demand_needs_no_segments(city):
    rows = (
        f"a,2024-05-{day:02} {hour:02}:00,{max(5 - hour // 2, 0)},9\n" for day in (6, 7) for hour in range(24)
    )
    city.write("status.csv", "station_id,time,bikes,capacity\n" + "".join(rows))
    city.run()
    assert city.skipped("find_segments")
    assert city.value("SELECT lost_pickups FROM network_demand") > 0
    assert make_sheet(city.as_run(), None, None).summary == "No move is worth a stop."


def test_readings_too_far_apart_are_the_reason_for_no_plan(city):
    rows = (
        f"{s},2024-05-{day:02} {hour:02}:00,{hour // 6},9\n"
        for s in "ab"
        for day in range(1, 9)
        for hour in (0, 6, 12, 18)
    )
    city.write("status.csv", "station_id,time,bikes,capacity\n" + "".join(rows))
    with pytest.raises(BikesegError, match="at most 120 minutes apart"):
        make_sheet(city.run(up_to=["station_demand"]).as_run(), None, None)


def test_giras_estimates_hold_against_its_polls(gira):
    assert gira.rows("SELECT listed_docks, usable_docks FROM station_docks WHERE station_id = '472'") == [
        (14, 13)
    ]
    at_13 = gira.value(
        "SELECT 1440 * avg((bikes = 13)::INT) FROM status SEMI JOIN analysis_days USING (day) WHERE station_id = '472'"
    )
    assert gira.value("SELECT minutes_full FROM station_overview WHERE station_id = '472'") == pytest.approx(
        at_13, rel=0.1
    )
    found = gira.query("FROM network_demand").iloc[0]
    served = found.pickups - found.lost_pickups
    visible = gira.value(
        "SELECT sum(fall) / 21 FROM (SELECT lag(bikes) OVER (PARTITION BY station_id ORDER BY time) - bikes AS fall"
        " FROM status SEMI JOIN analysis_days USING (day) WHERE is_in_service) WHERE fall > 0"
    )
    assert visible < served < 2 * visible
    # Every ride that begins ends, though its rider may first be turned away.
    assert found.returns == pytest.approx(served, rel=0.05)
    assert re.search(r"saves about \d+", make_sheet(gira.as_run(), None, None).summary)
