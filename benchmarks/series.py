"""Files to the 20-minute series, against pandas."""

import io
import os
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from benchmarks.harness import Timing, best_of
from bikeseg_pipeline import catalog, pipeline
from bikeseg_pipeline.demo import generate_city, write_city
from bikeseg_pipeline.preparation.series.tables import STATION_SERIES
from bikeseg_pipeline.project import checked_network
from bikeseg_pipeline.warehouse.database import Warehouse
from bikeseg_pipeline.warehouse.step import Run
from bikeseg_pipeline.warehouse.table import Table

LISBON = checked_network({"timezone": "Europe/Lisbon", "country": "PT"}, "")
PANDAS = "a pandas script that stores nothing"
# The trip's id, its start and end, and the station of each.
GIRA_COLUMNS = ["id", "date_start", "date_end", "station_start", "station_end"]
LYFT_COLUMNS = ["ride_id", "started_at", "ended_at", "start_station_id", "end_station_id"]
AS_LYFT = """
    SELECT
        upper(md5(id::VARCHAR))[:16] AS ride_id,
        if(Tipo_Bicicleta = 'E', 'electric_bike', 'classic_bike') AS rideable_type,
        date_start::TIMESTAMP_MS AS started_at, date_end::TIMESTAMP_MS AS ended_at,
        origin.name AS start_station_name, station_start AS start_station_id,
        destination.name AS end_station_name, station_end AS end_station_id,
        origin.lat AS start_lat, origin.lon AS start_lng,
        destination.lat AS end_lat, destination.lon AS end_lng,
        if(ticket_id % 2 = 0, 'member', 'casual') AS member_casual
    FROM read_csv($trips, nullstr = ['NUL', ''])
    LEFT JOIN read_csv($stations) AS origin ON origin.station_id = station_start
    LEFT JOIN read_csv($stations) AS destination ON destination.station_id = station_end
    ORDER BY ride_id
"""


def run(quick: bool) -> list[Timing]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sizes = [20] if quick else [65, 650]
        timings = [timing for stations in sizes for timing in _trips(folder / str(stations), stations)]
        if data := os.environ.get("BIKESEG_TEST_DATA"):
            timings.insert(0, _polls(folder / "polls", Path(data, "gira/polls-2024-03-25_2024-05-05.tar.gz")))
    return timings


def updated(folder: Path, *paths: Path, up_to: tuple[Table, ...] = ()) -> Warehouse:
    """A run without Dagster."""
    run = Run(Warehouse(folder, LISBON, catalog.all_tables()), paths=paths)
    with pipeline.taking_turns(run):
        pipeline.update(run, {}, up_to=up_to)
    return run.warehouse


def to_series(folder: Path, files: Path) -> Warehouse:
    shutil.rmtree(folder, ignore_errors=True)
    return updated(folder, files, up_to=(STATION_SERIES,))


def _polls(folder: Path, archive: Path) -> Timing:
    seconds, warehouse = best_of(3, lambda: to_series(folder, archive))
    peer_seconds, theirs = best_of(2, lambda: _polls_by_pandas(archive))
    with warehouse.reading() as session:
        ours = session.frame("SELECT station_id, slot_start, fill FROM station_series WHERE fill NOT NULL")
    both = ours.assign(slot_start=ours.slot_start.dt.tz_convert("UTC")).join(
        theirs, ["station_id", "slot_start"]
    )
    assert (both.fill - both.their_fill).abs().mean() < 0.005
    return Timing("Files to series: 5,684 GIRA polls", seconds, PANDAS, peer_seconds)


def _polls_by_pandas(archive: Path) -> pd.Series:
    """Time-weighted by way of a one-minute grid."""
    columns = ["desig_comercial", "num_bicicletas", "num_docas", "estado", "update_date"]
    with tarfile.open(archive) as tar:
        files = (io.BytesIO(tar.extractfile(member).read()) for member in tar if member.isfile())
        polls = pd.concat([pd.read_csv(file, usecols=columns) for file in files], ignore_index=True)
    polls = polls[polls.estado == "active"].drop_duplicates(["desig_comercial", "update_date"])
    polls = polls.assign(
        station_id=polls.desig_comercial.str.extract(r"^(\d+)")[0],
        minute=pd.to_datetime(polls.update_date, utc=True, format="ISO8601").dt.round("min"),
        fill=(polls.num_bicicletas / polls.num_docas).clip(upper=1),
    )
    grid = polls.pivot_table(index="minute", columns="station_id", values="fill", aggfunc="last")
    return grid.asfreq("min").ffill(limit=120).resample("20min").mean().unstack().rename("their_fill")


def _trips(folder: Path, stations: int) -> list[Timing]:
    write_city(generate_city(stations=stations, days=365), folder / "files", poll_minutes=None)
    _write_lyft_zips(folder / "files", folder / "zips")
    return [
        _timed_trips(folder, folder / "files" / "trips", GIRA_COLUMNS, "GIRA's daily files"),
        _timed_trips(folder, folder / "zips", LYFT_COLUMNS, "Lyft's monthly zips"),
    ]


def _write_lyft_zips(files: Path, folder: Path) -> None:
    folder.mkdir()
    for month in sorted({file.stem[:-3] for file in (files / "trips").iterdir()}):
        given = {"trips": f"{files}/trips/{month}-*.csv", "stations": f"{files}/stations.csv"}
        duckdb.sql(AS_LYFT, params=given).write_csv(f"{files}/month.csv")
        with zipfile.ZipFile(folder / f"{month}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            archive.write(files / "month.csv", f"{month}.csv")


def _timed_trips(folder: Path, files: Path, columns: list[str], what: str) -> Timing:
    seconds, warehouse = best_of(2, lambda: to_series(folder / "city", files))
    peer_seconds, theirs = best_of(2, lambda: _trips_by_pandas(files, columns))
    with warehouse.reading() as session:
        departures = session.value("SELECT sum(departures) FROM station_series")
    assert np.isclose(departures, theirs.departures.sum(), rtol=0.002)
    return Timing(f"Files to series: {departures:,} trips in {what}", seconds, PANDAS, peer_seconds)


def _trips_by_pandas(files: Path, columns: list[str]) -> pd.DataFrame:
    times, stations = columns[1:3], columns[3:]
    options = {"usecols": columns, "dtype": dict.fromkeys(stations, str), "na_values": "NUL"}
    trips = pd.concat([pd.read_csv(file, **options) for file in sorted(files.iterdir())])
    trips = trips.drop_duplicates(columns[0])
    for column in times:
        local = pd.to_datetime(trips[column], format="ISO8601")
        trips[column] = local.dt.tz_localize(LISBON.timezone, ambiguous=True, nonexistent="shift_forward")
    seconds = (trips[times[1]] - trips[times[0]]).dt.total_seconds()
    trips = trips[(seconds >= 0) & ~((seconds < 60) & (trips[stations[0]] == trips[stations[1]]))]
    counts = [
        trips.groupby([station, trips[time].dt.tz_convert("UTC").dt.floor("20min")])
        .size()
        .rename_axis(["id", "slot"])
        for time, station in zip(times, stations, strict=True)
    ]
    slots = counts[0].index.levels[1]
    grid = pd.MultiIndex.from_product(
        [counts[0].index.levels[0], pd.date_range(slots[0], slots[-1], freq="20min")]
    )
    departures, arrivals = (count.reindex(grid, fill_value=0) for count in counts)
    return pd.DataFrame({"departures": departures, "arrivals": arrivals, "net_flow": arrivals - departures})
