"""However the files and the settings came to be what they are, the tables are those of one clean load."""

import os
import random
from datetime import date, datetime, timedelta

import pytest

from bikeseg_pipeline.ingest.removal import remove_file
from bikeseg_pipeline_tests.files import contents, random_readings, random_trips

FIRST, DAYS = date(2024, 3, 20), 4
HEADERS = {"trips": "Los,Da,Eins,Zwei", "status": "station_id,time,bikes,capacity"}
ENDS = [("Eins", "Zwei"), ("Zwei", "Eins")]
TABLES = ("stations", "station_aliases", "enriched_series", "analysis_days", "holidays", "station_hours")
ROWS = "SELECT * EXCLUDE (file_id) FROM {} ORDER BY ALL"


def layouts(start, end):
    columns = {"started_at": "Los", "ended_at": "Da", "start_station_id": start, "end_station_id": end}
    return {"mine": {"kind": "trips", "columns": columns}}


class History:
    """A network, and beside it the rows that each of its paths should stand for."""

    def __init__(self, city, seed):
        self.city, self.chance = city.add(layouts=layouts(*ENDS[0])), random.Random(seed)
        self.latest, self.earlier, self.next_day, self.number = {}, {}, dict.fromkeys(HEADERS, 0), 0

    def load(self):
        kind = self.chance.choice(list(HEADERS))
        self._save(self._new_path(kind), self._new_rows(kind))

    def overwrite(self):
        """With the days that follow, and perhaps also its own last ones, as a rolling file has."""
        path = self._some_path()
        rows, kind = self.latest[path], path.split()[0]
        later = self._new_rows(kind)
        follows_on = self._time(later[0]) - self._time(rows[-1]) < timedelta(1)
        kept = self.chance.choice([0, len(rows) // 2]) if follows_on else 0
        self.earlier[path] = self.earlier.get(path, []) + rows[: len(rows) - kept]
        self._save(path, rows[len(rows) - kept :] + later)

    def correct(self):
        """A wrong version of new days is loaded, and then the right one."""
        kind = self.chance.choice(list(HEADERS))
        path, rows = self._new_path(kind), self._new_rows(kind)
        wrong = list(rows)
        if hours := self.chance.choice([0, 6, -6]):
            wrong = [",".join(self._shifted(cell, hours) for cell in row.split(",")) for row in rows]
        for year in ("2004", "2042"):
            place = self.chance.randrange(1, len(wrong) - 1)
            wrong[place] = wrong[place].replace("2024", year).replace("S0", "Phantom")
        self._save(path, wrong)
        self.city.load()
        self._save(path, rows)

    def remove(self):
        path = self._some_path()
        remove_file(self.city.load().warehouse, self.city.folder / "inbox" / path)
        return path.split()[0], self.earlier.pop(path, []) + self.latest.pop(path)

    def split(self):
        """A file gives way to two that overlap."""
        kind, rows = self.remove()
        cut = self.chance.randrange(5, len(rows) - 5)
        for part in (rows[: cut + 3], rows[cut - 3 :]):
            self._save(self._new_path(kind), part)

    def change_setting(self):
        choices = [
            {"hold_minutes": self.chance.choice([30, 600])},
            {"country": self.chance.choice(["PT", None])},
        ]
        choices += [{"ignored_stations": self.chance.choice(["^S2$", ""])}]
        if not any(
            path.startswith("trips") for path in self.earlier
        ):  # What is overwritten cannot be read again.
            choices += [{"layouts": layouts(*self.chance.choice(ENDS))}] * 2
        self.city.add(**self.chance.choice(choices))

    def write_clean(self, city):
        for kind, header in HEADERS.items():
            held = (
                rows
                for files in (self.earlier, self.latest)
                for path, rows in files.items()
                if path.startswith(kind)
            )
            if rows := sorted({row for rows in held for row in rows}):
                city.write(f"{kind}.csv", "\n".join([header, *rows, ""]))

    def _new_rows(self, kind):
        first, seed = str(FIRST + timedelta(self.next_day[kind])), self.chance.randrange(10**6)
        self.next_day[kind] += DAYS
        stations = self.chance.choice([3, 4])
        if kind == "trips":
            return random_trips(seed, first, DAYS, 160, stations)
        return sorted((f"{row},10" for row in random_readings(seed, first, DAYS, stations)), key=self._time)

    def _new_path(self, kind):
        self.number += 1
        return f"{kind} {self.number}.csv"

    def _some_path(self):
        if not self.latest:
            self.load()
            self.city.load()
        return self.chance.choice(sorted(self.latest))

    def _save(self, path, rows):
        self.latest[path] = rows
        self.city.write(path, "\n".join([HEADERS[path.split()[0]], *rows, ""]))

    @staticmethod
    def _time(row):
        return datetime.fromisoformat(next(cell for cell in row.split(",") if cell.endswith("Z")))

    @staticmethod
    def _shifted(cell, hours):
        return (
            f"{datetime.fromisoformat(cell[:-1]) + timedelta(hours=hours)}Z" if cell.endswith("Z") else cell
        )


@pytest.mark.parametrize("seed", range(int(os.environ.get("BIKESEG_TEST_SEEDS", "1"))))
def test_any_history_ends_as_a_clean_load_does(new_city, seed):
    history = History(new_city("city"), seed)
    actions = ["load", "overwrite", "correct", "remove", "split", "change_setting"]
    for action in ["load", "load", *history.chance.sample(actions * 2, 8), "load"]:
        getattr(history, action)()
        history.city.load()
    clean = new_city("clean", **history.city.settings)
    history.write_clean(clean)
    for city in (history.city, clean):
        city.load().run(up_to=["station_hours"])
    assert contents(history.city, TABLES) == contents(clean, TABLES)
    for table in ("status", "trips"):
        assert history.city.rows(ROWS.format(table)) == clean.rows(ROWS.format(table))
