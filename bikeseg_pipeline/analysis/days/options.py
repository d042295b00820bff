"""Settings of the kinds of days."""

from datetime import date

from pydantic import model_validator

from bikeseg_pipeline.settings.base import Options


class DayOptions(Options):
    """Which days count as unusual, and so stay out of the typical days."""

    find_unusual: bool = True
    """Whether unusual days are detected. If not, only those in `exclude` are unusual."""

    exclude: list[date] = []
    """Days to mark as unusual, such as a strike or a street festival, as in [2024-06-12]."""

    include: list[date] = []
    """Days to keep in the typical days, however unusual they look."""

    @model_validator(mode="after")
    def _no_day_is_in_both(self) -> "DayOptions":
        if both := set(self.exclude) & set(self.include):
            raise ValueError(f"{min(both)} is in both exclude and include")
        return self
