"""The units that a file may give, and their factors to ours."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.cells import Cells
from bikeseg_pipeline.ingest.layouts import Match
from bikeseg_pipeline.ingest.values import large_numbers, numbers
from bikeseg_pipeline.settings.layouts import WEATHER_VARIABLES


def _spelled(spellings: str, factor: float) -> dict[str, float]:
    return dict.fromkeys(spellings.split(), factor)


DURATIONS = (
    _spelled("ms milliseconds", 0.001)
    | _spelled("s sec secs seconds hh:mm:ss sek sekunden seg segundos secondes secondi 초 秒", 1)
    | _spelled("m min mins minutes minuten minutos minuti minuty 분 分", 60)
    | _spelled("h hours", 3600)
)
SPEEDS = (
    _spelled("m/s ms", 1)
    | _spelled("km/h kmh kph", 1 / 3.6)
    | _spelled("mph mp/h", 0.44704)
    | _spelled("kn kt kts knots", 0.514444)
)
RAIN_RATES = _spelled("mm/h mm/hr", 1) | _spelled("in/h in/hr", 25.4)
# The factor from each unit to the one in our column's name.
WEATHER_UNITS: dict[str, dict[str, float]] = {
    "precipitation_mm": _spelled("mm l/m² l/m2", 1)
    | _spelled("inch in", 25.4)
    | _spelled("cm", 10)
    | RAIN_RATES,
    "pressure_hpa": _spelled("hpa mbar mb", 1) | {"pa": 0.01, "kpa": 10.0, "inhg": 33.8639, "mmhg": 1.33322},
    "temperature_c": _spelled("°c ºc c degc k", 1) | _spelled("°f ºf f degf", 5 / 9),
    "wind_speed_ms": SPEEDS,
    "wind_gust_ms": SPEEDS,
    "wind_direction_deg": {"°": 1, "10sdeg": 10},
    "humidity_pct": {"%": 1},
    "solar_radiation_wm2": _spelled("w/m² w/m2", 1) | _spelled("kj/m² kj/m2", 1 / 3.6),  # In an hour.
}
# These have one usual unit in many spellings, so an unknown one is taken to be ours.
ONE_USUAL_UNIT = ("wind_direction_deg", "humidity_pct", "solar_radiation_wm2")
ZERO_CELSIUS = _spelled("°f ºf f degf", 32) | {"k": 273.15}
HOTTEST_AIR_C = 57
# What follows the number in `59 °F`, or a whole cell in a row of units below the header.
UNIT_IN_CELL = r"[^\d\s.,]\D*2?$"


def check_units(match: Match) -> None:
    units = {column: known for column, known in WEATHER_UNITS.items() if column not in ONE_USUAL_UNIT}
    if "ended_at" not in match.sources:
        units["duration_s"] = DURATIONS
    for column, known in units.items():
        if (unit := match.unit(column)) and unit not in known:
            raise FileRefused(f"the unit of {match.sources[column].header!r} is none of {', '.join(known)}")


def weather_units(cells: Cells) -> tuple[tuple[str, str], ...]:
    """Each variable of a file with its unit: the header's, or else the one in its cells, if any."""
    units = {
        variable: cells.match.unit(variable) or _unit_in_cells(cells.raw(variable), variable)
        for variable in WEATHER_VARIABLES
        if variable in cells.match.sources
    }
    if units.get("temperature_c") == "":
        units["temperature_c"] = _unit_of_bare_temperatures(cells)
    return tuple(units.items())


def _unit_in_cells(column: pa.Array, variable: str) -> str:
    found = (re.search(UNIT_IN_CELL, cell) for cell in pc.unique(column).drop_null().to_pylist())
    units = Counter(re.sub(r"[\s()\[\]]", "", unit[0]).lower() for unit in found if unit)
    return next((unit for unit, _ in units.most_common() if unit in WEATHER_UNITS[variable]), "")


def _unit_of_bare_temperatures(cells: Cells) -> str:
    temperatures = cells.number("temperature_c")
    temperatures = temperatures[np.abs(temperatures) < 400]
    if len(temperatures) and np.median(temperatures) > 200:
        return "k"
    # A file in Fahrenheit has its rain and wind in other units too, which no value shows.
    if np.count_nonzero(temperatures > HOTTEST_AIR_C) > max(2, 0.05 * len(temperatures)):
        raise FileRefused(
            f"its column {cells.match.sources['temperature_c'].header!r} is too warm to be in °C. Give each "
            "variable's unit in its header, as in `temp (°F)` and `rain (in)`, or as `unit` in a layout"
        )
    return ""


def in_our_unit(column: pa.Array, variable: str, unit: str) -> np.ndarray:
    factor = WEATHER_UNITS[variable].get(unit, 1)
    if unit:
        column = pc.replace_substring_regex(column, rf"(?i)\pZ*{re.escape(unit)}\pZ*$", "")
    number = large_numbers(column) if variable == "pressure_hpa" and factor <= 1 else numbers(column)
    return (number - ZERO_CELSIUS.get(unit, 0)) * factor
