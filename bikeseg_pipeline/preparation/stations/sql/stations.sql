-- One row for each station that the $ids stand for. Where ids were joined, the station's own id speaks first.
WITH joined AS (
    SELECT
        CASE WHEN aliases.source_id IS NULL THEN ids.source_id ELSE aliases.station_id END AS station_id,
        ids.*,
        (aliases.source_id IS NULL, ids.last_seen, ids.source_id) AS rank
    FROM $ids AS ids LEFT JOIN station_aliases AS aliases USING (source_id)
)
SELECT
    station_id,
    coalesce(arg_max(name, rank), station_id) AS name,
    arg_max(lat, rank) AS lat,
    arg_max(lon, rank) AS lon,
    arg_max(capacity, rank) AS capacity,
    arg_max(zone, rank) AS zone,
    min(first_seen)::DATE AS first_day,
    max(last_seen)::DATE AS last_day
FROM joined
WHERE station_id IS NOT NULL
GROUP BY station_id
ORDER BY station_id
