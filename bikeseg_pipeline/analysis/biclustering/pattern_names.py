"""A pattern's name, which most of its curves must bear out, and a sentence on their mean."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bikeseg_pipeline.analysis.biclustering.naming import (
    DAWN,
    DAYTIME,
    LATE,
    MEMBER_CHANGE,
    MOST,
    NOTABLE_CHANGE,
    bicluster_type,
)
from bikeseg_pipeline.analysis.station_signal import SignalKind

# Most curves of a pattern with this name have a daily mean in this range.
LEVELS = {"Around half full": (0.3, 0.7), "Over half full": (0.5, 1), "Under half full": (0, 0.5)}
# The Lyon paper's "always empty" allows a fifth of the docks filled, which no crew would call empty.
PLAIN_NAMES = {"always empty": "Low on bikes", "always full": "Well stocked"}
PARTS_OF_DAY = ["Night"] * 5 + ["Morning"] * 7 + ["Afternoon"] * 5 + ["Evening"] * 7
# A change goes untold if it is a smaller share of the day's swing, or of a notable change.
LEAST_TOLD = 0.15


class PatternText(NamedTuple):
    type: str
    name: str
    qualifiers: tuple[str, ...]
    """Ways to tell it from another pattern of that name, the plainest first."""
    description: str


def pattern_text(
    stocks: np.ndarray, shown: np.ndarray, working_day_share: float, signal: SignalKind
) -> PatternText:
    """`stocks` (curves, 24) are its curves. `shown` is their mean as stated: fill, or bikes gained so far."""
    type_ = bicluster_type(stocks, working_day_share, signal)
    name = PLAIN_NAMES.get(type_)
    if type_ in ("draining", "filling", "mixed", "steady"):
        name = _main_change(stocks, signal)
    if type_ == "mixed" and signal == "fill":
        name = name or _level(stocks)

    by_day = _day_against_night(stocks.mean(axis=0), signal)
    if signal == "flow":
        qualifiers, course = (by_day, _bikes(np.ptp(np.append(0, shown)))), _flow_course(shown)
    elif np.ptp(shown) < NOTABLE_CHANGE[signal]:
        qualifiers = f"about {10 * round(10 * shown.mean())} % full", by_day
        course = f"{100 * shown.min():.0f} to {100 * shown.max():.0f} % full all day"
    else:
        start, turn = sorted((shown.min(), shown.max()), key=lambda fill: abs(fill - shown[DAWN]))
        qualifiers = f"{100 * start:.0f} to {100 * turn:.0f} % full", by_day
        course = _fill_course(100 * shown)
    description = f"On average {course}. {100 * working_day_share:.0f} % of its curves are of working days."
    return PatternText(type_, name or type_.capitalize(), qualifiers, description)


def in_own_range(text: PatternText) -> PatternText:
    """For stations without a capacity, of which nothing says when they are full."""

    def reworded(words: str) -> str:
        return re.sub(r"\bfull\b", "of own range", words)

    return PatternText(
        text.type, reworded(text.name), tuple(map(reworded, text.qualifiers)), reworded(text.description)
    )


def distinct_names(texts: list[PatternText]) -> list[str]:
    """Patterns that share a name get the first qualifier in which all differ, or else their numbers."""
    names = []
    for number, text in enumerate(texts, 1):
        namesakes = [other.qualifiers for other in texts if other.name == text.name]
        telling = [words for n, words in enumerate(text.qualifiers) if _all_differ([q[n] for q in namesakes])]
        qualifier = telling[0] if telling else f"no. {number}"
        names.append(text.name if len(namesakes) == 1 else f"{text.name}, {qualifier}")
    return names


def _all_differ(words: list[str]) -> bool:
    return len(set(words)) == len(words)


def _day_against_night(stock: np.ndarray, signal: SignalKind) -> str:
    gap = (stock[DAYTIME].mean() - np.delete(stock, DAYTIME).mean()) / NOTABLE_CHANGE[signal]
    return "flat" if abs(gap) < LEAST_TOLD else "fuller by day" if gap > 0 else "emptier by day"


def _main_change(stocks: np.ndarray, signal: SignalKind) -> str | None:
    """Such as "Morning drop": the way between the mean's extremes, by the hour at which it is half done."""
    mean, notable = stocks.mean(axis=0), NOTABLE_CHANGE[signal]
    start, end = sorted((mean.argmin(), mean.argmax()))
    sign = np.sign(mean[end] - mean[start])
    goes_along = sign * (stocks[:, end] - stocks[:, start]) >= MEMBER_CHANGE * notable
    if np.ptp(mean) < notable or goes_along.mean() < MOST:
        return None
    half_done = start + np.argmax(sign * (mean[start:] - mean[start]) >= np.ptp(mean) / 2)
    return f"{PARTS_OF_DAY[half_done]} {'rise' if sign > 0 else 'drop'}"


def _level(stocks: np.ndarray) -> str | None:
    means = stocks.mean(axis=1)
    shares = {name: np.mean((low <= means) & (means <= high)) for name, (low, high) in LEVELS.items()}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= MOST else None


def _turning_points(stock: np.ndarray, first: int, last: int) -> list[int]:
    """The hours of the lowest and the highest stock, between `first` and `last` where those add to them."""
    start, end = sorted((int(stock.argmin()), int(stock.argmax())))
    least = LEAST_TOLD * np.ptp(stock)
    before = [first] if first < start and abs(stock[first] - stock[start]) > least else []
    return [*before, start, end, *([last] if abs(stock[last] - stock[end]) > least else [])]


def _fill_course(percent: np.ndarray) -> str:
    first, *rest = (f"{percent[h]:.0f} % at {h:02}:00" for h in _turning_points(percent, DAWN, LATE))
    return ", then ".join([first.replace("%", "% full"), *rest])


def _flow_course(gained: np.ndarray) -> str:
    """`gained[h]` is the change in bikes from midnight to the end of hour h."""
    stock = np.append(0, gained)
    if np.ptp(stock) < 1:
        return "gains or loses less than a bike"
    # A small first move goes untold, but the figures count from midnight all the same.
    turns = [0, *_turning_points(stock, 0, len(gained))[1:]]
    return ", then ".join(
        f"{'gains' if stock[end] > stock[start] else 'loses'} {_bikes(abs(stock[end] - stock[start]))} "
        f"by {end:02}:00"
        for start, end in pairwise(turns)
    )


def _bikes(count: float) -> str:
    return f"{count:.1f} bikes" if count < 9.95 else f"{count:.0f} bikes"
