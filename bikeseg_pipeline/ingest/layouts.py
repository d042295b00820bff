"""Which layout a header belongs to, and what to tell the user if none."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any

from bikeseg_pipeline.digests import digest_of
from bikeseg_pipeline.errors import FileRefused, NoLayout
from bikeseg_pipeline.ingest.headers import (
    WEATHER_UNIT_SUFFIX,
    Header,
    likely_header,
    loosely,
    unique_names,
    unit_in,
)
from bikeseg_pipeline.settings.layouts import COLUMNS, Kind, Layout, Source

STATION_WORDS = "station|estacion|stop|kiosk|terminal|origin"
JOINED_BY = " + "
# What a layout may name in place of a header. The last two are for a file with one column per station.
FILE_NAME, FILE_TIME, COLUMN_HEADER, COLUMN_VALUE = "file.name", "file.time", "column.header", "column.value"
NOT_IN_THE_HEADER = (FILE_NAME, FILE_TIME, COLUMN_HEADER, COLUMN_VALUE)


@dataclass(frozen=True, eq=False)
class Match:
    """A layout, applied to one header."""

    name: str
    layout: Layout
    header: Header
    """The file's header. The ledger keeps it, to tell later whether a changed layout affects the file."""
    sources: dict[str, Source]
    """Our columns, each with the header that gives it, spelled as in the file."""
    missing: list[list[str]]
    """What the layout needs and the header lacks, each as a list of alternatives."""

    @cached_property
    def indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(unique_names(self.header))}

    def headers_of(self, column: str) -> list[str]:
        """Several where the layout joins them, and none for a column that the file lacks."""
        if column not in self.sources:
            return []
        header = self.sources[column].header
        return [header] if header in self.indices else header.split(JOINED_BY)

    @cached_property
    def named(self) -> list[str]:
        """Every header that a source names, and stand-ins such as `file.time`."""
        return list(dict.fromkeys(header for column in self.sources for header in self.headers_of(column)))

    @cached_property
    def headers(self) -> list[str]:
        """The file's own headers among those named."""
        return [header for header in self.named if header not in NOT_IN_THE_HEADER]

    @cached_property
    def station_headers(self) -> list[str]:
        """In a file with one column per station, every other header that the id's pattern accepts."""
        if COLUMN_VALUE not in self.named or "station_id" not in self.sources:
            return []
        others = (
            name for name, index in self.indices.items() if self.header[index] and name not in self.named
        )
        return [name for name in others if re.search(self.sources["station_id"].pattern or "", name)]

    @cached_property
    def possible_stations(self) -> list[str]:
        """Unknown headers beside a little weather, in what may be a file with one column per station."""
        others = [name for name, i in self.indices.items() if self.header[i] and name not in self.headers]
        return others if self.name == "weather" and len(others) >= max(3, len(self.headers)) else []

    @cached_property
    def to_read(self) -> dict[str, int]:
        """The columns to read from the file, each with its index."""
        return {
            name: self.indices[name]
            for name in (*self.headers, *self.station_headers, *self.possible_stations)
        }

    def unit(self, column: str) -> str:
        """What the layout or the header gives, in lower case. Empty for a column that the file lacks."""
        source = self.sources.get(column)
        return (source.unit or unit_in(source.header)).lower() if source else ""

    def is_utc(self, column: str) -> bool:
        return self.unit(column) in ("utc", "gmt") or self.ends_with(column, "utc")

    def ends_with(self, column: str, word: str) -> bool:
        return column in self.sources and loosely(self.sources[column].header).endswith(word)


class Layouts:
    """A network's own layouts, followed by the built-in ones."""

    def __init__(self, network: str, own: Mapping[str, Layout]) -> None:
        self._network = network
        self._layouts = [(name, _with_marks(layout)) for name, layout in own.items()]
        self._layouts += [(name, Layout(**given)) for name, given in _built_in()["layouts"].items()]
        self.matches = lru_cache(maxsize=1024)(self._matches)
        self.encodings = list(
            dict.fromkeys(layout.encoding for _, layout in self._layouts if layout.encoding)
        )

    def recognise(self, header: Header) -> Match | None:
        return next((match for match in self.matches(header) if not match.missing), None)

    def require(self, header: Header) -> Match:
        if not (match := self.recognise(header)):
            raise self.no_layout(header)
        return match

    def refusal(self, rows: Sequence[Header]) -> FileRefused:
        """For a table that has no known header among these, its first rows."""
        header = likely_header(rows)
        return self.no_layout(header) if header else FileRefused("it has no header row with column names")

    def no_layout(self, header: Header) -> NoLayout:
        """The reason is the same for all files with this header, and for no others."""
        reason = f"no layout fits its header ({len(header)} columns, fingerprint {digest_of(*header)[:6]})."
        nearest = max(self.matches(header), key=lambda match: (_needs_met(match), -len(match.missing)))
        if _needs_met(nearest) > 1:
            missing = " and ".join(" or ".join(choice[:2]) for choice in nearest.missing)
            reason += f" As a {nearest.layout.kind} file it lacks {missing}."
        return NoLayout(f"{reason} `bikeseg inspect {self._network} FILE` works out its columns", header)

    def _matches(self, header: Header) -> list[Match]:
        names = unique_names(header)
        spelled = _spellings(names)
        matches = []
        for name, layout in self._layouts:
            has_others = layout.has_only_marks and sum(map(bool, header)) > len(layout.marks)
            if not has_others and all(_as_spelled(mark, spelled) for mark in layout.marks):
                sources = _sources(layout, _without_suffixes(names, layout) | spelled)
                missing = [choice for choice in _needs(layout) if sources.keys().isdisjoint(choice)]
                matches.append(Match(name, layout, header, sources, missing))
        by_name = {match.name: match.sources for match in matches}
        if not _may_list_stations(by_name["station list"], by_name["status"]):
            return [match for match in matches if match.name != "station list"]
        return matches


def _may_list_stations(as_list: dict[str, Source], as_status: dict[str, Source]) -> bool:
    """An id and a name are too little: readings have them, and so does a list of people."""
    id_header = loosely(as_list["station_id"].header) if "station_id" in as_list else ""
    is_of_stations = {"lat", "capacity"} & as_list.keys() or re.search(STATION_WORDS, id_header)
    # A bare `docks` or `stands` may be all of them.
    has_free_docks = "docks" in as_status and loosely(as_status["docks"].header) not in ("docks", "stands")
    return bool(is_of_stations) and not has_free_docks and not {"time", "bikes", "fill"} & as_status.keys()


def spelled_as_in(header: Header, name: str) -> str | None:
    """A layout's name for a column as this header spells it, if it has that column."""
    return _as_spelled(name, _spellings(unique_names(header)))


def _spellings(names: Header) -> dict[str, str]:
    """An exact name goes before a loose one, and the first column before a later one."""
    return {loosely(name): name for name in reversed(names)} | {
        name: name for name in (*names, *NOT_IN_THE_HEADER)
    }


def by_synonyms(header: Header, kind: Kind) -> dict[str, Source]:
    """The columns of a kind of file that these headers name, whether or not they are enough."""
    layout = Layout(kind=kind)
    return _sources(layout, _without_suffixes(header, layout) | _spellings(header))


def is_known_header(cell: str) -> bool:
    return loosely(cell) in _known_headers()


@cache
def _known_headers() -> set[str]:
    columns = {column for of_kind in COLUMNS.values() for column in of_kind}
    return {loosely(source.header) for column in columns for source in _synonyms(column)}


def _needs(layout: Layout) -> list[list[str]]:
    return layout.needs or _built_in()["needs"][layout.kind]


def _needs_met(match: Match) -> int:
    return len(_needs(match.layout)) - len(match.missing)


def _without_suffixes(names: Header, layout: Layout) -> dict[str, str]:
    """The headers by what they are called without a unit or the layout's suffix."""
    suffixes = [WEATHER_UNIT_SUFFIX] * (layout.kind == "weather") + list(filter(None, [layout.header_suffix]))
    return {loosely(re.sub(suffix, "", name)): name for suffix in suffixes for name in reversed(names)}


def _as_spelled(header: str, spelled: dict[str, str]) -> str | None:
    """A layout's header as the file spells it, if the file has it."""
    if JOINED_BY not in header or header in spelled:
        return spelled.get(header) or spelled.get(loosely(header))
    parts = [_as_spelled(part, spelled) or "" for part in header.split(JOINED_BY)]
    return JOINED_BY.join(parts) if all(parts) else None


def _sources(layout: Layout, spelled: dict[str, str]) -> dict[str, Source]:
    # With one column per station, a station may be called anything, such as `Zone`.
    is_wide = any(
        source.header == COLUMN_VALUE for column in layout.columns for source in _given(layout, column)
    )
    found = {}
    for column in COLUMNS[layout.kind]:
        for source in (*_given(layout, column), *(() if is_wide else _synonyms(column))):
            if header := _as_spelled(source.header, spelled):
                found[column] = source.model_copy(update={"header": header})
                break
    return found


def _given(layout: Layout, column: str) -> list[Source]:
    given = layout.columns.get(column, [])
    return [_source(source) for source in (given if isinstance(given, list) else [given])]


def _source(given: str | dict[str, str] | Source) -> Source:
    return Source(header=given) if isinstance(given, str) else Source.model_validate(given)


def _with_marks(layout: Layout) -> Layout:
    named = [sources[0].header for column in layout.columns if len(sources := _given(layout, column)) == 1]
    return layout if layout.marks else layout.model_copy(update={"marks": named})


@cache
def _synonyms(column: str) -> list[Source]:
    words = _built_in()["words"]
    return [
        Source(header=synonym.header.format(start=word, end=word, id=word), pattern=synonym.pattern)
        for synonym in map(_source, (column, *_built_in()["synonyms"].get(column, ())))
        for word in next((words[key] for key in words if f"{{{key}}}" in synonym.header), [""])
    ]


@cache
def _built_in() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "layouts.toml").read_text(encoding="utf-8"))
