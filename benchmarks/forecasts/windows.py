"""Spans of real data on which forecasts are scored. The files are those in BIKESEG_TEST_DATA."""

import os
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.harness import command
from bikeseg_pipeline.analysis.forecasts.spans import COLUMNS

# Each network's files, time zone and country.
NETWORKS = {
    "gira": ("gira/polls-2024-03-25_2024-05-05.tar.gz", "Europe/Lisbon", "PT"),
    "gira_2024": ("gira/2024-02_2024-06", "Europe/Lisbon", "PT"),
    "oslo": ("gbfs/oslo", "Europe/Oslo", "NO"),
    "bay_wheels": ("gbfs/baywheels", "America/Los_Angeles", "US"),
    "jersey_city": ("trips/jersey-city-2018", "America/New_York", "US"),
    "pittsburgh": ("trips/pittsburgh", "America/New_York", "US"),
}


@dataclass(frozen=True)
class Window:
    """Models are fitted on the days before `first_test_day`, and scored from then to `last_day`."""

    network: str
    first_day: str
    first_test_day: str
    last_day: str

    @property
    def first_origin(self) -> pd.Timestamp:
        return pd.Timestamp(self.first_test_day, tz=NETWORKS[self.network][1])

    def read(self, folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Its series and stations. The network is loaded into `folder`, unless it is there already."""
        files, timezone, country = NETWORKS[self.network]
        path = folder / "data" / self.network / "warehouse.duckdb"
        if not path.exists():
            command(folder, "add", self.network, "--timezone", timezone, "--country", country)
            command(folder, "run", self.network, Path(os.environ["BIKESEG_TEST_DATA"], files))
        with duckdb.connect(path, read_only=True) as warehouse:
            warehouse.execute("SET enable_progress_bar = false")
            series = warehouse.execute(
                f"SELECT {', '.join(COLUMNS)} FROM enriched_series WHERE day BETWEEN ?::DATE AND ?::DATE"
                " ORDER BY slot_start, station_id",
                [self.first_day, self.last_day],
            ).df()
            stations = warehouse.sql("FROM stations").df()
        return series.assign(slot_start=series["slot_start"].dt.tz_convert(timezone)), stations


WITH_PEERS = {
    "GIRA": Window("gira", "2024-03-25", "2024-04-22", "2024-05-05"),
    "Oslo": Window("oslo", "2024-10-14", "2024-10-28", "2024-11-03"),
    "Bay Wheels": Window("bay_wheels", "2023-02-06", "2023-03-06", "2023-03-19"),
    "Jersey City": Window("jersey_city", "2018-09-01", "2018-10-27", "2018-11-30"),
    "Pittsburgh": Window("pittsburgh", "2023-07-03", "2023-08-28", "2023-09-30"),
}
# Other fortnights of GIRA, each with some days of history before it.
OTHER_WINDOWS = {
    f"{first_test_day:%d %b}, {days} days": Window(
        "gira_2024", *(f"{first_test_day + pd.Timedelta(days=shift):%F}" for shift in (-days, 0, 13))
    )
    for first_test_day, days in zip(
        pd.to_datetime(["2024-02-12", "2024-02-26", "2024-03-25", "2024-04-08", "2024-05-20", "2024-06-17"]),
        (7, 14, 28, 56, 2, 28),
        strict=True,
    )
}
