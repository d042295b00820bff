-- Each station's last reading up to $until, around the last day before that with readings of many stations.
WITH latest AS (
    SELECT max(day) AS day
    FROM status_counts
    WHERE day <= $until::DATE AND station_hours >= (SELECT count(*) FROM station_docks) / 4
)
SELECT unnest(arg_max(status, time))
FROM status
WHERE day BETWEEN (SELECT day - 1 FROM latest) AND (SELECT day + 1 FROM latest) AND time <= $until
GROUP BY station_id
