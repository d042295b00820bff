import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_poisson_deviance

from bikeseg_pipeline.analysis.forecasts.backtest import backtest
from bikeseg_pipeline.analysis.forecasts.baselines import LastValue, TypicalDay
from bikeseg_pipeline.analysis.forecasts.scores import losses, summarise
from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline_tests.analysis.forecasts.commuters import ZONE, commuters, split

SERIES, STATIONS = commuters(stations=2, days=9)


def test_scores_agree_with_a_worked_example():
    times = pd.date_range("2024-05-06 07:40", periods=5, freq="20min", tz=ZONE)
    key = pd.DataFrame({"station_id": "a", "slot_start": times})
    forecast = key.assign(
        issued_at=times[0], bikes=4.0, bikes_low=2.0, bikes_high=6.0, p_empty=0.25, p_full=0.0, departures=0.5
    )
    seen = key.assign(
        bikes=[0, 6, np.nan, 7, 4], minutes_empty=[20, 0, 0, 0, 0], minutes_full=0, departures=[9, 1, 0, 2, 9]
    )
    near, far = summarise(losses(forecast, seen)).itertuples()
    assert (near.band, near.forecasts, far.band, far.forecasts) == ("to 1 h", 3, "1-3 h", 2)
    assert near.rmse == pytest.approx(((16 + 4) / 2) ** 0.5)
    assert near.pinball == pytest.approx((0.9 * 2 + 0.1 * 6 + 0.1 * 4 + 0) / 4)
    assert (near.coverage, far.coverage) == (0.5, 0.5)
    assert near.brier_empty == pytest.approx((0.75**2 + 0.25**2) / 2)
    assert near.deviance == pytest.approx(mean_poisson_deviance([3], [1.5]))
    assert np.isnan(far.deviance)


def test_the_rules_repeat_the_last_slot_and_the_mean_of_like_days():
    history, future = split(SERIES, "2024-05-13 12:00")
    own = history[history.station_id == "s01"].set_index("slot_start").bikes
    last, typical = (
        rule.predict(SERIES[::-1], future).query("station_id == 's01'")
        for rule in (LastValue(), TypicalDay())
    )
    assert list(last.bikes) == [own.iloc[-1]] * 72
    noon = [own[pd.Timestamp(f"2024-05-{day} 12:00", tz=ZONE)] for day in range(6, 11)]
    assert typical.set_index("slot_start").bikes[future.slot_start[0]] == pytest.approx(np.mean(noon))


def test_a_backtest_hides_the_future_and_compares_models_on_the_same_rows():
    first = pd.Timestamp("2024-05-13", tz=ZONE)

    class Picky(LastValue):
        def fit(self, history, stations):
            assert history.slot_start.max() < first

        def predict(self, history, future):
            assert history.slot_start.max() < future.slot_start.min()
            return super().predict(history, future).query("station_id == 's00'")

    rows = backtest({"picky": Picky(), "last": LastValue()}, SERIES, STATIONS, first)
    assert rows.groupby("model").size().to_dict() == {"picky": 3 * 72, "last": 3 * 72}
    with pytest.raises(NotEnoughData):
        backtest({"last": LastValue()}, SERIES, STATIONS, SERIES.slot_start.max())
