"""Readings and lists of stations: counts that add up to a constant, and labels that go with positions."""

from itertools import combinations

import numpy as np
import pandas as pd

from bikeseg_pipeline.ingest.inference.columns import DAY_S, NEARLY_ALL, Column, variance_within
from bikeseg_pipeline.ingest.inference.guess import Guess, either
from bikeseg_pipeline.ingest.layouts import COLUMN_HEADER, COLUMN_VALUE, FILE_TIME
from bikeseg_pipeline.settings.layouts import Source

MOST_COUNTS = 20
IN_OR_OUT_OF_SERVICE = r"(?i)^(open|closed|(in)?active|repair|(not.|out.of.|in.)service)$"


def guess_wide_status(guess: Guess) -> bool:
    """One row for each time, and nothing but counts beside it."""
    if len(guess.times) != 1 or guess.named("bikes"):
        return False
    (time,) = guess.times
    own = [column for column in guess.columns if not (column.is_dated or column.is_clock)]
    counts = [column for column in own if not column.filled or column.is_whole(0, 500)]
    steps = np.diff(time.seconds[~np.isnan(time.seconds)])
    if len(counts) < max(len(own), 3) or max(np.mean(steps > 0), np.mean(steps < 0)) < NEARLY_ALL:
        return False
    guess.assign("time", time)
    station = Source(header=COLUMN_HEADER)
    guess.roles |= {"station_id": station, "name": station, "bikes": Source(header=COLUMN_VALUE)}
    guess.assumptions.append("whether the cells count bikes or free docks; they are taken as bikes")
    return True


def has_counts_of_a_whole(guess: Guess) -> bool:
    return bool(_counts_of_a_whole(_counts(guess)))


def guess_status(guess: Guess, name_has_time: bool) -> bool:
    """Whether the file looks like readings, of one poll or of many."""
    counts = _counts(guess)
    # The time of the poll is the latest; any other is when a station last reported, or was built.
    time = guess.choose("time", sorted(guess.times, key=lambda time: -np.nanmean(time.seconds)))
    is_one_poll = np.ptp(np.nanquantile(time.seconds, [0.25, 0.75])) < DAY_S if time else name_has_time
    whole, maybe_bikes = _counts_of_a_whole(counts), list(filter(_may_be_bikes, counts))
    maybe_capacity = [count for count in counts if _may_be_capacity(count, maybe_bikes)]

    lat = guess.choose_position([column for column in guess.columns if column.is_coordinate])
    fixed = [column for column in (lat, *whole[2:]) if column and column.distinct > 1]
    taken = [*whole, *maybe_capacity, *map(guess.named, ("bikes", "docks", "capacity"))]
    labels = _station_labels(guess, time, fixed, taken)
    station = guess.choose_id_and_name(labels)
    counts = [count for count in counts if count not in labels]

    if whole:
        _choose_counts(guess, counts, whole[:2], list(whole[2:]))
    elif station and station.distinct < 0.6 * len(station.codes):
        if not _choose_by_change(guess, counts, station):
            return False
    elif guess.named("bikes") or (
        is_one_poll and len(counts) > 1 and (maybe_capacity if lat else maybe_bikes)
    ):
        capacities = [c for c in counts if 4 <= np.nanmedian(c.number) <= 100 and c.distinct > 1]
        _choose_counts(guess, [count for count in counts if count in maybe_bikes], (), capacities)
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
    """Over many polls, a station's bikes change and its capacity hardly does. Whether anything changes."""
    steady = [count for count in counts if count.variance_within(station) <= np.nanvar(count.number) / 10]
    changing = [count for count in counts if count not in steady and not _rises(count)]
    if changing or guess.named("bikes"):
        capacities = [count for count in steady if np.nanmedian(count.number) > 3]
        _choose_counts(guess, changing, _opposed(changing, station), capacities)
        return True
    shares = [c for c in guess.columns if c.distinct > 2 and c.mostly((c.number >= 0) & (c.number <= 1))]
    return bool(guess.choose("fill", [share for share in shares if not station.determines(share)]))


def _choose_state(guess: Guess) -> None:
    states = [column for column in guess.columns if column.mostly_matches(IN_OR_OUT_OF_SERVICE)]
    flags = ("state", "is_renting", "is_installed")
    if not guess.choose("state", states) and not any(map(guess.named, flags)):
        guess.assumptions.append(f"whether any column is {' or '.join(flags)}; none is read as such")


def guess_list(guess: Guess) -> bool:
    """A row for each station, with its position."""
    if not guess.choose_position([column for column in guess.columns if column.is_coordinate]):
        return False
    labels = [label for label in guess.labels if label.distinct >= NEARLY_ALL * len(label.codes)]
    if not (station := guess.choose_id_and_name(labels)):
        return False
    sizes = [c for c in _counts(guess) if c is not station and 4 <= np.nanmedian(c.number) <= 100]
    if named := guess.named("capacity"):
        guess.assign("capacity", named)
    elif len(sizes) == 1:
        guess.assumptions.append(
            f"whether {guess.assign('capacity', sizes[0])} is the capacity; it is taken so"
        )
    else:
        guess.assumptions.append(f"whether capacity is {either(sizes) or 'any column'}; none is read as such")
    return True


def _counts(guess: Guess) -> list[Column]:
    """Of columns with the same values, the first."""
    counts = [column for column in guess.columns if column.is_count][:MOST_COUNTS]
    counts = [count for count in counts if not count.source.header.startswith("feed.")]
    return [c for index, c in enumerate(counts) if not any(c.cells.equals(o.cells) for o in counts[:index])]


def _counts_of_a_whole(counts: list[Column]) -> tuple[Column, ...]:
    """Bikes and free docks, in either order, and the capacity that they nearly add up to."""
    found = []
    for one, other in combinations([count for count in counts if count.distinct > 2], 2):
        total = one.number + other.number
        for whole in (count for count in counts if count not in (one, other)):
            is_within = np.mean(total > whole.number) < 1 - NEARLY_ALL
            share = np.mean(total == whole.number)
            if (
                is_within
                and share > 0.25
                and share > 2 * max(np.mean(c.number == whole.number) for c in (one, other))
            ):
                found.append((round(np.nanmean(whole.number)), share, (one, other, whole)))
    # Kinds of bikes add up too, but to less.
    return max(found, key=lambda triple: triple[:2])[2] if found else ()


def _station_labels(
    guess: Guess, time: Column | None, fixed: list[Column], taken: list[Column | None]
) -> list[Column]:
    """The columns that tell stations apart: each value goes with one position, and once with each time."""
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


def _choose_counts(
    guess: Guess, counts: list[Column], parts: tuple[Column, ...], capacities: list[Column]
) -> None:
    """`parts` are the bikes and the free docks, in either order, if two counts are known to be those."""
    held = [count for count in counts if any(_fits_in(count, whole) for whole in capacities)]
    # With no capacity, only times that several stations share tell readings from weather.
    held = held or counts * any(time.distinct < len(time.codes) / 2 for time in guess.times)
    if bikes := guess.named("bikes"):
        guess.assign("bikes", bikes)
        guess.choose("docks", [part for part in parts if bikes in parts and part is not bikes])
    elif parts:
        bikes = _choose_bikes(guess, parts, counts)
    elif len(held) == 1:
        bikes = guess.assign("bikes", held[0])
        guess.assumptions.append(f"whether {bikes} counts bikes or free docks; it is taken as bikes")
    else:
        guess.ask("bikes", counts)
    guess.choose("capacity", [count for count in capacities if bikes and _fits_in(bikes, count)])


def _may_be_bikes(count: Column) -> bool:
    """Unlike an id, a region or a capacity, it has many values, and is near zero somewhere."""
    is_varied = count.text.value_counts(normalize=True).iloc[0] < 0.5 and count.distinct > 3
    return is_varied and np.nanmin(count.number) < 4 and not _rises(count)


def _may_be_capacity(count: Column, maybe_bikes: list[Column]) -> bool:
    holds_bikes = any(_fits_in(bikes, count, share=1) for bikes in maybe_bikes)
    return holds_bikes and np.nanmax(count.number) <= 100 and not _rises(count)


def _rises(count: Column) -> bool:
    """As the numbers of rows and of stations do."""
    return bool(np.all(np.diff(count.number) > 0))


def _fits_in(count: Column, capacity: Column, share: float = NEARLY_ALL) -> bool:
    return count is not capacity and bool(np.mean(count.number <= capacity.number) >= share * count.filled)


def _opposed(counts: list[Column], station: Column) -> tuple[Column, ...]:
    """Two counts of which, at each station, one falls as the other rises."""
    left_over = {
        (one, other): variance_within(one.number + other.number, station)
        / (one.variance_within(station) + other.variance_within(station) + 1e-9)
        for one, other in combinations(counts, 2)
    }
    best = min(left_over, key=left_over.__getitem__, default=())
    return best if best and left_over[best] < 0.3 else ()


def _choose_bikes(guess: Guess, parts: tuple[Column, ...], counts: list[Column]) -> Column | None:
    """Bikes and free docks mirror each other. Most files give the bikes first, and most docks stand empty."""
    first, second = parts
    others = [count for count in counts if count not in parts]
    has_kinds = [
        part
        for part in parts
        for a, b in combinations(others, 2)
        if part.mostly(a.number + b.number == part.number)
    ]
    if (docks := guess.named("docks")) in parts:
        bikes = first if docks is second else second
    elif has_kinds:
        bikes = has_kinds[0]
    elif np.nanmean(first.number) < np.nanmean(second.number):
        bikes = first
        guess.assumptions.append(
            f"which of {first} and {second} is bikes, and which docks; the first is taken"
        )
    else:
        guess.ask("bikes", parts)
        return None
    guess.assign("docks", second if bikes is first else first)
    return guess.assign("bikes", bikes)
