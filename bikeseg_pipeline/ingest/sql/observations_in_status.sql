-- Each station in service among some typed $rows of readings, month by month and under each of its names.
SELECT
    load_id,
    station_id,
    name,
    arg_max(lat, time) AS lat,
    arg_max(lon, time) AS lon,
    arg_max(coalesce(capacity, bikes + nullif(docks, 0)), time) AS capacity,
    min(time) AS first_seen,
    max(time) AS last_seen
FROM $rows
WHERE fault IS NULL AND is_in_service
GROUP BY load_id, station_id, name, date_trunc('month', day)
