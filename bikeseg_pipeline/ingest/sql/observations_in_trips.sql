-- Each station among some $rows, one for either end of a trip, month by month and under each of its names.
-- Some operators give the bike's position rather than the dock's, so positions are averaged in cells of about 100 m.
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
    bit_or(day_bit) AS day_bits,
    count(*) AS rows
FROM $rows AS ends
GROUP BY load_id, station_id, name, cell, month
HAVING count(station_id) > 0  -- A WHERE would make Arrow copy the rows.
