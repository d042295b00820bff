"""Demand and lost trips, and what to do about them: targets, the crew's sheet and dock advice."""

RANK = 15
