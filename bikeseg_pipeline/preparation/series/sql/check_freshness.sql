-- The latest day with data, if it is too long ago. That is no news to a run about a period in the past, nor, unless the
-- limit is set, for an archive: data that was too old already when the warehouse was made.
SELECT max(day) AS latest_day, coalesce($stale_after_days, 45) AS allowed_days
FROM series_days
HAVING current_date - latest_day > allowed_days
    AND $to_day IS NULL
    AND ($stale_after_days NOT NULL OR latest_day + allowed_days >= (SELECT value::DATE FROM warehouse_info WHERE name = 'created_on'))
