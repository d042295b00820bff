"""Sunrise and sunset, computed with astral or pulled from sunrise-sunset.org."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from astral import Observer, sun

from bikeseg_pipeline.geography import Position
from bikeseg_pipeline.preparation.services.client import ServiceError, decoded, get
from bikeseg_pipeline.settings.services import SunOptions

NAMES = {"local": "astral", "sunrise-sunset": "sunrise-sunset.org"}
HORIZON_DEG = -0.833  # The sun's upper edge, lifted by refraction.


class SunDay(NamedTuple):
    """A row of `sun_times`."""

    day: date
    sunrise: datetime | None
    sunset: datetime | None
    is_sun_up_at_noon: bool


def sun_on(day: date, place: Position, timezone: str, options: SunOptions) -> SunDay:
    observer, zone = Observer(*place), ZoneInfo(timezone)
    if options.source == "local":
        sunrise, sunset = (_computed(event, observer, day, zone) for event in (sun.sunrise, sun.sunset))
    else:
        sunrise, sunset = _pulled(day, place, zone, options)
    # The service gives one answer for polar day and polar night, so they are always told apart here.
    is_up = sun.elevation(observer, sun.noon(observer, day, zone), with_refraction=False) > HORIZON_DEG
    return SunDay(day, sunrise, sunset, is_up)


def _computed(
    event: Callable[..., datetime], observer: Observer, day: date, zone: ZoneInfo
) -> datetime | None:
    with suppress(ValueError):  # The sun does not cross the horizon.
        return event(observer, day, zone).astimezone(UTC).replace(microsecond=0)
    return None


def _pulled(day: date, place: Position, zone: ZoneInfo, options: SunOptions) -> list[datetime | None]:
    query = {"lat": place.lat, "lng": place.lon, "date": day, "formatted": 0, "tzid": zone.key}
    noon = datetime.combine(day, time(12), zone)
    match decoded(get(options.url, options.timeout_seconds, query)):
        # With a zone that it does not know, it still answers, in UTC.
        case {"status": "OK" | "INVALID_TZID", "results": {"sunrise": str(sunrise), "sunset": str(sunset)}}:
            with suppress(ValueError, TypeError):
                moments = [datetime.fromisoformat(text) for text in (sunrise, sunset)]
                real = [moment if moment.year > 1970 else None for moment in moments]
                if all(abs(moment - noon) < timedelta(hours=18) for moment in real if moment):
                    return [moment and moment.astimezone(UTC) for moment in real]
    raise ServiceError("its reply has no sunrise and sunset for that day")
