"""Station segments: the kinds of station that a network has."""

RANK = 20
