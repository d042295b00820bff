"""Names of at most four words that are true of four in five of a segment's stations.

A name is a use, such as "Residential", and may go on with a detail, such as "often empty". Each part is a
test on the stations' own traits, and a name is true of a station that passes both.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.day_shapes import EMPTY_UP_TO, FULL_FROM, NOTABLE_SWING
from bikeseg_pipeline.analysis.segments.roles import ROLES
from bikeseg_pipeline.analysis.station_signal import OWN_RANGE_SHARE, SignalKind

TRUE_OF, CLEARLY_TRUE_OF = 0.8, 0.9
MOST_WORDS = 4
OUTLIERS_ID = 0
# Where small swings end, and where big and huge ones begin.
SWINGS = {"fill": (0.3, 0.4, 0.6), "flow": (0.15, 0.2, 0.35)}
# These uses say so little that a name goes on to say how full the stations are, even without a namesake.
VAGUE_USES = ("Steady", "Small swings", "Mixed use", "Midday dip", "Midday rise")


@dataclass(frozen=True)
class Phrase:
    """Some words, the test behind them, and the stations that pass it."""

    words: str
    test: str
    passes: np.ndarray


@dataclass(frozen=True)
class Name:
    """`text` begins with `use`. `share` of the segment's stations pass `test`."""

    text: str
    use: str
    test: str
    share: float


def name_segments(
    traits: pd.DataFrame, labels: np.ndarray, signal: SignalKind, earlier: Mapping[int, str] | None = None
) -> dict[int, Name]:
    """A different name for each segment id in `labels`. An `earlier` name stays while it is true and apt."""
    from scipy.optimize import linear_sum_assignment

    ids = [each for each in np.unique(labels).tolist() if each != OUTLIERS_ID]
    names = (
        {OUTLIERS_ID: Name("Outliers", "Outliers", "in no dense group", 1.0)} if OUTLIERS_ID in labels else {}
    )
    if len(ids) == 1 and not names:
        return {ids[0]: Name("All stations", "All stations", "any station", 1.0)}
    earlier = earlier or {}
    uses, details = _uses(traits, signal), _details(traits, signal)
    use_of = {each: _use(uses, labels == each, earlier.get(each, "")) for each in ids}

    for use in {phrase.words: phrase for phrase in use_of.values()}.values():
        namesakes = [each for each in ids if use_of[each] is use]
        in_namesake = np.isin(labels, namesakes)
        options = [
            _options(use, details, labels == each, in_namesake, len(namesakes), earlier.get(each))
            for each in namesakes
        ]
        costs = pd.DataFrame([{text: cost for text, (cost, _) in own.items()} for own in options]).fillna(
            np.inf
        )
        for row, column in zip(*linear_sum_assignment(costs.to_numpy()), strict=True):
            names[namesakes[row]] = options[row][costs.columns[column]][1]
    if signal == "fill":
        for each in ids:
            if 1 - traits.has_docks[labels == each].mean() > OWN_RANGE_SHARE:
                names[each] = replace(
                    names[each], test=re.sub("full|of its docks", "of its own range", names[each].test)
                )
    return dict(sorted(names.items()))


def _use(uses: list[Phrase], is_member: np.ndarray, earlier: str) -> Phrase:
    """The most telling use that is true. To displace an earlier one that still is, it must be clearly so."""
    true = [use for use in uses if use.passes[is_member].mean() >= TRUE_OF]
    standing = next((use for use in true if earlier.startswith(use.words)), true[0])
    return next(use for use in true if use is standing or use.passes[is_member].mean() >= CLEARLY_TRUE_OF)


def _options(
    use: Phrase,
    details: list[Phrase],
    is_member: np.ndarray,
    in_namesake: np.ndarray,
    namesakes: int,
    earlier: str | None,
) -> dict[str, tuple[float, Name]]:
    """The true names of one segment, each with a cost: the lower, the better it tells the segment apart."""
    bare = Name(use.words, use.words, use.test, float(use.passes[is_member].mean()))
    options = [(1.7 if namesakes > 1 or use.words in VAGUE_USES else -1, bare)]
    in_others = in_namesake & ~is_member
    for rank, detail in enumerate(details):
        text, share = f"{use.words}, {detail.words}", float((use.passes & detail.passes)[is_member].mean())
        if share >= TRUE_OF and len(text.split()) <= MOST_WORDS:
            also_true_of = detail.passes[in_others].mean() if in_others.any() else 0
            # A name that is barely true would soon have to go.
            cost = rank / len(details) + also_true_of + 4 * (1 - share)
            options.append((cost, Name(text, use.words, f"{use.test}, and {detail.test}", share)))
    options += [
        (10 + number, Name(f"{use.words} {number}", use.words, bare.test, bare.share))
        for number in range(2, namesakes + 1)
    ]
    return {name.text: (cost - 3 * (name.text == earlier), name) for cost, name in options}


def _uses(traits: pd.DataFrame, signal: SignalKind) -> list[Phrase]:
    """From the most telling to the least. The last is true of any group that gets that far."""
    notable = NOTABLE_SWING[signal]
    words = {"steady": "Balanced"} if signal == "flow" else {}
    lower, higher = {"fill": ("Midday dip", "Midday rise"), "flow": ("Daytime outflow", "Daytime inflow")}[
        signal
    ]
    slight, small = _amount(notable / 5, signal), SWINGS[signal][0]
    return [
        *(
            _phrase(words.get(role, role.capitalize()), f"its role is {role}", traits.role == role)
            for role in ROLES[:-1]
        ),
        _phrase(
            lower, f"is {slight} or more lower by day than by night", traits.daytime_gain <= -notable / 5
        ),
        _phrase(
            higher, f"is {slight} or more higher by day than by night", traits.daytime_gain >= notable / 5
        ),
        _phrase("Net loss", f"loses {slight} or more over a day", traits.net_gain <= -notable / 5),
        _phrase("Net gain", f"gains {slight} or more over a day", traits.net_gain >= notable / 5),
        _phrase("Small swings", f"swings by under {_amount(small, signal)}", traits.swing < small),
        Phrase("Mixed use", "no other use is true of the segment", np.ones(len(traits), dtype=bool)),
    ]


def _details(traits: pd.DataFrame, signal: SignalKind) -> list[Phrase]:
    """From the most telling to the least. A trait that is NaN passes no test."""
    _, big, huge = SWINGS[signal]
    fill, swing, hour = traits.mean_fill, traits.swing, traits.morning_h
    is_commuted = traits.role.isin(["residential", "workplace"])
    moves = ~traits.role.isin(["steady", "mixed"])
    notable = NOTABLE_SWING[signal]
    details = [
        _phrase("mostly empty", f"is at most {EMPTY_UP_TO * 100:.0f} % full on average", fill <= EMPTY_UP_TO),
        _phrase("mostly full", f"is at least {FULL_FROM * 100:.0f} % full on average", fill >= FULL_FROM),
        _phrase("often empty", "has no bike for 2 hours a day or more", traits.hours_empty >= 2),
        _phrase("often full", "is 100 % full for 2 hours a day or more", traits.hours_full >= 2),
        _phrase("low stock", "is at most a third full on average", fill <= 1 / 3),
        _phrase("well stocked", "is at least half full on average", fill >= 0.5),
        _phrase("half full", "is 40 % to 60 % full on average", fill.between(0.4, 0.6)),
        _phrase("huge swings", f"swings by {_amount(huge, signal)} or more", swing >= huge),
        _phrase("big swings", f"swings by {_amount(big, signal)} or more", swing >= big),
        _phrase("one-third full", "is 25 % to 42 % full on average", fill.between(0.25, 0.42)),
        _phrase("medium stock", "is a third to two thirds full on average", fill.between(1 / 3, 2 / 3)),
        _phrase("mild swings", f"swings by under {_amount(big, signal)}", moves & (swing < big)),
        _phrase(
            "moderate swings",
            f"swings by {_amount(big / 2, signal)} to {_amount(huge, signal)}",
            swing.between(big / 2, huge),
        ),
        _phrase("early", "has made half its morning's change by 08:20", is_commuted & (hour < 8 + 1 / 3)),
        _phrase("late", "makes half its morning's change after 09:20", is_commuted & (hour > 9 + 1 / 3)),
        _phrase(
            "losing bikes",
            f"loses {_amount(notable, signal)} or more over a day",
            traits.net_gain <= -notable,
        ),
        _phrase(
            "gaining bikes",
            f"gains {_amount(notable, signal)} or more over a day",
            traits.net_gain >= notable,
        ),
        _phrase("busy", "has more trips than the median station", traits.relative_trips > 1),
        _phrase("quiet", "has fewer trips than the median station", traits.relative_trips < 1),
        _phrase("under half full", "is under half full on average", fill < 0.5),
        _phrase("rarely empty", "has no bike for under half an hour a day", traits.hours_empty < 0.5),
    ]
    # Without a capacity, nothing says when a station is full.
    has_docks = traits.has_docks.to_numpy(dtype=bool)
    return [
        replace(each, passes=each.passes & has_docks) if "full" in each.words else each for each in details
    ]


def _phrase(words: str, test: str, passes: pd.Series) -> Phrase:
    return Phrase(words, test, passes.to_numpy(dtype=bool))


def _amount(share: float, signal: SignalKind) -> str:
    return f"{100 * share:.0f} % of its {'docks' if signal == 'fill' else 'daily trips'}"
