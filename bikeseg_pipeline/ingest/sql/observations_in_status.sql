-- Each station in service among some typed $rows of readings, month by month, under each name and at each position.
SELECT
    load_id,
    station_id,
    name,
    lat,
    lon,
    arg_max(coalesce(capacity, bikes + nullif(docks, 0)), time) AS capacity,
    min(time) AS first_seen,
    max(time) AS last_seen,
    NULL::UBIGINT AS cell,
    bit_or(day_bit) AS day_bits,
    count(*) AS rows
FROM $rows
GROUP BY load_id, station_id, name, lat, lon, month, is_in_service
HAVING bool_or(is_in_service)  -- A WHERE would make Arrow copy the rows.
