"""Settings of the day curves and their biclusters."""

from typing import Literal

from pydantic import Field

from bikeseg_pipeline.settings.base import Options

Effect = Literal["none", "constant", "curve"]


class BiclusterOptions(Options):
    """How each station's days are smoothed and grouped."""

    signal: Literal["auto", "fill", "flow"] = "auto"
    """Make the curves of fill or of net flow. auto is fill, unless trips cover far more days."""

    bandwidth_hours: float = Field(default=1.0, ge=0.5, le=6)
    """The standard deviation of the Gaussian kernel that smooths each day."""

    search: Literal["largest_first", "paper"] = "largest_first"
    """Take the largest bicluster first, or search as the Lyon paper does."""

    delta: float | None = Field(default=None, gt=0)
    """The largest H-score of a bicluster. Unset, it is the elbow of the delta sweep."""

    station_effect: Effect = "none"
    """What each station may add to its bicluster's template. With constant, only the shapes must be alike."""

    day_effect: Effect = "none"
    """What each day may add to its bicluster's template."""

    max_shift_hours: float = Field(default=0, ge=0, le=4, multiple_of=0.5)
    """How far a curve may run ahead of its bicluster's template, or behind it."""
