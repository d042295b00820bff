"""The scikit-learn face of the station segments."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from bikeseg_pipeline.analysis.days.activity import network_activity
from bikeseg_pipeline.analysis.days.unusual import unusual_reasons
from bikeseg_pipeline.analysis.parallel import one_native_thread
from bikeseg_pipeline.analysis.segments import frames
from bikeseg_pipeline.analysis.segments.changes import since_last_change
from bikeseg_pipeline.analysis.segments.model import SegmentModel, segment_stations
from bikeseg_pipeline.analysis.segments.options import Method, SegmentOptions
from bikeseg_pipeline.analysis.segments.prediction import nearest_segments
from bikeseg_pipeline.analysis.segments.profiles import profile_stations
from bikeseg_pipeline.analysis.series_frame import signal_of
from bikeseg_pipeline.analysis.station_signal import NamedSignal
from bikeseg_pipeline.analysis.user_frames import (
    by_id,
    check_columns,
    checked_options,
    numbers,
    with_plain_ids,
)
from bikeseg_pipeline.errors import BadInput
from bikeseg_pipeline.figures import segments as figures
from bikeseg_pipeline.figures.palette import add_colours
from bikeseg_pipeline.figures.style import paper_figure

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

DEFAULT = SegmentOptions()


class StationSegmenter(ClusterMixin, BaseEstimator):
    """Group stations by their typical working day and day off, and name the groups.

    Parameters
    ----------
    k : The number of segments. None chooses it by how well the segments hold on held-out days.
    unusual_days : Days to keep out of the typical days. "auto" finds them, and [] keeps every day.
    timezone : The zone whose clock counts, where `slot_start` is in another, such as UTC.
    scheduler : The address of a Dask cluster to work on.

    The others are the settings of `[segments]` in docs/settings.md.

    Attributes
    ----------
    labels_ : Segment ids by station id: from 1, the largest first, and 0 for DBSCAN's outliers.
    left_out_ : By station id, why a station has no label.
    names_ : By segment id.
    templates_ : Each segment's typical days: the mean `value`, and the 10 % and 90 % quantiles.
    segments_, stations_, candidates_ : The rows of `segments`, `station_segments` and `cluster_candidates`.
    profiles_ : Each station's typical days.
    distances_ : The DTW distances, by station id both ways.
    signal_ : "fill" or "flow".
    held_out_r2_, silhouette_, verdict_ : How well the segments hold, as scores and in words.
    unusual_days_ : The days that were kept out.
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        signal: Literal["auto", "fill", "flow"] = DEFAULT.signal,
        method: Method = DEFAULT.method,
        max_k: int = DEFAULT.max_k,
        choose_by: Literal["carry_over", "silhouette"] = DEFAULT.choose_by,
        compare: Literal["typical_days", "whole_series"] = DEFAULT.compare,
        warping: Literal["banded", "free"] = DEFAULT.warping,
        band_minutes: int = DEFAULT.band_minutes,
        level_discount: float = DEFAULT.level_discount,
        also_try: Sequence[str] = tuple(DEFAULT.also_try),
        min_stations: int | None = None,
        dbscan_eps: float | None = None,
        min_coverage: float = DEFAULT.min_coverage,
        names: Mapping[int, str] | None = None,
        unusual_days: Literal["auto"] | Iterable[date | str] = "auto",
        timezone: str | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.k = k
        self.signal = signal
        self.method = method
        self.max_k = max_k
        self.choose_by = choose_by
        self.compare = compare
        self.warping = warping
        self.band_minutes = band_minutes
        self.level_discount = level_discount
        self.also_try = also_try
        self.min_stations = min_stations
        self.dbscan_eps = dbscan_eps
        self.min_coverage = min_coverage
        self.names = names
        self.unusual_days = unusual_days
        self.timezone = timezone
        self.scheduler = scheduler

    def fit(self, series: pd.DataFrame, y: None = None) -> Self:
        """`series` has `station_id`, `slot_start`, and `fill`, or `bikes`, or `arrivals` and `departures`.

        All its days are used. Without `is_working_day`, the days off are Saturday and Sunday.
        """
        options = checked_options(SegmentOptions, self.get_params())
        return self.fit_signal(signal_of(series, options.signal, self.timezone))

    def fit_signal(
        self,
        named: NamedSignal,
        earlier: SegmentModel | None = None,
        mode: Literal["fit", "update", "keep"] = "fit",
    ) -> Self:
        """As `fit`, on the series as an array. `earlier` and `mode` are those of `segment_stations`."""
        options, is_unusual = checked_options(SegmentOptions, self.get_params()), self._is_unusual(named)
        with one_native_thread():
            found = segment_stations(named, options, is_unusual, earlier, mode, self.scheduler)
        self.segmentation_ = found
        self.labels_ = _by_station(found.choice.labels, named.station_ids[found.profiles.stations])
        self.left_out_ = with_plain_ids(frames.left_out_stations(found)).set_index("station_id").reason
        self.segments_ = with_plain_ids(frames.segments(found, options.names)).set_index("segment_id")
        self.names_ = self.segments_["name"]
        self.templates_ = frames.segment_templates(found)
        self.stations_ = with_plain_ids(frames.station_segments(found)).set_index("station_id").sort_index()
        self.candidates_ = frames.cluster_candidates(found)
        self.signal_ = named.signal.kind
        self.held_out_r2_, self.silhouette_ = float(found.choice.held_out_r2), float(found.choice.silhouette)
        self.verdict_ = frames.overview(found).verdict[0]
        self.unusual_days_ = pd.DatetimeIndex(named.days[is_unusual])
        return self

    @property
    def profiles_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return with_plain_ids(frames.station_profiles(self.segmentation_))

    @property
    def distances_(self) -> pd.DataFrame:
        check_is_fitted(self)
        found = self.segmentation_
        ids = pd.Index(found.named.station_ids[found.profiles.stations].tolist(), name="station_id")
        return pd.DataFrame(found.comparison.distances, ids, ids).loc[self.labels_.index, self.labels_.index]

    def predict(self, series: pd.DataFrame) -> pd.Series:
        """The nearest fitted segment of each station in `series` that has enough data, by station id."""
        check_is_fitted(self)
        named, options = signal_of(series, self.signal_, self.timezone), self.segmentation_.options
        profiles = profile_stations(named.signal, options.min_coverage, self._is_unusual(named), fewest=1)
        labels = nearest_segments(self.segmentation_, since_last_change(profiles))
        return _by_station(labels, named.station_ids[profiles.stations])

    def plot(self) -> "Figure":
        """Each segment's typical working day and day off, with the spread of its stations."""
        check_is_fitted(self)
        curves = {
            segment: {kind: day.to_dict("list") for kind, day in own.groupby("day_kind", sort=False)}
            for segment, own in self.templates_.groupby("segment_id")
        }
        is_own_range = self.segmentation_.named.signal.has_own_range(self.segmentation_.profiles.stations)
        return paper_figure(figures.templates(self._coloured(), curves, self.signal_, is_own_range))

    def plot_candidates(self) -> "Figure":
        """The held-out R² and the silhouette of every grouping that was tried."""
        check_is_fitted(self)
        rows = self.candidates_.astype(object).where(self.candidates_.notna(), None)
        return paper_figure(figures.all_scores(rows.to_dict("records")))

    def plot_dendrogram(self) -> "Figure":
        """The tree of stations, over a band that shows each one's segment."""
        check_is_fitted(self)
        segments = {segment["segment_id"]: segment for segment in self._coloured()}
        found = self.segmentation_
        ids = found.named.station_ids[found.profiles.stations]
        leaves = [
            (str(station), segments[label]) for station, label in zip(ids, found.choice.labels, strict=True)
        ]
        merges = frames.dendrogram(found)[len(ids) :][["left_node", "right_node", "height"]]
        spec = figures.dendrogram(leaves, [(int(a), int(b), height) for a, b, height in merges.to_numpy()])
        return paper_figure(spec, showlegend=True)

    def plot_map(self, stations: pd.DataFrame) -> "Figure":
        """The segments by position, to scale. `stations` has `station_id`, `lat` and `lon`."""
        check_is_fitted(self)
        check_columns(stations, "stations", "station_id", "lat", "lon")
        positions = pd.DataFrame({name: numbers(stations, "stations", name) for name in ("lat", "lon")})
        placed = by_id(positions, stations.station_id, self.labels_.index)
        placed = placed.join(self.labels_.reset_index()).dropna()
        if placed.empty:
            raise BadInput("stations has the position of no segmented station.")
        return paper_figure(figures.station_map(self._coloured(), placed.to_dict("records")))

    def _coloured(self) -> list[dict[str, Any]]:
        segments = self.segments_.reset_index().to_dict("records")
        add_colours(segments)
        return segments

    def _is_unusual(self, named: NamedSignal) -> np.ndarray:
        signal = named.signal
        if isinstance(self.unusual_days, str) and self.unusual_days == "auto":
            found = unusual_reasons(network_activity(signal), named.days, signal.is_working_day, signal.kind)
            return np.isin(np.arange(len(named.days)), list(found))
        try:
            listed = pd.to_datetime([str(day)[:10] for day in self.unusual_days], format="%Y-%m-%d")
        except (TypeError, ValueError):
            raise BadInput(
                f'unusual_days must be "auto" or a list of days, not {self.unusual_days!r}.'
            ) from None
        return pd.DatetimeIndex(named.days).isin(listed)


def _by_station(labels: np.ndarray, station_ids: np.ndarray) -> pd.Series:
    return pd.Series(
        labels, pd.Index(station_ids.tolist(), name="station_id"), name="segment_id"
    ).sort_index()
