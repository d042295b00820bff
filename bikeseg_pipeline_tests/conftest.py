import gc
import os
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pytest
from filelock import FileLock

from bikeseg_pipeline import catalog, pipeline
from bikeseg_pipeline.demo import generate_city, write_city
from bikeseg_pipeline.project import checked_network, overrides_in
from bikeseg_pipeline.settings.network import PRESETS
from bikeseg_pipeline.warehouse.database import Warehouse
from bikeseg_pipeline.warehouse.scheduler import stored_verdicts
from bikeseg_pipeline.warehouse.step import Run

os.environ["BIKESEG_OFFLINE"] = "1"
# The workers keep the cores busy, and these libraries' threads spin while they wait for one.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
gc.set_threshold(200_000)  # As the command line does.

TABLES = {table.name: table for table in catalog.all_tables()}
CLEANED = ("file_accounts", "products")
SERIES = (*CLEANED, "analysis_days", "weather", "sun_times")
NEW_YORK = {"timezone": "America/New_York", "country": "US"}
REAL_NETWORKS = {
    # All six weeks of GIRA are loaded, and the first three are analysed.
    "gira": ("gira/polls-2024-03-25_2024-05-05.tar.gz", PRESETS["gira"] | {"from_day": date(2024, 3, 25), "to_day": date(2024, 4, 14)}),
    "velov": ("lyon/velov-2014-03.csv.gz", PRESETS["velov"] | {"from_day": date(2014, 3, 10), "to_day": date(2014, 3, 16)}),
    "oslo": ("gbfs/oslo", {"timezone": "Europe/Oslo", "country": "NO"}),
    "bay_wheels": ("gbfs/baywheels", {"timezone": "America/Los_Angeles", "country": "US", "to_day": date(2023, 2, 19)}),
    "jersey_city": ("trips/jersey-city-2018", NEW_YORK),
    "pittsburgh": ("trips/pittsburgh", NEW_YORK),
    "edinburgh": ("trips/edinburgh", {"timezone": "Europe/London", "country": "GB", "subdivision": "SCT"}),
    "mibici": ("riders", {"timezone": "America/Mexico_City", "country": "MX"}),
}  # fmt: skip


@dataclass
class City:
    """A network in a folder of its own, run by the pipeline without Dagster."""

    folder: Path
    settings: dict

    def add(self, **settings):
        self.settings = self.settings | settings
        return self

    def write(self, name, content):
        path = self.folder / "inbox" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def as_run(self, *paths):
        return Run(
            Warehouse(self.folder, checked_network(self.settings, ""), catalog.all_tables()), paths=paths
        )

    @property
    def warehouse(self):
        with pipeline.taking_turns(run := self.as_run()):
            return run.warehouse

    def run(self, *paths, up_to=(), backfill=None, **own_settings):
        """`up_to` names tables. Settings given here are this run's own, as in `segments={"k": 3}`."""
        run = self.as_run(*paths)
        with pipeline.taking_turns(run):
            overrides = overrides_in(flat(own_settings), run.settings)
            steps = pipeline.update(run, overrides, backfill, [TABLES[name] for name in up_to])
        self.computed = [step.name for step in steps]
        return self

    def clean(self, *paths):
        """Run as far as the stations, readings and trips."""
        return self.run(*paths, up_to=CLEANED)

    def load(self, *paths, **options):
        """Run as far as the series and the period."""
        return self.run(*paths, up_to=SERIES, **options)

    def failed_checks(self):
        """The verdicts of the checks that fail, by name."""
        with self.warehouse.reading() as session:
            verdicts = stored_verdicts(session, catalog.all_steps()).values()
        return {verdict.name: verdict for verdict in verdicts if verdict.failing_rows}

    def skipped(self, step):
        return self.value(f"SELECT skipped FROM step_records WHERE step = '{step}'")

    def query(self, sql):
        with self.warehouse.reading() as session:
            return session.frame(sql)

    def rows(self, sql):
        with self.warehouse.reading() as session:
            return session.execute(sql).fetchall()

    def value(self, sql):
        return self.rows(sql)[0][0]


def flat(settings):
    sections = {name: own if isinstance(own, dict) else {"": own} for name, own in settings.items()}
    return {
        f"{name}.{key}".rstrip("."): value for name, own in sections.items() for key, value in own.items()
    }


@pytest.fixture
def new_city(tmp_path):
    return lambda name, **settings: City(tmp_path / name, {"timezone": "Europe/Lisbon"} | settings)


@pytest.fixture
def city(new_city):
    return new_city("city")


@pytest.fixture(scope="session")
def real_data():
    if "BIKESEG_TEST_DATA" not in os.environ:
        pytest.skip("set BIKESEG_TEST_DATA to the folder of real operator files")
    return Path(os.environ["BIKESEG_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def shared_city(tmp_path_factory):
    """Builds a city once for all tests and all workers. Tests must not change it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def built(name, settings, build):
        city = City(root / "cities" / name, settings)
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                build(city)
                (root / f"{name}.done").touch()
        return city

    return built


@pytest.fixture(scope="session")
def demo(shared_city):
    def build(city):
        write_city(generate_city(), city.folder / "inbox")
        city.run()

    return shared_city("demo", {"timezone": "Europe/Lisbon", "country": "PT", "synthetic": True}, build)


@pytest.fixture(scope="session")
def real_city(shared_city, real_data):
    """One of REAL_NETWORKS, through the whole pipeline."""

    def built(name):
        files, settings = REAL_NETWORKS[name]
        return shared_city(name, settings, lambda city: city.run(real_data / files))

    return built


@pytest.fixture(scope="session")
def gira(real_city):
    return real_city("gira")


@pytest.fixture(scope="session")
def velov(real_city):
    return real_city("velov")
