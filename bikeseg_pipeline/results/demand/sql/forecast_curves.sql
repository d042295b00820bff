-- Each station's forecast bikes, at the middle of each slot in seconds since 1970.
SELECT station_id, list(epoch(slot_start) + 600 ORDER BY slot_start), list(bikes ORDER BY slot_start)
FROM forecasts
WHERE bikes NOT NULL
GROUP BY station_id
