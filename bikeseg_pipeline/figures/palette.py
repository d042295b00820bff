"""The charts' colours, from Okabe and Ito's and Paul Tol's schemes for colour-blind readers.

A meaning has one colour throughout: a residential segment and a residential bicluster are both blue, and
wine always means a lack of bikes. Segments also differ in shape, so none is told by colour alone.
"""

from itertools import chain, cycle
from typing import Any

BLUE, SKY, INDIGO = "#0072b2", "#56b4e9", "#332288"
VERMILION, ORANGE, SAND = "#d55e00", "#e69f00", "#ddcc77"
GREEN, WINE, PINK, OLIVE, GREY = "#009e73", "#882255", "#cc79a7", "#999933", "#9aa1a9"

COLOURS = {
    "empty": WINE,
    "full": GREEN,
    "none": GREY,
    "rain": SKY,
    "chosen": VERMILION,
    "ink": "#1c2430",
    "muted": "#5b6573",
    "faint": "#bfc3c9",
    "rule": "#e6e5e1",
    "paper": "#f7f6f3",
    "land": "#e9e9e5",
}
WEEK_SCALE = ["#f4f3ef", "#b9c7d9", "#5a74a0", "#1c2450"]
DAY_COLOURS = [WEEK_SCALE[2], ORANGE, OLIVE, PINK, INDIGO]
STAGE_COLOURS = {"retained": WEEK_SCALE[2], "returning": SKY, "new": SAND, "lapsed": VERMILION}
BICLUSTER_TYPES = {
    "residential": BLUE,
    "working": VERMILION,
    "weekend or night life": PINK,
    "always full": GREEN,
    "always empty": WINE,
    "well stocked": "#6fb99f",
    "low on bikes": "#b98a9f",
    "draining": SKY,
    "filling": ORANGE,
    "steady": OLIVE,
    "mixed": GREY,
}
# Days without a common movement are the commonest and say least, so in the mosaic they recede.
MOSAIC_TYPES = BICLUSTER_TYPES | {
    "steady": "#e7e6c3",
    "mixed": "#dfe3e8",
    "well stocked": "#bfe3d5",
    "low on bikes": "#ecd9e1",
}
PLACES = {
    **{use: [BLUE, SKY, INDIGO] for use in ("Residential", "Midday dip", "Daytime outflow")},
    **{use: [VERMILION, ORANGE] for use in ("Workplace", "Midday rise", "Daytime inflow")},
    **{place: [PINK] for place in ("Night life", "Leisure")},
    **{place: [GREEN] for place in ("Collects bikes", "Net gain")},
    **{place: [WINE] for place in ("Loses bikes", "Net loss")},
    **{place: [OLIVE, SAND] for place in ("Steady", "Balanced", "Small swings", "Mixed use")},
    "All stations": [BLUE],
    "Outliers": [GREY],
}
SPARE = [INDIGO, OLIVE, ORANGE, SKY, PINK, SAND, GREEN, VERMILION, BLUE, WINE]
SHAPES = ["circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x"]


def add_colours(segments: list[dict[str, Any]]) -> None:
    """The first segments of each place get its own colours, and the others what is left."""
    taken: set[str] = set()
    for segment in segments:
        colour = next((own for own in PLACES.get(segment["place"], []) if own not in taken), None)
        segment["colour"] = colour
        taken |= {colour} if colour else set()
    spare = chain((colour for colour in SPARE if colour not in taken), cycle(SPARE))
    looks = set()
    for first, segment in enumerate(segments):
        colour = segment["colour"] = segment["colour"] or next(spare)
        # Once the colours are used up, those that share one must differ in shape.
        shapes = [SHAPES[(first + step) % len(SHAPES)] for step in range(len(SHAPES))]
        segment["shape"] = next((shape for shape in shapes if (colour, shape) not in looks), shapes[0])
        looks.add((colour, segment["shape"]))
