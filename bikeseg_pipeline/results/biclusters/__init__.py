"""Biclusters: sets of stations that follow one curve on a set of days."""

RANK = 40
