"""Each station with what the other answers say of it: as one table, and as the report's map."""

RANK = 10
