from datetime import date

import numpy as np
import pytest
from pydantic import ValidationError

from bikeseg_pipeline.analysis.days.frames import classify_days
from bikeseg_pipeline.analysis.days.options import DayOptions
from bikeseg_pipeline.analysis.station_signal import NamedSignal, Signal, flow_signal

HOURS = np.arange(72) / 3
DAYS = np.datetime64("2024-04-01") + np.arange(56)
WEEKDAY = np.arange(56) % 7


def peaks(*hours, width=1.5):
    curve = sum(np.exp(-0.5 * ((HOURS - hour) / width) ** 2) for hour in hours) + 0.05
    return curve / curve.sum()


def trips_a_slot():
    """(days, 72): 2,000 trips with two peaks on working days, and 1,200 with one on days off."""
    return np.where(WEEKDAY[:, None] < 5, 2000 * peaks(8, 18), 1200 * peaks(14, width=3))


def network(rates, signal="flow", seed=0):
    random = np.random.default_rng(seed)
    rates = rates * random.lognormal(0, 0.05, (len(rates), 1))
    arrivals, departures = random.poisson(rates / 40, (2, 40, *rates.shape))
    net_flow, is_working_day = (arrivals - departures).astype(np.float32), WEEKDAY[: len(rates)] < 5
    if signal == "flow":
        made = flow_signal(net_flow, (arrivals + departures).sum(axis=2).astype(float), is_working_day)
    else:
        made = Signal((0.5 + net_flow.cumsum(axis=2) / 60).clip(0, 1), is_working_day)
    return NamedSignal(made, np.arange(40).astype(str), DAYS[: len(rates)])


def classify(named, **settings):
    return classify_days(named, DayOptions(**settings)).days


@pytest.mark.parametrize("signal", ["fill", "flow"])
@pytest.mark.parametrize("seed", range(3))
def test_an_ordinary_season_has_two_kinds_and_no_unusual_day(signal, seed):
    growing = trips_a_slot() * np.geomspace(0.7, 1.4, 56)[:, None]
    found = classify(network(growing, signal, seed))
    assert found.day_type.tolist() == np.where(WEEKDAY < 5, "Working day", "Day off").tolist()
    assert not found.is_unusual.any()


def test_a_bridge_day_a_quiet_week_and_a_night_event_are_unusual():
    rates = trips_a_slot()
    rates[4] = rates[5] / 2
    rates[21:26] *= 0.6
    rates[44] = 2000 * peaks(8, 23)
    found = classify(network(rates))
    assert np.flatnonzero(found.is_unusual).tolist() == [4, 21, 22, 23, 24, 25, 44]
    assert found.day_type[4] == "Day off"
    usual = found.activity[[day for day in range(29) if day % 7 < 5 and day != 4]].median()
    assert found.activity[4] == pytest.approx(600, rel=0.15)
    assert found.reason[4] == f"{100 * found.activity[4] / usual:.0f} % of the trips of a usual working day"
    assert "at other hours" in found.reason[44]


def test_a_day_with_few_polls_or_a_long_gap_is_unusual():
    named = network(trips_a_slot(), "fill")
    named.signal.values[:, 9] = named.signal.values[:, 9, ::6].repeat(6, axis=1)
    named.signal.values[:, 55, 30:] = np.nan
    reasons = classify(named).reason.dropna()
    assert reasons.index.tolist() == [9, 55]
    assert reasons[9].startswith("readings change in 11 slots")
    assert reasons[55] == "only 10 hours are known"


@pytest.mark.parametrize(
    ("is_special", "curve", "name"),
    [
        (WEEKDAY == 5, 1200 * peaks(11, 22), "Saturday"),
        (WEEKDAY == 2, 2000 * peaks(6, 12), "Wednesday"),
        (np.isin(WEEKDAY, [3, 4]), 2000 * peaks(8, 22), "Thursday or Friday"),
    ],
)
def test_a_day_of_the_week_with_its_own_curve_is_a_kind(is_special, curve, name):
    found = classify(network(np.where(is_special[:, None], curve, trips_a_slot())))
    assert (found.day_type == name).tolist() == is_special.tolist()
    assert not found.is_unusual.any()


def test_days_that_are_all_alike_are_one_kind():
    found = classify_days(network(np.tile(2000 * peaks(12), (56, 1))), DayOptions())
    assert set(found.days.day_type) == {"Any day"}
    assert found.curves.activity.sum() == pytest.approx(2000, rel=0.03)
    assert found.curves.hour[found.curves.activity.idxmax()] in (11, 12)


def test_the_users_lists_overrule():
    rates = trips_a_slot()
    rates[[1, 8]] /= 4
    found = classify(network(rates), include=[date(2024, 4, 2)], exclude=[date(2024, 4, 3), date(1999, 1, 1)])
    assert np.flatnonzero(found.is_unusual).tolist() == [2, 8]
    assert not classify(network(rates), find_unusual=False).is_unusual.any()
    assert classify(network(rates), exclude=DAYS.tolist()).is_unusual.all()
    with pytest.raises(ValidationError, match="2024-04-02 is in both"):
        DayOptions(include=["2024-04-02"], exclude=["2024-04-02"])


@pytest.mark.parametrize("days", [1, 2, 3, 7])
def test_a_few_days_or_a_network_that_never_moves(days):
    assert not classify(network(trips_a_slot()[:days])).is_unusual.any()
    assert not classify(network(np.zeros((days, 72)), "fill")).is_unusual.any()
