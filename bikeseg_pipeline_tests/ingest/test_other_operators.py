"""One invented town, published as operators in many countries would. Every file must give the town back."""

import json

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.inspection import inspect_file
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline_tests.ingest.reading import read

ZONE, ISO = "Europe/Berlin", "%Y-%m-%d %H:%M:%S"
chance = np.random.default_rng(1)
STATIONS = pd.DataFrame(
    {
        "id": np.arange(101, 113),
        "name": [f"{letter * 3} Road" for letter in "ABCDEFGHIJKL"],
        "lat": chance.uniform(48.1, 48.15, 12).round(5),
        "lon": chance.uniform(11.5, 11.55, 12).round(5),
        "capacity": chance.integers(15, 31, 12),
    }
)
MORNING = pd.Timestamp("2023-06-13 05:00", tz=ZONE)
START = pd.Series(MORNING + pd.to_timedelta(np.sort(chance.choice(4000, 120, replace=False)), "min"))
MINUTES = pd.Series(chance.integers(4, 40, 120))
END = START + pd.to_timedelta(MINUTES, "min")
ORIGIN, DESTINATION = (pd.Series(chance.choice(STATIONS.name, 120)) for _ in range(2))
READINGS = STATIONS.merge(pd.Series(pd.date_range(MORNING, periods=18, freq="h"), name="time"), how="cross")
READINGS = READINGS.sort_values(["time", "id"], ignore_index=True).assign(bikes=chance.integers(0, 13, 216))
HOURS = pd.Series(pd.date_range(MORNING, periods=72, freq="h"))
CELSIUS = pd.Series(15 + 5 * np.sin(np.arange(72) / 4)).round(1)
RAIN_MM = pd.Series(np.arange(72) % 12 == 0) * 2.54


def table(header, *columns):
    """A column given as a pair is times and their spelling."""
    columns = [
        column[0].dt.strftime(column[1]) if isinstance(column, tuple) else column for column in columns
    ]
    return pd.DataFrame(dict(enumerate(columns))).to_csv(index=False, sep=";", header=header.split(";"))


def loaded(folder, content, name="file"):
    """The rows that are kept, after `inspect --save` if that is needed."""
    (folder / name).write_text(content, encoding="utf-8")
    (finding,) = inspect_file(folder / name, "city", Network(timezone=ZONE), {})
    layouts = {"mine": finding.layout} if finding.layout else {}
    return read(folder, content, name, timezone=ZONE, layouts=layouts).query("fault.isna()")


def in_taiwan(times):
    return times.dt.strftime("%Y/%m/%d %p %I:%M:%S").str.replace("AM", "上午").str.replace("PM", "下午")


def trips(header, start, end):
    return table(header, start, ORIGIN, end, DESTINATION)


JAPANESE, COMPACT = "%Y年%m月%d日 %H時%M分", "%Y%m%d%H%M"
TRIPS = {
    "Japanese dates": trips("貸出日時;貸出ポート;返却日時;返却ポート", (START, JAPANESE), (END, JAPANESE)),
    "afternoons in Chinese": trips("借車時間;借車站;還車時間;還車站", in_taiwan(START), in_taiwan(END)),
    "digits only": trips("RENT_DT;RENT_STN;RTN_DT;RTN_STN", (START, COMPACT), (END, COMPACT)),
    "a zone's name": trips(
        "start;from;end;to", (START, f"{ISO} CEST"), (END.dt.tz_convert("EET"), f"{ISO} %Z")
    ),
    "minutes without a unit": trips("start;from;duration;to", (START, ISO), MINUTES),
    "milliseconds without a unit": trips("start;from;duration;to", (START, ISO), MINUTES * 60_000),
    "an unknown duration": trips("Beginn;Von;Dauer (Minuten);Nach", (START, "%d.%m.%Y %H:%M"), MINUTES),
    "a spelled duration": trips("retiro;origen;uso;destino", (START, ISO), MINUTES.map("00:{:02}:00".format)),
    "clocks before their dates": table(
        "Ora;Data;Da;Ora;Data;A",
        *((START, "%H:%M"), (START, "%d/%m/%Y"), ORIGIN),
        *((END, "%H:%M"), (END, "%d/%m/%Y"), DESTINATION),
    ),
}


@pytest.mark.parametrize("way", TRIPS)
def test_trips(tmp_path, way):
    found = loaded(tmp_path, TRIPS[way])
    assert (list(found.started_at), list(found.ended_at)) == (list(START), list(END))
    assert list(found.start_station_id) == list(ORIGIN)


@pytest.mark.parametrize(
    ("header", "step"), [("ab;an;von;nach;x", "h"), ("start;end;from;to;duration", "10min")]
)
def test_rounded_trips_keep_their_durations(tmp_path, header, step):
    times = ((time.dt.floor(step), ISO) for time in (START, END))
    found = loaded(tmp_path, table(header, *times, ORIGIN, DESTINATION, MINUTES))
    assert list(found.ended_at - found.started_at) == list(END - START)


ID, TIME, BIKES = READINGS.id, (READINGS.time, ISO), READINGS.bikes
DOCKS = READINGS.capacity - BIKES
WIDE = READINGS.pivot_table("bikes", "time", "id", "sum")
STATUS = {
    "docks first": table("libelle;nbPlacesDispo;nbVelosDispo;datemiseajour", ID, DOCKS, BIKES, TIME),
    "kinds of bikes and no capacity": table(
        "ident;nbplaces;nbvelos;nbelec;nbclassiq;mdate",
        ID,
        DOCKS,
        BIKES,
        BIKES // 3,
        BIKES - BIKES // 3,
        TIME,
    ),
    "a date and an hour": table(
        "일시;대여소번호;시간대;거치대수량", (READINGS.time, "%Y-%m-%d"), ID, READINGS.time.dt.hour, BIKES
    ),
    "a column for each station, and others": WIDE.assign(Total=WIDE.sum(axis=1), weekday=1).to_csv(),
    "BikePoint": json.dumps(
        [
            {
                "id": f"BikePoints_{row.id}",
                "commonName": row.name,
                "additionalProperties": [
                    {"key": key, "value": str(count), "modified": row.time.isoformat()}
                    for key, count in (("NbDocks", row.capacity), ("NbBikes", row.bikes))
                ],
            }
            for row in READINGS.itertuples()
        ]
    ),
}


@pytest.mark.parametrize("way", STATUS)
def test_readings(tmp_path, way):
    found = loaded(tmp_path, STATUS[way])
    assert list(found.station_id.astype(int)) == list(ID)
    assert (list(found.time), list(found.bikes)) == (list(READINGS.time), list(BIKES))


@pytest.mark.parametrize("name", ["13-06-2023_05h00.csv", "bikes_2023061305.csv"])
def test_one_poll_is_no_list_of_stations(tmp_path, name):
    content = table(
        "name;total_slots;free_slots;avl", STATIONS.name, STATIONS.capacity, DOCKS[:12], BIKES[:12]
    )
    found = loaded(tmp_path, content, name)
    assert ({*found.time}, list(found.bikes)) == ({MORNING}, list(BIKES[:12]))


@pytest.mark.parametrize(
    ("header", "working", "closed"),
    [
        ("status", "in Betrieb", "außer Betrieb"),
        ("status", "no bikes", "non operativa"),
        ("estado", "Operativa", "Fuera de servicio"),
        ("etat", "EN SERVICE", "HORS SERVICE"),
        ("situation", "En fonctionnement", "En Panne"),
    ],
)
def test_states(tmp_path, header, working, closed):
    bikes = "velos" if header == "situation" else "bikes"
    states = np.where(ID == 101, closed, working)
    found = loaded(tmp_path, table(f"station;time;{bikes};{header}", ID, TIME, BIKES, states))
    assert list(found.is_in_service) == list(ID != 101)


_, NAME, LAT, LON, CAPACITY = (STATIONS[column] for column in STATIONS)
LISTS = {
    "from a GIS": table("X;Y;STATION_ID;NAME;NUM_DOCKS", LON, LAT, STATIONS.id, NAME, CAPACITY),
    "row numbers": table(
        "OBJECTID;nombre;numero;y;x;anclajes", NAME.index + 1, NAME, STATIONS.id, LAT, LON, CAPACITY
    ),
    "ids in a later column": table("Name;Lat;Lon;Kennung;Total docks", NAME, LAT, LON, STATIONS.id, CAPACITY),
}


@pytest.mark.parametrize("way", LISTS)
def test_lists(tmp_path, way):
    found = loaded(tmp_path, LISTS[way]).astype({"station_id": int}).rename(columns={"station_id": "id"})
    assert found[STATIONS.columns].to_numpy().tolist() == STATIONS.to_numpy().tolist()


@pytest.mark.parametrize(
    ("written", "ids"),
    [
        ("999 1.000 12.345", "999 1000 12345"),
        ("1.000 2.000 3.000", "1 2 3"),
        ("1.001 5379.10", "1.001 5379.10"),
    ],
)
def test_dots_in_ids(tmp_path, written, ids):
    assert list(read(tmp_path, table("station_id;name", written.split(), "Quay")).station_id) == ids.split()


UTC, FAHRENHEIT, INCHES = HOURS.dt.tz_convert("UTC"), CELSIUS * 1.8 + 32, RAIN_MM / 25.4
WEATHER = {
    "DWD": table("STATIONS_ID;MESS_DATUM;TT_TU;R1;eor", 3379, (UTC, "%Y%m%d%H"), CELSIUS, RAIN_MM, "eor"),
    "standard time": table(
        "Date/Time (LST);Temp (°C);Precip. Amount (mm)",
        (HOURS.dt.tz_convert("Etc/GMT-1"), ISO),
        CELSIUS,
        RAIN_MM,
    ),
    "a date and an hour": table(
        "Date;Hour;Temperature;Rainfall", (HOURS, "%d/%m/%Y"), HOURS.dt.hour, CELSIUS, RAIN_MM
    ),
    "in Portuguese": table(
        "Data;Hora UTC;PRECIPITAÇÃO TOTAL (mm);TEMPERATURA DO PONTO DE ORVALHO (°C);TEMPERATURA DO AR (°C)",
        *((UTC, "%Y/%m/%d"), (UTC, "%H%M UTC"), RAIN_MM, CELSIUS - 3, CELSIUS),
    ),
    "kelvin": table("time;temp;rain_1h", (HOURS, ISO), CELSIUS + 273.15, RAIN_MM),
    "units in the cells": table(
        "time;temp;rain", (HOURS, ISO), FAHRENHEIT.map("{} °F".format), INCHES.map("{} in".format)
    ),
    "a row of units": table("time;temp;rain", (HOURS, ISO), FAHRENHEIT, INCHES).replace(
        "\n", "\n;°F;inch\n", 1
    ),
}


@pytest.mark.parametrize("way", WEATHER)
def test_weather(tmp_path, way):
    found = loaded(tmp_path, WEATHER[way])
    assert list(found.time) == list(HOURS)
    np.testing.assert_allclose([found.temperature_c, found.precipitation_mm], [CELSIUS, RAIN_MM])


def test_fahrenheit_without_a_unit_is_refused(tmp_path):
    with pytest.raises(FileRefused, match="too warm"):
        read(tmp_path, table("time;temp;rain", (HOURS, ISO), FAHRENHEIT, INCHES))


@pytest.mark.parametrize("quoted", [{"A"}, set("ABCDEFGHIJKL")])
@pytest.mark.parametrize("column", [1, 3])
def test_a_lost_quote_costs_one_row_where_only_some_cells_are_quoted(tmp_path, quoted, column):
    content = table("start;from;end;to;bike", (START, ISO), ORIGIN, (END, ISO), DESTINATION, 7)
    header, *rows = (line.split(";") for line in content.splitlines())
    rows = [[f'"{cell}, Soho"' if cell[0] in quoted else cell for cell in row] for row in rows]
    rows[50][column] = '"AAA Road, Soho'
    found = read(tmp_path, "".join(",".join(row) + "\n" for row in [header, *rows]), timezone=ZONE)
    assert (sorted(found.ended_at), found.attrs["malformed"]) == (sorted(END.drop(50)), 1)
