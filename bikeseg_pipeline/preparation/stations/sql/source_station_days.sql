-- Each id on each of the $days, from the rows that count. A row after the $latest time does not.
WITH trips AS NOT MATERIALIZED (
    FROM trip_rows
    WHERE day IN (FROM $days) AND replaced_by IS NULL AND coalesce(ended_at, started_at) <= $latest
),
used AS (
    SELECT day, load_id, station_id, count_if(is_in_service) AS readings, 0 AS departures, 0 AS arrivals,
        min(time) FILTER (is_in_service) AS first_seen, max(time) FILTER (is_in_service) AS last_seen
    FROM raw_status JOIN source_files USING (file_id)
    WHERE day IN (FROM $days) AND replaced_by IS NULL AND time <= $latest
    GROUP BY day, load_id, station_id
    UNION ALL
    SELECT day, load_id, start_station_id, 0, count(*), 0, min(started_at), max(started_at)
    FROM trips JOIN source_files USING (file_id) GROUP BY day, load_id, start_station_id
    UNION ALL
    SELECT day, load_id, end_station_id, 0, 0, count(*), min(started_at), max(started_at)
    FROM trips JOIN source_files USING (file_id) GROUP BY day, load_id, end_station_id
),
totals AS (
    SELECT day, station_id, sum(COLUMNS(['readings', 'departures', 'arrivals'])),
        min(first_seen) AS first_seen, max(last_seen) AS last_seen
    FROM used
    WHERE station_id IS NOT NULL
    GROUP BY ALL
),
described AS (
    SELECT
        day,
        station_id,
        arg_max(name, rank) FILTER (name <> station_id) AS name,
        arg_max(COLUMNS(['lat', 'lon', 'capacity']), rank)
    FROM (
        SELECT day, station_id, name, lat, lon, capacity, (seen.last_seen, length(name), name, lat, capacity) AS rank
        FROM used JOIN station_observations AS seen USING (load_id, station_id)
        WHERE seen.first_seen <= used.last_seen AND used.first_seen <= seen.last_seen
            AND coalesce(name, lat::VARCHAR, capacity::VARCHAR) NOT NULL
    )
    GROUP BY day, station_id
)
SELECT * RENAME (station_id AS source_id) FROM totals LEFT JOIN described USING (day, station_id)
