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
    bit_or(1::BIGINT << (day(day) - 1)) AS day_bits,
    count(*) AS rows
FROM $rows
WHERE fault IS NULL AND is_in_service
GROUP BY load_id, station_id, name, lat, lon, date_trunc('month', day)
