-- The $trips by their first and last day, and the hour in which they begin.
SELECT
    day,
    end_day,
    max(file_id) AS last_file_id,
    count(*) AS trips,
    count(rider_id) AS rider_trips,
    sum(hash(started_at, ended_at, start_station_id, end_station_id, rider_id, ticket_id)) AS checksum,
    make_timestamptz(hour * 3_600_000_000) AS hour_start
FROM (SELECT *, epoch_us(started_at) // 3_600_000_000 AS hour FROM $trips)
GROUP BY day, end_day, hour
