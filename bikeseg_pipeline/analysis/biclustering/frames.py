"""Day curves and fitted biclusters as frames, with the stations' ids and the days' dates and weather."""

import numpy as np
import pandas as pd
import pyarrow as pa

from bikeseg_pipeline.analysis.biclustering.estimator import FunctionalBiclustering
from bikeseg_pipeline.analysis.biclustering.naming import bicluster_type, stocks_of
from bikeseg_pipeline.analysis.biclustering.pattern_names import distinct_names, in_own_range, pattern_text
from bikeseg_pipeline.analysis.biclustering.patterns import Patterns, gather_patterns
from bikeseg_pipeline.analysis.day_curves import flow_noise
from bikeseg_pipeline.analysis.station_signal import NamedSignal, ratio

WEATHER_MEANS = {
    "rainy_day_share": "is_rainy",
    "precipitation_mm": "precipitation_mm",
    "temperature_c": "temperature_c",
    "wind_speed_ms": "wind_speed_ms",
}


def curve_frame(named: NamedSignal, curves: np.ndarray) -> pd.DataFrame:
    keys, is_known = _known_cells(named, curves)
    return keys.assign(curve=_as_lists(curves[is_known]), scale=_scales(named)[is_known])


def cell_frame(named: NamedSignal, curves: np.ndarray, model: FunctionalBiclustering) -> pd.DataFrame:
    keys, is_known = _known_cells(named, curves)
    return keys.assign(bicluster_id=model.labels_[is_known])


def bicluster_frames(
    named: NamedSignal, curves: np.ndarray, model: FunctionalBiclustering, weather: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The biclusters and their patterns. `weather` has a row for each day that has any."""
    count, kind = len(model.h_scores_), named.signal.kind
    by_day = weather.set_index("day").astype(float).reindex(named.days)
    by_day["is_working_day"] = named.signal.is_working_day.astype(float)
    members = _cells_by_label(model.labels_, count)
    sizes = np.array([len(cells) for cells in members], np.int64)
    patterns = gather_patterns(model.templates_, sizes)
    flat, day_means = curves.reshape(-1, curves.shape[2]), _day_means(model.columns_, by_day)
    biclusters = pd.DataFrame(
        {
            "bicluster_id": np.arange(1, count + 1),
            "pattern_id": patterns.labels,
            "type": [
                bicluster_type(stocks_of(flat[cells], kind), share, kind)
                for cells, share in zip(members, day_means["working_day_share"], strict=True)
            ],
            "stations": model.rows_.sum(axis=1),
            "days": model.columns_.sum(axis=1),
            "curves": sizes,
            "h_score": model.h_scores_,
            "delta": model.delta_,
            "days_with_weather": model.columns_
            @ by_day[[*WEATHER_MEANS.values()]].notna().any(axis=1).to_numpy(int),
            **day_means,
            "signal": kind,
            "template": _as_lists(model.templates_),
        }
    )
    return biclusters, _pattern_frame(named, curves, model.labels_, patterns, by_day)


def _pattern_frame(
    named: NamedSignal, curves: np.ndarray, labels: np.ndarray, patterns: Patterns, by_day: pd.DataFrame
) -> pd.DataFrame:
    count, kind, day_count = patterns.labels.max(initial=0), named.signal.kind, len(named.days)
    members = _cells_by_label(np.append(0, patterns.labels)[labels], count)
    flat, scales = curves.reshape(-1, curves.shape[2]), _scales(named).ravel()
    curves_by_day = np.array([np.bincount(cells % day_count, minlength=day_count) for cells in members])
    day_means = _day_means(curves_by_day.reshape(count, day_count), by_day)
    templates = np.array([scales[cells] @ flat[cells] / len(cells) for cells in members])
    templates = templates.reshape(count, curves.shape[2])
    texts = [
        pattern_text(stocks_of(flat[cells], kind), shown, share, kind)
        for cells, shown, share in zip(
            members, stocks_of(templates, kind), day_means["working_day_share"], strict=True
        )
    ]
    texts = [
        in_own_range(text) if named.signal.has_own_range(cells // day_count) else text
        for text, cells in zip(texts, members, strict=True)
    ]
    sizes = np.array([len(cells) for cells in members], np.int64)
    return pd.DataFrame(
        {
            "pattern_id": np.arange(1, count + 1),
            "name": distinct_names(texts),
            "pattern_type": [text.type for text in texts],
            "description": [text.description for text in texts],
            "biclusters": np.bincount(patterns.labels, minlength=count + 1)[1:],
            "stations": [len(np.unique(cells // day_count)) for cells in members],
            "curves": sizes,
            "curve_share": sizes / np.isfinite(curves).any(axis=2).sum(),
            **day_means,
            "explained_share": patterns.explained_share,
            "signal": kind,
            "template": _as_lists(templates),
        }
    )


def _cells_by_label(labels: np.ndarray, count: int) -> list[np.ndarray]:
    """For the labels from 1 to `count`, the flat positions that have them."""
    ends = np.bincount(labels.ravel(), minlength=count + 1).cumsum()
    return np.split(np.argsort(labels, axis=None, kind="stable"), ends[:-1])[1:]


def _day_means(weights: np.ndarray, by_day: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each row of `weights` (groups, days), the means of the calendar and the known weather."""

    def mean(column: str) -> np.ndarray:
        values = by_day[column].to_numpy()
        return ratio(weights @ np.nan_to_num(values), weights @ np.isfinite(values).astype(float))

    weather = {name: mean(column).round(3) for name, column in WEATHER_MEANS.items()}
    return {"working_day_share": mean("is_working_day"), **weather}


def _scales(named: NamedSignal) -> np.ndarray:
    """(stations, days): what turns a curve into fill, or into bikes an hour."""
    trips = named.signal.daily_trips
    return np.ones(named.signal.values.shape[:2]) if trips is None else flow_noise(trips)


def _known_cells(named: NamedSignal, curves: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    is_known = np.isfinite(curves).any(axis=2)
    stations, days = np.nonzero(is_known)
    return pd.DataFrame({"station_id": named.ids_of(stations), "day": named.days[days]}), is_known


def _as_lists(rows: np.ndarray) -> pd.arrays.ArrowExtensionArray:
    values = pa.array(rows.ravel(), from_pandas=True)
    return pd.arrays.ArrowExtensionArray(pa.FixedSizeListArray.from_arrays(values, rows.shape[1]))
