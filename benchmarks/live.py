"""A poll of a live feed to a renewed forecast and a plan, at the slowest moment.

That is the last poll before the hourly update, late in the day: each poll reads all since the last update,
and cleans the whole day again.
"""

import json
import logging
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.harness import Timing, command
from bikeseg_pipeline import pipeline
from bikeseg_pipeline.live import renew_forecast
from bikeseg_pipeline.preparation.feeds.polling import Poll
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.results.demand.sheet import make_sheet
from bikeseg_pipeline.results.demand.tables import STATION_DEMAND
from bikeseg_pipeline.results.forecasts.tables import FORECASTS
from bikeseg_pipeline.warehouse.step import Run

DOCKS = 20
POLLS_AN_HOUR = 12


def run(quick: bool) -> list[Timing]:
    logging.getLogger("bikeseg").setLevel(logging.ERROR)
    stations, days = (40, 4) if quick else (2000, 28)
    now = pd.Timestamp.now(UTC).floor("s")
    polls = pd.date_range(end=now, periods=POLLS_AN_HOUR, freq="5min")
    replies: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder, _served(replies) as url:
        project = Project(Path(folder, "data"))
        project.add("city", timezone=_zone_at_ten_pm(now), feed={"url": f"{url}/station_status"})
        network = Run(project.warehouse("city"))
        _load_history(network, stations, days, polls[0])
        timed = []
        for number, polled_at in enumerate(polls):
            replies |= _replies(stations, polled_at)
            began, cpu = time.perf_counter(), time.process_time()
            with patch.dict(os.environ, BIKESEG_OFFLINE="", no_proxy="127.0.0.1"):
                Poll(network.folder, network.settings).run()
            if number >= POLLS_AN_HOUR - 3:
                outcome, sheet = renew_forecast(network), make_sheet(network, None, None)
                timed.append((time.perf_counter() - began, time.process_time() - cpu))
                assert f"{stations:,} stations" in outcome and sheet.read_at == polled_at, outcome
        plan, _ = command(Path(folder), "plan", "city")
    seconds, cpu = timed[-1]
    work = f"A live poll to a renewed forecast and a plan, {stations:,} stations with {days} days"
    return [Timing(work, seconds, note=f"{cpu:.2g} s of CPU"), Timing("`bikeseg plan` after it", plan)]


def _zone_at_ten_pm(now: datetime) -> str:
    hours_ahead = (22 - now.hour + 11) % 24 - 11
    return f"Etc/GMT{-hours_ahead:+}"


def _bikes(stations: int, times: pd.DatetimeIndex) -> np.ndarray:
    """A daily wave with a phase for each station, and noise: (times, stations)."""
    seconds = times.as_unit("s").asi8
    wave = np.sin(2 * np.pi * (seconds[:, None] / 86400 + np.arange(stations) % 4 / 4))
    noise = np.random.default_rng(seconds[0]).normal(0, 1, wave.shape)
    return (DOCKS / 2 + 11 * wave + noise).round().clip(0, DOCKS).astype(int)


def _places(stations: int) -> pd.DataFrame:
    number = np.arange(stations)
    places = {"station_id": number.astype(str), "lat": 40 + number // 50 / 250, "lon": number % 50 / 200}
    return pd.DataFrame(places).assign(name="Station " + pd.Series(places["station_id"]), capacity=DOCKS)


def _load_history(run: Run, stations: int, days: int, until: pd.Timestamp) -> None:
    """The last day has a poll every 5 minutes. Earlier days count only as slots, so one for each will do."""
    last_day = pd.date_range(end=until, periods=24 * POLLS_AN_HOUR, freq="5min")
    times = pd.date_range(end=last_day[0], periods=72 * (days - 1), freq="20min").union(last_day[:-1])
    places, bikes = _places(stations), _bikes(stations, times).ravel()
    readings = {"station_id": np.tile(places.station_id, len(times)), "time": times.repeat(stations)}
    with pipeline.taking_turns(run):
        places.to_csv(run.folder / "inbox/stations.csv", index=False)
        pd.DataFrame(readings).assign(bikes=bikes, docks=DOCKS - bikes).to_parquet(
            run.folder / "inbox/a.parquet"
        )
        pipeline.update(run, {}, up_to=[FORECASTS, STATION_DEMAND])


def _replies(stations: int, polled_at: pd.Timestamp) -> dict[str, Any]:
    seconds = int(polled_at.timestamp())
    flags = {"is_installed": True, "is_renting": True, "is_returning": True, "last_reported": seconds}
    status = [
        {"station_id": str(number), "num_bikes_available": bikes, "num_docks_available": DOCKS - bikes}
        | flags
        for number, bikes in enumerate(_bikes(stations, pd.DatetimeIndex([polled_at]))[0].tolist())
    ]
    lists = {"/station_status": status, "/station_information": _places(stations).to_dict("records")}
    return {path: {"last_updated": seconds, "data": {"stations": own}} for path, own in lists.items()}


@contextmanager
def _served(replies: dict[str, Any]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(replies[self.path]).encode())

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
