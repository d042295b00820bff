"""Each step runs again when something that it declares changes, declares all that it reads, and else rests."""

import re
import shutil
from collections import defaultdict
from dataclasses import replace
from functools import wraps

import pytest

from bikeseg_pipeline import catalog
from bikeseg_pipeline.demo import generate_city, write_city
from bikeseg_pipeline.warehouse.query import query
from bikeseg_pipeline.warehouse.scheduler import Scheduler
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.staleness import State, fingerprint, stale_partitions
from bikeseg_pipeline.warehouse.step import Result, Step
from bikeseg_pipeline.warehouse.table import Column, Table
from bikeseg_pipeline_tests.conftest import TABLES, City
from bikeseg_pipeline_tests.files import random_trips, trip_file

STEPS = catalog.all_steps()


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    """A network with every kind of file, an alias, a station that closes, and an unusual day."""
    city = City(tmp_path_factory.mktemp("staleness") / "town", {"timezone": "Europe/Lisbon", "country": "PT"})
    made = generate_city(stations=15, days=8)
    write_city(made, city.folder / "inbox")
    rows = [
        f"{made.days[0]} 1{n}:0{m},{made.days[0]} 1{n}:30,Gone,Test station 1"
        for n in range(2)
        for m in (0, 1)
    ]
    rows += [f"{made.days[0]} 1{n}:00,{made.days[0]} 1{n}:30,Gone,{made.station_ids[0]}" for n in range(9)]
    city.write("more.csv", trip_file(*rows))
    return city.add(days={"exclude": [made.days[2]]}).run()


def stale_steps(session, run):
    def is_stale(step):
        if step.partitioned_by:
            return stale_partitions(session, step, run, with_waiting=False)
        return fingerprint(session, step, run) != state.record(step).fingerprint

    state = State(session)
    return {step.name for step in STEPS if state.may_be_stale(step, run) and is_stale(step)}


def change(session, table):
    """Empty a table, or give an empty one a row."""
    if table.is_daily:
        session.delete(table, "true")
    else:
        is_empty = not session.rows(f"FROM {table.name} LIMIT 1")
        session.replace(table, f'SELECT NULL AS "{table.column_names[0]}"' if is_empty else None)


class Undo(Exception):
    pass


def test_a_change_to_any_input_makes_its_readers_stale_and_no_others(town):
    run, inputs = (
        town.as_run(),
        {stored for step in STEPS for table in step.input_tables for stored in table.stored_in},
    )
    for table in sorted(inputs, key=lambda table: table.name):
        readers = {step.name for step in STEPS if any(table in read.stored_in for read in step.input_tables)}
        with pytest.raises(Undo), town.warehouse.transaction() as session:
            change(session, table)
            maker = {catalog.maker_of(table).name}  # It would put the rows right.
            assert stale_steps(session, run) - maker == readers - maker, table.name
            raise Undo


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        (
            {"hold_minutes": 60},
            {"clean_status", "build_series", "estimate_demand", "plan_moves", "describe_results"}
            | {"fit_forecaster", "issue_forecast", "score_forecasts"},
        ),
        (
            {"riders": {"min_riders": 11}},
            {"segment_riders", "follow_riders", "count_rider_stages", "count_flows"},
        ),
        ({"riders": {"zone_cell_km": 2}}, {"count_riders", "segment_riders"}),
        ({"biclusters": {"bandwidth_hours": 2}}, {"find_biclusters"}),
        ({"weather": {"url": "http://127.0.0.1/other"}}, {"gather_weather"}),
        ({"memory_gb": 1}, set()),
    ],
)
def test_a_setting_makes_only_its_own_steps_stale(town, setting, expected):
    with town.warehouse.reading() as session:
        assert stale_steps(session, City(town.folder, town.settings | setting).as_run()) == expected


def test_no_step_reads_what_it_does_not_declare(town, tmp_path, monkeypatch):
    """A table that is made along with a declared one, or before it, changes only when that one's maker runs."""
    city, statements, current = (
        City(shutil.copytree(town.folder, tmp_path / "town"), town.settings),
        defaultdict(str),
        [],
    )
    prepared = Session._prepared

    def noting(session, bound):
        text, values = prepared(session, bound)
        statements[current[-1] if current else None] += re.sub("--.*", "", text) + "\n"
        return text, values

    monkeypatch.setattr(Session, "_prepared", noting)
    scheduler = Scheduler(city.as_run(), STEPS)
    for step in STEPS[1:]:
        scheduler.invalidate(step)
        current.append(step)
        assert scheduler.update([step]) == [step]
        current.clear()
        read = {TABLES.get(name) for name in re.findall(r"(?:FROM|JOIN) (\w+)", statements[step])} - {None}
        later = {catalog.maker_of(table) for table in read} - {step, *scheduler.ancestors(step)}
        assert not {maker.name for maker in later if step not in scheduler.ancestors(maker)}, step.name


def test_a_new_step_on_the_trips_follows_them_and_rests_otherwise(city):
    totals = Table("totals", "", [Column("trips", "BIGINT", "")])

    @wraps(STEPS[0].compute, assigned=["__module__"])
    def count_trips(run):
        return Result({totals: query("SELECT count(*) AS trips FROM trips")})

    def update():
        run = city.as_run()
        run = replace(run, warehouse=replace(city.warehouse, tables=[*catalog.all_tables(), totals]))
        scheduler = Scheduler(run, [*STEPS, step])
        return step in scheduler.update([*scheduler.ancestors(step), step]), city.value("FROM totals")

    step = Step(count_trips, makes=[totals], reads=[TABLES["trips"]])
    city.write("a.csv", trip_file(*random_trips(0, "2024-01-01", 2, 30)))
    assert update() == (True, 30)
    city.write("weather.csv", "time,temperature\n2024-01-01 08:00,5\n")
    assert update() == (False, 30)
    city.write("b.csv", trip_file(*random_trips(0, "2024-01-03", 2, 20)))
    assert update() == (True, 50)
