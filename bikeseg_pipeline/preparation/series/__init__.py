"""The 20-minute series, and the days of it that the analyses cover."""

RANK = 5
