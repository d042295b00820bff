"""Trips: two times of which the second follows the first, and two columns that share one vocabulary."""

import re
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from bikeseg_pipeline.ingest.conventions import FINEST_ROUNDING
from bikeseg_pipeline.ingest.inference.columns import NEARLY_ALL, Column
from bikeseg_pipeline.ingest.inference.guess import Guess
from bikeseg_pipeline.ingest.times import SECOND

USUAL_TRIP_S, LONGEST_TRIP_S = 900, 4 * 3600
# In a short sample of a large network, most stations turn up at one end only.
LEAST_OVERLAP = 0.25
MOST_LABELS = 40
SPELLED_DURATION = r"^0?[01]:\d\d:"

Pair = tuple[Column, Column]


def guess_trips(guess: Guess) -> bool:
    """Whether the file looks like trips at all."""
    ends = _station_pairs(guess)
    if not guess.times or not (ends or guess.given):
        return False
    start, end = _choose_times(guess)
    if not ends:
        guess.ask("start_station_id and which is end_station_id")
        return True
    ids, *names = ends
    _choose_duration(guess, start, end, [column for pair in ends for column in pair])
    if not end and all(c.is_count for c in ids) and any(np.nanmin(c.number) <= 0 for c in ids):
        return False  # These are counts of bikes and docks.
    if not _first_is_origin(guess, ends, start, end):
        ids, *names = ((second, first) for first, second in ends)
    for prefix, station, other in zip(("start_", "end_"), ids, ids[::-1], strict=True):
        guess.assign(f"{prefix}station_id", station)
        coordinates = [column for column in guess.columns if column.is_coordinate]
        guess.choose_position(
            [c for c in coordinates if c.variance_within(station) < c.variance_within(other) / 2], prefix
        )
    for pair in names:
        for role, name in zip(("start_name", "end_name"), pair, strict=True):
            guess.assign(role, name)
    if unread := [role for role in ("rider_id", "ticket_id", "trip_id") if not guess.named(role)]:
        guess.assumptions.append(f"whether any column is {' or '.join(unread)}; none is read as such")
    return True


def _choose_times(guess: Guess) -> tuple[Column, Column | None]:
    def mean_s(pair: Pair) -> float:
        seconds = pair[1].seconds - pair[0].seconds
        seconds = seconds[~np.isnan(seconds)]
        is_trip = (seconds >= 0) & (seconds < LONGEST_TRIP_S)
        return float(seconds[is_trip].mean()) if len(seconds) and is_trip.mean() >= 0.8 else 0

    start, end = (guess.named(role, guess.times) for role in ("started_at", "ended_at"))
    pairs = [pair for pair in permutations(guess.times, 2) if mean_s(pair) > 30]
    pairs.sort(key=lambda pair: abs(np.log(mean_s(pair) / USUAL_TRIP_S)))
    pairs = [pair for pair in pairs if start in (None, pair[0]) and end in (None, pair[1])] or pairs
    starts = list(dict.fromkeys(pair[0] for pair in pairs))
    starts = starts or [time for time in guess.times if not time.mostly_matches(SPELLED_DURATION)]
    start = guess.choose("started_at", starts) or guess.times[0]
    end = guess.choose("ended_at", [second for first, second in pairs if first is start])
    return start, end


def _choose_duration(guess: Guess, start: Column, end: Column | None, stations: list[Column]) -> None:
    """A duration is needed where there is no end, and where the times are rounded."""
    if guess.named("duration_s") or guess.named("duration_min"):
        return
    numbers = [column for column in guess.numbers if column not in stations]
    spelled = [c for c in guess.columns if c.is_clock and not c.date and c.mostly_matches(SPELLED_DURATION)]
    if not end:
        candidates = guess.hinted("duration_s", numbers) + spelled
    elif start.mostly(start.seconds * SECOND % FINEST_ROUNDING == 0):
        candidates = [c for c in numbers if _fits_span(c.number, end.seconds - start.seconds)] + spelled
    else:
        return
    is_in_minutes = bool(candidates and guess.hinted("minutes", candidates[:1]))
    if not guess.choose("duration_min" if is_in_minutes else "duration_s", candidates) and not end:
        guess.ask("ended_at, duration_s or duration_min")


def _fits_span(number: np.ndarray, span_s: np.ndarray) -> bool:
    """Whether these are seconds or minutes that differ from the spans only by their rounding."""
    is_known = ~np.isnan(number + span_s)
    number, span_s = number[is_known], span_s[is_known]
    if not (span_s > 0).any() or np.ptp(number) == 0:
        return False
    step = np.gcd.reduce(span_s.astype(np.int64))
    return any(
        np.mean(np.abs(number * unit_s - span_s) <= step) >= 0.98
        and 0.5 < number.sum() * unit_s / span_s.sum() < 2
        for unit_s in (1, 60)
    )


def _station_pairs(guess: Guess) -> list[Pair]:
    """The two columns of ids, and those of names if there are any, each pair in the same order."""
    first, second = (guess.named(role) for role in ("start_station_id", "end_station_id"))
    if first and second and {"start_station_id", "end_station_id"} <= guess.given.keys():
        return [(first, second)]
    overlaps = {pair: _overlap(*pair) for pair in combinations(guess.labels[:MOST_LABELS], 2)}
    pairs = [pair for pair, overlap in overlaps.items() if overlap >= LEAST_OVERLAP]
    pairs.sort(key=lambda pair: -overlaps[pair] * pair[0].distinct)
    codes = [pair for pair in pairs if pair[0].is_code and pair[1].is_code]
    if texts := [pair for pair in pairs if not pair[0].is_code and not pair[1].is_code]:
        # Descriptions and addresses tell the stations apart as well, but tend to follow the names.
        names = min(
            (pair for pair in texts if pair[0].distinct >= 0.8 * texts[0][0].distinct), key=_first_index
        )
        for ids in (ordered for pair in codes for ordered in (pair, pair[::-1])):
            if all(code.determines(name) for code, name in zip(ids, names, strict=True)):
                return [ids, names] if names[0].distinct >= 0.8 * ids[0].distinct else [ids]
        return [names, names]
    codes = [pair for pair in codes if overlaps[pair] >= NEARLY_ALL * max(map(overlaps.__getitem__, codes))]
    if named := [pair for pair in codes if {first, second} & {*pair}]:
        return named[:1]
    if len(codes) > 1:
        listed = ", or ".join(f"{one} and {other}" for one, other in codes[:3])
        guess.assumptions.append(f"whether the stations are {listed}; the first are taken")
    return codes[:1]


def _first_index(pair: Pair) -> int:
    return pair[0].index


def _overlap(one: Column, other: Column) -> float:
    """The share of rows whose value also occurs in the other column. Copies of one column have none."""
    if min(one.distinct, other.distinct) < 3 or (one.text == other.text).mean() > NEARLY_ALL * one.filled:
        return 0
    return min(a.text.dropna().isin(b.text.dropna().unique()).mean() for a, b in ((one, other), (other, one)))


def _first_is_origin(guess: Guess, ends: list[Pair], start: Column, end: Column | None) -> bool:
    for role, is_start in (("start_station_id", True), ("end_station_id", False)):
        for pair in ends:
            if (named := guess.named(role)) in pair:
                return (named is pair[0]) == is_start
    first, second = ends[0]
    if end:
        for_start, for_end = _words(start) - _words(end), _words(end) - _words(start)
        leaning = [
            len(_words(column) & for_start) - len(_words(column) & for_end) for column in (first, second)
        ]
        if leaning[0] != leaning[1]:
            return leaning[0] > leaning[1]
    others = (label for label in guess.labels[:MOST_LABELS] if all(label not in pair for pair in ends))
    evidence = max((_continuity(label, first, second, start) for label in others), key=abs, default=0)
    if abs(evidence) > 0.2:
        return evidence > 0
    is_origin = (first.index < second.index) == (not end or start.index < end.index)
    origin = first if is_origin else second
    guess.assumptions.append(
        f"which of {first} and {second} is the start; by the columns' order it is {origin}"
    )
    return is_origin


def _words(column: Column) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+", column.source.header)}


def _continuity(bike: Column, origin: Column, destination: Column, start: Column) -> float:
    """A bike's next trip begins where its last one ended. Negative if that holds the other way round."""
    trips = pd.DataFrame(
        {"bike": bike.text, "at": start.seconds, "origin": origin.text, "end": destination.text}
    )
    trips = trips.dropna().sort_values("at")
    before = trips.groupby("bike").shift().dropna()
    if len(before) < 50:
        return 0
    trips = trips.loc[before.index]
    return float((trips.origin == before.end).mean() - (trips.end == before.origin).mean())
