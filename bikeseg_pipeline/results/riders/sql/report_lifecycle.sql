-- The lifecycle of the latest $months. A row's `name` and `size` are its group's, for the lapsed in the month before.
WITH rows AS (
    SELECT *, if(stage = 'lapsed', date_trunc('month', month - 1)::DATE, month) AS group_month
    FROM rider_lifecycle
    QUALIFY dense_rank() OVER (ORDER BY month DESC) <= $months
),
limits AS (
    SELECT month, (settings ->> 'min_trips')::INTEGER AS min_trips, (settings ->> 'min_riders')::INTEGER AS min_riders
    FROM rider_analyses
),
light AS (
    SELECT month AS group_month, 'light' AS rider_group, count(*) AS size
    FROM rider_features JOIN limits USING (month)
    WHERE weekday_trips + weekend_trips < min_trips
    GROUP BY month
)
SELECT rows.*, name, coalesce(profiles.riders, light.size) AS size, min_trips, min_riders
FROM rows
JOIN limits USING (month)
LEFT JOIN light USING (group_month, rider_group)
LEFT JOIN rider_segment_profiles AS profiles ON profiles.month = group_month AND profiles.segment_id = rows.segment_id
ORDER BY rows.month, rider_group = 'pooled', size DESC, rider_group, rows.segment_id, stage
