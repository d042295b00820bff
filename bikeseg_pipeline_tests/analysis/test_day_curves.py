import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.analysis import day_curves as smoothing
from bikeseg_pipeline.analysis.day_curves import day_curves, flow_noise
from bikeseg_pipeline.analysis.station_signal import Signal, flow_signal


def signal_of(hourly):
    return Signal(np.repeat(hourly, 3, axis=2), np.ones(hourly.shape[1], dtype=bool))


def test_a_curve_is_the_kernel_mean_of_its_known_hours():
    hourly = np.random.default_rng(0).random((5, 2, 24))
    hourly[0, 0, 7:10] = np.nan
    hourly[1, 1, 7:20] = np.nan
    curves = day_curves(signal_of(hourly), bandwidth_hours=1.5)
    known = np.flatnonzero(~np.isnan(hourly[0, 0]))
    slow = [
        np.average(hourly[0, 0, known], weights=np.exp(-0.5 * ((known - t) / 1.5) ** 2)) for t in range(24)
    ]
    assert curves[0, 0] == pytest.approx(slow, abs=1e-5)
    assert np.isnan(curves[1, 1]).all()
    assert np.isnan(curves).sum() == 24


def test_closed_hours_cost_no_curve_and_a_scrap_of_a_day_has_none():
    hourly = np.full((30, 6, 24), 0.5)
    hourly[1:, :, :8] = np.nan
    hourly[:, 2, 12:15] = np.nan
    hourly[:, 5, 11:] = np.nan
    curves = day_curves(signal_of(hourly))
    assert curves[:, :5, 8:] == pytest.approx(0.5)
    assert np.isnan(curves[:, :, :8]).all()
    assert np.isnan(curves[:, 5]).all()


def test_the_matrix_is_made_once_and_again_if_its_file_is_damaged(tmp_path, monkeypatch):
    first = smoothing.smoothing_matrix(1.0, tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_bytes(b"")
    assert (smoothing.smoothing_matrix(1.0, tmp_path) == first).all()
    monkeypatch.delattr(smoothing, "_hat_matrix")
    assert (smoothing.smoothing_matrix(1.0, tmp_path) == first).all()


def test_the_lyon_curves_match_the_reference(real_data):
    reference = np.load(real_data / "reference/velov-curves.npz")
    readings = pd.read_csv(real_data / "lyon/velov-2014-03.csv.gz", parse_dates=["time"])
    week = readings.pivot(index="time", columns="station_id", values="fill").loc["2014-03-10":"2014-03-16"]
    hourly = week[reference["station_id"].astype(int)].to_numpy().T.reshape(-1, 7, 24)
    assert np.abs(day_curves(signal_of(hourly)) - reference["curves"]).max() < 1e-5


def test_chance_moves_the_flow_curves_of_quiet_and_busy_stations_equally_in_any_season():
    random = np.random.default_rng(0)
    season = np.repeat([0.3, 1.0], 100)
    rates = np.array([10, 40, 400])[:, None, None] * season[:, None] / 144
    arrivals, departures = random.poisson(rates, (2, 3, 200, 72)).astype(float)
    signal = flow_signal(arrivals - departures, (arrivals + departures).sum(axis=2), np.ones(200, bool))
    curves = day_curves(signal)
    spreads = np.array([curves[:, :80].std(axis=(1, 2)), curves[:, 120:].std(axis=(1, 2))])
    assert spreads == pytest.approx(spreads.mean(), rel=0.15)


def test_a_flow_curve_times_its_noise_is_bikes_an_hour():
    trips = np.array([[30.0, 50.0], [300.0, 200.0]])
    signal = flow_signal(np.full((2, 2, 72), 2.0), trips, np.ones(2, bool))
    assert day_curves(signal) * flow_noise(signal.daily_trips)[:, :, None] == pytest.approx(6)
