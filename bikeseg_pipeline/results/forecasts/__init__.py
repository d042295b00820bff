"""Each station's next 24 hours, and how well such forecasts have done."""

RANK = 16
