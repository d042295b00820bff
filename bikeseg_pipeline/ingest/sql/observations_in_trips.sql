-- Each station at either end of some typed $rows of trips, month by month and under each of its names.
-- Some operators give the bike's position rather than the dock's, so positions are averaged in cells of about 100 m.
WITH ends AS (
    SELECT load_id, day, start_station_id AS station_id, start_name AS name, start_lat AS lat, start_lon AS lon, started_at
    FROM $rows WHERE fault IS NULL
    UNION ALL
    SELECT load_id, day, end_station_id, end_name, end_lat, end_lon, started_at
    FROM $rows WHERE fault IS NULL
)
SELECT
    load_id,
    station_id,
    name,
    avg((lat * 1e7)::BIGINT) / 1e7 AS lat,
    avg((lon * 1e7)::BIGINT) / 1e7 AS lon,
    NULL::DOUBLE AS capacity,
    min(started_at) AS first_seen,
    max(started_at) AS last_seen,
    hash(floor(ends.lat * 1000), floor(ends.lon * 1000)) AS cell,
    bit_or(1::BIGINT << (day(day) - 1)) AS day_bits,
    count(*) AS rows
FROM ends
WHERE station_id IS NOT NULL
GROUP BY load_id, station_id, name, cell, date_trunc('month', day)
