-- The stations in use on the analysed days, numbered from 0.
SELECT
    (row_number() OVER (ORDER BY station_id) - 1)::INTEGER AS station,
    station_id,
    nullif(capacity, 0) AS capacity,
    lat,
    lon,
    segment_id AS segment
FROM stations LEFT JOIN station_segments USING (station_id)
WHERE first_day <= (SELECT max(day) FROM analysis_days) AND last_day >= (SELECT min(day) FROM analysis_days)
