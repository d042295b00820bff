-- The trips $on_days, $first to $last, as numbers; -1 is unknown. Two riders who share a hash count as one, which
-- errs towards pooling. Local time is looked up by quarter-hour, as converting every trip's time costs far more.
WITH quarters AS (
    SELECT epoch_us(time) // 900_000_000 AS quarter, hour(time)::UTINYINT AS hour
    FROM range(($first - 1)::TIMESTAMPTZ, ($last + 2)::TIMESTAMPTZ, INTERVAL 15 MINUTE) AS q(time)
)
SELECT
    coalesce(starts.station, $no_station)::INTEGER AS start,
    coalesce(ends.station, $no_station)::INTEGER AS "end",
    hour,
    if(rider_id IS NULL, -1, (hash(rider_id) >> 33)::INTEGER) AS rider,
    if(duration_min IS NULL, -1, least(60 * duration_min, 2e9)::INTEGER) AS seconds
FROM trips
LEFT JOIN quarters ON quarter = epoch_us(started_at) // 900_000_000
LEFT JOIN $stations AS starts ON starts.station_id = start_station_id
LEFT JOIN $stations AS ends ON ends.station_id = end_station_id
WHERE $on_days
