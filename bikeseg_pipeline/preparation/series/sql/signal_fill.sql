-- Each slot's fill. A station with one of the $scales has none of its own.
SELECT station_id, day, hour, minute, CASE WHEN scale IS NULL THEN fill WHEN bikes > scale THEN 1 ELSE bikes / scale END AS value
FROM enriched_series
LEFT JOIN $scales USING (station_id)
