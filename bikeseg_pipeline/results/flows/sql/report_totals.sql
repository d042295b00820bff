-- The period's trips, those that the map and the matrix cannot show, and how the step ran.
FROM (
    SELECT sum(trips)::BIGINT AS trips, coalesce(sum(trips) FILTER (is_pooled), 0)::BIGINT AS pooled FROM station_flows
), (
    SELECT coalesce(sum(trips) FILTER (is_pooled), 0)::BIGINT AS unassigned FROM segment_flows
), (
    SELECT count(*) > 0 AS has_merged_parts
    FROM (SELECT day_part FROM station_flows UNION ALL SELECT day_part FROM segment_flows)
    WHERE day_part = 'other'
), (
    SELECT any_value(skipped) AS skipped, any_value(settings ->> '$."riders.min_riders"') AS min_riders
    FROM step_records
    WHERE step = 'count_flows'
)
