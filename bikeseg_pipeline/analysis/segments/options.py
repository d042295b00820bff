"""Settings of the station segments."""

from typing import Literal, get_args

from pydantic import Field, field_validator

from bikeseg_pipeline.settings.base import Options

LONGEST_NAME = 60

Method = Literal[
    "refined_ward", "ward", "complete", "average", "single", "dbscan", "k_medoids", "dtw_k_means"
]


class SegmentOptions(Options):
    """How stations are compared and grouped."""

    signal: Literal["auto", "fill", "flow"] = "auto"
    """Describe a station by its fill or its net flow. auto is fill, unless trips cover far more days."""

    compare: Literal["typical_days", "whole_series"] = "typical_days"
    """Compare the typical working day and day off, or the whole series as it is (the Lisbon thesis)."""

    warping: Literal["banded", "free"] = "banded"
    """Whether DTW keeps within band_minutes, or may align any hour with any other (the Lisbon thesis)."""

    band_minutes: int = Field(default=60, ge=0, le=1440)
    """How far apart two moments may lie and still be aligned by banded DTW."""

    level_discount: float = Field(default=0.33, ge=0, le=1)
    """The share of a typical day's mean level that is taken off. At 1, only the shapes are compared."""

    method: Method = "refined_ward"
    """The clustering method that makes the segments. refined_ward is Ward, then k-means steps on DTW."""

    also_try: list[str] = Field(default=["ward", "complete", "average", "single", "dbscan", "k_medoids"])
    """Other methods whose candidates are scored beside it, for comparison only."""

    k: int | None = Field(default=None, ge=1, le=1000)
    """A fixed number of segments. Unset, it is chosen."""

    max_k: int = Field(default=8, ge=2, le=1000)
    """The most segments that may be chosen."""

    choose_by: Literal["carry_over", "silhouette"] = "carry_over"
    """Choose by held-out R² (carry_over): how well segments hold on other days. Or by silhouette."""

    min_stations: int | None = Field(default=None, ge=1)
    """The smallest segment, and DBSCAN's minPts. Unset, it is 5, and down to 2 below 40 stations."""

    dbscan_eps: float | None = Field(default=None, gt=0)
    """DBSCAN's radius, in the units of dtw_distances. Unset, several are tried."""

    min_coverage: float = Field(default=0.5, ge=0, le=1)
    """Stations known for less than this share of the network's open time are left out."""

    names: dict[int, str] = {}
    """Your own names, by segment id, as in {3 = "Uphill homes"}. `bikeseg rename` sets them."""

    redraws: int = Field(default=0, ge=0)
    """Raise it by one to have the standing segments drawn afresh. `bikeseg redraw` does."""

    @field_validator("names")
    @classmethod
    def _are_names(cls, names: dict[int, str]) -> dict[int, str]:
        names = {segment: " ".join(name.split()) for segment, name in names.items()}
        if not all(0 < len(name) <= LONGEST_NAME and name.isprintable() for name in names.values()):
            raise ValueError(f"a name has 1 to {LONGEST_NAME} printable characters")
        if len({name.casefold() for name in names.values()}) < len(names):
            raise ValueError("two segments cannot have the same name")
        return names

    @field_validator("also_try")
    @classmethod
    def _are_methods(cls, names: list[str]) -> list[str]:
        if not set(names) <= set(get_args(Method)):
            raise ValueError(f"the methods are {', '.join(get_args(Method))}")
        return names
