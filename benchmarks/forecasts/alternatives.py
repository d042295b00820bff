"""Other models of the mean, for comparison: boosted trees on the same features, and the queue model."""

from collections.abc import Iterator
from time import process_time

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from bikeseg_pipeline.analysis import StationForecaster
from bikeseg_pipeline.analysis.demand.estimation import estimate_demand
from bikeseg_pipeline.analysis.demand.history import History, Hours, Readings, TripEnds
from bikeseg_pipeline.analysis.demand.queue import run_forward
from bikeseg_pipeline.analysis.forecasts.bike_features import BikeFeatures
from bikeseg_pipeline.analysis.forecasts.bikes import BikeModel, Rows, training_rows
from bikeseg_pipeline.analysis.forecasts.cases import Cases, band_of
from bikeseg_pipeline.analysis.forecasts.grid import Grid
from bikeseg_pipeline.analysis.forecasts.groups import Groups
from bikeseg_pipeline.analysis.forecasts.spans import BANDS, FIT_DAYS, SLOTS_PER_DAY, STEPS

TEST_CASES = 2500
NEW_STATION_SLOTS = 6


def compare(series: pd.DataFrame, stations: pd.DataFrame, first_origin: pd.Timestamp) -> Iterator[dict]:
    """Each model's RMSE, as the geometric mean of the bands, and the CPU time of its fit."""
    history = series[series["slot_start"] < first_origin]
    listed = StationForecaster(max_cases=100).fit(history, stations).stations_
    past, whole = (_features(rows, listed) for rows in (history, series))
    cases, max_cases = _test_cases(whole, past.grid.length), StationForecaster().max_cases
    rows = Rows.of(whole, cases)

    def score(name: str, bikes: np.ndarray, seconds: float = np.nan) -> dict:
        squares = pd.Series((bikes.ravel() - cases.outcomes(whole.bikes).ravel()) ** 2)
        rmse = np.exp(np.log(squares.groupby(band_of(rows.steps)).mean()).sum() / 2 / len(BANDS))
        return {"model": name, "rmse": rmse, "fit_s": seconds}

    began = process_time()
    model = BikeModel.fit(past, max_cases)
    seconds, ours = process_time() - began, model.predict(whole, cases)[0].ravel()
    yield score("bikeseg", ours, seconds)
    yield score("Its blend alone", (rows.now + model.blends[0].of(rows.change_guesses, rows.steps)).clip(0))

    began = process_time()
    trees = _boosted_trees(past, max_cases)
    seconds, boosted = process_time() - began, (rows.now + trees.predict(rows.features)).clip(0, rows.ceiling)
    yield score("Boosted trees", boosted, seconds)
    yield score("bikeseg and trees, halves", (ours + boosted) / 2)

    began = process_time()
    rates, grouping = _queue_rates(past, listed)
    seconds, rates = process_time() - began, rates.reindex(whole.grid.station_ids)
    queued = _run_queues(whole, cases, rates.to_numpy().reshape(len(rates), -1, 2), grouping).ravel()
    yield score("Queue model", queued, seconds)
    yield score("bikeseg and a fifth of the queue", 0.8 * ours + 0.2 * queued)

    new = cases._replace(since=cases.origin - NEW_STATION_SLOTS)
    yield score("bikeseg, stations 2 hours old", model.predict(whole, new)[0])
    past, plain = (_features(rows, listed.assign(segment_id=0)) for rows in (history, series))
    model = BikeModel.fit(past, max_cases)
    yield score("Without segments", model.predict(plain, cases)[0])
    yield score("Without segments, stations 2 hours old", model.predict(plain, new)[0])


def _features(series: pd.DataFrame, stations: pd.DataFrame) -> BikeFeatures:
    grid = Grid.of(series, None, 2 * FIT_DAYS)
    listed = stations.reindex(grid.station_ids)
    return BikeFeatures(grid, Groups.of(listed), listed["capacity"].to_numpy())


def _test_cases(features: BikeFeatures, first: int) -> Cases:
    row, latest = np.nonzero(~np.isnan(features.bikes[:, first - 1 : -STEPS]))
    chosen = np.random.default_rng(0).choice(len(row), TEST_CASES, replace=False)
    origin = first + latest[chosen]
    return Cases(row[chosen], 0 * origin, origin, origin[:, None] + np.arange(STEPS))


def _boosted_trees(features: BikeFeatures, max_cases: int) -> HistGradientBoostingRegressor:
    rows, _, (bikes, _, _) = training_rows(features, max_cases)
    trees = HistGradientBoostingRegressor(
        learning_rate=0.07,
        max_iter=150,
        max_leaf_nodes=63,
        min_samples_leaf=200,
        max_features=0.4,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )
    # Far targets have larger errors, which would drown the near ones.
    return trees.fit(rows.features, bikes - rows.now, sample_weight=(rows.steps + 3) ** -0.6)


def _queue_rates(features: BikeFeatures, stations: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """The demand step's hourly rates and its grouping, from each slot's last reading."""
    grid = features.grid
    days = pd.DataFrame(
        {"day": grid.times.tz_localize(None).normalize(), "is_working_day": grid.is_working_day}
    )
    days = days.drop_duplicates("day").assign(has_trips=False)
    station, slot = np.nonzero(~np.isnan(features.bikes))
    bikes = np.rint(features.last_bikes[station, slot]).astype(np.int16)
    free = (features.docks[station, slot] - bikes).clip(0).astype(np.int16)
    seconds = grid.times.as_unit("s").asi8[slot] + 1199.0
    listed = stations.reindex(grid.station_ids).rename(columns={"segment_id": "segment"})
    demand = estimate_demand(
        History(
            listed.reset_index(names="station_id"),
            days,
            Hours.of(days, str(grid.times.tz)),
            Readings(station.astype(np.int32), seconds, bikes, free),
            TripEnds(np.empty(0, np.int32), np.empty(0), np.empty(0, np.int8)),
            np.zeros((len(listed), len(days)), bool),
        )
    )
    return pd.DataFrame(demand.rates.reshape(len(listed), -1), grid.station_ids), demand.grouping


def _run_queues(features: BikeFeatures, cases: Cases, rates: np.ndarray, grouping: float) -> np.ndarray:
    grid, means = features.grid, np.empty(cases.target.shape)
    cell = 24 * grid.is_working_day + grid.clock_slots % SLOTS_PER_DAY // 3
    starts = zip(cases.latest(features.last_bikes)[:, 0], cases.latest(features.docks)[:, 0], strict=True)
    for case, (now, docks) in enumerate(starts):
        levels = np.arange(round(max(now, docks)) + 1)
        slot_rates = np.nan_to_num(rates[cases.row[case], cell[cases.target[case]]]).astype(float) / 3
        ends = run_forward(1.0 * (levels == round(now)), slot_rates, grouping)[0] @ levels
        means[case] = (ends + np.append(now, ends[:-1])) / 2
    return means
