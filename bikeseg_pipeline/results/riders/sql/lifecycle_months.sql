-- Each month with riders, as its first `day`: whether it is complete, and digests of all that its lifecycle rests on.
-- A complete month has riders on every day but holidays. At most two days, and not the last, have under a tenth of the
-- median day's trips, and the trips neither begin within the first day nor break off within the last.
WITH days AS (
    SELECT month, day, coalesce(trips, 0) AS trips, median(trips) OVER (PARTITION BY month) AS usual_trips
    FROM (SELECT month, unnest(generate_series(month, last_day(month), INTERVAL 1 DAY))::DATE AS day FROM rider_months)
    LEFT JOIN (SELECT day, sum(rider_trips) AS trips FROM trip_counts WHERE rider_trips > 0 GROUP BY day) USING (day)
),
completeness AS (
    SELECT
        month,
        bool_and(trips > 0 AND (day < last_day(month) OR trips >= usual_trips / 10))
            AND count_if(trips < usual_trips / 10) <= 2
            AND count(trips_until) FILTER (day = last_day(month)) + count(trips_from) FILTER (day = month) = 0 AS is_complete
    FROM days ANTI JOIN holidays USING (day) LEFT JOIN data_days USING (day)
    GROUP BY month
),
digests AS (
    SELECT month, sum(digest) AS segments
    FROM (
        SELECT month, hash(p) AS digest FROM rider_segment_profiles AS p
        UNION ALL SELECT month, hash(digest) FROM rider_analyses
    )
    GROUP BY month
)
SELECT
    month AS day,
    is_complete,
    row_number() OVER by_month - 1 AS earlier_months,
    coalesce(lag(is_complete) OVER by_month AND last_day(lag(month) OVER by_month) + 1 = month, false)
        AS follows_complete_month,
    sum(hash(digest)) OVER by_month AS riders_so_far,
    [segments, lag(segments) OVER by_month] AS segments
FROM rider_months JOIN completeness USING (month) LEFT JOIN digests USING (month)
WINDOW by_month AS (ORDER BY month)
