"""Where trips go: from station to station, and from segment to segment."""

RANK = 34
