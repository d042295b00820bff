"""Biclusters of a network's series: from its slots to day curves, biclusters and named patterns."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from bikeseg_pipeline.analysis.biclustering.effects import Effect
from bikeseg_pipeline.analysis.biclustering.estimator import FunctionalBiclustering
from bikeseg_pipeline.analysis.biclustering.frames import (
    WEATHER_MEANS,
    bicluster_frames,
    cell_frame,
    curve_frame,
)
from bikeseg_pipeline.analysis.biclustering.options import BiclusterOptions
from bikeseg_pipeline.analysis.biclustering.searches import Search
from bikeseg_pipeline.analysis.biclustering.sweep import elbow_delta, sweep_deltas
from bikeseg_pipeline.analysis.day_curves import day_curves
from bikeseg_pipeline.analysis.parallel import one_native_thread
from bikeseg_pipeline.analysis.series_frame import signal_of
from bikeseg_pipeline.analysis.station_signal import NamedSignal
from bikeseg_pipeline.analysis.user_frames import checked_options, with_plain_ids
from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline.figures import biclusters as figures
from bikeseg_pipeline.figures.style import panels, paper_figure

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

DEFAULT = BiclusterOptions()


class StationBiclustering(BaseEstimator):
    """Find sets of stations that follow one curve on a set of days, and gather them into named patterns.

    The parameters are the settings of `[biclusters]` in docs/settings.md, and `timezone` and `scheduler`
    as for `StationSegmenter`.

    Attributes
    ----------
    labels_ : Stations by days: each day curve's bicluster, 0 if it is in none, and NA if it is unknown.
    biclusters_, patterns_, cells_, curves_, sweep_ : The rows of `biclusters`, `bicluster_patterns`,
        `bicluster_cells`, `day_curves` and `delta_sweep`.
    delta_ : The delta that was used.
    signal_ : "fill" or "flow".
    model_ : The `FunctionalBiclustering` of the curves.
    """

    biclusters_: pd.DataFrame
    patterns_: pd.DataFrame
    cells_: pd.DataFrame
    curves_: pd.DataFrame

    def __init__(
        self,
        delta: float | None = None,
        *,
        signal: Literal["auto", "fill", "flow"] = DEFAULT.signal,
        bandwidth_hours: float = DEFAULT.bandwidth_hours,
        search: Search = DEFAULT.search,
        station_effect: Effect = DEFAULT.station_effect,
        day_effect: Effect = DEFAULT.day_effect,
        max_shift_hours: float = DEFAULT.max_shift_hours,
        timezone: str | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.delta = delta
        self.signal = signal
        self.bandwidth_hours = bandwidth_hours
        self.search = search
        self.station_effect = station_effect
        self.day_effect = day_effect
        self.max_shift_hours = max_shift_hours
        self.timezone = timezone
        self.scheduler = scheduler

    def fit(self, series: pd.DataFrame, y: None = None) -> Self:
        """`series` is as for `StationSegmenter`. The results say nothing of the weather."""
        options = checked_options(BiclusterOptions, self.get_params())
        no_weather = pd.DataFrame(columns=["day", *WEATHER_MEANS.values()])
        self.fit_signal(signal_of(series, options.signal, self.timezone), no_weather)
        self.biclusters_ = self.biclusters_.drop(columns=["days_with_weather", *WEATHER_MEANS])
        self.patterns_ = self.patterns_.drop(columns=[*WEATHER_MEANS])
        self.cells_, self.curves_ = with_plain_ids(self.cells_), with_plain_ids(self.curves_)
        return self

    def fit_signal(self, named: NamedSignal, weather: pd.DataFrame, cache_folder: Path | None = None) -> Self:
        """As `fit`, on the series as an array and the weather of its days."""
        options = checked_options(BiclusterOptions, self.get_params())
        with one_native_thread():
            curves = day_curves(named.signal, options.bandwidth_hours, cache_folder)
        effects = options.model_dump(include={"station_effect", "day_effect"})
        effects["max_shift"] = options.max_shift_hours  # A curve's steps are hours.
        sweep = sweep_deltas(curves, options.search, self.scheduler, **effects)
        elbow = elbow_delta(sweep)
        self.model_ = FunctionalBiclustering(options.delta or elbow, options.search, **effects).fit(curves)
        with one_native_thread():
            biclusters, patterns = bicluster_frames(named, curves, self.model_, weather)
        self.biclusters_, self.patterns_ = (
            biclusters.set_index("bicluster_id"),
            patterns.set_index("pattern_id"),
        )
        self.cells_, self.curves_ = cell_frame(named, curves, self.model_), curve_frame(named, curves)
        self.sweep_ = sweep.assign(is_elbow=sweep.delta == elbow)
        self.delta_, self.signal_ = self.model_.delta_, named.signal.kind
        self._has_own_range = named.signal.has_own_range(np.isfinite(curves).any(axis=(1, 2)))
        return self

    @property
    def labels_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return self.cells_.pivot(index="station_id", columns="day", values="bicluster_id").astype("Int64")

    def plot(self) -> "Figure":
        """The mean curve of each pattern."""
        check_is_fitted(self)
        if self.patterns_.empty:
            raise NotEnoughData("there is no bicluster to draw: try a larger delta")
        patterns = self.patterns_.to_dict("records")
        return paper_figure(figures.patterns(patterns, self.signal_, self._has_own_range))

    def plot_mosaic(self) -> "Figure":
        """Every station on every day, in the colour of its bicluster's type."""
        labels = self.labels_
        labels = labels.reindex(columns=pd.date_range(labels.columns.min(), labels.columns.max()))
        ids = labels.to_numpy(float, na_value=np.nan)
        days = [f"{day:%Y-%m-%d}" for day in labels.columns]
        return paper_figure(figures.mosaic(ids, list(self.biclusters_["type"]), list(labels.index), days))

    def plot_sweep(self) -> "Figure":
        """What each delta gives. The dotted line is the one that was used."""
        check_is_fitted(self)
        rows = self.sweep_.to_dict("records")
        charts = [(title, figures.sweep(rows, self.delta_, name)) for name, title in figures.OUTCOMES.items()]
        return paper_figure(panels(charts, shares_y=False))
