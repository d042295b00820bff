-- The network's measures on each of the $days of a $series. A day that is mostly unknown has none from readings.
WITH station_days AS (
    SELECT
        day,
        -- A station that is out of service for half the day counts half.
        sum(minutes_known) / nullif(max(sum(minutes_known)) OVER (PARTITION BY day), 0) AS presence,
        avg(bikes) AS bikes,
        count(bikes) / 3 * avg(abs(bikes - bikes_1h_before)) AS bike_changes,
        sum(minutes_known) AS minutes_known,
        sum(minutes_empty) AS minutes_empty,
        sum(minutes_full) AS minutes_full,
        sum(departures) AS departures,
        sum(arrivals + departures) AS trips
    FROM $series
    GROUP BY day, station_id
),
totals AS (
    SELECT
        day,
        sum(presence) AS stations_read,
        sum(presence * bikes) AS bikes,
        sum(bike_changes) AS bike_changes,
        count_if(trips > 0) AS stations_used,
        sum(COLUMNS('^(minutes_|departures)'))
    FROM station_days
    GROUP BY day
),
judged AS (
    SELECT *, has_status AND minutes_known >= median(nullif(minutes_known, 0)) OVER () / 2 AS is_read
    FROM $days JOIN totals USING (day)
)
SELECT
    is_working_day,
    if(is_read, bikes, NULL) AS docked_bikes,
    if(is_read, stations_read, NULL) AS stations_in_service,
    if(has_flow, stations_used, NULL) AS stations_with_trips,
    if(has_flow, departures, NULL) AS trips,
    if(is_read, bike_changes, NULL) AS bike_changes,
    if(is_read, 1440 * minutes_empty / minutes_known, NULL) AS minutes_empty,
    if(is_read, 1440 * minutes_full / minutes_known, NULL) AS minutes_full
FROM judged
ORDER BY day
