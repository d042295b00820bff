-- The stations of either analysis, numbered, with their later names and the most bikes that they had.
WITH listed AS (
    SELECT station_id, coalesce(later.name, earlier.name) AS name
    FROM after.stations AS later FULL JOIN before.stations AS earlier USING (station_id)
),
stocks AS (
    SELECT station_id, max(bikes) AS most_bikes
    FROM (SELECT station_id, bikes FROM before.station_series UNION ALL SELECT station_id, bikes FROM after.station_series)
    GROUP BY station_id
)
SELECT *, row_number() OVER (ORDER BY station_id) - 1 AS station_number
FROM listed LEFT JOIN stocks USING (station_id)
ORDER BY station_id
