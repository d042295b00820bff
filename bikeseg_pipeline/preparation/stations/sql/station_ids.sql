-- Each id in the files, with its latest name and place. A station list outranks status and trip files.
WITH claims AS (
    SELECT source_id AS station_id, name, lat, lon, capacity, NULL AS zone, first_seen, last_seen,
        (false, last_seen, length(name), name, lat, capacity) AS rank
    FROM source_station_days
    WHERE first_seen NOT NULL
    UNION ALL
    SELECT station_id, name, lat, lon, capacity, zone, NULL, NULL,
        (true, coalesce(day, DATE '9999-01-01')::TIMESTAMPTZ, file_id::BIGINT, NULL, row_number::DOUBLE, NULL)
    FROM raw_stations
    WHERE replaced_by IS NULL
)
SELECT
    station_id AS source_id,
    arg_max(name, rank) FILTER (name <> station_id) AS name,
    arg_max(lat, rank) AS lat,
    arg_max(lon, rank) AS lon,
    arg_max(capacity, rank) AS capacity,
    arg_max(zone, rank) AS zone,
    min(first_seen) AS first_seen,
    max(last_seen) AS last_seen
FROM claims
GROUP BY station_id
ORDER BY station_id
