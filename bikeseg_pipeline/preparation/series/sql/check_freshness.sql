-- The latest day with data, if it is too long ago. That is no news to a run about a period in the past.
SELECT max(day) AS latest_day, $stale_after_days AS stale_after_days
FROM series_days
HAVING current_date - latest_day > $stale_after_days AND $to_day IS NULL
