"""When stations and segments need bikes or docks."""

RANK = 30
