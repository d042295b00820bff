"""Weather from Open-Meteo or from any address. A reply is read as a weather file would be."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlsplit

import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.geography import Position
from bikeseg_pipeline.ingest.formats import read_sheets
from bikeseg_pipeline.ingest.layouts import Layouts
from bikeseg_pipeline.ingest.reader import Piece, open_sheet, type_pieces
from bikeseg_pipeline.ingest.sheet import Sheet
from bikeseg_pipeline.ingest.unpack import Unpacker
from bikeseg_pipeline.preparation.local_time import day_start
from bikeseg_pipeline.preparation.services.client import ServiceDown, ServiceError, decoded, get
from bikeseg_pipeline.preparation.services.gaps import NO_POSITION
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.settings.services import PLACEHOLDER

FREE_HOST = "https://archive-api.open-meteo.com"
PAID_HOST = "https://customer-archive-api.open-meteo.com"
ARCHIVE_PATH = "/v1/archive"
HOURLY = (
    "precipitation,surface_pressure,shortwave_radiation,relative_humidity_2m,temperature_2m,"
    "wind_direction_10m,wind_gusts_10m,wind_speed_10m"
)
LONGEST_GAP_DAYS = 14  # Open-Meteo counts two weeks as one call, so a shorter gap is asked for too.
ONE_DAY = timedelta(days=1)

Span = tuple[date, date]
"""A first and a last local day."""


@dataclass(frozen=True)
class OpenMeteo:
    network: Network
    place: Position | None

    name = "Open-Meteo"
    credit = "Open-Meteo, CC BY 4.0"
    has_every_variable = True

    @property
    def origin(self) -> tuple[object, ...]:
        """All that decides which values come back."""
        return (self.name, self.place)

    def spans(self, days: Iterable[date]) -> list[Span]:
        return _spans(days, longest_days=366)

    def pull(self, span: Span) -> list[pa.Table]:
        if not self.place:
            raise ServiceDown(NO_POSITION)
        options, key = self.network.weather, self.network.weather.given_key
        begins, ends = _bounds(span, self.network)
        query = {
            "latitude": self.place.lat,
            "longitude": self.place.lon,
            # In GMT, since it gives a whole reply one offset. It refuses a date after today's.
            "start_date": begins.date(),
            "end_date": min(ends, datetime.now(UTC)).date(),
            "timezone": "GMT",
            "hourly": HOURLY,
            "wind_speed_unit": "ms",
            "apikey": key or None,
        }
        address = urlsplit(options.url or (PAID_HOST if key else FREE_HOST))
        url = address._replace(path=address.path.rstrip("/") or ARCHIVE_PATH).geturl()
        try:
            body = get(url, options.timeout_seconds, query, options.header_values, keys=[key])
        except ServiceError as error:
            raise type(error)(f"{error}{_stated_reason(error.body, key)}") from None
        return _read(body, self.network, Layouts("", {}))


@dataclass(frozen=True)
class UrlTemplate:
    network: Network
    place: Position | None

    name = "the weather address"
    has_every_variable = False

    @property
    def credit(self) -> str | None:
        layout = self.network.weather.layout
        return layout.credit if layout and layout.credit else None

    @property
    def origin(self) -> tuple[object, ...]:
        return (self._template, self.network.weather.layout, self._has("lat", "lon") and self.place)

    def spans(self, days: Iterable[date]) -> list[Span]:
        if self._has("date"):
            return _spans(days, longest_days=1)
        if self._has("start", "start_epoch"):
            return _spans(days, longest_days=31)
        return [(min(days), max(days))]

    def pull(self, span: Span) -> list[pa.Table]:
        options = self.network.weather
        if self._has("lat", "lon") and not self.place:
            raise ServiceDown(NO_POSITION)
        if self._has("key") and not options.given_key:
            raise ServiceDown("it needs a key: set weather.key or BIKESEG_WEATHER_URL_KEY")
        layouts = Layouts("", {"weather address": options.layout} if options.layout else {})
        try:
            body = get(
                self._address(span),
                options.timeout_seconds,
                headers=options.header_values,
                keys=[options.given_key],
            )
        except ServiceError as error:
            if error.status == 404 and self._has("date"):  # A day on which the station was off.
                return []
            raise
        return _read(body, self.network, layouts)

    @property
    def _template(self) -> str:
        return self.network.weather.url or ""

    def _has(self, *names: str) -> bool:
        return any(name in names for name, _ in PLACEHOLDER.findall(self._template))

    def _address(self, span: Span) -> str:
        begins, ends = _bounds(span, self.network)
        values: dict[str, object] = {
            "date": span[0],
            "start": min(begins.date(), span[0]),
            "end": span[1] + ONE_DAY,
            "start_epoch": int(begins.timestamp()),
            "end_epoch": int(ends.timestamp()),
            "key": self.network.weather.given_key,
            **(self.place._asdict() if self.place else {}),
        }

        def filled(found: re.Match[str]) -> str:
            value = values[found[1]]
            if isinstance(value, date):
                return quote(format(value, found[2] or ""))
            return quote(str(value), safe="")

        return PLACEHOLDER.sub(filled, self._template)


WeatherSource = OpenMeteo | UrlTemplate
SOURCES: dict[str, type[WeatherSource]] = {"open-meteo": OpenMeteo, "url": UrlTemplate}


def _spans(days: Iterable[date], longest_days: int) -> list[Span]:
    """Few spans that cover the days, the latest first."""
    spans: list[Span] = []
    for day in sorted(days, reverse=True):
        if (
            spans
            and (spans[-1][0] - day).days <= LONGEST_GAP_DAYS
            and (spans[-1][1] - day).days < longest_days
        ):
            spans[-1] = (day, spans[-1][1])
        else:
            spans.append((day, day))
    return spans


def _bounds(span: Span, network: Network) -> tuple[datetime, datetime]:
    """The first and last stamp that a span needs: its last hour's sums are stamped at the hour's end."""
    begins, ends = (day_start(day, network.timezone) for day in (span[0], span[1] + ONE_DAY))
    return begins.replace(minute=0), ends + timedelta(minutes=-ends.minute % 60)


def _stated_reason(body: bytes, key: str) -> str:
    """Open-Meteo's own words, unless they could give away the key or the address."""
    with suppress(ServiceError):
        match decoded(body):
            case {"reason": str(reason)} if not re.search("[/=%]", reason) and not (key and key in reason):
                return f": {reason[:200]}" if reason.isprintable() else ""
    return ""


def _read(body: bytes, network: Network, layouts: Layouts) -> list[pa.Table]:
    """The rows of a reply, as those of `raw_weather`."""
    with suppress(FileRefused), TemporaryDirectory() as scratch:
        path = Path(scratch) / "reply"
        path.write_bytes(body)
        tables, sheets = [], list(_weather_sheets(path, layouts, network))
        for sheet in sheets:
            plan, batches = open_sheet(sheet, network)
            tables += [type_pieces([Piece(batch)], plan, network.timezone) for batch in batches]
        if sheets and all(rows["time"].null_count < len(rows) for rows in tables):
            return [rows.filter(pc.is_null(rows["fault"])) for rows in tables]
    # The reader's own reason quotes the reply, and a reply may echo the address.
    raise ServiceError("its reply cannot be read as weather; load a saved reply as a file to see why")


def _weather_sheets(path: Path, layouts: Layouts, network: Network) -> Iterator[Sheet]:
    for member in Unpacker(path, path.with_name("unpacked")).members():
        for sheet in () if member.fault else read_sheets(member, layouts, network):
            if isinstance(sheet, Sheet) and sheet.match.layout.kind == "weather":
                yield sheet
