-- Moves the stored rows of format 1 to where format 2 keeps them. New tables and columns are added afterwards.

-- The trips stay as they were read. What cleaning thinks of them moves to tables of its own.
DROP VIEW trips;
CREATE TABLE left_out_trips AS
SELECT file_id, row_number, day, NULL::VARCHAR AS reason FROM raw_trips WHERE NOT is_kept;
CREATE TABLE trip_counts AS
SELECT day, end_day, max(file_id) AS last_file_id FROM raw_trips WHERE is_kept GROUP BY ALL;
ALTER TABLE raw_trips DROP COLUMN is_kept;
ALTER TABLE raw_trips RENAME TO trip_rows;

CREATE TABLE read_faults AS SELECT file_id, reason, rows, first_row FROM rejected_rows WHERE stage = 'read';
ALTER TABLE station_sightings RENAME TO station_observations;

-- Format 1 marked a removed file by forgetting its digest.
CREATE TABLE known_files AS
SELECT path, signature, digest, digest IS NULL AS is_removed, refused_under FROM seen_files;

-- Format 1 passed over GBFS's vehicle types. Such files get another try, as refused ones do.
UPDATE known_files SET refused_under = 'format 1'
WHERE path IN (SELECT path FROM source_files WHERE reason = 'it is a GBFS feed of something other than stations');

CREATE TABLE file_versions AS
SELECT
    file_id,
    if(load_id = latest_load_id, digest, NULL) AS digest,
    false AS is_corrected,
    false AS is_outdated
FROM (SELECT *, max(load_id) OVER (PARTITION BY path) AS latest_load_id FROM source_files)
LEFT JOIN seen_files USING (path)
WHERE state = 'loaded';

-- Every day with raw rows, or with rows made from raw rows that have since gone, is to be computed once more.
CREATE TABLE table_versions AS
WITH derived AS (SELECT day FROM series_days UNION SELECT day FROM pending_days)
SELECT 'raw_status' AS table_name, day, 'format 1' AS version FROM (SELECT day FROM raw_status UNION FROM derived)
UNION ALL SELECT 'trip_rows', day, 'format 1' FROM (SELECT day FROM trip_rows UNION FROM derived)
UNION ALL SELECT DISTINCT 'raw_weather', day, 'format 1' FROM raw_weather
UNION ALL SELECT DISTINCT 'weather', day, 'format 1' FROM weather
UNION ALL SELECT 'sun_times', day, 'format 1' FROM sun_times
UNION ALL SELECT 'station_series', day, 'format 1' FROM series_days;

CREATE TABLE network_place AS
SELECT (value ->> 0)::DOUBLE AS lat, (value ->> 1)::DOUBLE AS lon FROM warehouse_info WHERE name = 'place';

DELETE FROM warehouse_info WHERE name NOT IN ('format_version', 'timezone');
INSERT INTO warehouse_info SELECT 'next_file_id', coalesce(max(file_id), 0) + 1 FROM source_files;
DROP TABLE seen_files;
DROP TABLE sighting_totals;
DROP TABLE trip_days;
DROP TABLE pending_days;
DROP TABLE settled_days;
