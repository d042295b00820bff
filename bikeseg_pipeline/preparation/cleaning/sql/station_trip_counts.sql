-- How many of the $trips of each day begin or end at each station.
SELECT day, station_id, sum(trips) AS trips
FROM (
    SELECT day, start_station_id AS station_id, count(*) AS trips FROM $trips GROUP BY ALL
    UNION ALL
    SELECT day, end_station_id, count(*) FROM $trips GROUP BY ALL
)
WHERE station_id NOT NULL
GROUP BY ALL
