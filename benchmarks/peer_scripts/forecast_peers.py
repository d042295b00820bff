"""Forecasts by mlforecast and Chronos-2. Runs in the peers' own environment."""

import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

STEPS = 72
CONTEXT = 14 * STEPS
QUANTILES = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
# A slot whose mean is this near to either end has mostly touched it.
NEAR_END = 0.75

# From an origin to each column's forecasts for the chosen rows, as (rows, STEPS).
Predict = Callable[[int], dict[str, np.ndarray]]


def chronos(job: dict, values: np.ndarray) -> Predict:
    """Zero-shot, on each station's last 14 days."""
    from chronos import Chronos2Pipeline

    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    weights = np.diff([0, *np.convolve(QUANTILES, [0.5, 0.5], "valid"), 1])
    docks = np.array(job["docks"])[job["rows"], None, None]

    def predict(origin: int) -> dict[str, np.ndarray]:
        context = values[job["rows"], None, max(origin - CONTEXT, 0) : origin]
        found, _ = pipeline.predict_quantiles(context, prediction_length=STEPS, quantile_levels=QUANTILES)
        quantiles = np.stack([each[0].numpy() for each in found]).clip(0)
        return {
            "mean": quantiles @ weights,
            "bikes_low": quantiles[..., QUANTILES.index(0.1)],
            "bikes_high": quantiles[..., QUANTILES.index(0.9)],
            "p_empty": (quantiles < NEAR_END) @ weights,
            "p_full": (quantiles > docks - NEAR_END) @ weights,
        }

    return predict


def mlforecast(job: dict, values: np.ndarray) -> Predict:
    """One recursive LightGBM model of all stations, with lags, rolling means and the calendar."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean, SeasonalRollingMean

    wide = pd.DataFrame(values.T)
    filled = (wide.fillna(0) if job["is_counts"] else wide.ffill().bfill().fillna(0)).to_numpy().T
    calendar = pd.DataFrame(job["calendar"])

    def rows(first: int, end: int) -> pd.DataFrame:
        slots = np.tile(np.arange(first, end), len(filled))
        ids = np.arange(len(filled)).repeat(end - first)
        return (
            calendar.iloc[slots].assign(unique_id=ids, ds=slots, y=filled[ids, slots]).reset_index(drop=True)
        )

    objective = "poisson" if job["is_counts"] else "regression"
    model = MLForecast(
        {
            "mean": LGBMRegressor(
                n_estimators=300, num_leaves=63, learning_rate=0.05, objective=objective, verbose=-1
            )
        },
        freq=1,
        lags=[1, 2, 3, 6, 71, 72, 73, 504, 505],
        lag_transforms={
            1: [RollingMean(9), RollingMean(STEPS)],
            STEPS: [SeasonalRollingMean(STEPS, 7, min_samples=1), RollingMean(7 * STEPS, min_samples=1)],
            7 * STEPS: [SeasonalRollingMean(7 * STEPS, 4, min_samples=1)],
        },
    )
    model.fit(rows(0, job["origins"][0]), static_features=[], dropna=False)

    def predict(origin: int) -> dict[str, np.ndarray]:
        history, future = rows(max(origin - 2 * CONTEXT, 0), origin), rows(origin, origin + STEPS)
        found = model.predict(STEPS, new_df=history, X_df=future.drop(columns="y"))
        return {"mean": found["mean"].to_numpy().reshape(-1, STEPS)[job["rows"]].clip(0)}

    return predict


def main(job: dict) -> dict:
    values = np.frombuffer(job["values"], np.float32).reshape(len(job["docks"]), -1)
    began = time.perf_counter()
    predict = {"Chronos-2": chronos, "mlforecast": mlforecast}[job["peer"]](job, values)
    reply: dict = {"fit_seconds": time.perf_counter() - began, "seconds": [], "forecasts": []}
    for origin in job["origins"]:
        began = time.perf_counter()
        forecast = predict(origin)
        reply["seconds"].append(time.perf_counter() - began)
        reply["forecasts"].append({name: found.ravel().tolist() for name, found in forecast.items()})
    return reply


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(pickle.dumps(main(pickle.loads(Path(sys.argv[1]).read_bytes()))))
