-- The stations whose demand is known, each with its latest $supply, if any, and its rates by kind of day and hour.
SELECT
    station_id,
    name,
    label,
    lat,
    lon,
    time,
    bikes,
    free,
    greatest(usable_docks, bikes + free - dead_docks) AS docks,
    stuck_bikes,
    is_frozen,
    cells,
    pickups,
    returns
FROM (
    SELECT station_id, list(24 * is_working_day::INTEGER + hour) AS cells, list(pickups) AS pickups, list(returns) AS returns
    FROM station_demand
    GROUP BY station_id
)
JOIN station_docks USING (station_id)
JOIN stations USING (station_id)
LEFT JOIN $supply USING (station_id)
ORDER BY station_id
