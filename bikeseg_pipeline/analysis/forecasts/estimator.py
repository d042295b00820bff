"""`StationForecaster`: frames in, forecasts out."""

import hashlib
import json
from functools import cache
from numbers import Integral
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.forecasts import bikes, trips
from bikeseg_pipeline.analysis.forecasts.bike_features import BikeFeatures
from bikeseg_pipeline.analysis.forecasts.cases import LONGEST_SILENCE, current_cases
from bikeseg_pipeline.analysis.forecasts.grid import SLOT, Grid, slot_numbers, slot_starts
from bikeseg_pipeline.analysis.forecasts.groups import Groups, find_segments
from bikeseg_pipeline.analysis.forecasts.perceptron import one_blas_thread
from bikeseg_pipeline.analysis.forecasts.plain import from_plain, to_plain
from bikeseg_pipeline.analysis.forecasts.plotting import plot_forecast
from bikeseg_pipeline.analysis.forecasts.spans import (
    FIT_DAYS,
    HIGH,
    HISTORY_DAYS,
    MIN_DAYS,
    SILENT_DAYS,
    SLOTS_PER_DAY,
)
from bikeseg_pipeline.analysis.user_frames import check_columns
from bikeseg_pipeline.errors import BadInput, NotEnoughData

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

OUTPUTS = (*bikes.COLUMNS, *trips.COLUMNS)
# Two days less the hour that a clock change takes.
FEWEST_SLOTS = MIN_DAYS * SLOTS_PER_DAY - 3
FEWEST_CASES = 100


class StationForecaster:
    """Forecasts each station's bikes, its chances of being empty or full, and its departures and arrivals.

    One model serves the whole network. The same rows give the same forecast, in any order and on any
    number of threads. docs/methods-forecasts.md has the method and its scores.

    Args:
        max_cases: How many pairs of a station and an origin it learns from. The time of `fit` follows it.

    Attributes after `fit`:
        stations_: `capacity`, `lat`, `lon` and `segment_id`, by `station_id`.
        bike_model_, trip_model_: None where the history has too little of that kind.
    """

    stations_: pd.DataFrame
    bike_model_: bikes.BikeModel | None
    trip_model_: trips.TripModel | None

    def __init__(self, max_cases: int = 60_000) -> None:
        self.max_cases = max_cases

    # What scikit-learn's `clone` asks for. Importing its base class would take longer than a forecast.
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"max_cases": self.max_cases}

    def set_params(self, *, max_cases: int) -> Self:
        self.max_cases = max_cases
        return self

    def fit(self, history: pd.DataFrame, stations: pd.DataFrame | None = None) -> Self:
        """Learn from the last FIT_DAYS of `history`. Raises NotEnoughData if it has less than two days.

        Args:
            history: Rows of `enriched_series`: `station_id`, `slot_start` in the network's time zone, and
                `bikes`, `fill`, `departures` or `arrivals`. It uses `last_bikes`, `minutes_empty`,
                `minutes_full` and `is_working_day` if they are there.
            stations: `station_id`, and any of `capacity`, `lat`, `lon` and `segment_id`. Without segments,
                it finds its own.
        """
        if not isinstance(self.max_cases, Integral) or self.max_cases < FEWEST_CASES:
            raise BadInput(f"max_cases must be a whole number of at least {FEWEST_CASES}.")
        _check_history(history)
        grid, table = Grid.of(history, None, FIT_DAYS), _station_table(stations)
        if len(table) and not grid.station_ids.isin(table.index).any():
            raise BadInput("history and stations have no station_id in common. Are they of the same type?")
        listed = table.reindex(grid.station_ids)
        levels = grid.bikes(listed["capacity"].to_numpy())
        counts = np.fmax(*(grid.measures[name] for name in trips.COLUMNS))
        has_bikes, has_trips = (_known_slots(values) >= FEWEST_SLOTS for values in (levels, counts))
        if not (has_bikes or has_trips):
            raise NotEnoughData(_why_too_little(grid, max(_known_slots(levels), _known_slots(counts))))
        if listed["segment_id"].isna().all():
            shapes = [levels] if has_bikes else [grid.measures[name] for name in trips.COLUMNS]
            listed["segment_id"] = find_segments(grid, shapes)
        groups, self.bike_model_, self.trip_model_ = Groups.of(listed), None, None
        with one_blas_thread():
            if has_bikes:
                features = BikeFeatures(grid, groups, listed["capacity"].to_numpy())
                self.bike_model_ = bikes.BikeModel.fit(features, self.max_cases)
            if has_trips:
                self.trip_model_ = trips.TripModel.fit(trips.TripFeatures(grid, groups), self.max_cases)
        self.stations_ = listed.combine_first(table)
        return self

    def predict(
        self, history: pd.DataFrame, future: pd.DataFrame, stations: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Rows as in `forecasts`, for each slot of `future` and each station heard from in the last week.

        Args:
            history: As for `fit`. Only the HISTORY_DAYS before the first slot of `future` are read.
            future: `slot_start`, and `is_working_day` unless that is Monday to Friday.
            stations: As for `fit`, if they have changed since. One that has a `segment_id`, but no
                `last_day` and no row in `history`, is yet to open and gets its segment's forecast.
        """
        self._check_fitted()
        _check_history(history)
        check_columns(future, "future", "slot_start")
        starts = slot_starts(future, "future")
        if starts.empty or starts.max() - starts.min() >= LONGEST_SILENCE * SLOT:
            raise BadInput(f"future must have slots, all within {SILENT_DAYS} days.")
        table = self.stations_ if stations is None else self._updated(_station_table(stations))
        grid = Grid.of(history, future, HISTORY_DAYS)
        listed = table.reindex(grid.station_ids)
        targets = np.unique(slot_numbers(starts, grid.times[0]))
        forecast = self._forecast(grid, listed, targets)
        is_answered = ~np.isnan(forecast).all(axis=(0, 2))
        if not is_answered.any():
            raise NotEnoughData(
                f"no station has data in the {SILENT_DAYS} days before the first slot to forecast"
            )

        listed, forecast = listed[is_answered], forecast[:, is_answered]
        unopened = table[table["is_planned"].eq(True) & ~table.index.isin(grid.station_ids)]
        forecast = np.concatenate([forecast, _like_segments(unopened, listed, forecast)], axis=1)
        ids = listed.index.append(unopened.index) if len(unopened) else listed.index
        return pd.DataFrame(
            {
                "station_id": ids.repeat(len(targets)),
                "issued_at": grid.times[grid.length],
                "slot_start": grid.times[np.tile(targets, len(ids))],
                **dict(zip(OUTPUTS, forecast.reshape(len(OUTPUTS), -1), strict=True)),
            }
        )

    def plot(self, forecast: pd.DataFrame, series: pd.DataFrame, station_ids: Any = None) -> "Figure":
        """What `predict` gave, beside what `series` has from a day before. By default, where most changes."""
        return plot_forecast(forecast, series, station_ids)

    def _forecast(self, grid: Grid, listed: pd.DataFrame, targets: np.ndarray) -> np.ndarray:
        """(OUTPUTS, stations, targets), NaN where there is nothing to go on."""
        forecast = np.full((len(OUTPUTS), len(listed), len(targets)), np.nan)
        if listed.empty:
            return forecast
        groups = Groups.of(listed)
        with one_blas_thread():
            if self.bike_model_:
                levels = BikeFeatures(grid, groups, listed["capacity"].to_numpy())
                cases = current_cases(levels.bikes, targets, grid.length - LONGEST_SILENCE)
                if len(cases.row):
                    forecast[: len(bikes.COLUMNS), cases.row] = self.bike_model_.predict(levels, cases)
            if self.trip_model_:
                counts = trips.TripFeatures(grid, groups)
                # Trips often come weeks after the readings, so silence counts from the network's last.
                last = np.flatnonzero(~np.isnan(counts.counts).all(axis=0)).max(initial=0)
                cases = current_cases(counts.counts, targets, last - LONGEST_SILENCE)
                if len(cases.row):
                    direction, station = np.divmod(cases.row, len(listed))
                    forecast[len(bikes.COLUMNS) + direction, station] = self.trip_model_.predict(
                        counts, cases
                    )
        return forecast

    def _updated(self, table: pd.DataFrame) -> pd.DataFrame:
        """Two numberings of the segments must not mix, so the newer one replaces the older as a whole."""
        earlier = self.stations_.assign(is_planned=False)
        if table["segment_id"].notna().any():
            earlier["segment_id"] = np.nan
        return table.combine_first(earlier)

    def to_json(self) -> str:
        """The fitted model as plain data."""
        self._check_fitted()
        return json.dumps(
            {
                "version": _version(),
                "stations": self.stations_.to_dict("split"),
                "bikes": to_plain(self.bike_model_),
                "trips": to_plain(self.trip_model_),
            }
        )

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The model that `to_json` gave. Raises ValueError if other code fitted it."""
        plain, model = json.loads(text), cls()
        if not isinstance(plain, dict) or plain.get("version") != _version():
            raise BadInput("This is no model of this version of StationForecaster: fit it again.")
        model.stations_ = pd.DataFrame(**plain["stations"])
        model.bike_model_ = from_plain(bikes.BikeModel, plain["bikes"])
        model.trip_model_ = from_plain(trips.TripModel, plain["trips"])
        return model

    def _check_fitted(self) -> None:
        if not hasattr(self, "stations_"):
            raise BadInput("This StationForecaster is not fitted yet: call fit first.")


def _check_history(history: pd.DataFrame) -> None:
    check_columns(history, "history", "station_id", "slot_start")
    if not {"bikes", "fill", *trips.COLUMNS} & set(history):
        raise BadInput("history needs one of the columns bikes, fill, departures and arrivals.")
    if history.empty:
        raise NotEnoughData("the history has no rows")


def _station_table(stations: pd.DataFrame | None) -> pd.DataFrame:
    stations = pd.DataFrame({"station_id": []}) if stations is None else stations
    check_columns(stations, "stations", "station_id")
    ids = pd.Index(np.asarray(stations["station_id"]))
    if ids.has_duplicates or ids.hasnans:
        raise BadInput("stations must have one row for each station_id.")
    given = stations.reindex(columns=["capacity", "lat", "lon", "segment_id"]).set_axis(ids)
    try:
        table = pd.DataFrame(
            {name: given[name].to_numpy(float, na_value=np.nan) for name in given.columns[:3]}, ids
        )
    except (TypeError, ValueError):
        raise BadInput("capacity, lat and lon of stations must hold numbers.") from None
    segment = pd.factorize(given["segment_id"], sort=True)[0]
    return table.assign(
        capacity=table["capacity"].where(table["capacity"] > 0),
        segment_id=np.where(segment < 0, np.nan, segment),
        is_planned=(segment >= 0) & pd.isna(np.asarray(stations.get("last_day"))),
    )


def _known_slots(values: np.ndarray) -> int:
    return int((~np.isnan(values)).any(axis=0).sum())


def _why_too_little(grid: Grid, slots: int) -> str:
    if _known_slots(grid.measures["fill"]) >= FEWEST_SLOTS:
        return "the readings give the fill but no capacity, so the number of bikes is unknown"
    hours = slots * SLOT // pd.Timedelta(hours=1)
    return (
        f"a forecast needs {MIN_DAYS} days of readings or trips, and the last {FIT_DAYS} days have {hours} h"
    )


def _like_segments(new: pd.DataFrame, stations: pd.DataFrame, forecast: np.ndarray) -> np.ndarray:
    """For stations without any history: the forecast of a station drawn at random from their segment."""
    found = np.empty((len(OUTPUTS), len(new), forecast.shape[2]))
    deviations = NormalDist().inv_cdf(HIGH)
    for index, (segment, docks) in enumerate(zip(new["segment_id"], new["capacity"], strict=True)):
        is_alike = (stations["segment_id"] == segment).to_numpy()
        is_alike = is_alike | ~is_alike.any()
        alike = np.ma.masked_invalid(forecast[:, is_alike])
        size = np.nan_to_num(docks / stations["capacity"].to_numpy()[is_alike, None], nan=1)
        mean, low, high = alike[:3] * size
        reach = np.sqrt(deviations**2 * mean.var(axis=0) + ((high - low) ** 2).mean(axis=0) / 4)
        levels = np.ma.stack([mean.mean(axis=0) + side * reach for side in (0, -1, 1)]).filled(np.nan)
        found[:3, index] = levels.clip(0, np.nan_to_num(docks, nan=np.inf))
        found[3:, index] = alike[3:].mean(axis=1).filled(np.nan)
    return found


@cache
def _version() -> str:
    """Weights mean nothing under other features, so a model is tied to the code of this folder."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
