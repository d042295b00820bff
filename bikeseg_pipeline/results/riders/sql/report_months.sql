-- The latest $months that have rider segments, with the riders in them, and the others unless they are too few.
SELECT
    month,
    segmented AS riders,
    if(everyone - segmented >= (settings ->> 'min_riders')::INTEGER, everyone - segmented, NULL) AS others
FROM (SELECT month, sum(riders) AS segmented FROM rider_segment_profiles GROUP BY month)
JOIN (SELECT month, riders AS everyone, settings FROM rider_analyses) USING (month)
ORDER BY month DESC
LIMIT $months
