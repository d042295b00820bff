-- How many of the $trips of each day begin, and how many end, at each id.
SELECT day, start_station_id AS station_id, count(*) AS trips FROM $trips GROUP BY ALL
UNION ALL
SELECT day, end_station_id, count(*) FROM $trips GROUP BY ALL
