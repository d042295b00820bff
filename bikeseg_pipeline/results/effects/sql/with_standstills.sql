-- The stations' days, and their trips on the $standstills. The stations then open are those of the day before.
WITH ends AS (
    SELECT day, unnest([start_station_id, end_station_id]) AS station_id, unnest([true, false]) AS is_start
    FROM trips
    WHERE day IN (FROM $standstills)
),
open AS (
    SELECT standstills.day, station_id
    FROM $standstills AS standstills
    ASOF JOIN (SELECT DISTINCT day AS before FROM station_days) ON standstills.day > before
    JOIN station_days ON station_days.day = before
)
FROM station_days
UNION ALL BY NAME
SELECT day, station_id, 72 AS slots, count(*) FILTER (is_start) AS departures, count(*) FILTER (NOT is_start) AS arrivals
FROM open FULL JOIN (FROM ends WHERE station_id NOT NULL) USING (day, station_id)
GROUP BY day, station_id
