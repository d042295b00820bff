-- The largest flow between two stations, or why there are none. Some of its trips may be pooled, and so may a larger one.
SELECT 'Flows', 'skipped: ' || skipped FROM step_records WHERE step = 'count_flows'
UNION ALL
SELECT 'Flows', format(
    if(EXISTS (FROM station_flows WHERE is_pooled), 'largest shown: {} to {}, {:,}+ trips', 'largest: {} to {}, {:,} trips'),
    starts.label, ends.label, trips
)
FROM (
    SELECT start_station_id, end_station_id, sum(trips)::BIGINT AS trips
    FROM station_flows
    WHERE start_station_id <> end_station_id
    GROUP BY ALL
    ORDER BY trips DESC, start_station_id, end_station_id
    LIMIT 1
)
JOIN stations AS starts ON starts.station_id = start_station_id
JOIN stations AS ends ON ends.station_id = end_station_id
