"""Which of a file's counts are the bikes, the free docks and the capacity."""

from itertools import combinations

import numpy as np

from bikeseg_pipeline.ingest.inference.columns import NEARLY_ALL, Column, variance_within
from bikeseg_pipeline.ingest.inference.guess import Guess

MOST_COUNTS = 20


def counts_in(guess: Guess) -> list[Column]:
    """The columns of small whole numbers, without copies of one another."""
    counts = [column for column in guess.columns if column.is_count][:MOST_COUNTS]
    counts = [count for count in counts if not count.source.header.startswith("feed.")]
    return [c for index, c in enumerate(counts) if not any(c.cells.equals(o.cells) for o in counts[:index])]


def counts_of_a_whole(counts: list[Column]) -> tuple[Column, ...]:
    """Bikes and free docks, in either order, and the capacity that they nearly add up to."""
    # Kinds of bikes add up too, but to a number that is often lower than any station's capacity.
    capacities = [count for count in counts if np.mean((count.number > 0) & (count.number < 4)) < 0.1]
    found = []
    for one, other in combinations([count for count in counts if count.distinct > 2], 2):
        total = one.number + other.number
        for whole in (count for count in capacities if count not in (one, other)):
            is_within = np.mean(total > whole.number) < 1 - NEARLY_ALL
            share = np.mean(total == whole.number)
            if (
                is_within
                and share > 0.25
                and share > 2 * max(np.mean(c.number == whole.number) for c in (one, other))
            ):
                found.append((round(np.nanmean(whole.number)), share, (one, other, whole)))
    # Of several sums, the capacity is the largest.
    return max(found, key=lambda triple: triple[:2])[2] if found else ()


def choose_counts(
    guess: Guess, counts: list[Column], parts: tuple[Column, ...], capacities: list[Column]
) -> None:
    """`parts` are the bikes and the free docks, in either order, if two counts are known to be those."""
    held = [count for count in counts if any(_fits_in(count, whole) for whole in capacities)]
    # With no capacity, only times that several stations share tell readings from weather.
    held = held or counts * any(time.distinct < len(time.codes) / 2 for time in guess.times)
    if bikes := guess.named("bikes"):
        guess.assign("bikes", bikes)
        if bikes in parts:
            guess.choose("docks", [part for part in parts if part is not bikes])
        else:
            _choose_docks(guess, bikes, counts)
    elif parts:
        bikes = _choose_bikes(guess, parts, counts)
    elif len(held) == 1:
        bikes = guess.assign("bikes", held[0])
        guess.assumptions.append(f"whether {bikes} counts bikes or free docks; it is taken as bikes")
    elif hinted := guess.hinted("bikes", counts):
        # Any other count of bikes is of one kind of them, and so is smaller.
        hinted.sort(key=lambda count: -np.nanmean(count.number))
        bikes = guess.choose("bikes", hinted) or hinted[0]
        _choose_docks(guess, bikes, counts)
    else:
        guess.ask("bikes", counts)
    guess.choose("capacity", [count for count in capacities if bikes and _fits_in(bikes, count)])


def _choose_docks(guess: Guess, bikes: Column, counts: list[Column]) -> None:
    """Where no sum shows the free docks. They are no part of the bikes, and do not always hold them."""
    others = [c for c in counts if c is not bikes and may_be_bikes(c)]
    others = [c for c in others if not _fits_in(c, bikes) and not _fits_in(bikes, c, share=1)]
    if hinted := guess.hinted("docks", others):
        guess.choose("docks", hinted)
    elif len(others) == 1 and not guess.named("docks"):
        guess.assumptions.append(f"whether {guess.assign('docks', others[0])} is docks; it is taken so")


def may_be_bikes(count: Column) -> bool:
    """Unlike an id, a region or a capacity, it has many values, and is near zero somewhere."""
    is_varied = count.text.value_counts(normalize=True).iloc[0] < 0.5 and count.distinct > 3
    return is_varied and np.nanmin(count.number) < 4 and not rises(count)


def may_be_capacity(count: Column, maybe_bikes: list[Column]) -> bool:
    holds_bikes = any(_fits_in(bikes, count, share=1) for bikes in maybe_bikes)
    return holds_bikes and np.nanmax(count.number) <= 100 and not rises(count)


def rises(count: Column) -> bool:
    """Whether it rises from row to row, as a row number or a sorted id does and no count would."""
    return bool(np.all(np.diff(count.number) > 0))


def _fits_in(count: Column, capacity: Column, share: float = NEARLY_ALL) -> bool:
    return count is not capacity and bool(np.mean(count.number <= capacity.number) >= share * count.filled)


def opposed(counts: list[Column], station: Column) -> tuple[Column, ...]:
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
    elif len(hinted := guess.hinted("bikes", parts)) == 1:
        bikes = hinted[0]
    elif len(hinted := guess.hinted("docks", parts)) == 1:
        bikes = first if hinted[0] is second else second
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
