-- Every day with a reading or a trip, and whether it is among those $with_status and $with_trips.
SELECT
    day,
    day IN (FROM $with_status) AS has_status,
    day IN (FROM $with_trips) AS has_trips,
    day IN (SELECT day FROM trip_counts WHERE end_day NOT NULL) AS has_arrivals
FROM (SELECT day FROM status_counts UNION SELECT day FROM trip_counts)
ORDER BY day
