"""Works out from a sample's values what its columns are, where no layout knows its headers.

`columns` says what each column could be. `trips`, `status`, `weather` and `lists` look for what only their
kind of file has, and note their choices in a `Guess`. Where the values fit several columns, `hints` asks the
headers' words. A guess is never loaded by itself: the user saves it as a layout.
"""

import re
from collections.abc import Callable
from functools import partial

import pyarrow as pa

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.inference.columns import Column, columns_of
from bikeseg_pipeline.ingest.inference.counts import counts_in, counts_of_a_whole
from bikeseg_pipeline.ingest.inference.guess import Guess, either
from bikeseg_pipeline.ingest.inference.lists import guess_list
from bikeseg_pipeline.ingest.inference.status import guess_status, guess_wide_status
from bikeseg_pipeline.ingest.inference.trips import guess_trips
from bikeseg_pipeline.ingest.inference.weather import guess_unnamed_weather, guess_weather
from bikeseg_pipeline.ingest.layouts import by_synonyms
from bikeseg_pipeline.ingest.times import time_in_name
from bikeseg_pipeline.ingest.zones import main_city
from bikeseg_pipeline.settings.layouts import COLUMNS, Kind, Source

FEWEST_ROWS = 3
SEVERAL_NUMBERS = r"^[\[{].*\b\d+\s*[,}\]].*\b\d+\s*[,}\]]"


def infer(sample: pa.Table, file_name: str, timezone: str, given: dict[str, Source]) -> Guess:
    """The first kind that leaves no question, or else the likeliest. The user has named the `given` roles."""
    if len(sample) < FEWEST_ROWS:
        raise FileRefused(
            f"cannot tell its columns by their values, since it has fewer than {FEWEST_ROWS} rows"
        )
    columns = columns_of(sample)
    if _header_is_data(columns):
        raise FileRefused("it has no header row with column names")

    def blank(kind: Kind) -> Guess:
        return Guess(kind, columns, by_synonyms(tuple(sample.column_names), kind), given, main_city(timezone))

    status = partial(guess_status, name_has_time=bool(time_in_name(file_name)))
    attempts: list[tuple[Kind, Callable[[Guess], bool]]] = [("status", status)]
    # Readings can pass for trips: bikes and free docks share their values, and a poll follows a last report.
    if not counts_of_a_whole(counts_in(blank("status"))):
        attempts = [
            ("trips", guess_trips),
            ("status", guess_wide_status),
            ("weather", guess_weather),
            ("weather", guess_unnamed_weather),
            *attempts,
        ]
    attempts.append(("stations", guess_list))
    guesses: list[Guess] = []
    for kind, attempt in attempts:
        guess = blank(kind)
        if kind == "stations" and guesses:  # Readings or trips must not pass for a list of stations.
            break
        if given.keys() <= {*COLUMNS[kind]} and attempt(guess):
            guess.roles |= given
            if not guess.questions:
                return guess
            guesses.append(guess)
    if guesses:
        return guesses[0]
    raise FileRefused(f"cannot tell what kind of file it is. {_what_is_lacking(blank('status'))}")


def _what_is_lacking(guess: Guess) -> str:
    if not guess.times:
        return "No column has times, and none has the positions of a list of stations"
    if packed := [column for column in guess.columns if column.mostly_matches(SEVERAL_NUMBERS)]:
        return (
            f"Each cell of {either(packed)} holds several numbers, and no value says which is bikes. "
            "Write a layout with a `pattern` for it"
        )
    return (
        "It has times, but neither two columns of the same stations nor a count that changes at a station. "
        "If its rows are fare taps, no value says which column is the card"
    )


def _header_is_data(columns: list[Column]) -> bool:
    """Whether the supposed header is a row of data without a time: its cells then resemble those below."""
    headers = {column.source.header: column for column in columns if not column.source.pattern}
    if sum(map(str.isdigit, headers)) >= max(3, 0.75 * len(headers)):  # A column for each station, by its id.
        headers = {header: column for header, column in headers.items() if not header.isdigit()}
    # Only a first column, such as the index that pandas writes, has times under no header.
    if any(c.is_time and c.index and header == f"column {c.index + 1}" for header, c in headers.items()):
        return True
    return any(
        ((column.text == header).mean() > 0 and not _is_repeated(header, column, columns))
        or (re.search(r"\d|@", header) and column.mostly_matches(_shape(header)))
        for header, column in headers.items()
    )


def _is_repeated(header: str, column: Column, columns: list[Column]) -> bool:
    """Files that were joined end to end repeat their whole header."""
    row = (column.text == header).idxmax()
    return sum(other.text[row] == other.source.header for other in columns) > len(columns) / 2


def _shape(cell: str) -> str:
    """A pattern for cells with the same runs of letters and digits."""
    runs = re.findall(r"\d+|[^\W\d]+|.", cell)
    return (
        "^"
        + "".join(r"\d+" if run.isdigit() else r"[\pL_]+" if run[0].isalpha() else "." for run in runs)
        + "$"
    )
