"""The weekday and the weather of each day, as the columns of a regression."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bikeseg_pipeline.analysis.days.comparable import MIN_PEERS, day_numbers

RAIN = {"rain on working days": True, "rain on days off": False}
# Warmth brings riders out until it turns into heat, so the slope may change here.
MILD_C, STEP_C = 20, 5
TEMPERATURE = {
    f"{STEP_C} °C warmer, up to {MILD_C} °C": (-np.inf, MILD_C),
    f"{STEP_C} °C warmer, above {MILD_C} °C": (MILD_C, np.inf),
}
# A slope needs this many days, which differ from their peers by this much.
MIN_TEMPERATURE_DAYS, MIN_SPREAD_C = 10, 1.0
# A term needs this share of its variance for itself. Rain on all Mondays, and no other day, has none.
MIN_OWN_VARIANCE = 0.1
WEEKDAY = "weekday"


def days_of_weather(days: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each effect of the weather, the days on which it is at work."""
    is_rainy, temperature = days.is_rainy.eq(1).to_numpy(), days.temperature_c.to_numpy()
    return {
        **{name: is_rainy & (days.is_working_day.to_numpy() == kind) for name, kind in RAIN.items()},
        **{name: (temperature > low) & (temperature <= high) for name, (low, high) in TEMPERATURE.items()},
    }


def regression_terms(days: pd.DataFrame, peer_mean: csr_array, is_fitted: np.ndarray) -> pd.DataFrame:
    """Those terms that the fitted days can tell apart. `peer_mean` averages over each day's peers."""
    terms: dict[str, np.ndarray] = {}

    def contrasts(*columns: np.ndarray) -> np.ndarray:
        values = np.reshape(columns, (-1, len(days))).T
        return (values - peer_mean @ values)[is_fitted]

    def offer(name: str, column: np.ndarray) -> None:
        own, others = contrasts(column)[:, 0], contrasts(*terms.values())
        left = own - others @ np.linalg.lstsq(others, own)[0]
        if left @ left > max(MIN_OWN_VARIANCE * (own @ own), 1e-9):
            terms[name] = column

    weekday, applies = days.day.dt.day_of_week.to_numpy(), days_of_weather(days)
    for number in range(7):
        if (is_fitted & (weekday == number)).sum() >= MIN_PEERS:
            offer(f"{WEEKDAY} {number}", (weekday == number).astype(float))
    offer("unknown rain", days.is_rainy.isna().to_numpy(float))
    for name in RAIN:
        if (applies[name] & is_fitted).any():
            offer(name, applies[name].astype(float))

    rain = np.reshape([terms[name] for name in RAIN if name in terms], (-1, len(days)))
    for name, band in TEMPERATURE.items():
        if (count := (applies[name] & is_fitted).sum()) >= MIN_TEMPERATURE_DAYS:
            degrees = _bridged_temperature(days).clip(*band)
            # The chill that comes with rain is left to the rain's effect, as part of a real rainy day.
            degrees -= np.linalg.lstsq(contrasts(*rain), contrasts(degrees)[:, 0])[0] @ rain
            if (contrasts(degrees) ** 2).sum() >= count * MIN_SPREAD_C**2:
                offer(name, (degrees - degrees.mean()) / STEP_C)
    return pd.DataFrame(terms, index=range(len(days)))


def _bridged_temperature(days: pd.DataFrame) -> np.ndarray:
    number, is_known = day_numbers(days.day.to_numpy()), days.temperature_c.notna().to_numpy()
    return np.interp(number, number[is_known], days.temperature_c[is_known])
