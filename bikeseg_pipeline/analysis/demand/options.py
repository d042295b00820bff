"""Settings of lost trips, targets, plans and dock advice."""

from pydantic import Field

from bikeseg_pipeline.settings.base import Options


class DemandOptions(Options):
    """How lost trips are judged, and what the advice may move."""

    nearby_metres: float = Field(default=300, ge=0, le=5000)
    """A lost trip had an alternative if a station this near could have served it."""

    hours_to_next_van: float = Field(default=24, ge=1, le=168)
    """The mean time until a van comes to a station again. Targets and plans look that far ahead."""

    bikes_to_move: int = Field(default=100, ge=3)
    """The most bikes that `bikeseg plan` moves, unless `--bikes` is given."""

    docks_to_move: int | None = Field(default=None, ge=0)
    """The most docks that the dock advice moves. Unset, it is 2 % of the usable docks."""
