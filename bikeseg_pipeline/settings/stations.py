"""What the user says about stations, where the files mislead."""

from datetime import date
from typing import Annotated

from pydantic import BeforeValidator, Field

from bikeseg_pipeline.settings.base import Options


def _as_text(given: object) -> object:
    if isinstance(given, float):
        raise ValueError("write an id with a dot in quotes, or 5379.10 would lose its zero")
    return str(given) if isinstance(given, int) else given


StationId = Annotated[str, BeforeValidator(_as_text)]


class StationOptions(Options):
    """Corrections to which station an id stands for. Each takes ids as in `stations` or in the files."""

    join: list[Annotated[list[StationId], Field(min_length=2)]] = []
    """Groups of ids that are one station, as `[["72", "6926.01"]]`. The station gets the first id."""

    split: dict[str, list[date]] = {}
    """The days on which an id of the files passed to another station, as `{ 100 = [2016-08-01] }`."""

    separate: list[StationId] = []
    """Ids of the files that are a station of their own: never joined with another, and never split."""

    names: dict[str, str] = {}
    """Names to use, as `{ 103 = "Jardim da Água" }`."""

    drop: list[StationId] = []
    """Stations to leave out, with their readings and every trip to or from them."""

    placeholders: list[StationId] = []
    """Ids that mean no station. The other end of such a trip still counts."""

    keep: list[StationId] = []
    """Real stations that would be taken for a depot, a test station or a placeholder."""
