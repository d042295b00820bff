"""Hourly weather, from files and from a service."""

RANK = 4
