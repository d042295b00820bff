"""Rider segments, month by month."""

RANK = 50
