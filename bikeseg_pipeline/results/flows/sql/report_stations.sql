-- The largest $flows between two stations in each view, such as `working morning` or `all all`. Medians cannot be added
-- up, so a flow has that of its largest row.
WITH flows AS NOT MATERIALIZED (
    SELECT *, if(is_working_day, 'working', 'off') AS kind FROM station_flows WHERE start_station_id <> end_station_id
),
totals AS (
    SELECT coalesce(kind, 'all') AS kind, coalesce(day_part, 'all') AS day_part, start_station_id, end_station_id, sum(trips) AS trips
    FROM flows
    GROUP BY start_station_id, end_station_id, CUBE (flows.kind, flows.day_part)
),
largest AS (
    SELECT kind, day_part, unnest(min_by({start_station_id: start_station_id, end_station_id: end_station_id, trips: trips},
        (-trips, start_station_id, end_station_id), $flows), recursive := true)
    FROM totals
    WHERE day_part <> 'other'
    GROUP BY kind, day_part
)
SELECT
    largest.kind || ' ' || largest.day_part AS view,
    start_station_id,
    end_station_id,
    largest.trips::BIGINT AS trips,
    first(median_minutes ORDER BY flows.trips DESC, flows.kind, flows.day_part) AS minutes
FROM largest JOIN flows USING (start_station_id, end_station_id)
WHERE largest.kind IN ('all', flows.kind) AND largest.day_part IN ('all', flows.day_part)
GROUP BY ALL
ORDER BY view, trips DESC, start_station_id, end_station_id
