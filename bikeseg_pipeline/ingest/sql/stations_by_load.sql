-- The stations of each load from $first_file_id on, and as load 0, those that the network had before or has $read_again.
WITH observed AS (
    SELECT load_id, station_id, name, lat, lon, first_seen, last_seen FROM station_observations
    UNION ALL
    -- Trips may know a listed station by another of its ids.
    SELECT load_id, unnest(list_distinct([station_id, short_name, legacy_id])), name, lat, lon, NULL, NULL
    FROM raw_stations JOIN source_files USING (file_id)
),
spans AS (
    SELECT load_id, path, min(first_seen)::DATE AS first_day, max(last_seen)::DATE AS last_day
    FROM observed JOIN (SELECT DISTINCT load_id, path FROM source_files) USING (load_id)
    WHERE path IN (SELECT path FROM source_files WHERE file_id >= $first_file_id)
    GROUP BY ALL
),
-- A version that is corrected, or is about to be by a list or by rows of the same days, may have had the wrong stations.
doubtful AS (
    SELECT old.load_id
    FROM spans AS old JOIN spans AS new USING (path)
    WHERE old.load_id < $first_file_id AND new.load_id >= $first_file_id
        AND coalesce(old.first_day <= new.last_day AND new.first_day <= old.last_day, true)
    UNION
    SELECT load_id FROM source_files JOIN file_versions USING (file_id) WHERE is_corrected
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
WHERE load_id NOT IN (FROM doubtful)
GROUP BY ALL
