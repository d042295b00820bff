import json
from collections import ChainMap

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone

from bikeseg_pipeline.analysis import StationForecaster
from bikeseg_pipeline.analysis.forecasts.backtest import backtest
from bikeseg_pipeline.analysis.forecasts.baselines import LastValue, TypicalDay
from bikeseg_pipeline.analysis.forecasts.bike_features import BikeFeatures
from bikeseg_pipeline.analysis.forecasts.cases import training_cases
from bikeseg_pipeline.analysis.forecasts.grid import Grid
from bikeseg_pipeline.analysis.forecasts.groups import Groups
from bikeseg_pipeline.analysis.forecasts.scores import summarise
from bikeseg_pipeline.analysis.forecasts.spans import FIT_DAYS, HISTORY_DAYS, MEASURES
from bikeseg_pipeline.analysis.forecasts.trips import TripFeatures
from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline_tests.analysis.forecasts.commuters import DOCKS, ZONE, commuters, split

LEVELS = ["bikes", "bikes_low", "bikes_high", "p_empty", "p_full"]
TRIPS = ["departures", "arrivals"]
SERIES, STATIONS = commuters(stations=24, days=26)
HISTORY, FUTURE = split(SERIES, "2024-05-22 05:00")
SMALL, SMALL_STATIONS = commuters(stations=4, days=4)
SMALL_HISTORY, SMALL_FUTURE = split(SMALL, "2024-05-09 00:00")


@pytest.fixture(scope="module")
def model():
    return StationForecaster(max_cases=10_000).fit(HISTORY, STATIONS)


def assert_coherent(forecast):
    assert forecast[LEVELS].notna().all(axis=None)
    assert forecast.eval("0 <= bikes_low <= bikes <= bikes_high <= @DOCKS").all()
    assert forecast.eval("(p_empty >= 0) & (p_full >= 0) & (p_empty + p_full <= 1)").all()


def at(forecast, station, time, column="bikes"):
    return forecast.set_index(["station_id", "slot_start"]).loc[
        (station, pd.Timestamp(time, tz=ZONE)), column
    ]


def test_a_forecast_has_a_coherent_row_for_each_station_and_slot(model):
    forecast = model.predict(HISTORY, FUTURE)
    assert list(forecast) == ["station_id", "issued_at", "slot_start", *LEVELS, *TRIPS]
    assert len(forecast) == len(forecast.drop_duplicates(["station_id", "slot_start"])) == 24 * 72
    assert set(forecast.slot_start) == set(FUTURE.slot_start)
    assert set(forecast.issued_at) == {FUTURE.slot_start[0]}
    assert_coherent(forecast)
    assert (forecast.query("p_empty > 0.3").bikes_low < 1).all()
    assert (forecast.query("p_full > 0.5").bikes_high > DOCKS - 1).all()


def test_it_beats_both_rules_and_its_interval_holds_four_outcomes_in_five():
    models = {"model": StationForecaster(max_cases=10_000), "last": LastValue(), "typical": TypicalDay()}
    losses = backtest(models, SERIES, STATIONS, pd.Timestamp("2024-05-22", tz=ZONE))
    scores = summarise(losses, ["model", "band"]).set_index(["model", "band"])
    for score in ("rmse", "brier_empty", "brier_full"):
        assert (scores[score]["model"] < np.minimum(scores[score]["last"], scores[score]["typical"])).all(), (
            score
        )
    assert (scores.deviance["model"] < scores.deviance["typical"]).all()
    assert scores.coverage["model"].between(0.75, 0.85).all()


def test_chances_are_calibrated_and_departures_follow_the_true_rates(model):
    origins = pd.date_range("2024-05-22 05:00", "2024-05-31", freq="13h")
    forecasts = pd.concat(model.predict(*split(SERIES, origin)) for origin in origins)
    rows = forecasts.merge(SERIES, on=["station_id", "slot_start"], suffixes=("", "_seen"))
    chance, happened = np.r_[rows.p_empty, rows.p_full], np.r_[rows.minutes_empty, rows.minutes_full] > 0
    for low, high in ((0, 0.1), (0.1, 0.3), (0.3, 0.6), (0.6, 1)):
        is_near = (low <= chance) & (chance < high)
        assert happened[is_near].mean() == pytest.approx(chance[is_near].mean(), abs=0.1)
    assert (rows.departures - rows.rate).abs().mean() < 0.15 * rows.rate.mean()


def test_rows_from_the_origin_on_and_the_weather_change_nothing(model):
    changed = SERIES.assign(precipitation_mm=9.0)
    changed.loc[changed.slot_start >= FUTURE.slot_start[0], list(MEASURES)] = 7.0
    assert_frame_equal(
        model.predict(changed, FUTURE.assign(precipitation_mm=9.0)),
        model.predict(HISTORY, FUTURE),
        check_exact=True,
    )


@pytest.mark.parametrize("first_day", ["2024-03-27", "2024-10-23"], ids=["spring", "autumn"])
def test_no_feature_of_a_training_row_knows_anything_from_its_origin_on(first_day):
    series, stations = commuters(stations=6, days=8, first_day=first_day)
    groups, capacity = Groups.of(stations), np.array([DOCKS] * 5 + [np.nan])

    def features(rows, cases):
        grid = Grid.of(rows, None, FIT_DAYS)
        habit, of_trips = TripFeatures(grid, groups).describe(cases)
        of_bikes = ChainMap(*vars(BikeFeatures(grid, groups, capacity).describe(cases)).values())
        return {**of_bikes, **{f"trips_{name}": values for name, values in of_trips.items()}, "trips": habit}

    grid = Grid.of(series, None, FIT_DAYS)
    sample = training_cases(grid.measures["bikes"], 1000)
    for origin in (100, 4 * 72 - 10, 4 * 72 + 5, 5 * 72 + 1, 6 * 72):
        cases = sample.part(abs(sample.origin - origin + 2) <= 2)
        cases = cases._replace(target=cases.origin[:, None] + np.arange(100))
        changed = series.copy()
        changed.loc[changed.slot_start >= grid.times[origin], list(MEASURES)] = 33.0
        expected, found = features(series, cases), features(changed, cases)
        assert len(cases.row)
        for name in expected:
            np.testing.assert_array_equal(found[name], expected[name], err_msg=name)


def test_predict_reads_only_the_days_that_it_names():
    series, stations = commuters(stations=2, days=HISTORY_DAYS + 3)
    history, future = split(series, series.slot_start.max().tz_localize(None))
    model = StationForecaster().fit(history[-600:], stations)
    recent = history[history.slot_start >= future.slot_start[0] - pd.Timedelta(days=HISTORY_DAYS)]
    assert_frame_equal(model.predict(recent, future), model.predict(history, future), check_exact=True)


def test_the_order_of_rows_their_types_and_the_threads_change_nothing(monkeypatch):
    def forecast(history, stations, threads):
        monkeypatch.setattr("bikeseg_pipeline.analysis.parallel.thread_count", lambda: threads)
        return StationForecaster().fit(history, stations).predict(history, SMALL_FUTURE)

    ids = pd.CategoricalDtype(["unused", *SMALL_STATIONS.station_id[::-1]])
    other = SMALL_HISTORY.sample(frac=1, random_state=0).astype(
        {"station_id": ids, "departures": "Int32", "is_working_day": "boolean"}
    )
    other["slot_start"] = other.slot_start.dt.as_unit("ns")
    expected, found = forecast(SMALL_HISTORY, SMALL_STATIONS, 1), forecast(other, SMALL_STATIONS[::-1], 3)
    assert_frame_equal(found, expected, check_exact=True, check_dtype=False)


def test_a_stored_model_gives_the_same_forecast_and_one_of_other_code_is_refused(model):
    text = model.to_json()
    assert_frame_equal(
        StationForecaster.from_json(text).predict(HISTORY, FUTURE),
        model.predict(HISTORY, FUTURE),
        check_exact=True,
    )
    for other in (json.dumps(json.loads(text) | {"version": "0"}), "[]", text[:99]):
        with pytest.raises(ValueError):
            StationForecaster.from_json(other)


@pytest.mark.parametrize(
    ("columns", "answered"),
    [(["bikes"], LEVELS), (["fill"], LEVELS), (TRIPS, TRIPS), (["departures"], ["departures"])],
)
def test_it_forecasts_what_the_history_has(columns, answered):
    history = SMALL_HISTORY[["station_id", "slot_start", *columns]]
    stations = SMALL_STATIONS[["station_id", "capacity"]] if columns == ["fill"] else None
    forecast = StationForecaster().fit(history, stations).predict(history, SMALL_FUTURE[["slot_start"]])
    assert len(forecast) == 4 * 72
    assert np.isfinite(forecast[answered]).all(axis=None)
    assert forecast[LEVELS + TRIPS].drop(columns=answered).isna().all(axis=None)


def test_too_little_history_gives_a_reason():
    with pytest.raises(NotEnoughData, match=r"needs 2 days .* have 40 h"):
        StationForecaster().fit(split(SMALL, "2024-05-07 16:00")[0], SMALL_STATIONS)
    with pytest.raises(NotEnoughData, match="fill but no capacity"):
        StationForecaster().fit(SMALL[["station_id", "slot_start", "fill"]])
    with pytest.raises(NotEnoughData, match="no rows"):
        StationForecaster().fit(SMALL[:0], SMALL_STATIONS)


def test_two_days_give_a_sound_and_wider_forecast(model):
    history = HISTORY[-2 * 72 * 24 :]
    short, long = (
        StationForecaster().fit(history, STATIONS).predict(history, FUTURE),
        model.predict(HISTORY, FUTURE),
    )
    assert_coherent(short)
    assert (short.bikes_high - short.bikes_low).mean() > (long.bikes_high - long.bikes_low).mean()
    seen = short.merge(SERIES, on=["station_id", "slot_start"], suffixes=("", "_seen"))
    assert seen.eval("bikes_low <= bikes_seen <= bikes_high").mean() > 0.7


@pytest.mark.parametrize("hours_seen", [0, 2])
def test_a_new_station_gets_the_habits_of_its_segment(model, hours_seen):
    is_new = HISTORY.station_id.isin(["s00", "s01"])
    history = HISTORY[~is_new | (HISTORY.slot_start >= FUTURE.slot_start[0] - pd.Timedelta(hours=hours_seen))]
    names = {"s00": "new home", "s01": "new office"}
    forecast = model.predict(
        history.replace({"station_id": names}), FUTURE, STATIONS.replace({"station_id": names})
    )
    assert_coherent(forecast)
    assert not forecast.station_id.isin(list(names)).any()
    for station, sign in (("new home", -1), ("new office", 1)):
        assert (
            sign * (at(forecast, station, "2024-05-22 12:00") - at(forecast, station, "2024-05-22 05:00")) > 5
        )
    assert at(forecast, "new home", "2024-05-22 08:00", "departures") > 2 * at(
        forecast, "new office", "2024-05-22 08:00", "departures"
    )


def test_an_old_reading_widens_the_interval_and_a_week_of_silence_ends_the_forecasts(model):
    age = FUTURE.slot_start[0] - HISTORY.slot_start
    is_silent = HISTORY.station_id.eq("s00") & (age <= "20h") | HISTORY.station_id.eq("s01") & (age <= "8D")
    history = HISTORY.copy()
    history.loc[is_silent, list(MEASURES)] = np.nan
    old, fresh = (
        model.predict(rows, FUTURE).eval("width = bikes_high - bikes_low") for rows in (history, HISTORY)
    )
    assert_coherent(old)
    assert at(old, "s00", "2024-05-22 05:00", "width") > 3 * at(fresh, "s00", "2024-05-22 05:00", "width")
    assert set(fresh.station_id) - set(old.station_id) == {"s01"}
    with pytest.raises(NotEnoughData, match="no station has data"):
        model.predict(HISTORY, FUTURE.assign(slot_start=FUTURE.slot_start + pd.Timedelta(days=40)))


@pytest.mark.parametrize(("first_day", "day"), [("2024-03-18", "2024-04-01"), ("2024-10-14", "2024-10-28")])
def test_the_rush_keeps_its_clock_time_when_the_clock_changes(model, first_day, day):
    series, _ = commuters(stations=24, days=16, first_day=first_day)
    for hours_before in (25, 10):
        forecast = model.predict(*split(series, pd.Timestamp(day) - pd.Timedelta(hours=hours_before)))
        assert_coherent(forecast)
        assert forecast.slot_start.nunique() == 72
    rush = forecast.groupby("slot_start").departures.sum()[day:]
    assert abs(rush.idxmax() - pd.Timestamp(f"{day} 08:00", tz=ZONE)) <= pd.Timedelta("20min")


def test_segments_are_found_where_none_are_given():
    series, stations = commuters(stations=30, days=3)
    found = StationForecaster().fit(series.drop(columns=TRIPS), stations.drop(columns="segment_id")).stations_
    assert sorted(pd.crosstab(found.segment_id.to_numpy(), stations.segment_id).to_numpy().ravel()) == [
        0,
        0,
        15,
        15,
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(columns="slot_start"), "has no column slot_start"),
        (lambda rows: rows[["station_id", "slot_start"]], "needs one of the columns"),
        (lambda rows: rows.astype({"slot_start": str}), "must hold times"),
        (lambda rows: rows.assign(bikes="many"), "bikes of history must hold numbers"),
        (lambda rows: rows.assign(bikes=-1), "negative"),
        (lambda rows: pd.concat([rows, rows[:1]]), "more than one row"),
        (
            lambda rows: rows.assign(slot_start=rows.slot_start + pd.to_timedelta(rows.index % 2, "min")),
            "20 minutes",
        ),
        (lambda rows: rows.assign(station_id=rows.index % 4), "no station_id in common"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        StationForecaster().fit(change(SMALL_HISTORY), SMALL_STATIONS)


def test_predict_names_what_it_lacks(model):
    with pytest.raises(ValueError, match="call fit first"):
        StationForecaster().predict(HISTORY, FUTURE)
    with pytest.raises(ValueError, match="future must have slots"):
        model.predict(HISTORY, FUTURE[:0])
    with pytest.raises(ValueError, match="time zone in only one"):
        model.predict(HISTORY, FUTURE.assign(slot_start=FUTURE.slot_start.dt.tz_localize(None)))


def test_a_small_regular_network_is_forecast_as_well_as_its_noise_allows():
    times = pd.date_range("2024-05-06", periods=72 * 8, freq="20min", tz=ZONE)
    tide = 10 + 7 * np.sin(2 * np.pi * (np.arange(len(times))[:, None] / 72 + np.arange(5) / 5))
    bikes = np.random.default_rng(0).normal(tide, 0.7).ravel()
    series = pd.DataFrame(
        {"station_id": np.tile(range(5), len(times)), "slot_start": times.repeat(5), "bikes": bikes}
    )
    losses = backtest({"model": StationForecaster()}, series, None, times[72 * 5])
    assert summarise(losses).rmse.max() < 0.95


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.assign(bikes=0.0, last_bikes=0.0, departures=0.0, arrivals=0.0),
        lambda rows: rows.assign(
            bikes=rows.bikes * 500, last_bikes=rows.last_bikes * 500, departures=rows.departures * 500
        ),
        lambda rows: rows[rows.station_id == "s00"],
        lambda rows: rows.sample(frac=0.4, random_state=0),
        lambda rows: rows[rows.slot_start.dt.hour > 5],
        lambda rows: rows.assign(minutes_empty=20.0, minutes_full=20.0),
    ],
    ids=["no bikes", "huge", "one station", "gaps", "closed by night", "empty and full"],
)
def test_odd_networks_get_sound_forecasts(change):
    stations = SMALL_STATIONS.assign(
        capacity=[np.nan, 0, 9999, 3], lat=[38.7, 38.7, np.nan, 38.7], lon=-9.1, last_day="2024-05-08"
    )
    history = change(SMALL_HISTORY)
    forecast = StationForecaster().fit(history, stations).predict(history, SMALL_FUTURE)
    assert len(forecast) == 72 * history.station_id.nunique()
    assert np.isfinite(forecast[LEVELS + TRIPS]).all(axis=None)
    assert forecast.eval("(0 <= bikes_low <= bikes <= bikes_high) & (p_empty + p_full <= 1)").all()
    assert forecast.bikes_high.max() <= 2 * history.bikes.max() + 1
    assert forecast.departures.max() <= history.departures.max() + 0.01


def test_scikit_learn_can_clone_it():
    assert clone(StationForecaster().set_params(max_cases=500)).get_params() == {"max_cases": 500}
    with pytest.raises(ValueError, match="max_cases"):
        StationForecaster(max_cases=0).fit(SMALL_HISTORY)
