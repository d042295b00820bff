"""The daily table and the effects in one call."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.days.comparable import NO_PEER, peer_medians
from bikeseg_pipeline.analysis.days.unusual import LEAST_CHANGING
from bikeseg_pipeline.analysis.effects.model import Fit, fit_days
from bikeseg_pipeline.analysis.effects.noise import LEVEL, Noise, expected_trips, measure_noise
from bikeseg_pipeline.analysis.effects.terms import RAIN, days_of_weather
from bikeseg_pipeline.analysis.station_signal import SLOTS_PER_DAY

ALL_HOLIDAYS = "holiday"
WHOLE_DAY_SHARE = 0.9
OPTIONAL_COLUMNS = {
    "holiday": None,
    "is_rainy": np.nan,
    "temperature_c": np.nan,
    "is_excluded": False,
    "trips": np.nan,
}
FIGURES = ["change", "change_low", "change_high", "activity_with", "activity_without"]


@dataclass(frozen=True)
class Effects:
    days: pd.DataFrame
    """The given days, with `expected`, `expected_low`, `expected_high` and `expected_if_dry`."""
    effects: pd.DataFrame


def estimate_effects(days: pd.DataFrame) -> Effects:
    """`days` has a row for each whole day, with `day` and `activity`.

    It may have `holiday` (a name), `is_rainy`, `temperature_c`, `is_excluded` for days that are to be no
    one's peers, and `trips` where the activity comes from a count.
    """
    days = days.assign(**{name: value for name, value in OPTIONAL_COLUMNS.items() if name not in days})
    days = days.astype({"is_rainy": float, "temperature_c": float}).sort_values("day", ignore_index=True)
    # A holiday is compared with what the day would have been without it.
    as_usual = days.assign(is_working_day=days.day.dt.day_of_week < 5)
    fit = fit_days(as_usual, (days.holiday.isna() & ~days.is_excluded).to_numpy())
    noise = measure_noise(as_usual, fit)

    rain = fit.terms.columns.intersection(list(RAIN))
    table = days.assign(
        expected=fit.expected,
        expected_low=fit.expected * np.exp(-noise.day_margins),
        expected_high=fit.expected * np.exp(noise.day_margins),
        expected_if_dry=fit.expected / np.exp(fit.terms[rain].to_numpy(float) @ fit.coefficients[rain]),
    )
    rows = [*_weather_effects(as_usual, fit, noise), *_holiday_effects(as_usual, fit, noise)]
    return Effects(
        table, pd.DataFrame(rows, columns=["effect", "kind", "days_with", "days_without", *FIGURES])
    )


def is_whole_day(days: pd.DataFrame) -> np.ndarray:
    """Whether a day's data are as full as its peers', by `known_slots` and, for polls, `changing_slots`."""
    dates, is_working_day = days.day.to_numpy(), days.is_working_day.to_numpy()
    known, changing = days.known_slots.to_numpy(float), days.changing_slots.to_numpy(float)
    usually_known, usually_changing = (
        peer_medians(each, dates, is_working_day) for each in (known, changing)
    )
    # A stalled feed can be told from a quiet day only where some station changes in most slots.
    has_stalled = (usually_changing > SLOTS_PER_DAY / 2) & (changing < LEAST_CHANGING * usually_changing)
    return (known >= WHOLE_DAY_SHARE * np.nan_to_num(usually_known, nan=np.median(known))) & ~has_stalled


def _weather_effects(days: pd.DataFrame, fit: Fit, noise: Noise) -> list[dict]:
    rows = []
    for name, applies in days_of_weather(days).items():
        is_with = applies & days.holiday.isna().to_numpy() & ~days.is_excluded.to_numpy()
        row = {"effect": name, "kind": "rain" if name in RAIN else "temperature", "days_with": is_with.sum()}
        if name in RAIN:
            is_of_kind = (days.is_working_day & days.holiday.isna()) == RAIN[name]
            row["days_without"] = (is_of_kind & days.is_rainy.eq(0)).sum()
        if name in fit.terms and (name not in RAIN or row["days_without"]):
            factor = np.exp(fit.coefficients[name])
            row |= _change(factor, noise.margin(fit.influence[fit.terms.columns.get_loc(name)]))
            if name in RAIN:
                mean = days.activity[is_with].mean()
                row |= {"activity_with": mean, "activity_without": mean / factor}
                if not mean:  # A standstill has no logarithm, and so no interval.
                    row |= _change(0, np.nan) | {"activity_without": np.nan}
        if name in RAIN or "change" in row:
            rows.append(row)
    return rows


def _holiday_effects(days: pd.DataFrame, fit: Fit, noise: Noise) -> list[dict]:
    """Each by its name, and all those from Monday to Friday together."""
    names = days.holiday.astype("str")
    # At a weekend a holiday is compared with other days, so it stands apart. Easter Sunday needs no telling.
    names = names.where(days.is_working_day | names.str.contains("Saturday|Sunday"), names + ", at a weekend")
    named = {
        name: _holiday(days, fit, noise, (names == name).to_numpy()) | {"effect": name, "kind": "holiday"}
        for name in names.dropna().unique()
    }
    is_on_weekday = (days.holiday.notna() & days.is_working_day).to_numpy()
    together = _holiday(days, fit, noise, is_on_weekday) | {"effect": ALL_HOLIDAYS, "kind": "all holidays"}
    # Holidays differ far more than their mean is uncertain, so its interval spans those of them all.
    each = pd.DataFrame([named[name] for name in names[is_on_weekday].unique()], columns=FIGURES)
    together |= {"change_low": each.change_low.min(), "change_high": each.change_high.max()}
    return [*named.values(), together]


def _holiday(days: pd.DataFrame, fit: Fit, noise: Noise, is_holiday: np.ndarray) -> dict:
    is_compared = is_holiday & ~np.isnan(fit.expected)
    if not is_compared.any():
        return {"days_with": is_holiday.sum(), "days_without": 0}
    actual, expected = days.activity[is_compared].mean(), fit.expected[is_compared].mean()
    shares = np.where(is_compared, fit.expected, 0) / fit.expected[is_compared].sum()
    weights = shares - (shares @ fit.gradient) @ fit.influence
    trips = days.trips[is_compared].sum(min_count=1)
    # A quiet holiday's few trips vary by chance more than its peers' many.
    counting_variance = max(1 - actual / expected, 0) / trips if trips > 0 else 0
    margin = noise.margin(weights, counting_variance)
    row = _change(actual / expected, margin)
    if trips == 0:
        # The most trips that may turn out as none, against the least that such a day may be expected to have.
        fewest = expected_trips(days, fit)[is_compared].sum() * np.exp(-min(margin, 20))
        row["change_high"] = -np.log((1 - LEVEL) / 2) / fewest - 1
    return row | {
        "days_with": is_compared.sum(),
        "days_without": len(np.setdiff1d(fit.peers[is_compared], NO_PEER)),
        "activity_with": actual,
        "activity_without": expected,
    }


def _change(factor: float, margin: float) -> dict:
    low, high = factor * np.exp(np.clip([-margin, margin], -20, 20))
    return {"change": factor - 1, "change_low": low - 1, "change_high": high - 1}
