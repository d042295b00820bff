-- The starts (0) and ends (1) of trips at the $stations, on the analysed days that have both.
WITH days AS (SELECT day FROM analysis_days WHERE has_flow)
SELECT station, epoch_ms(time) / 1000 AS time, direction::TINYINT AS direction
FROM (
    SELECT start_station_id AS station_id, started_at AS time, 0 AS direction FROM trips WHERE day IN (FROM days)
    UNION ALL
    SELECT end_station_id, ended_at, 1 FROM trips WHERE end_day IN (FROM days)
)
JOIN $stations USING (station_id)
ORDER BY ALL
