-- Each station's arrivals and departures a day, by their position in a ($stations, $days) array.
SELECT
    first_cell + day_offset AS cell,
    sum(arrivals + departures)::FLOAT AS value
FROM enriched_series
JOIN $stations USING (station_id)
JOIN $days USING (day)
GROUP BY cell
HAVING value IS NOT NULL
