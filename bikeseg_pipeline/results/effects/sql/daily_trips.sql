-- Each station's trips on the days that meet the condition $on_days.
SELECT day, station_id, count(*) AS slots, sum(departures) AS departures, sum(arrivals) AS arrivals
FROM station_series
WHERE $on_days AND departures NOT NULL
GROUP BY ALL
