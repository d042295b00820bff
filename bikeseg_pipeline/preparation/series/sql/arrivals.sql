-- Where among the $stations and when each trip ends, if it does so $on_days.
SELECT station, epoch_us(ended_at) AS time
FROM trips JOIN $stations ON station_id = end_station_id
WHERE $on_days
