"""Hourly weather, in our units."""

import numpy as np

from bikeseg_pipeline.ingest.cells import Cells, Columns
from bikeseg_pipeline.ingest.rows.common import NO_USABLE_TIME, Faults, in_file_order
from bikeseg_pipeline.ingest.times import NO_TIME, SECOND
from bikeseg_pipeline.ingest.units import UNITS, ZERO_CELSIUS
from bikeseg_pipeline.settings.layouts import WEATHER_VARIABLES


def weather_rows(cells: Cells) -> tuple[Columns, Faults]:
    if "utc_offset_s" in cells.match.sources:
        written = cells.written("time")
        offset = (np.nan_to_num(cells.number("utc_offset_s")) * SECOND).astype(np.int64)
        time = written.time - np.where(written.is_absolute | (written.time == NO_TIME), 0, offset)
    else:
        time = in_file_order(cells, *cells.time("time"), cells.raw("station_id"))
    measured = {variable: _in_our_unit(cells, variable) for variable in WEATHER_VARIABLES}
    return {**cells.when(time), **measured}, {
        NO_USABLE_TIME: time == NO_TIME,
        "no hourly weather value": np.isnan(list(measured.values())).all(axis=0),
    }


def _in_our_unit(cells: Cells, variable: str) -> np.ndarray:
    unit = cells.match.unit(variable)
    number = cells.number(variable)
    if unit and variable in UNITS:
        number = (number - ZERO_CELSIUS.get(unit, 0)) * UNITS[variable][unit]
    # Stations write -999 and the like for a missing value.
    return np.where((number > -99) & (number < 9999), number, np.nan)
