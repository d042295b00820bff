"""A year of a large network, from files to the report, beside version 0.1.0. It needs about 20 GB of disk."""

import shutil
import tempfile
from datetime import date
from pathlib import Path

from benchmarks.harness import Timing, command, released_code, run_on_new_network
from bikeseg_pipeline.demo import generate_city, write_city

ZONE = "Europe/Lisbon"


def run(quick: bool) -> list[Timing]:
    with tempfile.TemporaryDirectory() as name:
        city = generate_city(stations=60 if quick else 2000, days=365, first_day=date(2023, 1, 1))
        write_city(city, Path(name, "files"), poll_minutes=60)
        return timed_year(Path(name), Path(name, "files"))


def timed_year(folder: Path, files: Path) -> list[Timing]:
    write_city(generate_city(stations=20, days=14), folder / "small")

    def whole_year(code: Path | None) -> tuple[float, str]:
        for inputs in (folder / "small", files):  # The first compiles.
            shutil.rmtree(folder / "data", ignore_errors=True)
            seconds, peak_gb = run_on_new_network(folder, inputs, ZONE, "--from", "2023-01-01", code=code)
        size = (folder / "data/city/warehouse.duckdb").stat().st_size
        report_size = (folder / "data/city/published/report.html").stat().st_size
        sizes = f"warehouse {size / 1e9:.2f} GB, report {report_size / 1e6:.1f} MB"
        return seconds, f"peak memory {peak_gb:.1f} GB, {sizes}"

    before, before_note = whole_year(released_code(folder / "released"))
    seconds, note = whole_year(None)
    again, again_gb = command(folder, "run", "city")
    return [
        Timing(
            "`bikeseg run` on the year, all of it analysed", seconds, f"0.1.0: {before_note}", before, note
        ),
        Timing("Then its last 56 days analysed", again, note=f"peak memory {again_gb:.1f} GB"),
    ]
