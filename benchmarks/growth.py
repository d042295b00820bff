"""How the time grows with the size of a network and with its history."""

import logging
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from benchmarks.harness import Timing, best_of
from benchmarks.series import updated
from bikeseg_pipeline.demo import generate_city, write_city


def run(quick: bool) -> list[Timing]:
    logging.getLogger("bikeseg").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        return list(_timings(Path(folder), quick))


def _whole_graph(folder: Path, *paths: Path) -> float:
    return best_of(1, lambda: updated(folder, *paths))[0]


def _timings(folder: Path, quick: bool) -> Iterator[Timing]:
    """The whole graph, from files to the report, without Dagster."""

    def first_run(stations: int, days: int) -> float:
        files = folder / f"files-{stations}-{days}"
        write_city(generate_city(stations=stations, days=days), files)
        return _whole_graph(folder / f"city-{stations}-{days}", files)

    stations = 20 if quick else 100
    first_run(10, 7)  # Imports and compiled code.
    base = first_run(stations, 36)
    peer = f"ourselves on {stations} stations and 36 days"
    yield Timing("Ten times the stations, files to report", first_run(10 * stations, 36), peer, base)
    yield Timing("Ten times the days, files to report", first_run(stations, 360), peer, base)

    last = generate_city().days[0] + timedelta(364)
    seconds = {days: _one_more_day(folder / f"on-{days}", stations * 3, days, last) for days in (365, 57, 31)}
    work = f"One new day on top of a year, {stations * 3} stations, files to report"
    yield Timing(
        work, seconds[365], "the same on a month", seconds[31], "the year's analyses cover 56 days, not 31"
    )
    yield Timing(work, seconds[365], "the same on 56 days", seconds[57])


def _one_more_day(folder: Path, stations: int, days: int, last: date) -> float:
    write_city(
        generate_city(stations=stations, days=days, first_day=last - timedelta(days - 1)), folder / "files"
    )
    (folder / "new").mkdir()
    for file in list((folder / "files").rglob(f"*{last}*")):
        file.rename(folder / "new" / file.name)
    assert len(list((folder / "new").iterdir())) == 2
    _whole_graph(folder / "city", folder / "files")
    return _whole_graph(folder / "city", folder / "new")
