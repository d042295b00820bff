"""The network day by day against what was expected, and the effects of weather and holidays."""

RANK = 32
