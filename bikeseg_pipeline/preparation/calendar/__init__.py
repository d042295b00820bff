"""Sunrise, sunset and public holidays."""

RANK = 4
