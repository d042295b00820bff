-- The analysed days on which the trips of each of the $stations are known.
SELECT station, day
FROM (
    SELECT DISTINCT station_id, day
    FROM station_series
    WHERE net_flow NOT NULL AND day IN (SELECT day FROM analysis_days WHERE has_flow)
)
JOIN stations USING (station_id)
JOIN $stations USING (station_id)
WHERE day BETWEEN first_day AND last_day
