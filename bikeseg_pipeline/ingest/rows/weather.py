"""Hourly weather, in our units."""

import numpy as np
import pandas as pd

from bikeseg_pipeline.ingest.cells import Cells, Columns
from bikeseg_pipeline.ingest.rows.common import NO_USABLE_TIME, Faults, in_file_order
from bikeseg_pipeline.ingest.times import MINUTE, NO_TIME, SECOND
from bikeseg_pipeline.ingest.units import RAIN_RATES, in_our_unit
from bikeseg_pipeline.ingest.values import large_numbers
from bikeseg_pipeline.settings.layouts import WEATHER_VARIABLES


def weather_rows(cells: Cells) -> tuple[Columns, Faults]:
    if "utc_offset_s" in cells.match.sources:
        written = cells.written("time")
        offset = (np.nan_to_num(large_numbers(cells.raw("utc_offset_s"))) * SECOND).astype(np.int64)
        time = written.time - np.where(written.is_absolute | (written.time == NO_TIME), 0, offset)
    else:
        time = in_file_order(cells, *cells.time("time"), cells.raw("station_id"))
    units = dict(cells.conventions.weather_units)
    measured = {
        variable: _measured(cells, variable, units.get(variable, "")) for variable in WEATHER_VARIABLES
    }
    if units.get("precipitation_mm") in RAIN_RATES:
        measured["precipitation_mm"] *= _hours_covered(time, cells.batch["file_id"].to_numpy())
    return {**cells.when(time), **measured}, {
        NO_USABLE_TIME: time == NO_TIME,
        "no hourly weather value": np.isnan(list(measured.values())).all(axis=0),
    }


def _hours_covered(time: np.ndarray, file_ids: np.ndarray) -> np.ndarray:
    """The hours since the reading before. A reading after a gap covers only the usual step."""
    hours = np.full(len(time), np.nan)
    for file_id in np.unique(file_ids):
        rows = (file_ids == file_id) & (time != NO_TIME)
        distinct, positions = np.unique(time[rows], return_inverse=True)
        steps = pd.Series(distinct).diff() / (60 * MINUTE)
        usual = steps.rolling(9, center=True, min_periods=1).quantile(0.5, interpolation="lower")
        hours[rows] = steps.where(steps <= 2 * usual, usual).to_numpy()[positions]
    return hours


def _measured(cells: Cells, variable: str, unit: str) -> np.ndarray:
    number = in_our_unit(cells.raw(variable), variable, unit)
    # Stations write -999 and the like for a missing value.
    return np.where((number > -99) & (number < 9999), number, np.nan)
