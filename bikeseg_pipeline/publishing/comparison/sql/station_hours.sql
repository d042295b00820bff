-- Each hour of a $series, by the numbers of its station among the $stations and of its day among the $days.
-- A station without docks has no fill, so its bikes count against the most that it had.
SELECT
    station_number,
    day_number,
    hour(timezone($timezone, slot_start)) AS hour,
    avg(coalesce(fill, bikes / nullif(most_bikes, 0))) AS fill,
    3 * avg(departures) AS departures,
    3 * avg(arrivals) AS arrivals
FROM $series
JOIN $stations USING (station_id)
JOIN $days USING (day)
GROUP BY ALL
