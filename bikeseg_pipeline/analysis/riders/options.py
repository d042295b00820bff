"""Settings of the rider segmentation."""

from typing import Literal

from pydantic import Field

from bikeseg_pipeline.settings.base import Options


class RiderOptions(Options):
    """How each month's riders are filtered and segmented."""

    pipeline: Literal["hierarchical", "flat"] = "hierarchical"
    """`hierarchical` groups riders by weekday and weekend trips and by tickets, then splits each group by
    time and zones. `flat` clusters once, on time, zones and tickets."""

    algorithm: Literal["lda", "kmeans"] = "lda"
    """The algorithm of the last step. LDA also gives each rider's mixture of segments."""

    time_weight: float = Field(70, ge=0, le=100)
    """The percentage of the last step's weight that goes to time. Zones get the rest, which they share
    with tickets in the flat pipeline."""

    min_trips: int = Field(5, ge=1)
    """Riders with fewer trips in a month are left out."""

    excluded_products: list[str] = Field(["Commuter Rail"])
    """Riders who used such a product are left out. Each entry is a ticket id, tariff, service brand or
    user type, in any case."""

    kept_fare_zones: list[str] = Field(["1A"])
    """Products of these fare zones are never excluded."""

    frequent_trips: int | None = Field(None, ge=1)
    """If set, riders with more trips a month than this are segmented apart from the others."""

    max_groups: int = Field(3, ge=2, le=12)
    """The largest k tried in the first step of the hierarchical pipeline."""

    max_segments_per_group: int = Field(4, ge=2, le=12)
    """The largest k tried in the last step of the hierarchical pipeline."""

    max_segments: int = Field(8, ge=2, le=30)
    """The largest k tried in the flat pipeline."""

    min_riders: int = Field(10, ge=10)
    """No segment, no published figure and no difference of such figures describes fewer riders."""

    zone_cell_km: float = Field(1.0, ge=0.05, le=100)
    """The side of the grid cell that stands in for the zone of a station that has none."""

    sample_riders: int = Field(5_000, ge=500)
    """Each step is fitted on a sample of at most this many riders, and then assigns all of them."""

    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the samples and the starts of K-means."""
