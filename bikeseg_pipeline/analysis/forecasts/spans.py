"""How far the forecaster looks back and ahead, and at which columns. Light enough for an idle run."""

SLOT_MINUTES = 20
SLOTS_PER_DAY = 72
# The slots of one forecast.
STEPS = SLOTS_PER_DAY
# All that `predict` reads, and all that `fit` reads.
HISTORY_DAYS = 28
FIT_DAYS = 56
MIN_DAYS = 2
# A station that has been silent for longer gets no forecast.
SILENT_DAYS = 7

MEASURES = ("bikes", "last_bikes", "fill", "minutes_empty", "minutes_full", "departures", "arrivals")
COLUMNS = ("station_id", "slot_start", "is_working_day", *MEASURES)

# The quantiles at the ends of the interval.
LOW, HIGH = 0.1, 0.9
# The bands of horizons, each with its last step.
BANDS = {"to 1 h": 3, "1-3 h": 9, "3-12 h": 36, "12-24 h": STEPS}
