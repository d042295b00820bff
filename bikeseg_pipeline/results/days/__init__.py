"""Kinds of days, and the unusual days that stay out of the stations' typical days."""

RANK = 15
