"""The estimators on frames that a user made."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from bikeseg_pipeline.analysis import (
    DemandEstimator,
    FunctionalBiclustering,
    RiderSegmenter,
    StationBiclustering,
    StationForecaster,
    StationSegmenter,
    dtw_matrix,
)
from bikeseg_pipeline.analysis.series_frame import signal_of
from bikeseg_pipeline.errors import DataWarning

HOMES, OFFICES = range(1, 8), range(8, 13)
PLANTED = dict.fromkeys(HOMES, 1) | dict.fromkeys(OFFICES, 2)


def commuted(seed=0, first="2024-03-25", days=14):
    """Homes empty by day and offices fill. The fortnight has a change of the clocks."""
    random = np.random.default_rng(seed)
    times = pd.date_range(first, periods=72 * days, freq="20min", tz="Europe/Paris")[:-3]
    series = pd.MultiIndex.from_product([PLANTED, times], names=["station_id", "slot_start"]).to_frame(False)
    clock, is_home = series.slot_start.dt, series.station_id.isin(HOMES)
    by_day = clock.hour.between(9, 17) & (clock.day_of_week < 5)
    morning, evening = (0.1 + 3 * (clock.hour == hour) for hour in (8, 18))
    return series.assign(
        fill=(np.where(by_day == is_home, 0.2, 0.8) + random.normal(0, 0.03, len(series))).clip(0, 1),
        departures=random.poisson(np.where(is_home, morning, evening)),
        arrivals=random.poisson(np.where(is_home, evening, morning)),
    )


def segmenter(**parameters):
    return StationSegmenter(also_try=[], **parameters)


SERIES = commuted()
FILL, FLOW = SERIES.drop(columns=["arrivals", "departures"]), SERIES.drop(columns="fill")


@pytest.fixture(scope="module")
def fitted():
    return segmenter().fit(FILL)


@pytest.mark.parametrize("series", [FILL, FLOW], ids=["fill", "flow"])
def test_planted_segments_are_found_and_named_despite_missing_rows(series):
    model = segmenter().fit(series.sample(frac=0.8, random_state=0))
    assert model.labels_.to_dict() == PLANTED
    assert model.labels_.index.dtype == np.int64
    assert [name.split(",")[0] for name in model.names_] == ["Residential", "Workplace"]


@pytest.mark.parametrize("series", [FILL, FLOW], ids=["fill", "flow"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda series: series.sample(frac=1, random_state=0),
        lambda series: series.astype({"station_id": "str"}),
        lambda series: series.astype({"station_id": pd.CategoricalDtype(range(20, 0, -1))}),
        lambda series: series.astype({"slot_start": "str"}),
        lambda series: series.assign(slot_start=series.slot_start.dt.tz_localize(None)),
        lambda series: series.convert_dtypes(dtype_backend="pyarrow"),
        lambda series: pd.concat([series, series[:1].assign(slot_start=pd.Timestamp(0, tz="Europe/Paris"))]),
    ],
    ids=["shuffled", "text ids", "categories", "text times", "naive", "arrow", "a stray day"],
)
def test_the_form_of_a_frame_does_not_change_its_signal(series, saved):
    found, expected = signal_of(saved(series)), signal_of(series)
    assert list(map(str, found.station_ids)) == list(map(str, expected.station_ids))
    np.testing.assert_array_equal(found.days, expected.days)
    np.testing.assert_array_equal(found.signal.values, expected.signal.values)


def test_ids_that_mix_numbers_and_text_become_text():
    mixed = FILL.assign(station_id=FILL.station_id.astype(object).replace(3, "3a"))
    assert segmenter().fit(mixed).labels_[["2", "3a", "8"]].tolist() == [1, 1, 2]


def test_times_in_utc_need_a_zone():
    in_utc = FILL.assign(slot_start=FILL.slot_start.dt.tz_convert("UTC"))
    with pytest.warns(DataWarning, match="slot_start is in UTC"):
        signal_of(in_utc)
    for series in (in_utc, in_utc.astype({"slot_start": "str"})):
        found = signal_of(series, timezone="Europe/Paris")
        np.testing.assert_array_equal(found.signal.values, signal_of(FILL).signal.values)


def test_counts_without_zeros_mean_that_the_other_slots_had_no_trips():
    counted = FLOW[FLOW.arrivals + FLOW.departures > 0].replace(0, np.nan)
    whole = signal_of(FLOW).signal.values
    np.testing.assert_allclose(signal_of(counted).signal.values, np.nan_to_num(whole))


@pytest.mark.parametrize("minutes", [5, 15, 30, 60])
def test_slots_of_another_length_give_the_same_rates(minutes):
    times = pd.date_range("2024-01-01", "2024-01-03", freq=f"{minutes}min", inclusive="left")
    series = pd.DataFrame({"station_id": 1, "slot_start": times, "fill": times.hour / 24, "departures": 0})
    series["arrivals"] = minutes * (times.hour == 8)
    hours = np.arange(72) // 3
    np.testing.assert_allclose(signal_of(series, "fill").signal.values[0, 1], hours / 24, atol=1e-6)
    np.testing.assert_allclose(signal_of(series, "flow").signal.values[0, 1], hours == 8, atol=1e-6)


def test_marked_days_off_overrule_the_weekdays():
    marked = FILL.assign(is_working_day=FILL.slot_start.dt.day_of_week > 0)
    assert signal_of(marked).signal.is_working_day.tolist() == [False, *[True] * 6] * 2


def test_templates_are_the_means_of_the_segments_stations(fitted):
    value = fitted.templates_.set_index(["segment_id", "day_kind", "minute_of_day"]).value
    at_noon = [value[segment, kind, 720] for segment in (1, 2) for kind in ("working day", "day off")]
    assert at_noon == pytest.approx([0.2, 0.8, 0.8, 0.2], abs=0.02)
    assert fitted.distances_.loc[1, 2] < fitted.distances_.loc[1, 10] / 5


def test_other_stations_and_weeks_are_placed_in_the_fitted_segments(fitted):
    later = commuted(seed=1, first="2024-06-03", days=5)
    later["station_id"] += 100
    assert fitted.predict(later).to_dict() == {station + 100: own for station, own in PLANTED.items()}
    assert fitted.predict(later[later.station_id == 110]).to_dict() == {110: 2}
    assert fitted.predict(FILL).equals(fitted.labels_)


def test_a_station_with_little_data_is_named_with_the_reason():
    model = segmenter().fit(FILL[(FILL.station_id != 3) | (FILL.slot_start < "2024-03-27")])
    assert 3 not in model.labels_
    assert model.left_out_[3].startswith("known for 14 %")


def test_without_capacities_nothing_is_called_full():
    bikes = FILL.assign(bikes=(20 * FILL.fill).round()).drop(columns="fill")
    model = segmenter().fit(bikes)
    assert model.labels_.to_dict() == PLANTED
    texts = [*model.segments_.sentence, *model.segments_.name_test]
    assert not any("full" in text or "docks" in text for text in texts)
    assert all("% of its own range" in sentence for sentence in model.segments_.sentence)
    patterns = StationBiclustering().fit(bikes).patterns_
    assert not any("full" in text for text in [*patterns["name"], *patterns.description])


@pytest.mark.parametrize(
    ("parameters", "series", "message"),
    [
        ({"k": 0}, FILL, "k=0"),
        ({"k": 13}, FILL, "k is 13, but only 12"),
        ({"method": "best"}, FILL, "method='best'"),
        ({"timezone": "Paris"}, FILL, "timezone"),
        ({"unusual_days": "never"}, FILL, "unusual_days"),
        ({"signal": "flow"}, FILL, "series needs the columns arrivals and departures"),
        ({}, FILL.to_numpy(), "series must be a pandas DataFrame"),
        ({}, FILL.set_index("station_id"), "no column station_id. Call reset_index"),
        ({}, FILL[:0], "series has no known fill"),
        ({}, FILL.assign(fill=100 * FILL.fill), "series.fill must be a share"),
        ({}, FILL.assign(fill="half"), "series.fill must hold numbers"),
        ({}, FILL.assign(slot_start="25/03/2024"), "series.slot_start must hold times"),
        ({}, FILL.assign(slot_start=FILL.slot_start.dt.normalize()), "steps of 3 hours"),
        ({}, FILL.assign(station_id=FILL.station_id.replace(3, None)), "series.station_id is missing"),
        ({}, pd.concat([FLOW, FLOW]), "several rows for one slot"),
    ],
)
def test_an_error_names_the_argument(parameters, series, message):
    with pytest.raises(ValueError, match=message):
        segmenter(**parameters).fit(series)


@pytest.mark.parametrize(
    "model",
    [StationSegmenter(3), StationBiclustering(0.1), RiderSegmenter(seed=3), DemandEstimator(docks_to_move=3)],
)
def test_estimators_keep_scikit_learns_conventions(model):
    assert clone(model).get_params() == model.get_params() != type(model)().get_params()
    with pytest.raises(NotFittedError):
        model.plot()


def test_a_pickled_model_predicts_alike(fitted):
    assert pickle.loads(pickle.dumps(fitted)).predict(FILL).to_dict() == PLANTED


def test_figures_show_the_results_and_keep_names_as_text():
    model = segmenter(names={1: "<b>Homes</b>"}).fit(FILL)
    figure = model.plot()
    assert "&#60;b&#62;Homes" in figure.layout.annotations[0].text
    drawn = [trace.y for trace in figure.data if trace.name == "working day"]
    expected = model.templates_.query("day_kind == 'working day'").value
    np.testing.assert_allclose(np.ravel(drawn), 100 * expected)
    assert [len(bar.x) for bar in model.plot_dendrogram().data[1:]] == [7, 5]
    assert max(model.plot_candidates().data[0].y) == pytest.approx(100 * model.held_out_r2_, abs=0.5)
    stations = pd.DataFrame({"station_id": list(map(str, PLANTED)), "lat": 45.0, "lon": list(PLANTED)})
    assert [trace.x for trace in model.plot_map(stations).data] == [tuple(HOMES), tuple(OFFICES)]


def test_biclusters_are_labelled_by_station_and_day():
    model = StationBiclustering(delta=0.01).fit(FILL)
    monday = model.labels_["2024-03-25"]
    assert {tuple(own.index) for _, own in monday.groupby(monday)} == {tuple(HOMES), tuple(OFFICES)}
    assert len(model.plot().data) == len(model.patterns_) == 4
    assert np.shape(model.plot_mosaic().data[0].z) == (12, 14)
    assert model.plot_sweep().layout.shapes[0].x0 == 0.01

    curves = [[[0, 1], [0, 1]], [[0, 1], [0, 1]], [[1, 0], [5, 5]]]
    assert FunctionalBiclustering(delta=0.01).fit(curves).plot(curves).data[1].y == (0, 1)


def rides(seed, first_rider):
    """Even riders ride on weekday mornings, and odd ones on Sunday afternoons."""
    random = np.random.default_rng(seed)
    rider = np.repeat(np.arange(80), 12)
    day = 7 * random.integers(4, size=len(rider)) + np.where(
        rider % 2, 6, random.integers(5, size=len(rider))
    )
    started_at = pd.Timestamp("2024-04-01") + pd.to_timedelta(24 * day + np.where(rider % 2, 15, 8), unit="h")
    return pd.DataFrame({"rider_id": rider + first_rider, "started_at": started_at})


def test_riders_are_segmented_and_others_placed_from_times_alone():
    model = RiderSegmenter().fit(rides(0, 0))
    assert model.labels_.index.tolist() == list(range(80))
    assert (model.mixtures_.idxmax(axis=1) == model.labels_).all()
    assert "eekend" in model.names_[model.labels_[1]]
    others = pd.concat([rides(1, 100), rides(2, 500)[:2]]).assign(start_station_id="new", ticket_id="new")
    placed = model.predict(others)
    assert placed.index.tolist() == list(range(100, 180))
    weekend = set(model.labels_[1::2])
    assert placed.isin(weekend).tolist() == [False, True] * 40
    assert {heatmap.z[6][15] for heatmap in model.plot().data} == {None, 100}


def test_riders_in_chunks_are_segmented_and_described_alike(monkeypatch):
    whole = RiderSegmenter().fit(rides(0, 0))
    monkeypatch.setattr("bikeseg_pipeline.analysis.riders.counts.CHUNK_RIDERS", 33)
    in_chunks = RiderSegmenter().fit(rides(0, 0))
    pd.testing.assert_frame_equal(in_chunks.segments_, whole.segments_)
    pd.testing.assert_frame_equal(in_chunks.month_.signatures, whole.month_.signatures)


def test_demand_from_trips_alone_is_their_rate():
    starts = pd.date_range("2024-04-01 00:05", periods=14 * 48, freq="30min")
    trips = pd.DataFrame({"start_station_id": 1, "started_at": starts, "end_station_id": 2.0})
    model = DemandEstimator().fit(trips=trips.assign(ended_at=starts + pd.Timedelta("10min")))
    asked = pd.DataFrame({"station_id": [2, 1, 3], "slot_start": pd.Timestamp("2025-01-06 12:00")}, [7, 8, 9])
    found = model.predict(asked)
    assert found.pickups[[7, 8]].tolist() == pytest.approx([0, 2], abs=0.15)
    assert found.returns[[7, 8]].tolist() == pytest.approx([2, 0], abs=0.15)
    assert found.loc[9, ["pickups", "returns"]].isna().all()
    assert model.plot(1).data[0].y[12] == found.pickups[8]
    with pytest.raises(ValueError, match="lost trips are unknown"):
        model.plot_losses()


def test_demand_from_bikes_alone_takes_docks_from_the_stations_or_warns():
    readings = FILL.assign(time=FILL.slot_start, bikes=(14 * FILL.fill - 2).clip(0, 10).round())
    with pytest.warns(DataWarning, match="no return counts as lost"):
        assert DemandEstimator().fit(readings).network_.lost_returns[0] == 0
    stations = pd.DataFrame({"station_id": list(map(str, PLANTED)), "capacity": 10})
    model = DemandEstimator().fit(readings, stations=stations)
    assert model.network_.lost_returns[0] > 0
    assert model.docks_.usable_docks.to_dict() == dict.fromkeys(PLANTED, 10)


def test_a_forecast_is_drawn_on_the_local_clock_after_the_day_before():
    series = FILL.assign(bikes=10 * FILL.fill, slot_start=FILL.slot_start.dt.tz_convert("UTC"))
    forecast = FILL[FILL.slot_start.dt.day == 3].assign(bikes=5, bikes_low=4, bikes_high=7, departures=np.nan)
    observed, expected, spread = StationForecaster().plot(forecast, series, "8").data[:3]
    assert (observed.x[0], expected.x[0]) == ("2024-04-02 00:00", "2024-04-03 00:00")
    assert observed.y[36] == pytest.approx(8, abs=1)
    assert (set(expected.y), set(spread.y)) == ({5}, {4, 7})
    with pytest.raises(ValueError, match="station_ids"):
        StationForecaster().plot(forecast, series, [99])


def test_dtw_keeps_a_frames_index():
    frame = pd.DataFrame([[0, 1, 0], [0, 0, 1], [3, 3, 3]], pd.Index(["b", "a", "c"], name="station"))
    distances = dtw_matrix(frame, radius=0)
    assert distances.loc["a", "b"] == pytest.approx(2**0.5)
    assert distances.index.identical(frame.index)
    assert isinstance(dtw_matrix(frame.to_numpy()), np.ndarray)
    with pytest.raises(ValueError, match="series c holds NaN"):
        dtw_matrix(frame.replace(3, np.nan))
