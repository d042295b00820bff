from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.analysis.forecasts.estimator import StationForecaster
from bikeseg_pipeline.cli.summary import findings
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.ingest.removal import remove_file
from bikeseg_pipeline.results.demand.sheet import make_sheet
from bikeseg_pipeline.results.forecasts import scoring
from bikeseg_pipeline_tests.files import random_trips, trip_file
from bikeseg_pipeline_tests.towns import tides

ALL = ["forecasts", "forecast_backtest", "forecast_scores"]
FITS = {"fit_forecaster", "backtest_forecaster"}
FORECAST = "FROM forecasts ORDER BY station_id, slot_start"


def write(city, name, readings):
    return city.write(name, readings.to_csv(index=False))


@pytest.fixture
def city(new_city):
    return new_city("city", timezone="UTC")


def test_the_demo_has_a_forecast_of_every_station_that_beats_the_rules(demo):
    assert demo.rows("SELECT count(*), count(bikes), count(departures) FROM forecasts") == [(60 * 72,) * 3]
    assert demo.value("SELECT max(issued_at) FROM forecasts") == demo.value("SELECT max(time) FROM status")
    rmse = demo.query("FROM forecast_backtest").pivot(index="horizon_hours", columns="method", values="rmse")
    assert rmse.shape == (4, 3) and rmse.mean().idxmin() == "forecast"
    assert len(pd.read_csv(demo.folder / "published/forecasts.csv")) == 60 * 72
    with demo.warehouse.reading() as session:
        assert "24 hours after 2024-05-14 23:" in str(list(findings(session)))


def test_nothing_from_after_the_origin_reaches_a_forecast(new_city):
    """The last reading, at 23:17, holds to midnight only where later readings exist."""
    before, later = tides("2024-05-01 00:17", 7).iloc[:-6], tides("2024-05-08 00:17", 2, stations=7)
    cut, whole = new_city("cut", timezone="UTC"), new_city("whole", timezone="UTC")
    write(cut, "a.csv", before)
    write(whole, "a.csv", pd.concat([before, later.assign(bikes=40 - later.bikes, capacity=40)]))
    cut.run(up_to=ALL, to_day=date(2024, 5, 7))
    whole.run(up_to=ALL, to_day=date(2024, 5, 7))
    for rows in (FORECAST, "FROM forecast_backtest ORDER BY ALL", "FROM forecast_model"):
        assert whole.rows(rows) == cut.rows(rows) != []
    assert whole.rows("SELECT max(issued_at), min(slot_start) FROM forecasts") == [
        (datetime(2024, 5, 7, 23, 17, tzinfo=UTC), datetime(2024, 5, 7, 23, 20, tzinfo=UTC))
    ]
    assert whole.value("SELECT count(*) FROM open_forecasts") == 0, "it was not really issued"


def test_the_model_is_fitted_again_only_when_it_is_stale(city):
    def fits_after(name=None, readings=None):
        if name:
            write(city, name, readings)
        computed = city.run(up_to=ALL).computed
        assert "issue_forecast" in computed
        return set(computed) >= FITS if FITS & set(computed) else None

    first = tides("2024-05-01", 6, stations=2)
    assert fits_after("a.csv", first)
    assert fits_after("b.csv", tides("2024-05-07", 1.5, stations=2)) is None
    assert city.value("SELECT max(issued_at) FROM forecasts") == datetime(2024, 5, 8, 11, 30, tzinfo=UTC)
    assert fits_after("c.csv", tides("2024-05-08 12:00", 1.5, stations=2)), "half as many days again"
    first.loc[100, "bikes"] = 20 - first.bikes[100]
    assert fits_after("a.csv", first), "one reading is corrected"
    remove_file(city.warehouse, city.folder / "inbox/c.csv")
    assert fits_after()
    assert city.value("SELECT last_day FROM forecast_model") == date(2024, 5, 8)
    city.add(from_day=date(2024, 5, 6))
    assert fits_after()
    assert city.value("SELECT first_day FROM forecast_model") == date(2024, 5, 6)


def test_too_little_history_is_a_reason_and_no_failure(city):
    write(city, "a.csv", tides("2024-05-01", 1))
    city.run(up_to=[*ALL, "station_demand"])
    with pytest.raises(BikesegError, match=r"no bikes are forecast: .*days"):
        make_sheet(city.as_run(), datetime(2024, 5, 2, 6, tzinfo=UTC), None)
    write(city, "b.csv", tides("2024-05-02", 1.2))
    assert city.run(up_to=ALL).value("SELECT count(*) FROM forecasts") == 6 * 72
    assert city.run(up_to=ALL, from_day=date(2024, 5, 2)).value("SELECT count(*) FROM forecasts") == 0
    assert "days" in city.skipped("issue_forecast")


def test_trips_alone_give_trips_from_their_end_and_know_of_new_years_day(city, monkeypatch):
    predict, futures = StationForecaster.predict, []

    def watched(model, history, future, stations):
        futures.append(future)
        return predict(model, history, future, stations)

    monkeypatch.setattr(StationForecaster, "predict", watched)
    city.add(country="PT").write("a.csv", trip_file(*random_trips(0, "2024-12-27", 5, count=1500)))
    found = city.run(up_to=["forecasts"]).query(FORECAST)
    assert found.slot_start.min() == found.issued_at.max() == datetime(2025, 1, 1, tzinfo=UTC)
    assert found.bikes.isna().all()
    assert found[["departures", "arrivals"]].sum().to_list() == pytest.approx([300, 300], rel=0.25)
    assert not futures[0].is_working_day.any(), "a Wednesday"


def test_issued_forecasts_are_scored_and_bad_ones_are_warned_of(city, monkeypatch):
    readings = tides("2024-05-05", 6, stations=2)
    monkeypatch.setattr(scoring, "FORECASTS_SCORED", 8)
    predict = StationForecaster.predict

    def always_half_full(model, *arguments):
        return predict(model, *arguments).assign(bikes=10.0, bikes_low=10.0, bikes_high=10.0)

    monkeypatch.setattr(StationForecaster, "predict", always_half_full)
    ends = pd.date_range("2024-05-08", periods=10, freq="5h", tz="UTC")
    for number, (start, end) in enumerate(zip([readings.time.min(), *ends], ends, strict=False)):
        write(city, f"{number}.csv", readings[readings.time.between(start, end, inclusive="left")])
        city.run(up_to=["forecast_scores"])
        assert ("forecasts_beat_simple_rules" in city.failed_checks()) == (number >= 8)
    assert city.value("SELECT count(DISTINCT issued_at) FROM open_forecasts") == 5
    assert city.value("SELECT count(DISTINCT issued_at) FROM forecast_losses") == 8

    # Each was issued at its last reading, half an hour before its file's end; its slots begin 10 minutes later.
    series = city.query("SELECT slot_start, bikes FROM station_series")
    first_slots = ends[1:-1] - pd.Timedelta("20min")
    first_hours = pd.concat(
        series[series.slot_start.between(s, s + pd.Timedelta("40min"))] for s in first_slots
    )
    rmse = np.sqrt(((first_hours.bikes - 10) ** 2).mean())
    scores = dict(city.rows("SELECT method, rmse FROM forecast_scores WHERE horizon = 'to 1 h'"))
    assert scores.pop("forecast") == pytest.approx(rmse, abs=1e-3)
    rule = min(scores, key=scores.get)
    assert city.failed_checks()["forecasts_beat_simple_rules"].complaint.startswith(
        f"At the horizon to 1 h, the last 8 forecasts did worse than '{rule}':"
        f" their RMSE in bikes is {round(rmse, 2)}, against {round(scores[rule], 2)}."
    )


def test_a_plan_for_a_later_time_starts_from_the_forecast(demo):
    at = datetime(2024, 5, 15, 9, 10, tzinfo=UTC)
    sheet = make_sheet(demo.as_run(), at, None)
    assert "at 2024-05-15 10:10 WEST, from the forecast of 2024-05-14 23:" in sheet.title
    expected = dict(
        demo.rows("SELECT station_id, bikes FROM forecasts WHERE slot_start = '2024-05-15 09:00Z'")
    )
    assert len(sheet.stops) > 4
    for stop in sheet.stops:
        assert stop.bikes_now == pytest.approx(expected[stop.station_id], abs=0.5)
        assert 0 <= stop.bikes_after <= stop.usable_docks


def test_the_stored_plan_is_the_sheet_of_the_latest_readings(demo):
    stops = [(s.station_id, s.action, s.bikes) for s in make_sheet(demo.as_run(), None, None).stops]
    assert sorted(stops) == demo.rows("SELECT station_id, action, bikes FROM plan_stops ORDER BY ALL") != []
