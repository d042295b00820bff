"""Readings and trips, each once and under its station's id, and the account of all other rows."""

RANK = 3
