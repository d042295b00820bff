-- The stations whose data begins a week or more into the period, or ends a week or more before its end.
-- One that only ever received trips is a neighbouring network's.
SELECT if(last_day <= period_end - 7, 'silent', 'new') AS change, station_id, label AS name
FROM station_overview
CROSS JOIN (SELECT min(day) AS period_start, max(day) AS period_end FROM analysis_days)
LEFT JOIN (
    SELECT station_id, sum(departures) AS departures FROM station_series WHERE day IN (SELECT day FROM analysis_days) GROUP BY station_id
) USING (station_id)
WHERE (first_day BETWEEN period_start + 7 AND period_end OR last_day BETWEEN period_start AND period_end - 7)
    AND (departures > 0 OR minutes_empty IS NOT NULL)
ORDER BY change, departures DESC, station_id
