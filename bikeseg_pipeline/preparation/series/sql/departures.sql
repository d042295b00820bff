-- Where among the $stations and when each trip $on_days begins.
SELECT station, epoch_us(started_at) AS time
FROM trips JOIN $stations ON station_id = start_station_id
WHERE $on_days
