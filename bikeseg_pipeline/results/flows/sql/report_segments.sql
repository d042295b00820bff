-- The trips between segments in each view, and their median minutes where the view has a single row of them.
SELECT
    CASE is_working_day WHEN true THEN 'working' WHEN false THEN 'off' ELSE 'all' END || ' ' || coalesce(day_part, 'all') AS view,
    start_segment_id,
    end_segment_id,
    sum(trips)::BIGINT AS trips,
    if(count(*) = 1, any_value(median_minutes), NULL) AS minutes
FROM segment_flows
WHERE NOT is_pooled
GROUP BY start_segment_id, end_segment_id, CUBE (is_working_day, day_part)
HAVING day_part IS DISTINCT FROM 'other'
ORDER BY ALL
