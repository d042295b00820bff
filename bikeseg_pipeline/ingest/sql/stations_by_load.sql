-- The stations of each load from $first_file_id on, and as load 0, those that the network had before or has $read_again.
WITH observed AS (
    SELECT load_id, station_id, name, lat, lon, first_seen, last_seen FROM station_observations
    UNION ALL
    -- Trips may know a listed station by another of its ids.
    SELECT load_id, unnest(list_distinct([station_id, short_name, legacy_id])), name, lat, lon, NULL, NULL
    FROM raw_stations JOIN source_files USING (file_id)
)
SELECT
    if(load_id < $first_file_id OR load_id IN $read_again::INTEGER[], 0, load_id) AS load_id,
    ltrim(station_id, '0') AS id,
    lower(name) AS name,
    any_value(lat) AS lat,
    any_value(lon) AS lon,
    min(first_seen) AS first_seen,
    max(last_seen) AS last_seen
FROM observed
GROUP BY ALL
