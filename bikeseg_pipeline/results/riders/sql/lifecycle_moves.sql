-- All riders so far, counted by their group in the month before $month and in it. Light riders have under $min_trips.
WITH groups AS NOT MATERIALIZED (
    SELECT
        month,
        rider_id,
        coalesce(segment_id::VARCHAR, if(weekday_trips + weekend_trips < $min_trips, 'light', 'excluded')) AS name
    FROM rider_features LEFT JOIN rider_segments USING (month, rider_id)
),
earlier AS (SELECT DISTINCT rider_id FROM rider_features WHERE month < $month)
SELECT
    coalesce(before.name, if(earlier.rider_id IS NULL, 'unseen', 'away')) AS before,
    coalesce(now.name, 'away') AS now,
    count(*) AS riders
FROM earlier
LEFT JOIN (FROM groups WHERE month = date_trunc('month', $month - 1)) AS before ON before.rider_id = earlier.rider_id
FULL JOIN (FROM groups WHERE month = $month) AS now ON now.rider_id = earlier.rider_id
GROUP BY 1, 2
