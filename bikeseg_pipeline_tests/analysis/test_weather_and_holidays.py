"""The effects' estimator, against planted truths."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from bikeseg_pipeline.analysis.days.comparable import NO_PEER, nearest_peers
from bikeseg_pipeline.analysis.effects.frames import estimate_effects, is_whole_day
from bikeseg_pipeline.demo import generate_city
from bikeseg_pipeline.demo.simulation import daily_rides

WORKING_RAIN, MILD_WARMTH = "rain on working days", "5 °C warmer, up to 20 °C"


def year(seed, rain=1.0, warmth=1.0, days=365):
    """Winter has a fifth of summer's trips, most of the rain and all the cold. Good and bad days come in spells."""
    random = np.random.default_rng(seed)
    dates = pd.date_range("2023-01-02", periods=days)
    summer = -np.cos(2 * np.pi * np.arange(days) / 365)
    wet, warm, luck = lfilter([0.8], [1, -0.6], random.normal(size=(3, days)))
    is_rainy, temperature = wet > 0.6 + 0.8 * summer, 10 + 8 * summer + 3 * warm
    mean = 900 * np.exp(0.8 * summer + 0.1 * luck) * np.where(dates.day_of_week < 5, 1, 0.6)
    trips = random.poisson(mean * rain**is_rainy * warmth ** (temperature / 5))
    return pd.DataFrame(
        {"day": dates, "activity": trips, "trips": trips, "is_rainy": is_rainy, "temperature_c": temperature}
    )


def effects(days):
    return estimate_effects(days).effects.set_index("effect")


def holds(row, truth):
    return row.change_low <= truth <= row.change_high


def test_peers_are_the_nearest_days_of_the_kind():
    random = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=400)[np.r_[0:120, 300:303, 380:400]]
    is_working, is_eligible = days.day_of_week.to_numpy() < 5, random.random(len(days)) < 0.8
    for day, found in enumerate(nearest_peers(days.to_numpy(), is_working, is_eligible)):
        apart = np.abs((days - days[day]).days)
        others = np.flatnonzero(is_eligible & (is_working == is_working[day]) & (apart > 0) & (apart <= 60))
        nearest = sorted(others, key=lambda other: apart[other])[: 20 if is_working[day] else 10]
        assert found[found != NO_PEER].tolist() == (nearest if len(nearest) >= 3 else [])


def test_a_season_is_taken_for_neither_rain_nor_warmth():
    found = [effects(year(seed)) for seed in range(30)]
    plain = year(0).groupby("is_rainy").activity.mean()
    assert plain[True] / plain[False] < 0.7
    for name in (WORKING_RAIN, "rain on days off", MILD_WARMTH):
        assert sum(holds(each.loc[name], 0) for each in found) >= 26
        assert abs(np.mean([each.change[name] for each in found])) < 0.015


def test_planted_rain_and_warmth_are_found_in_narrow_intervals():
    found = [effects(year(seed, rain=0.7, warmth=1.1)) for seed in range(20)]
    for name, truth in ((WORKING_RAIN, -0.3), (MILD_WARMTH, 0.1)):
        assert sum(holds(each.loc[name], truth) for each in found) >= 17
        assert max(each.change_high[name] - each.change_low[name] for each in found) < 0.16


def test_a_holiday_that_occurs_once_has_the_interval_of_one_day():
    days = year(1, rain=0.7)
    chosen = np.arange(3, 365, 9)
    days["holiday"] = pd.Series([f"feast {day}" for day in chosen], chosen)
    days.loc[chosen, ["activity", "trips"]] //= 2
    found = effects(days).query("kind == 'holiday'")
    assert len(found) == len(chosen)
    assert sum(holds(row, -0.5) for row in found.itertuples()) >= 0.85 * len(chosen)
    assert found.change_high.max() < -0.1
    assert found.change.to_numpy() == pytest.approx(found.activity_with / found.activity_without - 1)


def test_holidays_stand_apart_and_a_bridge_day_drags_nothing_down():
    days = pd.DataFrame({"day": pd.date_range("2024-09-02", periods=70), "activity": 1000.0})
    days["holiday"] = pd.Series({14: "Ignored", 38: "Kept", 47: "Kept"})
    days.loc[[38, 39, 47], "activity"] = 100, 300, 0
    found = estimate_effects(days)
    assert found.days.expected.to_numpy() == pytest.approx(1000)
    changes = found.effects.set_index("effect").change.dropna().to_dict()
    assert changes == pytest.approx({"Ignored": 0, "Kept": -0.9, "Kept, at a weekend": -1, "holiday": -0.45})
    together = found.effects.set_index("effect").loc["holiday"]
    assert holds(together, 0) and holds(together, -0.9)


@pytest.mark.parametrize("seed", range(4))
def test_the_generated_citys_rain_is_what_the_same_city_loses_to_it(seed):
    city = generate_city(stations=20, seed=seed)
    dry = type(city)(**vars(city) | {"is_rainy": np.zeros_like(city.is_rainy)})
    trips, if_dry = (np.array([len(rides.rider) for rides in daily_rides(each)]) for each in (city, dry))
    days = pd.DataFrame({"day": pd.to_datetime(city.days), "activity": trips, "trips": trips})
    days["holiday"] = np.where(city.is_day_off & (days.day.dt.day_of_week < 5), "feast", None)
    is_with = city.is_rainy & ~city.is_day_off
    rain = effects(days.assign(is_rainy=city.is_rainy)).loc[WORKING_RAIN]
    assert holds(rain, trips[is_with].sum() / if_dry[is_with].sum() - 1)
    assert rain.change_high < -0.15


def test_what_the_days_cannot_tell_has_no_figure():
    days = year(0, days=56)
    assert np.isnan(effects(days.assign(is_rainy=True)).change[WORKING_RAIN])
    assert np.isnan(effects(days.assign(is_rainy=days.day.dt.day_of_week == 0)).change[WORKING_RAIN])
    assert MILD_WARMTH not in effects(days.assign(temperature_c=12.0)).index


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_any_scraps_of_a_history_give_ordered_finite_figures(seed):
    random = np.random.default_rng(seed)
    days = year(seed, days=120).sample(random.choice([1, 2, 4, 6, 10, 30, 100]), random_state=seed)
    days["activity"] = days["trips"] = random.poisson(random.choice([0, 0.3, 5, 500]), len(days))
    days["activity"] *= ~days.is_rainy | (seed % 3 > 0)
    days["holiday"] = np.where(random.random(len(days)) < 0.15, "feast", None)
    days["is_rainy"] = days.is_rainy.where(random.random(len(days)) < 0.8)
    found = estimate_effects(days)
    for table in (found.days, found.effects):
        assert not np.isinf(table.select_dtypes(float)).any(axis=None)
    assert not (found.effects.change_low > found.effects.change + 1e-9).any()
    assert not (found.effects.change_high < found.effects.change - 1e-9).any()


def test_a_day_with_a_gap_or_a_stalled_feed_is_not_whole():
    days = pd.DataFrame(
        {"day": pd.date_range("2024-09-02", periods=21), "known_slots": 72, "changing_slots": 70}
    )
    days.loc[3, "known_slots"], days.loc[9, "changing_slots"], days.loc[6, "known_slots"] = 50, 12, 69
    is_whole = is_whole_day(days.assign(is_working_day=days.day.dt.day_of_week < 5))
    assert np.flatnonzero(~is_whole).tolist() == [3, 9]
