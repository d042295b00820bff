"""Finding and fetching the station feeds of GBFS 1, 2 and 3."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

from bikeseg_pipeline.preparation.services.client import ServiceError, decoded, get, is_same_origin
from bikeseg_pipeline.settings.services import FeedOptions

YEAR_2000 = 946_684_800


@dataclass(frozen=True)
class Reply:
    document: dict[str, Any]

    @property
    def stations(self) -> list[dict[str, Any]]:
        match self.document["data"]:
            case {"stations": list(stations)}:
                return [entry for entry in stations if isinstance(entry, dict) and "station_id" in entry]
        return []

    @property
    def station_ids(self) -> set[str]:
        return {str(station["station_id"]) for station in self.stations}

    @property
    def updated_at(self) -> float | None:
        """In seconds since 1970, as before 3.0 it is written."""
        written = str(self.document.get("last_updated"))
        with suppress(ValueError):
            return float(written) if float(written) > YEAR_2000 else None
        with suppress(ValueError, OverflowError):
            seconds = datetime.fromisoformat(written).timestamp()
            return seconds if seconds > YEAR_2000 else None
        return None

    def feeds(self) -> dict[str, str]:
        """The addresses by name. Before 3.0 there is a list for each language, of which the first counts."""
        data = self.document["data"]
        found: dict[str, str] = {}
        for group in reversed([data, *data.values()]):
            match group:
                case {"feeds": list(feeds)}:
                    found |= {
                        str(feed.get("name")).removesuffix(".json"): str(feed["url"])
                        for feed in feeds
                        if isinstance(feed, dict) and "url" in feed
                    }
        return found


def fetch_status(options: FeedOptions) -> tuple[Reply, str | None]:
    """The status, and the address of the station list."""
    url = options.url or ""
    first = _fetch(url, options)
    if first.stations:
        before, name, after = url.rpartition("station_status")
        status, list_url = first, f"{before}station_information{after}" if name else None
    else:
        feeds = {name: urljoin(url, address) for name, address in first.feeds().items()}
        if not feeds:  # Such as a manifest, which lists several networks.
            raise ServiceError("it has neither feeds nor stations; give the address of gbfs.json")
        if "station_status" not in feeds:
            raise ServiceError("it lists no station_status; is the network dockless?")
        status = fetch_stations(feeds["station_status"], options)
        list_url = feeds.get("station_information")
    if not any({"num_bikes_available", "num_vehicles_available"} & s.keys() for s in status.stations):
        raise ServiceError("its stations have no count of bikes; give the address of gbfs.json")
    return status, list_url


def fetch_stations(url: str, options: FeedOptions) -> Reply:
    reply = _fetch(url, options)
    if not reply.stations:
        raise ServiceError("its reply has no stations")
    return reply


def _fetch(url: str, options: FeedOptions) -> Reply:
    # The headers and the query of the user's address may hold a key, and gbfs.json may name any host.
    own_url, headers, query = options.url or "", {}, {}
    if is_same_origin(own_url, url):
        headers, query = options.header_values, _query_of(own_url)
    lacking = {name: value for name, value in query.items() if name not in _query_of(url)}
    match decoded(get(url, options.timeout_seconds, lacking, headers, keys=query.values())):
        case {"data": dict()} as document:
            return Reply(dict(document))
    raise ServiceError("its reply is not GBFS")


def _query_of(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query))
