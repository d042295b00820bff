"""Demand, lost trips, targets, plans and dock advice, from one model: a station as a queue of bikes."""
