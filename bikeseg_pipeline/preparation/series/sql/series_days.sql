-- What each of the $days holds.
SELECT
    day,
    count(DISTINCT station_id) FILTER (minutes_known > 0 OR departures > 0 OR arrivals > 0) AS stations,
    count(minutes_known) AS slots_with_status,
    count(net_flow) AS slots_with_flow,
    sum(departures) AS departures,
    sum(arrivals) AS arrivals
FROM station_series
WHERE day IN (FROM $days)
GROUP BY day
