"""A layout says which of a file's headers give which of our columns, and how its times are read."""

import re
from typing import Literal

from pydantic import field_validator, model_validator

from bikeseg_pipeline.settings.base import Options, known_encoding, known_timezone

Kind = Literal["status", "trips", "stations", "products", "vehicle_types", "weather"]

WEATHER_VARIABLES = (
    "precipitation_mm",
    "pressure_hpa",
    "solar_radiation_wm2",
    "humidity_pct",
    "temperature_c",
    "wind_direction_deg",
    "wind_gust_ms",
    "wind_speed_ms",
)

# Our columns, by kind of file. No other column is ever read, which keeps personal details out.
COLUMNS: dict[Kind, tuple[str, ...]] = {
    "status": (
        *("station_id", "time", "date", "bikes", "docks", "capacity", "fill", "name", "lat", "lon"),
        *(
            "state",
            "is_installed",
            "is_renting",
            "is_returning",
            "is_connected",
            "last_reported",
            "source_id",
        ),
        *("ebikes", "disabled_bikes", "disabled_docks", "vehicle_counts"),
    ),
    "trips": (
        *("started_at", "start_date", "start_station_id", "start_name", "start_lat", "start_lon"),
        *("ended_at", "end_date", "end_station_id", "end_name", "end_lat", "end_lon"),
        *("duration_s", "duration_min", "trip_id", "rider_id", "ticket_id"),
    ),
    "stations": (
        "station_id",
        "name",
        "lat",
        "lon",
        "capacity",
        "zone",
        "short_name",
        "legacy_id",
        "listed_at",
        "is_virtual",
        "is_valet",
    ),
    "products": ("ticket_id", "tariff", "service_brand", "user_type", "fare_zone"),
    "vehicle_types": ("vehicle_type_id", "form_factor", "propulsion_type"),
    "weather": ("time", "date", "utc_offset_s", *WEATHER_VARIABLES),
}


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None


class Source(Options):
    """Where one of our columns comes from."""

    header: str
    """The header, in any case, spacing and accents. A dot leads into nested JSON. `Time #2` is the second
    `Time`, and `Year + Month + Day` joins columns. `file.name`, `file.time`, `column.header` and
    `column.value` stand for what no column holds."""

    pattern: str | None = None
    """A regular expression whose one group is the value, for a cell that holds more than the value."""

    unit: str | None = None
    """The unit of the values, such as `min`, `%` or `mm/h`, where the header does not give it."""

    @field_validator("pattern")
    @classmethod
    def _has_one_group(cls, pattern: str | None) -> str | None:
        if pattern is not None and _compiled(pattern).groups != 1:
            raise ValueError("the pattern needs exactly one group in brackets")
        return pattern


Sources = str | Source | list[str | Source]


class Layout(Options):
    """One way in which operators lay out a file."""

    kind: Kind
    """What a row is: `status`, `trips`, `stations`, `products`, `vehicle_types` or `weather`."""

    columns: dict[str, Sources] = {}
    """Our column = the file's header, or a list of headers to try. Columns not given here are found by the
    shared synonyms."""

    marks: list[str] = []
    """Headers that a file must have to be of this layout. Unset, they are the headers in `columns`."""

    has_only_marks: bool = False
    """Whether a file with any header besides the marks is of another layout."""

    header_suffix: str | None = None
    """A regular expression for an ending of headers that is to be ignored."""

    needs: list[list[str]] = []
    """Our columns that must be found, each as a list of alternatives. Unset, they follow from `kind`."""

    timezone: str | None = None
    """The zone of times that have no offset, such as `UTC`. Unset, it is the network's."""

    day_first: bool | None = None
    """Whether 03/04/2024 is 3 April, where the file itself does not settle it."""

    encoding: str | None = None
    """The encoding of those of its files that are not Unicode. Unset, it is the network's."""

    credit: str = ""
    """Whom the report credits for data of this layout."""

    @field_validator("header_suffix")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        return pattern and _compiled(pattern).pattern

    @model_validator(mode="after")
    def _names_our_columns(self) -> "Layout":
        named = {*self.columns, *(column for choice in self.needs for column in choice)}
        if unknown := named - set(COLUMNS[self.kind]):
            raise ValueError(
                f"{self.kind} files have no column {min(unknown)}; they have {', '.join(COLUMNS[self.kind])}"
            )
        return self

    _known_zone = field_validator("timezone")(known_timezone)
    _known_encoding = field_validator("encoding")(known_encoding)
