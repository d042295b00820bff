-- The analysed days' $supply at the $stations.
SELECT station, epoch_ms(time) / 1000 AS time, bikes, coalesce(free, $unlimited)::SMALLINT AS free
FROM $supply JOIN $stations USING (station_id)
ORDER BY station, time
