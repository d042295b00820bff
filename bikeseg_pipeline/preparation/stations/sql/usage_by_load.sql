-- How each load uses each id on each day, from the $readings and $trips that count.
WITH used AS (
    SELECT
        day,
        file_id,
        station_id,
        count_if(is_in_service) AS readings,
        min(bikes) FILTER (is_in_service) AS fewest_bikes,
        max(bikes) FILTER (is_in_service) AS most_bikes,
        min(time) FILTER (is_in_service) AS first_seen,
        max(time) FILTER (is_in_service) AS last_seen
    FROM $readings
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT day, file_id, start_station_id AS station_id, count(*) AS departures,
        count_if(start_station_id = end_station_id) AS round_trips, min(started_at) AS first_seen, max(started_at) AS last_seen
    FROM $trips
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT day, file_id, end_station_id AS station_id, count(*) AS arrivals, min(started_at) AS first_seen, max(started_at) AS last_seen
    FROM $trips
    GROUP BY ALL
)
SELECT
    day,
    load_id,
    station_id,
    coalesce(sum(COLUMNS(['readings', 'departures', 'arrivals', 'round_trips'])), 0),
    min(COLUMNS(['fewest_bikes', 'first_seen'])),
    max(COLUMNS(['most_bikes', 'last_seen']))
FROM used JOIN source_files USING (file_id)
WHERE station_id IS NOT NULL
GROUP BY day, load_id, station_id
