"""Finding and fetching the station feeds of GBFS 1, 2 and 3."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

from bikeseg_pipeline.preparation.services.client import ServiceError, decoded, get, is_same_origin
from bikeseg_pipeline.settings.services import FeedOptions

YEAR_2000 = 946_684_800
RECORDS = {
    "station_status": ("stations", "station_id"),
    "station_information": ("stations", "station_id"),
    "vehicle_types": ("vehicle_types", "vehicle_type_id"),
}
"""The feeds that are polled, each with the name of its records and of their id."""


@dataclass(frozen=True)
class Reply:
    document: dict[str, Any]

    @property
    def stations(self) -> list[dict[str, Any]]:
        return _entries(self.document["data"], "stations", "station_id")

    def ids_by_list(self) -> dict[str, set[str]]:
        """Of a status: the ids that it uses, by the feed that describes them."""
        counts = (
            _entries(station, "vehicle_types_available", "vehicle_type_id") for station in self.stations
        )
        return {
            "station_information": {str(station["station_id"]) for station in self.stations},
            "vehicle_types": {str(count["vehicle_type_id"]) for count in chain.from_iterable(counts)},
        }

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


def fetch_status(options: FeedOptions) -> tuple[Reply, dict[str, str]]:
    """The status, and the addresses of the feeds by name."""
    url = options.url or ""
    first = _fetch(url, options)
    if first.stations:
        before, name, after = url.rpartition("station_status")
        status, feeds = first, {other: f"{before}{other}{after}" for other in RECORDS if name}
    else:
        feeds = {name: urljoin(url, address) for name, address in first.feeds().items()}
        if not feeds:  # Such as a manifest, which lists several networks.
            raise ServiceError("it has neither feeds nor stations; give the address of gbfs.json")
        if "station_status" not in feeds:
            raise ServiceError("it lists no station_status; is the network dockless?")
        status = fetch_records("station_status", feeds, options)
    if not any({"num_bikes_available", "num_vehicles_available"} & s.keys() for s in status.stations):
        raise ServiceError("its stations have no count of bikes; give the address of gbfs.json")
    return status, feeds


def fetch_records(name: str, feeds: dict[str, str], options: FeedOptions) -> Reply:
    reply, (records, id_field) = _fetch(feeds[name], options), RECORDS[name]
    if not _entries(reply.document["data"], records, id_field):
        raise ServiceError(f"its reply has no {records}")
    return reply


def _entries(parent: dict[str, Any], name: str, id_field: str) -> list[dict[str, Any]]:
    entries = parent[name] if isinstance(parent.get(name), list) else []
    return [entry for entry in entries if isinstance(entry, dict) and id_field in entry]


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
