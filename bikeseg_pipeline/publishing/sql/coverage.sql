-- What each day of the period holds: the mean hours of readings of a station that has any, and the trips.
SELECT
    day::VARCHAR AS day,
    stations,
    round(slots_with_status / 3 / nullif(stations, 0), 1) AS hours,
    departures AS trips
FROM series_days SEMI JOIN analysis_days USING (day)
ORDER BY day
