"""Which layout a header belongs to, and what to tell the user if none."""

import json
import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.settings.layouts import COLUMNS, Layout, Source

Header = tuple[str, ...]
STATION_WORDS = "station|estacion|stop|kiosk|terminal|origin"
UNIT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$")


@dataclass(frozen=True, eq=False)
class Match:
    """A layout, applied to one header."""

    name: str
    layout: Layout
    header: Header
    """What was recognised. Recognising it again shows whether a changed layout affects the file."""
    sources: dict[str, Source]
    """Our columns, each with the header that gives it, spelled as in the file."""
    missing: list[list[str]]

    @cached_property
    def headers(self) -> list[str]:
        return list(dict.fromkeys(source.header for source in self.sources.values()))

    def unit(self, column: str) -> str:
        """What the header gives in brackets, in lower case. Empty for a column that the file lacks."""
        found = UNIT.search(self.sources[column].header) if column in self.sources else None
        return found[1].strip(" .").lower() if found else ""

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
        self.matches = cache(self._matches)

    def recognise(self, header: Header) -> Match | None:
        return next((match for match in self.matches(header) if not match.missing), None)

    def require(self, header: Header) -> Match:
        if not (match := self.recognise(header)):
            raise self.refusal([header])
        return match

    def refusal(self, candidates: Sequence[Header]) -> FileRefused:
        """Why none of these rows is a known header, and the settings that would make the likeliest one so."""
        pairs = [
            (header, match) for header in candidates if _is_quotable(header) for match in self.matches(header)
        ]
        if not pairs:
            return FileRefused("it has no header row with column names")
        header, nearest = max(
            pairs, key=lambda pair: (len(pair[1].sources) - len(pair[1].missing), len(pair[0]))
        )
        missing = ", ".join(" or ".join(choice[:3]) for choice in nearest.missing)
        lines = "".join(f'\n  columns.{choice[0]} = "HEADER"' for choice in nearest.missing)
        shown = json.dumps([cell[:60] for cell in header[:60] if cell], ensure_ascii=False)
        return FileRefused(
            f"no layout fits its header {shown}. As a {nearest.layout.kind} file it lacks {missing}. "
            f"Name the headers in bikeseg.toml:\n  [networks.{self._network}.layouts.mine]"
            f'\n  kind = "{nearest.layout.kind}"{lines}'
        )

    def _matches(self, header: Header) -> list[Match]:
        spelled = {loosely(cell): cell for cell in reversed(header)}
        matches = []
        for name, layout in self._layouts:
            if all(loosely(mark) in spelled for mark in layout.marks):
                sources = _sources(layout, spelled)
                needs = layout.needs or _built_in()["needs"][layout.kind]
                missing = [choice for choice in needs if not any(column in sources for column in choice)]
                matches.append(Match(name, layout, header, sources, missing))
        by_name = {match.name: match.sources for match in matches}
        if not _may_list_stations(by_name["station list"], by_name["status"]):
            return [match for match in matches if match.name != "station list"]
        return matches


def _may_list_stations(as_list: dict[str, Source], as_status: dict[str, Source]) -> bool:
    """Readings with an unknown header, or any list of ids and names, such as of people, are no stations."""
    id_header = loosely(as_list["station_id"].header) if "station_id" in as_list else ""
    is_of_stations = {"lat", "capacity"} & as_list.keys() or re.search(STATION_WORDS, id_header)
    return bool(is_of_stations) and not {"time", "bikes", "fill"} & as_status.keys()


@cache
def loosely(header: str) -> str:
    """A header without case, accents, spacing, punctuation or unit."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", UNIT.sub("", header)).casefold())


def _sources(layout: Layout, spelled: dict[str, str]) -> dict[str, Source]:
    found = {}
    for column in COLUMNS[layout.kind]:
        for source in (*_given(layout, column), *_synonyms(column)):
            if (key := loosely(source.header)) in spelled:
                found[column] = Source(header=spelled[key], pattern=source.pattern)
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
    ends = _built_in()["trip_ends"]
    return [
        Source(header=synonym.header.format(start=start, end=end), pattern=synonym.pattern)
        for synonym in map(_source, (column, *_built_in()["synonyms"].get(column, ())))
        for start in (ends["start"] if "{start}" in synonym.header else [""])
        for end in (ends["end"] if "{end}" in synonym.header else [""])
    ]


@cache
def _built_in() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "layouts.toml").read_text(encoding="utf-8"))


def _is_quotable(row: Header) -> bool:
    """A row with a number, a date or an address in it is data, and may be about a person."""
    return sum(map(bool, row)) > 1 and not any(
        re.search(r"^\W*\d[\d\W]*$|\w@\w|\d:\d\d", cell) for cell in row
    )
