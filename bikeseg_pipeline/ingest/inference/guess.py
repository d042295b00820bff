"""A guess at a file's columns while it is being made, and the choices that every kind of file needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from bikeseg_pipeline.ingest.inference.columns import Column
from bikeseg_pipeline.ingest.inference.hints import suggests
from bikeseg_pipeline.ingest.zones import City
from bikeseg_pipeline.settings.layouts import Kind, Source

DATE_ROLES = {"time": "date", "started_at": "start_date", "ended_at": "end_date"}
NUMBERED = r"^(\d+) ?[-_] ?"
ID_WORD = re.compile(r"(?i)(id|n[uú]m(ber|[eé]ro|mer)?|code|nr)[\W_]*$")


@dataclass
class Guess:
    """A role is one of our columns. The user's word decides it, then a known header that suits the values."""

    kind: Kind
    columns: list[Column]
    by_header: dict[str, Source]
    """The roles that known headers give."""
    given: dict[str, Source]
    """The roles that the user gives."""
    city: City | None
    roles: dict[str, Source] = field(default_factory=dict)
    assumptions: list[str] = field(default_factory=list)
    """What the values do not prove, but has a likeliest answer."""
    questions: list[str] = field(default_factory=list)
    """What only the user can say."""

    def named(self, role: str, candidates: Sequence[Column] | None = None) -> Column | None:
        """The column that the user or a known header gives this role."""
        source = self.given.get(role) or self.by_header.get(role)
        among = self.columns if candidates is None or role in self.given else candidates
        return next((column for column in among if column.source == source), None)

    def hinted(self, role: str, candidates: Sequence[Column]) -> list[Column]:
        """The candidates whose headers have a word that suggests this role."""
        return [column for column in candidates if suggests(column.source.header, role)]

    def assign(self, role: str, column: Column) -> Column:
        self.roles[role] = column.source
        # An end without a date of its own may lie after midnight, which the reader then works out.
        if column.date and column.date.source not in self.roles.values():
            self.roles[DATE_ROLES[role]] = column.date.source
        return column

    def choose(self, role: str, candidates: Sequence[Column]) -> Column | None:
        """The named candidate, or else the first."""
        if named := self.named(role, candidates):
            return self.assign(role, named)
        if not candidates:
            return None
        first, *others = candidates
        if others := [other for other in others if not other.cells.equals(first.cells)]:
            self.assumptions.append(f"whether {role} is {either([first, *others])}; the first is taken")
        return self.assign(role, first)

    def ask(self, role: str, candidates: Sequence[Column] = ()) -> None:
        which = (
            f"whether {role} is {either(candidates)}" if len(candidates) > 1 else f"which column is {role}"
        )
        self.questions.append(which)

    @property
    def times(self) -> list[Column]:
        return [column for column in self.columns if column.is_time]

    @property
    def labels(self) -> list[Column]:
        return [column for column in self.columns if column.is_label]

    @property
    def numbers(self) -> list[Column]:
        return [c for c in self.columns if not c.is_dated and c.mostly(~np.isnan(c.number))]

    def choose_id_and_name(self, labels: Sequence[Column]) -> Column | None:
        """Among columns that each tell the stations apart. Without a code, the name is the id."""
        texts = [label for label in labels if not label.is_code]
        name = self.named("name", labels) or next(iter(sorted(texts, key=lambda text: text.filled < 1)), None)
        if name:
            self.assign("name", name)

        def unlikeliness(code: Column) -> tuple[bool, bool, bool]:
            pairs = zip(code.text[:100], name.text[:100], strict=True) if name else ()
            is_in_name = sum(str(cell) in str(text) for cell, text in pairs) > 0.8 * len(code.text[:100])
            header = code.source.header
            return suggests(header, "row_id"), not ID_WORD.search(header), not is_in_name

        codes = [label for label in labels if label.is_code and label is not name]
        if (
            name
            and name.mostly_matches(NUMBERED)
            and (number := name.part(NUMBERED)).distinct >= 0.9 * name.distinct
        ):
            codes.append(number)
        codes.sort(key=unlikeliness)
        if name and not codes and not self.named("station_id", labels) and "station_id" not in self.given:
            self.assumptions.append(f"whether station_id is any other than the name, {name}, which is taken")
        return self.choose("station_id", codes or ([name] if name else []))

    def choose_position(self, candidates: Sequence[Column], prefix: str = "") -> Column | None:
        """Two coordinates side by side, in the order that lies nearer to the time zone's city."""
        lat, lon = (self.named(f"{prefix}{role}", candidates) for role in ("lat", "lon"))
        if not lat or not lon or lat is lon:
            pairs = [pair for pair in permutations(candidates, 2) if 1 < abs(_middle(pair[0])) <= 90]
            if not pairs:
                return None
            lat, lon = min(
                pairs, key=lambda pair: (abs(pair[0].index - pair[1].index) > 1, self._distance(*pair))
            )
            if (lon, lat) in pairs and self._distance(lon, lat) - self._distance(lat, lon) < 10:
                self.assumptions.append(f"which of {lat} and {lon} is {prefix}lat; the first is taken")
        self.assign(f"{prefix}lon", lon)
        return self.assign(f"{prefix}lat", lat)

    def _distance(self, lat: Column, lon: Column) -> float:
        return abs(_middle(lat) - self.city.lat) + abs(_middle(lon) - self.city.lon) if self.city else 0


def either(columns: Sequence[Column]) -> str:
    return " or ".join(map(str, columns[:6]))


def _middle(column: Column) -> float:
    return float(np.nanmedian(column.number))
