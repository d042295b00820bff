"""A new day on top of a year, and queries of that year, beside version 0.1.0."""

import tempfile
from datetime import date
from functools import partial
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.harness import Timing, best_of, command, released_code, run_on_new_network
from bikeseg_pipeline.demo import generate_city, write_city

NEW_DAYS = ("2023-12-29", "2023-12-30", "2023-12-31")
QUERIES = {
    "One station's year": "FROM station_series WHERE station_id = '110'",
    "One day's network": "FROM enriched_series WHERE day = '2023-06-14'",
    "Monthly totals of the series": "SELECT month(day), sum(departures) FROM station_series GROUP BY ALL",
    "One station's trips": "FROM trips WHERE start_station_id = '110'",
    "Monthly totals of the trips": "SELECT month(day), count(*), avg(duration_min) FROM trips GROUP BY ALL",
}


def run(quick: bool) -> list[Timing]:
    with tempfile.TemporaryDirectory() as name:
        files, new = Path(name, "files"), [Path(name, day) for day in NEW_DAYS]
        write_city(generate_city(stations=30 if quick else 300, days=365, first_day=date(2023, 1, 1)), files)
        for day in new:
            day.mkdir()
            for file in list(files.rglob(f"*{day.name}*")):
                file.rename(day / file.name)
        return timed_updates(Path(name), files, new)


def timed_updates(folder: Path, files: Path, new_days: list[Path]) -> list[Timing]:
    versions = {folder / "now": None, folder / "before": released_code(folder / "released")}
    for home, code in versions.items():
        run_on_new_network(home, files, "Europe/Lisbon", code=code)
    by_day = [
        [command(home, "run", "city", day, code=code)[0] for home, code in versions.items()]
        for day in new_days
    ]
    now, before = map(median, zip(*by_day, strict=True))
    timings = [Timing("`bikeseg run` with one new day on a year", now, "0.1.0", before)]
    for work, query in QUERIES.items():
        now, before = (best_of(9, partial(_answer, home, query))[0] for home in versions)
        timings.append(Timing(work, now, "0.1.0", before))
    return timings


def _answer(home: Path, query: str) -> None:
    with duckdb.connect(home / "data/city/warehouse.duckdb", read_only=True) as warehouse:
        assert len(warehouse.sql(query).to_arrow_table())
