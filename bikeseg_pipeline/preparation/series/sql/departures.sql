-- Where among the $stations and when each trip of the $days begins.
SELECT station, epoch_us(started_at) AS time
FROM trips JOIN $stations ON station_id = start_station_id
WHERE day IN (FROM $days)
