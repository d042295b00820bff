-- Each change in the capacity that the lists give a station. An undated list holds for all time.
WITH listed AS (
    SELECT station_id, day, arg_max(capacity, (file_id, row_number)) AS capacity
    FROM raw_stations
    WHERE capacity IS NOT NULL AND replaced_by IS NULL
    GROUP BY ALL
)
SELECT
    station_id,
    CASE WHEN lag(capacity) OVER history IS NULL THEN DATE '1900-01-01' ELSE day END AS since,
    capacity
FROM listed
WINDOW history AS (PARTITION BY station_id ORDER BY day NULLS FIRST)
QUALIFY capacity IS DISTINCT FROM lag(capacity) OVER history
