"""When stations and segments need bikes or docks, and what changes that."""

RANK = 30
