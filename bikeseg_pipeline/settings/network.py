"""The settings of one network, and the part of them that a single run may change."""

import re
from datetime import date

from pydantic import Field, field_validator, model_validator

from bikeseg_pipeline.settings.base import Options, known_encoding, known_timezone
from bikeseg_pipeline.settings.layouts import Layout
from bikeseg_pipeline.settings.services import FeedOptions, HolidayOptions, SunOptions, WeatherOptions
from bikeseg_pipeline.settings.stations import StationOptions


class RunOptions(Options):
    """The settings that a single run may change, besides each analysis's own section."""

    from_day: date | None = None
    """The first day of the analyses, as 2024-03-25. Unset, they cover the last 56 days that have data."""

    to_day: date | None = None
    """The last day of the analyses, included. Unset, it is the last day that has data."""

    dask_scheduler: str | None = None
    """The address of a Dask scheduler, as tcp://host:8786. Unset, local threads do the work."""

    @model_validator(mode="after")
    def _range_runs_forward(self) -> "RunOptions":
        if self.from_day and self.to_day and self.from_day > self.to_day:
            raise ValueError(f"the first day, {self.from_day}, is after the last, {self.to_day}")
        return self


class Network(RunOptions):
    """One bike-share network."""

    timezone: str = Field(min_length=1)
    """The zone of the network's days and hours, such as Europe/Lisbon."""

    country: str | None = None
    """The ISO code of the country, for its public holidays. Unset, only weekends are days off."""

    subdivision: str | None = None
    """The region or district within the country, for its own holidays."""

    hold_minutes: int = Field(default=120, ge=1, le=1380)
    """How long a reading holds when no other follows."""

    day_first: bool | None = None
    """Whether 03/04/2024 is 3 April, where neither the file nor its layout settles it."""

    encoding: str | None = None
    """The encoding of files that are not Unicode, such as cp1250. Unset, the country's likeliest."""

    ignored_stations: str | None = None
    """A regular expression for the names or ids of depots and test stations. Empty, none is left out. Unset,
    they are told by their names and their use."""

    hold_back_other_cities: bool = True
    """Whether to refuse a file whose stations lie far from the network's, or are nearly all unknown."""

    first_partition: date = date(2010, 1, 1)
    """The first daily partition in Dagster. Earlier days are computed all the same."""

    stale_after_days: int | None = Field(default=None, ge=0)
    """The freshness check warns when the latest data is older. Unset, it allows 45 days, as trip files often
    come a month late, and passes an archive: data that was that old when the network first ran."""

    memory_gb: float = Field(default=1.25, ge=0.25)
    """The memory that DuckDB may use before it spills to disk."""

    title: str | None = None
    """What the report calls the network, such as `Oslo Bysykkel`. Unset, it follows its name."""

    synthetic: bool = False
    """Whether the data is invented, as the demo's is. The report then says so, and credits nobody for it."""

    credit: str | None = None
    """Who publishes the data, for the report. The layouts of a single operator name theirs already."""

    street_map: bool = True
    """Whether the report's map asks OpenFreeMap for street tiles when its reader is online."""

    stations: StationOptions = StationOptions()
    weather: WeatherOptions = WeatherOptions()
    sun: SunOptions = SunOptions()
    holidays: HolidayOptions = HolidayOptions()
    feed: FeedOptions = FeedOptions()

    layouts: dict[str, Layout] = {}
    """The network's own file layouts, by name. They are tried before the built-in ones."""

    _known_zone = field_validator("timezone")(known_timezone)
    _known_encoding = field_validator("encoding")(known_encoding)

    @field_validator("country")
    @classmethod
    def _is_a_code(cls, country: str | None) -> str | None:
        if country is not None and not re.fullmatch("[A-Za-z]{2}", country):
            raise ValueError(f"{country!r} is not a code of two letters, such as US")
        return country

    @field_validator("ignored_stations")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            return pattern and re.compile(pattern).pattern
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None


PRESETS = {
    "gira": {"title": "GIRA, Lisbon", "timezone": "Europe/Lisbon", "country": "PT", "subdivision": "11"},
    "velov": {"title": "Vélo'v, Lyon", "timezone": "Europe/Paris", "country": "FR"},
}
