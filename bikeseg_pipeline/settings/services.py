"""Settings of the outside services.

An address may hold a key, so addresses and keys are left out whenever settings are printed or dumped.
"""

import os
import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from bikeseg_pipeline.settings.base import Options
from bikeseg_pipeline.settings.layouts import Layout

PLACEHOLDER = re.compile(r"\{(\w+)(?::(%[^{}]*))?\}")
PLACEHOLDERS = ("start", "end", "date", "start_epoch", "end_epoch", "lat", "lon", "key")


def _web_address(text: str) -> str:
    if not re.fullmatch(r"(?i)https?://[^\s/?#]\S*", text):
        raise ValueError("not a web address; it must begin with https:// or http://, and have no spaces")
    return text


def _header(text: str) -> str:
    if not re.fullmatch(r"[\w-]+:[ -~]+", text, re.ASCII):
        raise ValueError('not a header; write it as "Name: value"')
    return text


Address = Annotated[str, AfterValidator(_web_address)]
Header = Annotated[str, AfterValidator(_header)]


def _secret(default: str | list[str] | None = None) -> Any:
    return Field(default=default, repr=False, exclude=True)


class ServiceOptions(Options):
    timeout_seconds: float = Field(default=10, gt=0, le=120)
    """The longest that one request may take, with its retries."""


class HeaderOptions(ServiceOptions):
    headers: list[Header] = _secret([])
    """What `url` wants with each request, as in ["Authorization: Bearer ..."]. No other host gets them."""

    @property
    def header_values(self) -> dict[str, str]:
        return {name: value.strip() for name, _, value in (line.partition(":") for line in self.headers)}


class WeatherOptions(HeaderOptions):
    """Where the weather comes from, for the hours and variables that weather files lack."""

    source: Literal["open-meteo", "url", "none"] = "open-meteo"
    """Open-Meteo's archive, the address in `url`, or nothing but files."""

    url: Address | None = _secret()
    """For `url`, the address, with {date} or with {start} and {end}. For `open-meteo`, another host."""

    key: str | None = _secret()
    """Open-Meteo's paid key, or else $BIKESEG_OPEN_METEO_KEY. For `url`, what stands for {key}, or else
    $BIKESEG_WEATHER_URL_KEY."""

    layout: Layout | None = None
    """The columns of the replies from `url`, where the usual names do not find them."""

    @property
    def given_key(self) -> str:
        variable = "BIKESEG_WEATHER_URL_KEY" if self.source == "url" else "BIKESEG_OPEN_METEO_KEY"
        return self.key or os.environ.get(variable, "")

    @model_validator(mode="before")
    @classmethod
    def _layout_is_of_weather(cls, values: Any) -> Any:
        if isinstance(values, dict) and isinstance(values.get("layout"), dict):
            return values | {"layout": {"kind": "weather"} | values["layout"]}
        return values

    @model_validator(mode="after")
    def _fits_source(self) -> "WeatherOptions":
        named = {name for name, _ in PLACEHOLDER.findall(self.url or "")}
        if self.source == "url" and not self.url:
            raise ValueError('source = "url" needs a url')
        if self.headers and not self.url:
            raise ValueError("headers need the url that they are for")
        if self.source == "open-meteo" and (named or self.layout):
            raise ValueError('a layout, or a url with placeholders, needs source = "url"')
        if named - set(PLACEHOLDERS):
            raise ValueError(f"the url's placeholders can only be {', '.join(PLACEHOLDERS)}")
        if self.layout and self.layout.kind != "weather":
            raise ValueError("the layout's kind must be weather")
        return self


class SunOptions(ServiceOptions):
    """Where sunrise and sunset come from."""

    source: Literal["local", "sunrise-sunset"] = "local"
    """Computed here, or pulled from sunrise-sunset.org with one call for each day."""

    url: Address = _secret("https://api.sunrise-sunset.org/json")
    """The service's address."""


class HolidayOptions(ServiceOptions):
    """Where the public holidays of `country` and `subdivision` come from."""

    source: Literal["local", "nager"] = "local"
    """The holidays package, or Nager.Date with one call for each year."""

    url: Address = _secret("https://nagerholidays.com/api/v4/Holidays")
    """The service's address, without the country and the year. One without /v4/ is asked as v3 is."""

    extra: list[date] = []
    """Further days off, such as a local feast or a bridge day, as in [2024-11-29]."""


class FeedOptions(HeaderOptions):
    """The live feed that is polled into the inbox while Dagster's daemon runs."""

    url: Address | None = _secret()
    """The address of a GBFS feed's gbfs.json, or of its station_status."""

    jcdecaux_contract: str | None = None
    """For a JCDecaux network, in place of `url`: its contract, such as lyon."""

    jcdecaux_key: str | None = _secret()
    """The key to JCDecaux's service, or else $BIKESEG_JCDECAUX_KEY."""

    jcdecaux_url: Address = _secret("https://api.jcdecaux.com/vls/v3/stations")
    """The address of JCDecaux's service."""

    every_minutes: int = Field(default=5, ge=1, le=30)
    """How often to poll, whatever the feed's `ttl`."""

    update_minutes: int = Field(default=60, ge=0, le=1440)
    """How long after the last update new polls start the next. Other files start one at once."""

    @property
    def is_set(self) -> bool:
        return bool(self.url or self.jcdecaux_contract)

    @property
    def given_jcdecaux_key(self) -> str:
        return self.jcdecaux_key or os.environ.get("BIKESEG_JCDECAUX_KEY", "")

    @model_validator(mode="after")
    def _is_one_feed(self) -> "FeedOptions":
        if self.url and self.jcdecaux_contract:
            raise ValueError("give either url or jcdecaux_contract, not both")
        return self
