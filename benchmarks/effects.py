"""How often the effects' intervals hold the truth, on real networks and on the generated city.

    python -m benchmarks.effects DATA_FOLDER [NETWORK ...]

It reads `network_days` from networks that have been run. Effects are planted on their real counts, so the
noise, the seasons and the real weather, which the estimator is not told of, are as they were.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import duckdb
import holidays
import numpy as np
import pandas as pd
from scipy.signal import lfilter

from bikeseg_pipeline.analysis.effects.frames import estimate_effects
from bikeseg_pipeline.analysis.effects.terms import RAIN, TEMPERATURE
from bikeseg_pipeline.demo import generate_city
from bikeseg_pipeline.demo.simulation import daily_rides

DRAWS = 100
RAIN_FACTOR, FACTOR_PER_5_C = 0.7, 1.1
Trial = tuple[str, float, pd.Series]
"""What was tried, the true change, and the estimate's row."""


def placebo_holidays(days: pd.DataFrame, random: np.random.Generator) -> Iterator[Trial]:
    """Ordinary days are called holidays, each once and a few at a time; then several under one name."""
    ordinary = random.permutation(np.flatnonzero(days.holiday.isna()))
    for chosen in np.array_split(ordinary, min(40, len(ordinary))):
        found = _effects(days.assign(holiday=days.holiday.fillna("placebo " + days.day[chosen].astype(str))))
        yield from (("one placebo holiday", 0, row) for name, row in found.iterrows() if "placebo" in name)
    weekdays = np.flatnonzero(days.is_working_day)
    for _ in range(DRAWS):
        first = random.integers(len(weekdays) - 2)
        names = days.holiday.fillna(pd.Series("placebo", weekdays[first : first + 3]))
        yield "three placebo holidays running", 0, _effects(days.assign(holiday=names)).loc["placebo"]


def planted_weather(days: pd.DataFrame, random: np.random.Generator) -> Iterator[Trial]:
    """Rain comes in spells, and most often in the network's quiet season. Warmth follows the busy season."""
    season = days.activity.rolling(61, center=True, min_periods=1).mean().rank(pct=True)
    swing_c = 22 * min(1, len(days) / 180)
    for _ in range(DRAWS):
        wet, warm = lfilter([np.sqrt(0.75)], [1, -0.5], random.normal(size=(2, len(days))))
        is_rainy, temperature = wet > 0.1 + season, 15 + swing_c * (season - 0.5) + 4 * warm
        factor = RAIN_FACTOR**is_rainy * FACTOR_PER_5_C ** ((temperature - 15) / 5)
        planted = days.assign(is_rainy=is_rainy, activity=days.activity * factor, trips=days.trips * factor)
        found = _effects(planted.assign(temperature_c=temperature))
        # The truth of a rainy day includes its chance chill.
        anomaly = warm - pd.Series(warm).rolling(29, center=True, min_periods=1).mean()
        for name, is_working_day in RAIN.items():
            chill = anomaly.groupby([days.is_working_day == is_working_day, is_rainy]).mean().get(True).diff()
            yield (
                f"planted {name}",
                RAIN_FACTOR * FACTOR_PER_5_C ** (0.8 * chill.iloc[-1]) - 1,
                found.loc[name],
            )
        yield from (
            ("planted warmth", FACTOR_PER_5_C - 1, found.loc[n]) for n in TEMPERATURE if n in found.index
        )
        yield "placebo rain", 0, _effects(days.assign(is_rainy=is_rainy)).loc["rain on working days"]


def generated_cities(seeds: int = 30) -> Iterator[Trial]:
    """The truth is the same city played again without its rain, or without its holidays."""
    for seed in range(seeds):
        city = generate_city(seed=seed)
        days = pd.DataFrame({"day": pd.to_datetime(city.days), "is_rainy": city.is_rainy})
        days["holiday"] = [holidays.country_holidays(city.country).get(day) for day in city.days]
        is_weekend = days.day.dt.day_of_week.to_numpy() >= 5
        trips, if_dry, if_no_holiday = (
            np.array([len(rides.rider) for rides in daily_rides(each)])
            for each in (
                city,
                replace(city, is_rainy=city.is_rainy & False),
                replace(city, is_day_off=is_weekend),
            )
        )
        found = _effects(days.assign(activity=trips, trips=trips))
        for name, is_working_day in RAIN.items():
            if (is_with := city.is_rainy & days.holiday.isna() & (is_weekend != is_working_day)).any():
                yield name, trips[is_with].sum() / if_dry[is_with].sum() - 1, found.loc[name]
        for day, name in days.holiday.dropna().items():
            yield "holiday", trips[day] / if_no_holiday[day] - 1, found.loc[name]


def _effects(days: pd.DataFrame) -> pd.DataFrame:
    return estimate_effects(days).effects.set_index("effect")


def scores(trials: Iterator[Trial]) -> pd.DataFrame:
    rows = pd.DataFrame([{"trial": trial, "truth": truth, **row} for trial, truth, row in trials])
    rows = rows.dropna(subset="change_low").eval(
        """covered = change_low <= truth <= change_high
        error = change - truth
        width = change_high - change_low"""
    )
    return rows.groupby("trial", sort=False).agg(
        trials=("covered", "size"),
        covered=("covered", "mean"),
        bias=("error", "mean"),
        width=("width", "median"),
    )


def main(folder: Path, networks: list[str]) -> None:
    for network in networks:
        with duckdb.connect(folder / network / "warehouse.duckdb", read_only=True) as warehouse:
            days = warehouse.sql(
                "SELECT day, is_working_day, holiday, activity,"
                " if(measure = 'trips', activity, NULL) AS trips FROM network_days ORDER BY day"
            ).df()
        random = np.random.default_rng(0)
        found = pd.concat(scores(trials(days, random)) for trials in (placebo_holidays, planted_weather))
        print(f"{network}, {len(days)} days", found.round(3), sep="\n")
    if not networks:
        print("Generated cities", scores(generated_cities()).round(3), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
