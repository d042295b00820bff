-- Every day with a reading or a trip, and whether it is among those $with_status and $with_trips.
-- Where trips begin or break off within a day, the hours before or after are not covered if they usually have 12 trips or more.
WITH hours AS (
    SELECT day, hour_start, sum(trips) AS trips FROM trip_counts WHERE day IN (FROM $with_trips) GROUP BY ALL
),
usual AS (
    SELECT hour(hour_start) AS hour, sum(trips) / (SELECT count(*) FROM $with_trips) AS trips FROM hours GROUP BY ALL
),
edges AS (
    SELECT
        day,
        if(day - 1 NOT IN (FROM $with_trips) AND (SELECT sum(trips) FROM usual WHERE hour < hour(first_hour)) >= 12,
            first_hour, NULL) AS trips_from,
        if(day + 1 NOT IN (FROM $with_trips) AND (SELECT sum(trips) FROM usual WHERE hour > hour(last_hour)) >= 12,
            last_hour + INTERVAL 1 HOUR, NULL) AS trips_until
    FROM (
        SELECT day, greatest(min(hour_start), day::TIMESTAMPTZ) AS first_hour, max(hour_start) AS last_hour
        FROM hours GROUP BY day
    )
)
SELECT
    day,
    day IN (FROM $with_status) AS has_status,
    day IN (FROM $with_trips) AS has_trips,
    day IN (SELECT day FROM trip_counts WHERE end_day NOT NULL) AS has_arrivals,
    trips_from,
    trips_until
FROM (SELECT day FROM status_counts UNION SELECT day FROM trip_counts) LEFT JOIN edges USING (day)
ORDER BY day
