"""Public holidays, from the holidays package or pulled from Nager.Date."""

from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.preparation.services.client import ServiceError, decoded, get
from bikeseg_pipeline.settings.network import Network

if TYPE_CHECKING:
    from holidays import HolidayBase

NAMES = {"local": "the holidays package", "nager": "Nager.Date"}
# Without a subdivision, both sources give Britain neither Easter Monday nor a bank holiday in August.
USUAL_SUBDIVISIONS = {"GB": "ENG", "UK": "ENG"}
V4_FIELDS = {"global": "nationalHoliday", "counties": "subdivisionCodes", "types": "holidayTypes"}
"""Nager.Date's fields, by the names that they had in v3."""


def holidays_in(year: int, network: Network) -> dict[date, str]:
    if network.holidays.source == "nager":
        return _pulled(year, network)
    # Names would otherwise follow the machine's locale.
    known = _calendar(network)
    language = "en_US" if "en_US" in known.supported_languages else known.default_language
    found = _calendar(network, years=year, language=language)
    return {day: name for day, name in found.items() if name != "Sunday"}  # Older releases list Sweden's.


def check_region(network: Network) -> None:
    """Refuse a country or subdivision whose holidays cannot be found."""
    if network.subdivision and not network.country:
        raise BikesegError(f"The subdivision {network.subdivision!r} needs a country, such as PT.")
    if network.country:
        _codes(network)


def _codes(network: Network) -> tuple[str, str]:
    """The ISO codes of the country and the subdivision, which may be written as PT-11, or by its name.

    The holidays package checks them for both sources: Nager.Date lists no subdivisions.
    """
    from holidays import country_holidays

    country = (network.country or "").upper()
    subdivision = (
        (network.subdivision or USUAL_SUBDIVISIONS.get(country, "")).upper().removeprefix(f"{country}-")
    )
    try:
        national = country_holidays(country)
    except NotImplementedError:
        raise BikesegError(
            f"No holidays are known for the country {country}. Use its ISO code, such as PT, GB or US."
        ) from None
    codes = national.subdivisions_aliases | {code: code for code in national.subdivisions}
    spelled = {"": ""} | {name.upper(): code for name, code in codes.items()}
    if subdivision not in spelled:
        known = ", ".join(national.subdivisions) or "none with holidays of its own"
        raise BikesegError(f"{country} has no subdivision {network.subdivision!r}. It has {known}.")
    return national.country, spelled[subdivision]


def _calendar(network: Network, years: int | None = None, language: str | None = None) -> "HolidayBase":
    from holidays import country_holidays

    country, subdivision = _codes(network)
    return country_holidays(country, subdivision or None, years, language=language)


def _pulled(year: int, network: Network) -> dict[date, str]:
    country, subdivision = _codes(network)
    url = network.holidays.url.rstrip("/")
    path = f"{country}/{year}" if "/v4/" in url else f"{year}/{country}"
    reply = decoded(get(f"{url}/{path}", network.holidays.timeout_seconds))
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        entries = [{V4_FIELDS.get(field, field): value for field, value in entry.items()} for entry in reply]
        found = {
            date.fromisoformat(holiday["date"]): str(holiday["name"]).encode(errors="replace").decode()
            for holiday in reversed(entries)
            if "Public" in holiday.get("holidayTypes", ["Public"])
            and (
                holiday["nationalHoliday"]
                or f"{country}-{subdivision}" in (holiday["subdivisionCodes"] or ())
            )
        }
        if of_year := {day: name for day, name in found.items() if day.year == year}:
            return of_year
    raise ServiceError("its reply has no public holidays for that year")
