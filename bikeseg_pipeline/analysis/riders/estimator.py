"""The scikit-learn face of the rider segments."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from bikeseg_pipeline.analysis.riders.counts import RiderCounts
from bikeseg_pipeline.analysis.riders.month import filter_riders, segment_month
from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.analysis.riders.trip_frame import RiderTrips
from bikeseg_pipeline.analysis.user_frames import checked_options
from bikeseg_pipeline.figures import riders as figures
from bikeseg_pipeline.figures.style import paper_figure

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

DEFAULT = RiderOptions()


class RiderSegmenter(ClusterMixin, BaseEstimator):
    """Group riders by when, where and on which tickets they ride, and name the groups.

    The parameters are the settings of `[riders]` in docs/settings.md, and `timezone` as for
    `StationSegmenter`. The trips count as one period, and `min_trips` is meant for about a month.

    Attributes
    ----------
    labels_ : Segment ids by rider id: from 1, the largest first. Riders who are filtered out have none.
    mixtures_ : By rider id, each one's weight in each segment.
    names_ : By segment id.
    segments_, hours_, zones_, tickets_, candidates_ : The rows of `rider_segment_profiles`, `_hours`,
        `_zones`, `_tickets` and `rider_cluster_candidates`. These describe no small group.
    """

    def __init__(
        self,
        *,
        pipeline: Literal["hierarchical", "flat"] = DEFAULT.pipeline,
        algorithm: Literal["lda", "kmeans"] = DEFAULT.algorithm,
        time_weight: float = DEFAULT.time_weight,
        min_trips: int = DEFAULT.min_trips,
        excluded_products: Sequence[str] = tuple(DEFAULT.excluded_products),
        kept_fare_zones: Sequence[str] = tuple(DEFAULT.kept_fare_zones),
        frequent_trips: int | None = None,
        max_groups: int = DEFAULT.max_groups,
        max_segments_per_group: int = DEFAULT.max_segments_per_group,
        max_segments: int = DEFAULT.max_segments,
        min_riders: int = DEFAULT.min_riders,
        zone_cell_km: float = DEFAULT.zone_cell_km,
        sample_riders: int = DEFAULT.sample_riders,
        seed: int = DEFAULT.seed,
        timezone: str | None = None,
    ) -> None:
        self.pipeline = pipeline
        self.algorithm = algorithm
        self.time_weight = time_weight
        self.min_trips = min_trips
        self.excluded_products = excluded_products
        self.kept_fare_zones = kept_fare_zones
        self.frequent_trips = frequent_trips
        self.max_groups = max_groups
        self.max_segments_per_group = max_segments_per_group
        self.max_segments = max_segments
        self.min_riders = min_riders
        self.zone_cell_km = zone_cell_km
        self.sample_riders = sample_riders
        self.seed = seed
        self.timezone = timezone

    def fit(
        self, trips: pd.DataFrame, stations: pd.DataFrame | None = None, products: pd.DataFrame | None = None
    ) -> Self:
        """`trips` has `rider_id` and `started_at`, and may have `start_station_id` and `ticket_id`.

        `stations` gives the zones, by `zone` or by `lat` and `lon`; without it, each station is a zone.
        `products` describes the tickets.
        """
        options, own = checked_options(RiderOptions, self.get_params()), RiderTrips(trips, self.timezone)
        zones = own.zones(stations, options.zone_cell_km)
        columns = zones, own.zone_names(zones), own.products(products)
        month = self.fit_counts(own.counts(*columns), own.days).month_
        self._columns, self.labels_ = columns, _by_rider(month.segment_ids, own.rider_ids[month.rows])
        riders = pd.Index(own.rider_ids[month.rows].tolist(), name="rider_id")
        mixtures = pd.DataFrame(month.mixtures[:, self.names_.index].toarray(), riders, self.names_.index)
        self.mixtures_ = mixtures.loc[self.labels_.index]
        return self

    def fit_counts(self, counts: RiderCounts, days: int, known: pd.DataFrame | None = None) -> Self:
        """As `fit`, on trips that are already counted. The arguments are those of `segment_month`."""
        self._options = checked_options(RiderOptions, self.get_params())
        self.month_ = month = segment_month(counts, days, self._options, known)
        self.segments_ = month.segments.set_index("segment_id")
        self.names_ = self.segments_["name"]
        self.hours_, self.zones_, self.tickets_ = month.hours, month.zones, month.tickets
        self.candidates_ = month.candidates
        return self

    def fit_predict(
        self, trips: pd.DataFrame, stations: pd.DataFrame | None = None, products: pd.DataFrame | None = None
    ) -> pd.Series:
        return self.fit(trips, stations, products).labels_

    def predict(self, trips: pd.DataFrame) -> pd.Series:
        """The segment of each rider who passes the filters, in a period about as long as the fitted."""
        check_is_fitted(self, "labels_")
        own = RiderTrips(trips, self.timezone)
        counts = own.counts(*self._columns)
        rows = np.flatnonzero(~np.logical_or(*filter_riders(counts, self._options)))
        labels = self.month_.segmentation.predict(counts[rows], self._options)
        return _by_rider(self.month_.id_of_label[labels], own.rider_ids[rows])

    def plot(self) -> "Figure":
        """When each segment's trips start. Hours with too few riders are blank."""
        check_is_fitted(self)
        percents, hours = np.zeros((len(self.segments_), 7, 24)), self.hours_
        segment = self.segments_.index.get_indexer(hours.segment_id)
        percents[segment, hours.weekday - 1, hours.hour] = 100 * hours.share
        titles = [f"{row.name} (n\u00a0=\u00a0{row.riders:,})" for row in self.segments_.itertuples()]
        return paper_figure(figures.weeks(list(zip(titles, percents.tolist(), strict=True))))


def _by_rider(labels: np.ndarray, rider_ids: np.ndarray) -> pd.Series:
    return pd.Series(labels, pd.Index(rider_ids.tolist(), name="rider_id"), name="segment_id").sort_index()
