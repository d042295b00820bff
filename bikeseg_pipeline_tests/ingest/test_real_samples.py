"""With nonsense for headers, a real file gives the same rows, or `inspect` names what it cannot tell."""

import csv
import io
import json
import random
import re
from collections import defaultdict

import pandas as pd
import pytest

from bikeseg_pipeline.ingest.inspection import inspect_file
from bikeseg_pipeline.ingest.unpack import NOT_DATA, Unpacker
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline_tests.ingest.reading import read

ROWS = 1500
ZONES = {
    "gira": "Europe/Lisbon",
    "lyon": "Europe/Paris",
    "weather": "Europe/Paris",
    "gbfs/baywheels": "America/Los_Angeles",
    "gbfs/oslo": "Europe/Oslo",
    "gbfs/rouen": "Europe/Paris",
    "gbfs/v3-fixtures": "Europe/Paris",
    "riders": "America/Mexico_City",
    "trips/edinburgh": "Europe/London",
    "trips/london-sample.csv.zip": "Europe/London",
    "trips/jersey-city-2018": "America/New_York",
    "trips/jersey-city-2021": "America/New_York",
    "trips/resaved": "America/New_York",
    "trips/pittsburgh": "America/New_York",
}
COMPARED = {
    "trips": ["started_at", "ended_at", "start_station_id", "end_station_id", "start_lat", "end_lon"],
    "status": ["station_id", "time", "bikes", "docks", "fill", "lat", "lon"],
    "stations": ["station_id", "lat", "lon", "capacity"],
}
# What `inspect` has to say of the files that their values do not explain.
UNTOLD = {
    "open-meteo": "measures, and in which unit|fewer than 3 rows|No column has times",
    "grandlyon-history": "holds several numbers",
    "v3-fixtures/station_status": "fewer than 3 rows",
}
# Where the docks come first, or one poll shows no sum, it asks which of two counts is this one.
BIKES = {"lyon": "available_bikes", "gbfs": "num_vehicles_available"}


def with_both_headers(path, scratch):
    """The start of a sample, as it is and with nonsense for its headers or keys, and the word for each."""
    chance = random.Random(path.name)
    words = defaultdict(lambda: "".join(chance.choices("bdfgklpqvwxz", k=7)))

    def renamed(value):
        if isinstance(value, dict):
            return {words[key]: renamed(inner) for key, inner in value.items()}
        return [renamed(item) for item in value] if isinstance(value, list) else value

    if path.suffix in (".parquet", ".xlsx"):
        options = {"engine": "calamine", "nrows": ROWS}
        table = pd.read_excel(path, **options) if path.suffix == ".xlsx" else pd.read_parquet(path)
        text = table[:: max(len(table) // ROWS, 1)].to_csv(index=False)
    else:
        member = next(m for m in Unpacker(path, scratch).members() if not NOT_DATA.search(m.name))
        text = member.read().decode("utf-8-sig", "replace")
    if text.startswith(("{", "[")):
        return text, json.dumps(renamed(json.loads(text))), words
    header, *lines = text.splitlines(keepends=True)
    lines = lines[:: max(len(lines) // ROWS, 1)]
    separator = max(",;", key=header.count)
    nonsense = separator.join(
        words[cell] for cell in next(csv.reader(io.StringIO(header), delimiter=separator))
    )
    return header + "".join(lines), f"{nonsense}\n" + "".join(lines), words


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@pytest.mark.parametrize("folder", ZONES)
def test_nonsense_headers(real_data, tmp_path, folder):
    root = real_data / folder
    paths = [p for p in sorted(root.rglob("*")) if p.is_file() and p.suffix != ".rda"] or [root]
    for number, path in enumerate(paths):
        (scratch := tmp_path / str(number)).mkdir()
        original, nonsense, words = with_both_headers(path, scratch / "unpacked")
        if "open-meteo" in path.name and path.suffix == ".csv":
            nonsense = "a,b,c,d,e,f,g\n" + "".join(original.splitlines(keepends=True)[4:])
        (scratch / "sample").write_text(nonsense, encoding="utf-8")
        network = Network(timezone=ZONES[folder], day_first="london" in folder)
        (finding,) = inspect_file(scratch / "sample", "city", network, {})
        said = " ".join(finding.guess.questions) if finding.guess else str(finding.refusal)
        if untold := [what for name, what in UNTOLD.items() if name in path.as_posix()]:
            assert re.search(untold[0], said), path.name
            continue
        if said:
            bikes = words[BIKES[folder.split("/")[0]]]
            assert re.fullmatch(r"whether bikes is '\w+' or '\w+'", said), path.name
            assert bikes in said
            (finding,) = inspect_file(scratch / "sample", "city", network, {"bikes": bikes})
        settings = {"timezone": network.timezone, "day_first": network.day_first}
        expected = read(scratch, original, **settings)
        # No value says that GIRA writes UTC; `inspect` shows the zone that it takes.
        layout = finding.layout.model_copy(update={"timezone": "UTC" if folder == "gira" else None})
        found = read(scratch, nonsense, layouts={"mine": layout}, **settings)
        assert (found.kind[0], len(found)) == (expected.kind[0], len(expected)), path.name
        doubts = " ".join(finding.guess.assumptions)
        for column in COMPARED[found.kind[0]]:
            is_doubted = f"whether {column} is" in doubts
            assert is_doubted or found[column].equals(expected[column]), (path.name, column)
