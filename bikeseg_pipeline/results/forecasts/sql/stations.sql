-- The stations that were known at $until, with the docks of their last $readings by then.
SELECT station_id, coalesce(readings.capacity, stations.capacity) AS capacity, lat, lon, segment_id, least(last_day, $until::DATE) AS last_day
FROM stations
LEFT JOIN $readings AS readings USING (station_id)
LEFT JOIN station_segments USING (station_id)
WHERE first_day <= $until::DATE
ORDER BY station_id
