"""Readings: a row for each station and time, or a row for each time with a column for each station."""

import re

import numpy as np
import pandas as pd

from bikeseg_pipeline.ingest.headers import unit_in
from bikeseg_pipeline.ingest.inference.columns import DAY_S, LARGEST_COUNT, NEARLY_ALL, Column
from bikeseg_pipeline.ingest.inference.counts import (
    choose_counts,
    counts_in,
    counts_of_a_whole,
    may_be_bikes,
    may_be_capacity,
    opposed,
    rises,
)
from bikeseg_pipeline.ingest.inference.guess import Guess
from bikeseg_pipeline.ingest.layouts import COLUMN_HEADER, COLUMN_VALUE, FILE_TIME, is_known_header
from bikeseg_pipeline.ingest.rows.status import OUT_OF_SERVICE
from bikeseg_pipeline.settings.layouts import Source

IN_SERVICE = (
    r"(?i)^(ope?n|ouvert|abiert|abert|apert|offen|geöffnet|a[ckt]?tiv|aktyw|operat|en fonction"
    r"|(in|en|em)[ _](servi|betrieb|opera))\pL*$"
)


def guess_wide_status(guess: Guess) -> bool:
    """One row for each time, and little but counts beside it."""
    if len(guess.times) != 1 or guess.named("bikes"):
        return False
    (time,) = guess.times
    own = [column for column in guess.columns if not (column.is_dated or column.is_clock)]
    others = guess.hinted("no_station", own)
    if sum(is_known_header(column.source.header) for column in own if column not in others) > len(own) / 5:
        return False
    no_counts = [c for c in own if c not in others and c.filled and not c.is_whole(-1, LARGEST_COUNT)]
    others += no_counts
    steps = np.diff(time.seconds[~np.isnan(time.seconds)])
    is_in_order = max(np.mean(steps > 0), np.mean(steps < 0)) >= NEARLY_ALL
    if len(own) - len(others) < max(3 * len(no_counts), len(others), 3) or not is_in_order:
        return False
    guess.assign("time", time)
    passed_over = "|".join(re.escape(column.source.header) for column in others)
    station = Source(header=COLUMN_HEADER, pattern=f"^(?!(?:{passed_over})$)(.+)" if others else None)
    guess.roles |= {"station_id": station, "name": station, "bikes": Source(header=COLUMN_VALUE)}
    guess.assumptions.append("whether the cells count bikes or free docks; they are taken as bikes")
    return True


def guess_status(guess: Guess, name_has_time: bool) -> bool:
    """Whether the file looks like readings, of one poll or of many."""
    counts = counts_in(guess)
    # The time of the poll is the latest; any other is when a station last reported, or was built.
    time = guess.choose("time", sorted(guess.times, key=lambda time: -np.nanmean(time.seconds)))
    is_one_poll = np.ptp(np.nanquantile(time.seconds, [0.25, 0.75])) < DAY_S if time else name_has_time
    whole, maybe_bikes = counts_of_a_whole(counts), list(filter(may_be_bikes, counts))
    maybe_capacity = [count for count in counts if may_be_capacity(count, maybe_bikes)]

    lat = guess.choose_position([column for column in guess.columns if column.is_coordinate])
    fixed = [column for column in (lat, *whole[2:]) if column and column.distinct > 1]
    taken = [*whole, *maybe_capacity, *map(guess.named, ("bikes", "docks", "capacity"))]
    labels = _station_labels(guess, time, fixed, taken)
    station = guess.choose_id_and_name(labels)
    counts = [count for count in counts if count not in labels]

    if whole:
        choose_counts(guess, counts, whole[:2], list(whole[2:]))
    elif station and station.distinct < 0.6 * len(station.codes):
        if not _choose_by_change(guess, counts, station):
            return False
    elif guess.named("bikes") or (
        is_one_poll and len(counts) > 1 and (maybe_capacity if lat else maybe_bikes)
    ):
        capacities = [c for c in counts if 4 <= np.nanmedian(c.number) <= 100 and c.distinct > 1]
        choose_counts(guess, [count for count in counts if count in maybe_bikes], (), capacities)
    else:
        return False

    if not station:
        guess.ask("station_id")
    if not time and name_has_time:
        guess.roles["time"] = Source(header=FILE_TIME)
    elif not time:
        guess.questions.append("when it was polled: neither a column nor its name has a time")
    _choose_state(guess)
    return True


def _choose_by_change(guess: Guess, counts: list[Column], station: Column) -> bool:
    """Over many polls, a station's bikes change and its capacity hardly does. False if nothing changes."""
    steady = [count for count in counts if count.variance_within(station) <= np.nanvar(count.number) / 10]
    changing = [count for count in counts if count not in steady and not rises(count)]
    if changing or guess.named("bikes"):
        capacities = [count for count in steady if np.nanmedian(count.number) > 3]
        choose_counts(guess, changing, opposed(changing, station), capacities)
        return True
    shares = [c for c in guess.columns if c.distinct > 2 and _is_share(c)]
    return bool(guess.choose("fill", [share for share in shares if not station.determines(share)]))


def _is_share(column: Column) -> bool:
    whole = 100 if unit_in(column.source.header) == "%" else 1
    return column.mostly((column.number >= 0) & (column.number <= whole))


def _choose_state(guess: Guess) -> None:
    states = [column for column in guess.columns if _is_state(column)]
    flags = ("state", "is_renting", "is_installed")
    if not guess.choose("state", states) and not any(map(guess.named, flags)):
        guess.assumptions.append(f"whether any column is {' or '.join(flags)}; none is read as such")


def _is_state(column: Column) -> bool:
    """A few words, of which some say that a station works and the others that it does not."""
    works = column.matches(IN_SERVICE)
    return (
        column.distinct < 10 and bool(works.any()) and column.mostly(works | column.matches(OUT_OF_SERVICE))
    )


def _station_labels(
    guess: Guess, time: Column | None, fixed: list[Column], taken: list[Column | None]
) -> list[Column]:
    """The columns that tell stations apart: each value comes once with each time.

    `fixed` are the columns that stay the same at a station, and `taken` those that have another role.
    """
    labels = [c for c in guess.labels if c not in taken and all(map(c.determines, fixed))]
    labels = [label for label in labels if label.filled >= NEARLY_ALL]
    if not labels:
        return []
    rows = len(labels[0].codes)
    moments = time.codes if time else np.zeros(rows, int)
    readings = {label: len(pd.unique(moments * rows + label.codes)) for label in labels}
    # An id of the row tells the readings apart too, but does not repeat.
    repeating = [c for c in labels if c.distinct < 0.6 * rows and readings[c] > 0.5 * max(readings.values())]
    labels = repeating or labels
    labels = [label for label in labels if readings[label] >= 0.98 * max(map(readings.__getitem__, labels))]
    is_polled = not fixed and len(pd.unique(moments)) < rows / 2
    best = guess.named("station_id", labels) or (min if is_polled else max)(labels, key=lambda c: c.distinct)
    alike = (c for c in guess.labels if c not in taken and c.distinct > NEARLY_ALL * best.distinct)
    return [column for column in alike if column.is_equivalent(best)]
