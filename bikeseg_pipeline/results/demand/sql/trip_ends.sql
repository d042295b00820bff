-- The starts (0) and ends (1) of trips at the $stations, on the analysed days that have both.
-- Each is one number, which sorts by station, time since $origin_ms, and direction.
WITH days AS (SELECT day FROM analysis_days WHERE has_flow)
SELECT (station::BIGINT << $station_shift) + 2 * (epoch_ms(time) - $origin_ms) + direction AS key
FROM (
    SELECT start_station_id AS station_id, started_at AS time, 0 AS direction FROM trips WHERE day IN (FROM days)
    UNION ALL
    SELECT end_station_id, ended_at, 1 FROM trips WHERE end_day IN (FROM days)
)
JOIN $stations USING (station_id)
